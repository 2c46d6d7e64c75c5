#include "waves/objective/make_problem.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "waves/data/options.h"
#include "waves/data/rounding.h"
#include "waves/objective/grid_gram.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {

Problem make_problem(View<double> x, Values y, View<double> weight, const PlaneWaveOptions& options,
                     Ranks* ranks) {
  // A coordinate across which the phase changes by less than this is treated as constant.
  constexpr double kNegligiblePhase = 1e-9;
  require(!x.empty(), "x is empty");
  require(!y.real.empty(), "y is empty");
  Problem problem;
  problem.options = resolve_wave_options(options, x.cols, y.cols());
  const std::vector<double>& wavenumber = problem.options.wavenumber;
  const bool is_free = problem.has_free_wavevectors();
  const double negligible_width = is_free || (!options.frequency.empty() && !options.speed)
                                      ? 0.0
                                      : kNegligiblePhase / std::ranges::max(wavenumber);
  problem.samples = make_samples(x, y, weight, negligible_width, is_free, ranks);
  problem.samples.is_grid = !problem.samples.ranks && is_full_grid(problem.samples);
  problem.samples.groups = group_columns(wavenumber, y.cols());
  problem.space = make_search_space(problem.options, problem.samples);
  problem.has_intercept = is_free && problem.samples.is_real();
  require_enough_data(problem);
  if (options.device == Device::kCuda) problem.device_samples = copy_to_device(problem.samples);
  measure_energy(problem);
  problem.rounding_fraction = estimate_rounding_fraction(y, ranks);
  return problem;
}

void measure_energy(Problem& problem) {
  const Samples& samples = problem.samples;
  if (samples.symbol) {  // An operator may map constants to zero, so no mean is fitted.
    problem.variance = problem.energy =
        compute_residual(samples, samples.groups[0], {}).squaredNorm();
    return;
  }
  Field constant;
  constant.waves.emplace_back(ComplexPoint::Zero(samples.dim()), samples.columns());
  // The first row is the initial guess of the mean, so that a large offset causes no cancellation.
  Matrix first = Matrix::Zero(2, samples.columns());
  for (Index c = 0; c < samples.columns() && samples.row_offset == 0; ++c) {
    first(0, c) = samples.y(0, c).real();
    first(1, c) = samples.y(0, c).imag();
  }
  sum_over_ranks(samples.ranks, as_span(first));
  for (Index c = 0; c < samples.columns(); ++c) {
    constant.waves[0].amplitude(c) = samples.value_scale * Complex(first(0, c), first(1, c));
  }
  constant.waves[0].is_self_conjugate = samples.is_real();
  problem.variance = problem.energy = 0.0;
  for (const ColumnGroup& group : samples.groups) {
    const Projection<Complex> mean = project_group(
        samples, sweep(samples, group, constant, {}, 0.0, problem.device_samples.get()),
        pack_coefficients(samples, group, constant));
    problem.variance += mean.cost;
    problem.energy += mean.cost + mean.gram(0, 0).real() * mean.coef.squaredNorm();
  }
}

Problem make_subproblem(const Problem& problem, Index row_count, std::mt19937_64& random) {
  Problem subproblem = problem;
  subproblem.samples = draw_subsample(problem.samples, row_count, random);
  subproblem.device_samples.reset();
  measure_energy(subproblem);
  return subproblem;
}

}  // namespace spanfit::internal
