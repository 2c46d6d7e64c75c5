// Dense matrices for the small, reduced problems.
#pragma once

#include <Eigen/Core>
#include <limits>
#include <numbers>
#include <utility>

#include "core/linalg/product.h"
#include "spanfit/array.h"

namespace spanfit::internal {

template <class Scalar>
using MatrixOf = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using ComplexMatrix = Eigen::MatrixXcd;
using ComplexVector = Eigen::VectorXcd;

inline constexpr double kPi = std::numbers::pi;
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr Complex kI{0.0, 1.0};

/// How many real numbers make up a scalar.
template <class Scalar>
inline constexpr Index kParts = sizeof(Scalar) / sizeof(double);

inline double square(double value) { return value * value; }

template <class Derived>
Array<typename Derived::Scalar> to_array(const Eigen::DenseBase<Derived>& matrix) {
  using Scalar = typename Derived::Scalar;
  Array<Scalar> array(matrix.rows(), matrix.cols());
  Eigen::Map<MatrixOf<Scalar>>(array.data.data(), array.cols, array.rows) = matrix.transpose();
  return array;
}

template <class Scalar>
MatrixOf<Scalar> to_matrix(const Array<Scalar>& array) {
  return Eigen::Map<const MatrixOf<Scalar>>(array.data.data(), array.cols, array.rows).transpose();
}

inline Vector to_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

inline std::vector<double> to_std(const Vector& values) { return {values.begin(), values.end()}; }

}  // namespace spanfit::internal
