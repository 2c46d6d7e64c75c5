#include "waves/equation_problem.h"

#include "core/runtime/check.h"
#include "waves/data/symbol.h"
#include "waves/objective/make_problem.h"

namespace spanfit::internal {
namespace {

/// The root mean square symbol of the waves of this wavenumber along the axes.
double compute_rms_symbol(const OperatorRows& rows, double wavenumber) {
  const Index dim = rows.x.cols();
  double sum = 0.0;
  for (Index a = 0; a < 2 * dim; ++a) {
    ComplexPoint vector = ComplexPoint::Zero(dim);
    vector(a % dim) = a < dim ? wavenumber : -wavenumber;
    const SymbolTerms monomials = compute_monomials(vector, rows.factors.cols());
    double axis_sum = 0.0;
    for (Index i = 0; i < rows.factors.rows(); ++i)
      axis_sum += std::norm(bilinear(monomials, rows.factors.row(i)));
    sum += axis_sum;
  }
  const double rms = std::sqrt(sum / static_cast<double>(2 * dim * rows.x.rows()));
  require(rms > 0.0 && std::isfinite(rms), "the equation's coefficients are zero or overflow");
  return rms;
}

}  // namespace

EquationProblem make_equation_problem(const OperatorRows& rows, bool is_real, double tolerance,
                                      PlaneWaveOptions options) {
  SPANFIT_ASSERT(options.wavenumber.size() == (options.band ? 0U : 1U));
  SPANFIT_ASSERT(rows.factors.rows() == rows.x.rows() && rows.values.size() == rows.x.rows());
  const double factor_scale =
      compute_rms_symbol(rows, options.band ? options.band->second : options.wavenumber[0]);
  Problem problem;
  problem.options = std::move(options);
  const Values values = View<Complex>(rows.values.data(), rows.values.size());
  problem.samples = make_samples({rows.x.data(), rows.x.rows(), rows.x.cols(), 1, rows.x.rows()},
                                 is_real ? Values(values.real) : values,
                                 std::make_shared<const Symbol>(rows.factors / factor_scale));
  problem.space = make_search_space(problem.options, problem.samples);
  problem.has_intercept =
      problem.has_free_wavevectors() && is_real && !rows.factors.col(0).isZero(0.0);
  measure_energy(problem);
  // `compute_exact_cost` multiplies this by 3, and each pruning step may add as much again.
  constexpr double kToleranceFraction = 0.1;
  problem.rounding_fraction = kToleranceFraction * square(tolerance);
  return {std::move(problem), factor_scale};
}

}  // namespace spanfit::internal
