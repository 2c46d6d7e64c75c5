// Routes Eigen's dense matrix-matrix and matrix-vector products to one compiled function.
//
// For each distinct product expression, Eigen otherwise instantiates a blocked kernel, two
// matrix-vector kernels and a coefficient-wise one, which dominates the compile time.
// `generic_product_impl` is Eigen's customisation point for products. Include this header only
// through types.h, so that every translation unit sees the same specialisation.
#pragma once

#include <Eigen/Core>
#include <concepts>

#include "spanfit/array.h"

namespace spanfit::internal {

/// A strided matrix. One of its strides is 1, unless it has a single row or column.
template <class Scalar>
struct ProductFactor {
  View<Scalar> view;
  bool is_conjugated = false;
};

/// result += alpha · left · right, for double or Complex. `result` must not overlap a factor.
template <class Scalar>
void add_matrix_product(Scalar alpha, ProductFactor<Scalar> left, ProductFactor<Scalar> right,
                        Scalar* result, Index result_row_stride, Index result_col_stride);

template <class Left, class Right>
concept BlasFactors = std::same_as<typename Left::Scalar, typename Right::Scalar> &&
    (std::same_as<typename Left::Scalar, double> || std::same_as<typename Left::Scalar, Complex>);

template <class Left, class Right>
struct BlasProduct
    : Eigen::internal::generic_product_impl_base<Left, Right, BlasProduct<Left, Right>> {
  using Scalar = typename Left::Scalar;

  template <class Result>
  static void scaleAndAddTo(Result& result, const Left& left, const Right& right,
                            const Scalar& alpha) {
    if (result.size() == 0 || left.cols() == 0) return;
    // The traits strip scalar factors and conjugation, and evaluate what has no direct access.
    using LeftTraits = Eigen::internal::blas_traits<Left>;
    using RightTraits = Eigen::internal::blas_traits<Right>;
    const typename LeftTraits::DirectLinearAccessType a = LeftTraits::extract(left);
    const typename RightTraits::DirectLinearAccessType b = RightTraits::extract(right);
    add_matrix_product<Scalar>(
        alpha * LeftTraits::extractScalarFactor(left) * RightTraits::extractScalarFactor(right),
        {{a.data(), a.rows(), a.cols(), a.rowStride(), a.colStride()},
         LeftTraits::NeedToConjugate != 0},
        {{b.data(), b.rows(), b.cols(), b.rowStride(), b.colStride()},
         RightTraits::NeedToConjugate != 0},
        &result.coeffRef(0, 0), result.rowStride(), result.colStride());
  }
};

}  // namespace spanfit::internal

namespace Eigen::internal {

// clang-format off
template <class Left, class Right> requires spanfit::internal::BlasFactors<Left, Right>
struct generic_product_impl<Left, Right, DenseShape, DenseShape, GemmProduct>
    : spanfit::internal::BlasProduct<Left, Right> {};

template <class Left, class Right> requires spanfit::internal::BlasFactors<Left, Right>
struct generic_product_impl<Left, Right, DenseShape, DenseShape, GemvProduct>
    : spanfit::internal::BlasProduct<Left, Right> {};
// clang-format on

}  // namespace Eigen::internal
