// OpenBLAS 0.3.21's zgemv reads one stride past the end of its vector, and LAPACK passes it rows of
// the matrix and of the workspace. So every array that LAPACK works in has a spare column after it.
#include "core/linalg/factorize.h"

#include <cblas.h>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/runtime/blas_runtime.h"
#include "core/runtime/check.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// Calls the real or the complex form of a LAPACKE routine on column-major arrays.
template <class Scalar, class RealRoutine, class ComplexRoutine, class... Args>
int call_lapack(RealRoutine real_routine, ComplexRoutine complex_routine, Args... args) {
  const BlasCallGuard guard;
  if constexpr (kParts<Scalar> == 1) {
    return real_routine(LAPACK_COL_MAJOR, args...);
  } else {
    return complex_routine(LAPACK_COL_MAJOR, args...);
  }
}

int to_lapack_size(Index size) { return static_cast<int>(size); }

void require_success(bool has_succeeded, const char* operation) {
  require(has_succeeded, "the {} failed; the data may overflow", operation);
}

/// Uninitialised workspace, followed by a spare column of length `stride`.
template <class Scalar>
MatrixOf<Scalar> allocate_workspace(Index size, Index stride) {
  return MatrixOf<Scalar>(size + stride, 1);
}

template <class Scalar>
void append_spare_column(MatrixOf<Scalar>& matrix) {
  matrix.conservativeResize(Eigen::NoChange, matrix.cols() + 1);
}

template <class Scalar>
void remove_spare_column(MatrixOf<Scalar>& matrix) {
  matrix.conservativeResize(Eigen::NoChange, matrix.cols() - 1);
}

/// Calls `routine(workspace, size)` twice: to query the workspace size, and to do the work.
template <class Scalar, class Routine>
void run_with_workspace(Index stride, const char* operation, const Routine& routine) {
  Scalar optimal_size = 0.0;
  require_success(routine(&optimal_size, -1) == 0, operation);
  const auto size = static_cast<int>(std::real(optimal_size));
  MatrixOf<Scalar> workspace = allocate_workspace<Scalar>(size, stride);
  require_success(routine(workspace.data(), size) == 0, operation);
}

template <class Scalar>
void solve_triangular(CBLAS_SIDE side, CBLAS_TRANSPOSE operation, const MatrixOf<Scalar>& triangle,
                      MatrixOf<Scalar>& values) {
  if (values.size() == 0) return;
  const int rows = to_lapack_size(values.rows());
  const int cols = to_lapack_size(values.cols());
  const int n = to_lapack_size(triangle.rows());
  SPANFIT_ASSERT(triangle.cols() == n && n == (side == CblasLeft ? rows : cols));
  const Scalar one = 1.0;
  const BlasCallGuard guard;
  if constexpr (kParts<Scalar> == 1) {
    cblas_dtrsm(CblasColMajor, side, CblasUpper, operation, CblasNonUnit, rows, cols, one,
                triangle.data(), n, values.data(), rows);
  } else {
    cblas_ztrsm(CblasColMajor, side, CblasUpper, operation, CblasNonUnit, rows, cols, &one,
                triangle.data(), n, values.data(), rows);
  }
}

/// LAPACK's iterations need not terminate on NaN.
template <class Scalar>
bool has_nan(const MatrixOf<Scalar>& matrix) {
  const auto* parts = reinterpret_cast<const double*>(matrix.data());
  return std::any_of(parts, parts + kParts<Scalar> * matrix.size(),
                     [](double part) { return std::isnan(part); });
}

template <class Scalar>
void clear_lower_triangle(MatrixOf<Scalar>& matrix, Index cols) {
  for (Index j = 0; j < cols; ++j) std::fill_n(&matrix(j, j) + 1, matrix.rows() - j - 1, 0.0);
}

}  // namespace

