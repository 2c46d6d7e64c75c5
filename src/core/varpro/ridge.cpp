#include "spanfit/ridge.h"

#include "core/linalg/gram.h"
#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "core/varpro/projection.h"

namespace spanfit {

using namespace internal;

namespace {

Projection<Complex> project_onto_basis(const Values& basis, const Values& y, View<double> weight,
                                       double ridge) {
  require(!basis.real.empty(), "basis is empty");
  require(
      !basis.is_complex() || (basis.imag.rows == basis.rows() && basis.imag.cols == basis.cols()),
      "the real and imaginary parts of basis differ in shape");
  require_weights(weight, "weight", basis.rows());
  const Index parts = basis.is_complex() || y.is_complex() ? 2 : 1;
  const Index features = parts * basis.cols();
  const auto fill = [&](Index begin, Tile& tile) {
    load_values(basis, begin, tile, 0, parts);
    load_values(y, begin, tile, features, parts);
    apply_weights(weight, begin, tile);
  };
  const RowSource source{basis.rows(), features, parts * y.cols(), fill};
  const Block block{source, basis.cols(), Vector::Constant(basis.cols(), ridge)};
  Projection<Complex> projection = parts == 2 ? project_accurately<Complex>(block)
                                              : to_complex(project_accurately<double>(block));
  // Validating first would take a third of the time, and a non-finite entry shows in the Gram
  // matrix.
  if (!projection.gram.allFinite()) require_finite(basis, "basis");
  return projection;
}

}  // namespace

RidgeSolution ridge_solve(Values basis, Values y, View<double> weight, double ridge) {
  const ExecutionScope scope({});
  require(!basis.real.empty(), "basis is empty");
  require_samples(y, "y", basis.rows(), "basis");
  require_ridge(ridge);
  const Projection<Complex> projection = project_onto_basis(basis, y, weight, ridge);
  return {to_array(projection.coef), projection.cost};
}

std::vector<double> gram_spectrum(Values basis, View<double> weight) {
  const ExecutionScope scope({});
  return to_std(
      compute_gram_eigenvalues(normalize_gram(project_onto_basis(basis, {}, weight, 0.0).gram)));
}

}  // namespace spanfit
