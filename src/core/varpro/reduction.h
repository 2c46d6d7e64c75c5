// Reduces a tall real matrix [A Y], generated one tile at a time, to small matrices.
#pragma once

#include <functional>

#include "core/linalg/tile.h"
#include "core/linalg/types.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

struct RowSource {
  Index rows = 0;
  Index features = 0;  ///< Columns of A.
  Index targets = 0;   ///< Columns of Y.
  /// Writes the rows from `begin` on to every column of the tile, leaving its padding zero.
  /// Several threads may call it at once.
  std::function<void(Index begin, Tile& tile)> fill;
  /// Set if `fill` mixes rows, and so needs all of them in one tile.
  bool single_tile = false;
  /// Set if other ranks hold further rows, which `reduce` then includes.
  Ranks* ranks = nullptr;
  Index remote_row_count = 0;

  /// Branch on this count, never on `rows`: it is the same on every rank.
  Index get_global_row_count() const { return rows + remote_row_count; }
};

enum class ReductionKind {
  kGram,     ///< `cross` is Aᵀ[A Y], and `target_energy` is ‖Y‖².
  kTargets,  ///< As kGram, but only the columns of Y are filled in.
  kQr,       ///< `cross` is Qᵀ[A Y] for A = QR, and `target_energy` is ‖Y − QQᵀY‖².
};

struct ReducedSystem {
  Matrix cross;  ///< (features, features + targets)
  double target_energy = 0.0;
};

ReducedSystem reduce(const RowSource& source, ReductionKind kind);

/// The worker count for `for_each_tile`, given the multiply-adds per row.
int choose_row_worker_count(const RowSource& source, double work_per_row);

/// Fills every tile and calls `use(worker, begin, tile)` on it.
void for_each_tile(const RowSource& source, int workers,
                   const std::function<void(int, Index, Tile&)>& use);

/// Adds (the first factors.rows() columns) × factors to the columns from `first` on.
void add_product(Tile& tile, const Matrix& factors, Index first);

/// Columns of a tile, as a matrix.
inline Eigen::Map<Matrix, 0, Eigen::OuterStride<>> map_columns(Tile& tile, Index first,
                                                               Index count) {
  return {tile.col(first), tile.rows(), count, Eigen::OuterStride<>(tile.stride())};
}

/// Copies rows of `values` from `begin` on, times `scale`, to the tile's columns from `first` on.
/// Each value takes `parts` columns.
void load_values(const Values& values, Index begin, Tile& tile, Index first, Index parts,
                 double scale = 1.0);

/// Multiplies each row of the tile by the square root of its weight, if there are weights.
void apply_weights(View<double> weight, Index begin, Tile& tile);

}  // namespace spanfit::internal