template <class Scalar>
bool factorize_cholesky(MatrixOf<Scalar>& matrix) {
  SPANFIT_ASSERT(matrix.rows() == matrix.cols());
  const int n = to_lapack_size(matrix.rows());
  if (n == 0) return true;
  if (call_lapack<Scalar>(LAPACKE_dpotrf_work, LAPACKE_zpotrf_work, 'U', n, matrix.data(), n) !=
      0) {
    return false;
  }
  clear_lower_triangle(matrix, n);
  for (Index j = 0; j < n; ++j) {
    if (!std::isfinite(std::real(matrix(j, j)))) return false;
  }
  return true;
}

template <class Scalar>
void triangularize(MatrixOf<Scalar>& matrix, Index count) {
  SPANFIT_ASSERT(count >= 0 && count <= matrix.cols());
  const int rows = to_lapack_size(matrix.rows());
  const int n = to_lapack_size(count);
  const int other_cols = to_lapack_size(matrix.cols() - count);
  const int reflector_count = std::min(rows, n);
  if (reflector_count == 0) return;
  constexpr int kPanelWidth = 32;
  const int size = kPanelWidth * (to_lapack_size(matrix.cols()) + kPanelWidth);
  std::vector<Scalar> scales(reflector_count);
  MatrixOf<Scalar> workspace = allocate_workspace<Scalar>(size, matrix.cols());
  call_lapack<Scalar>(LAPACKE_dgeqrf_work, LAPACKE_zgeqrf_work, rows, n, matrix.data(), rows,
                      scales.data(), workspace.data(), size);
  if (other_cols > 0) {
    call_lapack<Scalar>(LAPACKE_dormqr_work, LAPACKE_zunmqr_work, 'L',
                        kParts<Scalar> == 1 ? 'T' : 'C', rows, other_cols, reflector_count,
                        matrix.data(), rows, scales.data(), &matrix(0, count), rows,
                        workspace.data(), size);
  }
  clear_lower_triangle(matrix, reflector_count);
}

template <class Scalar>
void update_qr(MatrixOf<Scalar>& triangle, MatrixOf<Scalar> matrix) {
  SPANFIT_ASSERT(triangle.rows() == matrix.cols() && triangle.cols() == matrix.cols());
  constexpr int kBlockRows = 256;  // Between blocks, the caller may cancel.
  const int rows = to_lapack_size(matrix.rows());
  const int n = to_lapack_size(matrix.cols());
  const int panel_width = std::min(n, n < 160 ? 8 : n < 640 ? 16 : 32);
  MatrixOf<Scalar> reflectors = allocate_workspace<Scalar>(panel_width * n, panel_width);
  MatrixOf<Scalar> workspace = allocate_workspace<Scalar>(panel_width * n, n);
  for (int first = 0, count = 0; first < rows; first += count) {
    check_cancellation();
    count = rows - first < 2 * kBlockRows ? rows - first : kBlockRows;
    call_lapack<Scalar>(LAPACKE_dtpqrt_work, LAPACKE_ztpqrt_work, count, n, 0, panel_width,
                        triangle.data(), n, &matrix(first, 0), rows, reflectors.data(), panel_width,
                        workspace.data());
  }
}

Vector compute_qr_pivots(ComplexMatrix matrix) {
  const int rows = to_lapack_size(matrix.rows());
  const int cols = to_lapack_size(matrix.cols());
  Vector pivots(std::min(rows, cols));
  if (pivots.size() == 0) return pivots;
  append_spare_column(matrix);
  std::vector<int> permutation(cols);
  ComplexVector scales(pivots.size());
  Vector real_workspace(2 * cols);
  run_with_workspace<Complex>(cols, "QR factorisation", [&](Complex* workspace, int size) {
    const BlasCallGuard guard;
    return LAPACKE_zgeqp3_work(LAPACK_COL_MAJOR, rows, cols, matrix.data(), rows,
                               permutation.data(), scales.data(), workspace, size,
                               real_workspace.data());
  });
  for (Index i = 0; i < pivots.size(); ++i) pivots(i) = std::abs(matrix(i, i));
  return pivots;
}

