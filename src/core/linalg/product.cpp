#include <cblas.h>

#include <algorithm>
#include <vector>

#include "core/linalg/types.h"
#include "core/runtime/blas_runtime.h"
#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// Up to this many multiply-adds, plain loops are faster than a call to BLAS.
constexpr Index kMaxLoopProductWork = 64;

template <class Scalar>
Scalar get_entry(const ProductFactor<Scalar>& factor, Index row, Index col) {
  const Scalar entry = factor.view(row, col);
  return factor.is_conjugated ? Eigen::numext::conj(entry) : entry;
}

template <class Scalar>
ProductFactor<Scalar> transpose_factor(const ProductFactor<Scalar>& factor) {
  const View<Scalar>& view = factor.view;
  return {{view.data, view.cols, view.rows, view.col_stride, view.row_stride},
          factor.is_conjugated};
}

template <class Scalar>
bool is_row_major(const View<Scalar>& view) {
  return view.row_stride != 1 && view.rows > 1;
}

/// Standard BLAS conjugates only together with a transpose. Otherwise this conjugates a copy.
template <class Scalar>
void resolve_conjugation(ProductFactor<Scalar>& factor, std::vector<Scalar>& storage) {
  if (!factor.is_conjugated || is_row_major(factor.view)) return;
  const Index rows = factor.view.rows;
  const Index cols = factor.view.cols;
  storage.reserve(rows * cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) storage.push_back(get_entry(factor, i, j));
  }
  factor = {{storage.data(), rows, cols, 1, rows}};
}

/// A factor in the terms of column-major BLAS.
struct BlasLayout {
  bool is_transposed;
  CBLAS_TRANSPOSE operation;
  int leading_dimension;

  template <class Scalar>
  explicit BlasLayout(const ProductFactor<Scalar>& factor) {
    const View<Scalar>& view = factor.view;
    is_transposed = is_row_major(view);
    SPANFIT_ASSERT(!is_transposed || view.col_stride == 1 || view.cols == 1);
    SPANFIT_ASSERT(is_transposed || !factor.is_conjugated);
    operation = !is_transposed ? CblasNoTrans : factor.is_conjugated ? CblasConjTrans : CblasTrans;
    leading_dimension = static_cast<int>(is_transposed ? std::max(view.row_stride, view.cols)
                                                       : std::max(view.col_stride, view.rows));
  }
};

template <class Scalar>
void add_matrix_vector_product(Scalar alpha, const ProductFactor<Scalar>& matrix,
                               const ProductFactor<Scalar>& vector, Scalar* result, Index stride) {
  const BlasLayout layout(matrix);
  const auto rows = static_cast<int>(layout.is_transposed ? matrix.view.cols : matrix.view.rows);
  const auto cols = static_cast<int>(layout.is_transposed ? matrix.view.rows : matrix.view.cols);
  const BlasCallGuard guard;
  if constexpr (kParts<Scalar> == 1) {
    cblas_dgemv(CblasColMajor, layout.operation, rows, cols, alpha, matrix.view.data,
                layout.leading_dimension, vector.view.data,
                static_cast<int>(std::max<Index>(vector.view.row_stride, 1)), 1.0, result,
                static_cast<int>(stride));
  } else {
    // OpenBLAS 0.3.21's zgemv reads one stride past the end of the vector, so it gets a padded
    // copy.
    thread_local std::vector<Scalar> padded;
    padded.resize(vector.view.rows + 1);
    for (Index i = 0; i < vector.view.rows; ++i) padded[i] = get_entry(vector, i, 0);
    const Scalar one = 1.0;
    cblas_zgemv(CblasColMajor, layout.operation, rows, cols, &alpha, matrix.view.data,
                layout.leading_dimension, padded.data(), 1, &one, result, static_cast<int>(stride));
  }
}

}  // namespace

template <class Scalar>
void add_matrix_product(Scalar alpha, ProductFactor<Scalar> left, ProductFactor<Scalar> right,
                        Scalar* result, Index result_row_stride, Index result_col_stride) {
  SPANFIT_ASSERT(left.view.cols == right.view.rows);
  const Index rows = left.view.rows;
  const Index cols = right.view.cols;
  const Index depth = left.view.cols;
  if (rows * cols * depth <= kMaxLoopProductWork) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) {
        Scalar sum = 0.0;
        for (Index k = 0; k < depth; ++k) sum += get_entry(left, i, k) * get_entry(right, k, j);
        result[i * result_row_stride + j * result_col_stride] += alpha * sum;
      }
    }
    return;
  }
  if (cols > 1 && (rows == 1 || result_row_stride != 1)) {
    SPANFIT_ASSERT(rows == 1 || result_col_stride == 1);
    return add_matrix_product(alpha, transpose_factor(right), transpose_factor(left), result,
                              result_col_stride, result_row_stride);
  }
  std::vector<Scalar> left_storage;
  resolve_conjugation(left, left_storage);
  if (cols == 1) {
    return add_matrix_vector_product(alpha, left, right, result, rows > 1 ? result_row_stride : 1);
  }
  std::vector<Scalar> right_storage;
  resolve_conjugation(right, right_storage);
  const BlasLayout a(left);
  const BlasLayout b(right);
  const auto m = static_cast<int>(rows);
  const auto n = static_cast<int>(cols);
  const auto k = static_cast<int>(depth);
  const auto result_stride = static_cast<int>(result_col_stride);
  const Scalar one = 1.0;
  const BlasCallGuard guard;
  if constexpr (kParts<Scalar> == 1) {
    cblas_dgemm(CblasColMajor, a.operation, b.operation, m, n, k, alpha, left.view.data,
                a.leading_dimension, right.view.data, b.leading_dimension, one, result,
                result_stride);
  } else {
    cblas_zgemm(CblasColMajor, a.operation, b.operation, m, n, k, &alpha, left.view.data,
                a.leading_dimension, right.view.data, b.leading_dimension, &one, result,
                result_stride);
  }
}

template void add_matrix_product(double, ProductFactor<double>, ProductFactor<double>, double*,
                                 Index, Index);
template void add_matrix_product(Complex, ProductFactor<Complex>, ProductFactor<Complex>, Complex*,
                                 Index, Index);

}  // namespace spanfit::internal
