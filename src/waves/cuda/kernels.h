// The kernels of the sweep, and the plain structs that they read.
//
// The kernels order the columns by wave: a wave's two parts, then those of its derivatives. Their
// Gram matrix is divided into square blocks, each of which a warp keeps in its registers. A
// diagonal square needs only three quarters of its products, and uses the last quarter for the side
// columns: the first kGroup targets. Further targets follow the waves as ordinary columns.
#pragma once

namespace spanfit::internal::cuda {

inline constexpr int kLanes = 32;
inline constexpr int kMaxWarps = 16;  ///< Limited by a multiprocessor's registers.
inline constexpr int kGroup = 8;      ///< Columns in a tensor core operand, and side columns.
inline constexpr int kSquare = 4 * kGroup;
/// A warp's sums: a square, row after row, and a row whose total is the side's squared norm.
inline constexpr int kSquareSums = (kSquare + 1) * kSquare;
inline constexpr int kStripRows = 2 * kLanes;  ///< Rows of a wave that a warp fills at once.
inline constexpr int kMaxRows = 4 * kStripRows;
inline constexpr int kBankPadding = 4;   ///< Added to strides, to avoid bank conflicts.
inline constexpr int kFusedTargets = 2;  ///< Their residual fits in registers beside a square.
inline constexpr int kFormTerms = 9;

/// The index, in the lower-left quarter of a diagonal square, of the product of its column `column`
/// with side column `target`.
constexpr int get_side_index(int column, int target) {
  constexpr int kHalf = kSquare / 2;
  return (kHalf + column % kHalf) * kSquare + column / kHalf * kGroup + target;
}

struct alignas(16) Pair {
  double real;
  double imag;
};

/// An affine function of a point, with the constant first.
struct PackedForm {
  Pair terms[kFormTerms];
};

struct alignas(16) PackedWave {
  int column;       ///< Its first column. Its form has index column / 2, in units of π.
  int derivatives;  ///< Their forms follow its own.
  int is_damped;    ///< Some of these forms have an imaginary part.
  int is_self_conjugate;
};

/// Neighbouring columns, and the waves that have a column among them.
struct Panel {
  int first_column = 0;
  int columns = 0;  ///< A multiple of kSquare.
  int first_wave = 0;
  int last_wave = 0;
};

/// The work of one thread block on each tile of rows: it fills one or two panels in shared memory,
/// and accumulates some squares. Warps that share a square divide the rows.
struct Job {
  Panel panels[2];
  int rows = 0;
  int squares = 0;
  int left[kMaxWarps] = {};  ///< Where the columns of each square lie in the tile.
  int right[kMaxWarps] = {};
};

/// Pointers are to GPU memory. Tables are column-major, and zero-padded to whole tiles.
struct Sweep {
  long long rows;  ///< A multiple of kMaxRows, and the stride of the columns.
  int dim;
  const double* points;  ///< The coordinates, and the root of the weight.
  const double* targets;
  int n_targets;
  const PackedWave* waves;
  int n_waves;
  const PackedForm* forms;
  int wave_columns;
  /// (waves, targets), for each wave's two parts. Null if `targets` already holds the residual.
  const Pair* factors;
};

struct Grid {
  int jobs = 0;
  int blocks_per_job = 0;
  int warps = 0;
  int shared_bytes = 0;
};

/// Writes the residual of every target, for a sweep too wide to fuse it into the Gram kernel.
void launch_residual(const Sweep& sweep, double* residual);

/// Writes the squares of each job, with a stride of `grid.warps` squares, to `sums`. `partial` must
/// hold one square for every warp of the grid.
void launch_gram(const Sweep& sweep, const Job* jobs, const Grid& grid, double* partial,
                 double* sums);

}  // namespace spanfit::internal::cuda
