// Inner products and distances of functions, from their coefficients and the Gram matrix.
#include "core/linalg/factorize.h"
#include "core/linalg/validate.h"
#include "spanfit/encoder.h"

namespace spanfit::internal {
namespace {

enum class PairMeasure { kInnerProduct, kDistance };

std::vector<double> measure_pairs(const FunctionEncoder& encoder, View<double> a, View<double> b,
                                  PairMeasure measure) {
  const Index basis_size = encoder.n_basis();
  require(a.cols == basis_size && b.cols == basis_size,
          "coefficients must have {} columns, got {} and {}", basis_size, a.cols, b.cols);
  require(a.rows == b.rows || a.rows == 1 || b.rows == 1, "cannot pair {} functions with {}",
          a.rows, b.rows);
  require_finite(a, "a");
  require_finite(b, "b");
  const Matrix gram = to_matrix(encoder.gram);
  std::vector<double> results(a.rows == 1 ? b.rows : a.rows);
  Vector left(basis_size);
  Vector right(basis_size);
  for (Index i = 0; i < std::ssize(results); ++i) {
    for (Index j = 0; j < basis_size; ++j) {
      left(j) = a(i % a.rows, j);
      right(j) = b(i % b.rows, j);
      if (measure == PairMeasure::kDistance) left(j) = right(j) = left(j) - right(j);
    }
    const double product = left.dot(Vector(gram * right));
    results[i] = measure == PairMeasure::kDistance ? std::sqrt(std::max(0.0, product)) : product;
  }
  return results;
}

}  // namespace
}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

std::vector<double> FunctionEncoder::inner_product(View<double> a, View<double> b) const {
  return measure_pairs(*this, a, b, PairMeasure::kInnerProduct);
}

std::vector<double> FunctionEncoder::distance(View<double> a, View<double> b) const {
  return measure_pairs(*this, a, b, PairMeasure::kDistance);
}

std::vector<double> FunctionEncoder::gram_spectrum() const {
  std::vector<double> eigenvalues = to_std(decompose_hermitian(to_matrix(gram), false).values);
  for (double& eigenvalue : eigenvalues) eigenvalue = std::max(eigenvalue, 0.0);
  return eigenvalues;
}

}  // namespace spanfit