template <class Scalar>
void add_gram(MatrixOf<Scalar>& sum, const MatrixOf<Scalar>& matrix, double weight) {
  if (matrix.size() == 0) return;
  SPANFIT_ASSERT(sum.rows() == matrix.cols() && sum.cols() == matrix.cols());
  const int rows = to_lapack_size(matrix.rows());
  const int n = to_lapack_size(matrix.cols());
  const BlasCallGuard guard;
  if constexpr (kParts<Scalar> == 1) {
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, n, rows, weight, matrix.data(), rows, 1.0,
                sum.data(), n);
  } else {
    cblas_zherk(CblasColMajor, CblasUpper, CblasConjTrans, n, rows, weight, matrix.data(), rows,
                1.0, sum.data(), n);
  }
}

template <class Scalar>
MatrixOf<Scalar> solve_upper(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> right) {
  solve_triangular(CblasLeft, CblasNoTrans, triangle, right);
  return right;
}

template <class Scalar>
MatrixOf<Scalar> solve_upper_adjoint(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> right) {
  solve_triangular(CblasLeft, CblasConjTrans, triangle, right);
  return right;
}

template <class Scalar>
MatrixOf<Scalar> solve_upper_from_right(const MatrixOf<Scalar>& triangle, MatrixOf<Scalar> left) {
  solve_triangular(CblasRight, CblasNoTrans, triangle, left);
  return left;
}

template <class Scalar>
MatrixOf<Scalar> solve_least_squares(const MatrixOf<Scalar>& matrix,
                                     const MatrixOf<Scalar>& right) {
  SPANFIT_ASSERT(matrix.rows() == right.rows() && matrix.rows() >= matrix.cols());
  const Index n = matrix.cols();
  MatrixOf<Scalar> augmented(matrix.rows(), n + right.cols());
  std::copy_n(right.data(), right.size(),
              std::copy_n(matrix.data(), matrix.size(), augmented.data()));
  triangularize(augmented, n);
  return solve_upper<Scalar>(augmented.topLeftCorner(n, n),
                             augmented.topRightCorner(n, right.cols()));
}

template <class Scalar>
Decomposition<Scalar> decompose_hermitian(MatrixOf<Scalar> matrix, bool with_vectors) {
  SPANFIT_ASSERT(matrix.rows() == matrix.cols());
  const int n = to_lapack_size(matrix.rows());
  if (n == 0) return {};
  constexpr const char* kOperation = "eigendecomposition";
  clear_lower_triangle(matrix, n);
  require_success(!has_nan(matrix), kOperation);
  append_spare_column(matrix);
  Vector values(n);
  const char job = with_vectors ? 'V' : 'N';
  // The minimum sizes that the documentation of zheevd gives.
  std::vector<int> int_workspace(3 + 5 * n);
  Vector real_workspace(kParts<Scalar> == 1 ? 0 : 1 + 5 * n + (with_vectors ? 2 * n * n : 0));
  run_with_workspace<Scalar>(n, kOperation, [&](Scalar* workspace, int size) {
    const auto int_size = to_lapack_size(std::ssize(int_workspace));
    const BlasCallGuard guard;
    if constexpr (kParts<Scalar> == 1) {
      return LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'U', n, matrix.data(), n, values.data(),
                                 workspace, size, int_workspace.data(), int_size);
    } else {
      return LAPACKE_zheevd_work(LAPACK_COL_MAJOR, job, 'U', n, matrix.data(), n, values.data(),
                                 workspace, size, real_workspace.data(),
                                 to_lapack_size(real_workspace.size()), int_workspace.data(),
                                 int_size);
    }
  });
  std::reverse(values.data(), values.data() + n);
  if (!with_vectors) return {std::move(values), {}};
  remove_spare_column(matrix);
  for (Index j = 0; j < n / 2; ++j) {
    std::swap_ranges(&matrix(0, j), &matrix(0, j) + n, &matrix(0, n - 1 - j));
  }
  return {std::move(values), std::move(matrix)};
}

