#include "waves/data/samples.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/validate.h"
#include "core/runtime/exchange.h"
#include "waves/data/matrix_helpers.h"
#include "waves/data/measure_geometry.h"
#include "waves/data/symbol.h"

namespace spanfit::internal {
namespace {

/// Up to this many rows are replicated on every rank. No step that uses all the rows of a small
/// problem has a higher limit.
constexpr Index kMaxReplicatedRowCount = 4096;

void sum_weights(Samples& samples) {
  samples.active_row_count = samples.get_global_row_count();
  samples.total_weight = static_cast<double>(samples.get_global_row_count());
  if (samples.weight.empty()) return;
  const auto sum_range = [weight = samples.weight](Index begin, Index end) {
    double sum = 0.0;
    Index zeros = 0;
    for (Index i = begin; i < end; ++i) {
      sum += weight(i);
      if (weight(i) > 0.0 && weight(i) < kInfinity) continue;
      if (weight(i) != 0.0) require_weights(weight, "sample_weight", weight.rows);
      ++zeros;
    }
    return std::array{sum, static_cast<double>(zeros)};
  };
  std::array<double, 2> sums{};
  for (const auto& [sum, zeros] : map_row_ranges(samples, sum_range)) {
    sums[0] += sum;
    sums[1] += zeros;
  }
  sum_over_ranks(samples.ranks, as_span(sums));
  samples.total_weight = sums[0];
  samples.active_row_count -= static_cast<Index>(sums[1]);
}

/// Gathers the rows with these sorted global indices from all ranks.
Samples select_rows(const Samples& samples, const std::vector<Index>& row_indices) {
  const std::span local_indices(
      std::ranges::lower_bound(row_indices, samples.row_offset),
      std::ranges::lower_bound(row_indices, samples.row_offset + samples.rows()));
  Samples selection = samples;

  selection.ranks = nullptr;
  selection.row_offset = selection.remote_row_count = 0;
  const auto gather = [&](View<double> table) -> View<double> {
    if (table.empty()) return {};
    Array<double> selected(std::ssize(local_indices), table.cols);
    for (Index i = 0; i < selected.rows; ++i) {
      for (Index j = 0; j < table.cols; ++j)
        selected(i, j) = table(local_indices[i] - samples.row_offset, j);
    }
    return selection.retain_array(gather_rows(samples.ranks, std::move(selected)));
  };
  selection.x = gather(samples.x);
  selection.y = {gather(samples.y.real), gather(samples.y.imag)};
  selection.weight = gather(samples.weight);
  return selection;
}

void distribute_rows(Samples& samples, Ranks& ranks) {
  const std::array shape{static_cast<double>(samples.dim()), static_cast<double>(samples.columns()),
                         static_cast<double>(samples.get_part_count()),
                         samples.weight.empty() ? 0.0 : 1.0};
  require(
      is_equal_over_ranks(&ranks, shape),
      "the ranks differ in the columns of x or y, in whether y is complex, or in having weights");
  const RankRange range = get_rank_range(&ranks, samples.rows());
  samples.ranks = &ranks;
  samples.row_offset = range.first;
  samples.remote_row_count = range.total - samples.rows();
  if (range.total <= kMaxReplicatedRowCount) samples = gather_samples(samples);
}

Samples measure_samples(View<double> x, Values y, View<double> weight, Ranks* ranks = nullptr) {
  require(x.cols <= kMaxDim, "x has {} coordinates for each point, and the limit is {}{}", x.cols,
          kMaxDim, x.rows <= kMaxDim ? "; points go in rows" : "");
  require(!x.empty(), "x is empty");
  // The values of x and the weights are checked by the passes that measure them.
  const double largest = max_over_ranks(ranks, require_samples(y, "y", x.rows, "x"));
  if (weight.rows != x.rows || weight.cols != 1) require_weights(weight, "sample_weight", x.rows);
  Samples samples;
  samples.x = x;
  samples.y = y;
  samples.weight = weight;
  if (ranks) distribute_rows(samples, *ranks);
  if (largest > 0.0) {
    samples.value_scale = std::ldexp(1.0, std::clamp(-std::ilogb(largest), -1000, 1000));
  }
  sum_weights(samples);
  if (samples.active_row_count == 0) require_weights(weight, "sample_weight", x.rows);
  measure_bounding_box(samples);
  for (Index a = 0; a < samples.dim(); ++a) {
    if (samples.half_width(a) == 0.0) continue;
    samples.offset_to_width_ratio = std::max(samples.offset_to_width_ratio,
                                             std::abs(samples.centre(a)) / samples.half_width(a));
  }
  return samples;
}

}  // namespace

std::vector<ColumnGroup> group_columns(const std::vector<double>& wavenumber, Index column_count) {
  SPANFIT_ASSERT(wavenumber.size() <= 1 || std::ssize(wavenumber) == column_count);
  if (wavenumber.size() <= 1) return {{0, column_count, 1.0}};
  const double largest = std::ranges::max(wavenumber);
  std::vector<ColumnGroup> groups;
  for (Index j = 0; j < column_count; ++j) {
    if (j == 0 || wavenumber[j] != wavenumber[j - 1]) {
      groups.push_back({j, 0, wavenumber[j] / largest});
    }
    ++groups.back().count;
  }
  return groups;
}

View<double> SampleRows::retain_array(Array<double> array) {
  return *storage.emplace_back(std::make_shared<const Array<double>>(std::move(array)));
}

void SampleRows::replace_values(Array<double> table) {
  const Index part_count = get_part_count();
  SPANFIT_ASSERT(table.rows == rows() && table.cols % part_count == 0);
  const View<double> view = retain_array(std::move(table));
  const auto get_part = [&](Index first) {
    return View<double>(view.data + first, view.rows, view.cols / part_count, view.cols,
                        part_count);
  };
  y = is_real() ? Values(get_part(0)) : Values(get_part(0), get_part(1));
}

Samples make_samples(View<double> x, Values y, View<double> weight, double negligible_width,
                     bool find_lattice, Ranks* ranks) {
  Samples samples = measure_samples(x, y, weight, ranks);
  project_to_affine_span(samples, negligible_width);
  samples.lattice_step = Point::Zero(samples.dim());
  if (find_lattice) detect_lattice(samples);
  return samples;
}

Samples make_samples(View<double> x, Values y, std::shared_ptr<const Symbol> symbol) {
  constexpr double kMinAspectRatio = 0.01;  // A zero width would leave steps unscaled.
  Samples samples = measure_samples(x, y, {});
  samples.groups = {{0, 1}};
  samples.symbol = std::move(symbol);
  const double min_width = kMinAspectRatio * samples.half_width.maxCoeff();
  for (double& width : samples.half_width) width = std::max(width, min_width);
  samples.frame = Matrix::Identity(x.cols, x.cols);
  samples.offset = Vector::Zero(x.cols);
  samples.lattice_step = Point::Zero(x.cols);
  return samples;
}

double compute_rms_wavenumber_scale(const SampleRows& samples) {
  double sum = 0.0;
  for (const ColumnGroup& group : samples.groups)
    sum += square(group.scale) * static_cast<double>(group.count);
  return std::sqrt(sum / static_cast<double>(samples.columns()));
}

const ColumnGroup& find_max_wavenumber_group(const SampleRows& samples) {
  return *std::ranges::max_element(samples.groups, {}, &ColumnGroup::scale);
}

Samples gather_samples(const Samples& samples) {
  if (!samples.ranks) return samples;
  std::vector<Index> row_indices(samples.get_global_row_count());
  std::iota(row_indices.begin(), row_indices.end(), 0);
  return select_rows(samples, row_indices);
}

Samples draw_subsample(const Samples& samples, Index row_count, std::mt19937_64& random) {
  SPANFIT_ASSERT(row_count >= 0 && row_count <= samples.get_global_row_count());
  // One row from each stratum, so that a sorted table is covered evenly.
  std::vector<Index> row_indices(row_count);
  for (Index i = 0; i < row_count; ++i) {
    const Index begin = samples.get_global_row_count() * i / row_count;
    const Index end = samples.get_global_row_count() * (i + 1) / row_count;
    row_indices[i] = begin + static_cast<Index>(random() % static_cast<std::uint64_t>(end - begin));
  }
  Samples selection = select_rows(samples, row_indices);
  if (samples.symbol) {
    const ComplexMatrix& factors = samples.symbol->factors();
    selection.symbol = std::make_shared<const Symbol>(select_matrix_rows(factors, row_indices));
  }
  selection.lattice_step.setZero();
  selection.is_grid = false;
  sum_weights(selection);
  return selection;
}

}  // namespace spanfit::internal
