#include "core/varpro/reduction.h"

#include "core/linalg/read_kernels.h"
#include "core/linalg/tile_kernels.h"
#include "core/runtime/exchange.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// Sums for one worker. Column i holds row i of `cross`, padded to the kernels' block size.
struct PartialSums {
  Matrix transposed;
  double target_energy = 0.0;

  void add_tile(Tile& tile, Index features, ReductionKind kind) {
    if (kind != ReductionKind::kQr) {
      add_products(tile, features, transposed.data(), transposed.rows(),
                   kind == ReductionKind::kTargets ? features : 0);
    } else {
      update_qr_with_tile(tile, features, transposed.data(), transposed.rows());
    }
    for (Index j = features; j < tile.cols(); ++j) target_energy += compute_squared_norm(tile, j);
  }

  void merge(const PartialSums& other, Index features, Index width, ReductionKind kind) {
    target_energy += other.target_energy;
    if (kind != ReductionKind::kQr) {
      transposed += other.transposed;
      return;
    }
    Tile tile(features, width);
    tile.resize(features);
    map_columns(tile, 0, width) = other.transposed.topLeftCorner(width, features).transpose();
    add_tile(tile, features, kind);
  }
};

/// Ranks merge their sums as threads do.
void merge_ranks(Ranks& ranks, PartialSums& sums, Index features, Index width, ReductionKind kind) {
  // Without the products of the features, only the rows of the targets are in use.
  const Index first = kind == ReductionKind::kTargets ? features : 0;
  const auto get_used_block = [&](PartialSums& part) {
    return part.transposed.block(first, 0, width - first, features);
  };
  const auto pack = [&](std::span<double> packed) {
    Matrix::Map(packed.data(), width - first, features) = get_used_block(sums);
    packed.back() = sums.target_energy;
  };
  const auto unpack = [&](std::span<const double> packed, PartialSums& part) {
    get_used_block(part) = Matrix::Map(packed.data(), width - first, features);
    part.target_energy = packed.back();
  };
  std::vector<double> packed_sums((width - first) * features + 1);
  pack(packed_sums);
  reduce_over_ranks<double>(
      &ranks, packed_sums, [&](std::span<double> earlier, std::span<const double> later) {
        PartialSums other{Matrix::Zero(sums.transposed.rows(), sums.transposed.cols())};
        unpack(later, other);
        sums.merge(other, features, width, kind);
        pack(earlier);
      });
  unpack(packed_sums, sums);
}

}  // namespace

int choose_row_worker_count(const RowSource& source, double work_per_row) {
  constexpr Index kRowsPerWorker = 128;
  if (source.single_tile) return 1;
  return choose_worker_count(work_per_row * static_cast<double>(source.rows),
                             source.rows / kRowsPerWorker);
}

void for_each_tile(const RowSource& source, int workers,
                   const std::function<void(int, Index, Tile&)>& use) {
  const Index width = source.features + source.targets;
  const Index capacity =
      source.single_tile ? source.rows : std::min(source.rows, Tile::choose_capacity(width));
  parallel_for(source.rows, workers, [&](int worker, Index begin, Index end) {
    Tile tile(capacity, width);
    for (; begin < end; begin += capacity) {
      check_cancellation();
      tile.resize(std::min(capacity, end - begin));
      source.fill(begin, tile);
      use(worker, begin, tile);
    }
  });
}

ReducedSystem reduce(const RowSource& source, ReductionKind kind) {
  const Index features = source.features;
  const Index width = features + source.targets;
  constexpr Index kFillWork = 30;  // Multiply-adds to generate one entry.
  const Index products =
      kind == ReductionKind::kTargets ? 2 * features * source.targets / width : features;
  const int workers = choose_row_worker_count(
      source, 0.5 * static_cast<double>(width * (products + 2 * kFillWork)));
  std::vector<PartialSums> sums(workers);
  for (PartialSums& part : sums) {
    part.transposed.setZero(width + Tile::kColumnBlock, features + Tile::kColumnBlock);
  }
  for_each_tile(source, workers, [&](int worker, Index, Tile& tile) {
    sums[worker].add_tile(tile, features, kind);
  });
  for (int worker = 1; worker < workers; ++worker) {
    sums[0].merge(sums[worker], features, width, kind);
  }
  if (source.ranks) merge_ranks(*source.ranks, sums[0], features, width, kind);
  ReducedSystem moments{sums[0].transposed.topLeftCorner(width, features).transpose(),
                        sums[0].target_energy};
  if (kind == ReductionKind::kGram) {
    moments.cross.leftCols(features).triangularView<Eigen::StrictlyLower>() =
        sums[0].transposed.topLeftCorner(features, features);
  }
  return moments;
}

void add_product(Tile& tile, const Matrix& factors, Index first) {
  if (factors.rows() > 0)
    add_combinations(tile, factors.rows(), factors.data(), first, factors.cols());
}

void load_values(const Values& values, Index begin, Tile& tile, Index first, Index parts,
                 double scale) {
  if (parts == 1) return copy_rows(values.real, begin, scale, tile, first);
  if (const View<double> pairs = view_interleaved(values); values.is_complex() && !pairs.empty()) {
    return copy_rows(pairs, begin, scale, tile, first);
  }
  for (Index j = 0; j < values.cols(); ++j) {
    copy_rows(values.real.columns(j), begin, scale, tile, first + 2 * j);
    if (values.is_complex()) {
      copy_rows(values.imag.columns(j), begin, scale, tile, first + 2 * j + 1);
    } else {
      std::fill_n(tile.col(first + 2 * j + 1), tile.rows(), 0.0);
    }
  }
}

void apply_weights(View<double> weight, Index begin, Tile& tile) {
  if (weight.empty()) return;
  Eigen::ArrayXd root(tile.rows());
  for (Index i = 0; i < root.size(); ++i) root(i) = weight(begin + i);
  root = root.sqrt();
  map_columns(tile, 0, tile.cols()).array().colwise() *= root;
}

}  // namespace spanfit::internal
