#include "waves/cuda/plan.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace spanfit::internal::cuda {
namespace {

static_assert(kFormTerms == kMaxCoordinates + 1);

/// The widest triangle, and the widest rectangle, with no more squares than a block has warps.
constexpr int kMaxTriangleWidth = 5 * kSquare;
constexpr int kMaxPanelWidth = 4 * kSquare;
/// A single square uses small blocks, which hide each other's latency.
constexpr int kSmallBlockWarps = 4;
/// Several blocks per multiprocessor balance the load of unequal jobs.
constexpr int kBlocksPerMultiprocessor = 8;

PackedForm pack_form(const AffineForm& form, Index dim, double real_scale) {
  PackedForm packed{};
  for (Index a = 0; a <= dim; ++a) {
    packed.terms[a == dim ? 0 : a + 1] = {real_scale * form[a].real(), form[a].imag()};
  }
  return packed;
}

bool is_damped(const PackedForm& form) {
  return std::ranges::any_of(form.terms, [](const Pair& term) { return term.imag != 0.0; });
}

/// The kernels' column that lies at `slot` of a job's tile.
int get_kernel_column(const Job& job, int slot) {
  const auto& [left, right] = job.panels;
  return slot < left.columns ? left.first_column + slot : right.first_column + slot - left.columns;
}

}  // namespace

Plan::Plan(const Columns& columns, Index dim, Index rows, const Resources& resources)
    : features_(columns.features()), targets_(columns.targets) {
  pack_waves(columns, dim);
  const auto wave_columns = static_cast<int>(column_indices_.size());
  for (Index t = kGroup; t < targets_; ++t) column_indices_.push_back(features_ + t);
  column_indices_.resize((column_indices_.size() + kSquare - 1) / kSquare * kSquare, -1);
  const auto width = static_cast<int>(column_indices_.size());

  grid.warps = width == kSquare ? kSmallBlockWarps : kMaxWarps;
  const int blocks_at_once = kMaxWarps / grid.warps;
  const int max_shared_bytes = resources.shared_bytes / blocks_at_once;
  fuses_residual = targets_ <= kFusedTargets;
  int panel = width;
  if (width > kMaxTriangleWidth || count_tile_bytes(width, kStripRows) > max_shared_bytes) {
    fuses_residual = false;
    panel = kMaxPanelWidth;
    while (panel > kSquare && count_tile_bytes(2 * panel, kStripRows) > max_shared_bytes)
      panel -= kSquare;
  }
  for (int i = 0; i < width; i += panel) {
    add_job(make_panel(i, panel), {}, max_shared_bytes);
    // Targets are multiplied by each other only for their norms.
    for (int j = i + panel; j < width && i < wave_columns; j += panel) {
      add_job(make_panel(i, panel), make_panel(j, panel), max_shared_bytes);
    }
  }
  grid.jobs = static_cast<int>(jobs.size());
  const int blocks =
      resources.multiprocessors * (grid.jobs == 1 ? blocks_at_once : kBlocksPerMultiprocessor);
  grid.blocks_per_job = static_cast<int>(std::clamp<Index>(blocks / grid.jobs, 1, rows / kMaxRows));
}

void Plan::pack_waves(const Columns& columns, Index dim) {
  const Index count = std::ssize(columns.waves);
  std::vector<std::vector<Index>> derivatives_of(count + 1);
  for (Index l = 0; l < std::ssize(columns.derivatives); ++l) {
    derivatives_of[columns.derivatives[l].first].push_back(l);
  }
  // The intercept is one more wave, with a form of zero and no imaginary part.
  for (Index j = 0; 2 * j < columns.basis(); ++j) {
    const auto first_form = std::ssize(forms);
    forms.push_back(j < count ? pack_form(columns.waves[j], dim, std::numbers::inv_pi)
                              : PackedForm{});
    column_indices_.insert(column_indices_.end(), {2 * j, j < count ? 2 * j + 1 : -1});
    for (const Index l : derivatives_of[j]) {
      forms.push_back(pack_form(columns.derivatives[l].second, dim, 1.0));
      column_indices_.insert(column_indices_.end(),
                             {columns.basis() + 2 * l, columns.basis() + 2 * l + 1});
    }
    waves.push_back({static_cast<int>(2 * first_form), static_cast<int>(derivatives_of[j].size()),
                     std::any_of(forms.begin() + first_form, forms.end(), is_damped), false});
    for (Index t = 0; t < targets_; ++t) {
      const double* factor = columns.factors + t * columns.basis() + 2 * j;
      factors.push_back({factor[0], j < count ? factor[1] : 0.0});
    }
  }
  for (const Index j : columns.self_conjugate_waves) waves[j].is_self_conjugate = true;
}

Panel Plan::make_panel(int first_column, int max_column_count) const {
  const int columns =
      std::min(max_column_count, static_cast<int>(column_indices_.size()) - first_column);
  const auto first_wave = std::ranges::count_if(waves, [&](const PackedWave& wave) {
    return wave.column + 2 * (1 + wave.derivatives) <= first_column;
  });
  const auto last_wave = std::ranges::count_if(
      waves, [&](const PackedWave& wave) { return wave.column < first_column + columns; });
  return {first_column, columns, static_cast<int>(first_wave), static_cast<int>(last_wave)};
}

int Plan::count_tile_bytes(int columns, int rows) const {
  const int residual_parts = fuses_residual ? kFusedTargets * grid.warps * kStripRows / rows : 0;
  return (kGroup + columns + residual_parts) * (rows + kBankPadding) *
         static_cast<int>(sizeof(double));
}

void Plan::add_job(const Panel& left, const Panel& right, int shared_bytes) {
  Job job{{left, right}, kMaxRows};
  const int width = left.columns + right.columns;
  while (job.rows > kStripRows && count_tile_bytes(width, job.rows) > shared_bytes) job.rows /= 2;
  grid.shared_bytes = std::max(grid.shared_bytes, count_tile_bytes(width, job.rows));
  for (int i = 0; i < left.columns; i += kSquare) {
    for (int j = right.columns > 0 ? left.columns : i; j < width; j += kSquare) {
      job.left[job.squares] = i;
      job.right[job.squares++] = j;
    }
  }
  jobs.push_back(job);
}

double Plan::unpack(const std::vector<double>& sums, double* cross) const {
  const auto side_energy = sums.begin() + kSquare * kSquare;
  double target_energy = std::accumulate(side_energy, side_energy + kSquare, 0.0);
  // Features precede targets in both orders, so `a` is a feature if either is.
  const auto store_product = [&](Index a, Index b, double product) {
    if (a < 0 || b < 0) return;
    if (a < features_) cross[b * features_ + a] = product;
    if (b < features_) cross[a * features_ + b] = product;
    if (a == b && a >= features_) target_energy += product;
  };
  for (std::size_t n = 0; n < jobs.size(); ++n) {
    const Job& job = jobs[n];
    for (int s = 0; s < job.squares; ++s) {
      const double* square = &sums[(n * grid.warps + s) * kSquareSums];
      const Index* left = &column_indices_[get_kernel_column(job, job.left[s])];
      const Index* right = &column_indices_[get_kernel_column(job, job.right[s])];
      for (int i = 0; i < kSquare; ++i) {
        for (int j = left == right ? i : 0; j < kSquare; ++j) {
          store_product(left[i], right[j], square[i * kSquare + j]);
        }
        for (int t = 0; left == right && t < std::min<Index>(kGroup, targets_); ++t) {
          store_product(left[i], features_ + t, square[get_side_index(i, t)]);
        }
      }
    }
  }
  return target_energy;
}

}  // namespace spanfit::internal::cuda