template <class Scalar>
Decomposition<Scalar> compute_left_singular_vectors(MatrixOf<Scalar> matrix) {
  const int rows = to_lapack_size(matrix.rows());
  const int cols = to_lapack_size(matrix.cols());
  const Index rank = std::min(rows, cols);
  const Index max_size = std::max(rows, cols);
  if (rank == 0) return {Vector(), MatrixOf<Scalar>(rows, 0)};
  constexpr const char* kOperation = "singular value decomposition";
  require_success(!has_nan(matrix), kOperation);
  append_spare_column(matrix);
  Decomposition<Scalar> result{Vector(rank), MatrixOf<Scalar>(rows, rank + 1)};
  MatrixOf<Scalar> right_vectors(rank, cols + 1);
  // The minimum sizes that the documentation of zgesdd gives.
  std::vector<int> int_workspace(8 * rank);
  Vector real_workspace(
      kParts<Scalar> == 1 ? 0 : rank * std::max(5 * rank + 7, 2 * max_size + 2 * rank + 1));
  run_with_workspace<Scalar>(max_size, kOperation, [&](Scalar* workspace, int size) {
    const BlasCallGuard guard;
    if constexpr (kParts<Scalar> == 1) {
      return LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'S', rows, cols, matrix.data(), rows,
                                 result.values.data(), result.vectors.data(), rows,
                                 right_vectors.data(), to_lapack_size(rank), workspace, size,
                                 int_workspace.data());
    } else {
      return LAPACKE_zgesdd_work(LAPACK_COL_MAJOR, 'S', rows, cols, matrix.data(), rows,
                                 result.values.data(), result.vectors.data(), rows,
                                 right_vectors.data(), to_lapack_size(rank), workspace, size,
                                 real_workspace.data(), int_workspace.data());
    }
  });
  remove_spare_column(result.vectors);
  return result;
}

ComplexMatrix compute_eigenvectors(ComplexMatrix matrix) {
  SPANFIT_ASSERT(matrix.rows() == matrix.cols());
  const int n = to_lapack_size(matrix.rows());
  if (n == 0) return {};
  constexpr const char* kOperation = "eigendecomposition";
  require_success(!has_nan(matrix), kOperation);
  append_spare_column(matrix);
  ComplexVector values(n);
  ComplexMatrix vectors(n, n + 1);
  Vector real_workspace(2 * n);
  run_with_workspace<Complex>(n, kOperation, [&](Complex* workspace, int size) {
    const BlasCallGuard guard;
    return LAPACKE_zgeev_work(LAPACK_COL_MAJOR, 'N', 'V', n, matrix.data(), n, values.data(),
                              nullptr, 1, vectors.data(), n, workspace, size,
                              real_workspace.data());
  });
  remove_spare_column(vectors);
  return vectors;
}

template bool factorize_cholesky(Matrix&);
template bool factorize_cholesky(ComplexMatrix&);
template void triangularize(Matrix&, Index);
template void triangularize(ComplexMatrix&, Index);
template void update_qr(Matrix&, Matrix);
template void update_qr(ComplexMatrix&, ComplexMatrix);
template void add_gram(Matrix&, const Matrix&, double);
template void add_gram(ComplexMatrix&, const ComplexMatrix&, double);
template Matrix solve_upper(const Matrix&, Matrix);
template ComplexMatrix solve_upper(const ComplexMatrix&, ComplexMatrix);
template Matrix solve_upper_adjoint(const Matrix&, Matrix);
template ComplexMatrix solve_upper_adjoint(const ComplexMatrix&, ComplexMatrix);
template Matrix solve_upper_from_right(const Matrix&, Matrix);
template ComplexMatrix solve_upper_from_right(const ComplexMatrix&, ComplexMatrix);
template Matrix solve_least_squares(const Matrix&, const Matrix&);
template ComplexMatrix solve_least_squares(const ComplexMatrix&, const ComplexMatrix&);
template Decomposition<double> decompose_hermitian(Matrix, bool);
template Decomposition<Complex> decompose_hermitian(ComplexMatrix, bool);
template Decomposition<double> compute_left_singular_vectors(Matrix);
template Decomposition<Complex> compute_left_singular_vectors(ComplexMatrix);

}  // namespace spanfit::internal
