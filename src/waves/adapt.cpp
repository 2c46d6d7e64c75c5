#include "spanfit/adapt.h"

#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "waves/data/options.h"
#include "waves/equation_problem.h"
#include "waves/model/build_model.h"
#include "waves/objective/make_problem.h"
#include "waves/search/loop.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"

namespace spanfit {

using namespace internal;

namespace {

Array<Complex> adapt_problem(Problem problem, const AdaptOptions& options) {
  const Index min_room = std::max<Index>(problem.options.start.rows, 1);
  require(options.room >= min_room, "room must be at least max(1, start.rows) = {}, got {}",
          min_room, options.room);
  problem.options.n_waves.reset();
  problem.options.frozen.assign(problem.options.start.rows, !options.prune);
  // The search may exceed `room`, so that better waves can replace existing ones.
  problem.options.max_waves = options.room + 2 + options.room / 2;

  const Field start = make_initial_field(problem);
  SearchState state(problem.options.seed);
  ScanningContext context(problem, state);
  Fit fit = options.births ? find_waves(context, start).fit : refine_coarsely(context, start);
  fit = refine_to_convergence(context, prune_to_count(context, std::move(fit), options.room));
  // Waves that only compensated for incomplete convergence are now insignificant.
  fit = refine_to_convergence(context, prune(context, std::move(fit), PruningMode::kThorough));
  if (!problem.samples.symbol) return build_model(context, fit, {}).wavevectors;

  // The samples of an equation keep the user's axes.
  Array<Complex> vectors(fit.size(), problem.samples.dim());
  for (Index j = 0; j < fit.size(); ++j)
    std::copy_n(fit.field.waves[j].vector.data(), vectors.cols, &vectors(j));
  return vectors;
}

void validate_equation_rows(const EquationRows& rows) {
  const Index dim = rows.x.cols;
  const Index term_count = (dim + 1) * (dim + 2) / 2;
  require(rows.x.rows > 0 && dim >= 1 && dim <= 3,
          "an equation needs points of 1 to 3 coordinates, got {} of {}", rows.x.rows, dim);
  require(rows.factors.rows == rows.x.rows && rows.factors.cols == term_count,
          "factors must have the shape ({}, {})", rows.x.rows, term_count);
  require(rows.values.rows == rows.x.rows && rows.values.cols == 1,
          "values must be one number for each of the {} points", rows.x.rows);
  require_finite(rows.x, "x");
  require_finite(rows.factors, "the equation's coefficients");
  require_finite(rows.values, "values");
}

void require_known_speed(const PlaneWaveOptions& waves) {
  require(waves.frequency.empty() || waves.speed,
          "adapt_waves fits no speed, so frequency needs speed");
}

}  // namespace

Array<Complex> adapt_waves(View<double> x, Values y, const PlaneWaveOptions& waves,
                           const AdaptOptions& options, View<double> sample_weight) {
  const ExecutionScope scope(waves.execution);
  require_known_speed(waves);
  return adapt_problem(make_problem(x, y, sample_weight, waves), options);
}

Array<Complex> adapt_waves(const EquationRows& rows, const PlaneWaveOptions& waves,
                           const AdaptOptions& options) {
  const ExecutionScope scope(waves.execution);
  validate_equation_rows(rows);
  require_known_speed(waves);
  require(waves.device == Device::kCpu, "device must be cpu for an equation");
  PlaneWaveOptions resolved = resolve_wave_options(waves, rows.x.cols, 1);
  require(resolved.band || !resolved.wavenumber.empty(),
          "an equation needs either one wavenumber or a band");

  const OperatorRows equation{to_matrix(rows.x), to_matrix(rows.factors), to_matrix(rows.values)};
  Problem problem =
      make_equation_problem(equation, rows.is_real, rows.precision, std::move(resolved)).problem;
  require(problem.energy > 0.0, "every value is zero, so there is no wave to fit");
  return adapt_problem(std::move(problem), options);
}

}  // namespace spanfit
