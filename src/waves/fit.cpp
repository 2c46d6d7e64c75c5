// The plane-wave fit, from the user's input to the model.
#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "waves/heuristics.h"
#include "waves/model/build_model.h"
#include "waves/objective/make_problem.h"
#include "waves/search/diffuse_fit.h"
#include "waves/search/grow.h"
#include "waves/search/interference.h"
#include "waves/search/loop.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"
#include "waves/search/speed.h"
#include "waves/search/subsample_start.h"
#include "waves/selection/redundancy.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

/// Refines to convergence. If waves converge onto each other, prunes them, or keeps the unconverged
/// fit if pruning raises the cost too much.
Fit converge_without_redundancy(SearchContext& context, Fit fit) {
  const Problem& problem = context.problem;
  const Field coarse_field = fit.field;
  const double coarse_cost = fit.cost();
  fit = refine_to_convergence(context, std::move(fit));
  if (problem.options.n_waves || !has_redundant_waves(problem, fit)) return fit;

  fit = refine_to_convergence(context, prune(context, std::move(fit), PruningMode::kThorough));
  if (fit.cost() > kMaxMergeCostRatio * coarse_cost && !is_exact(problem, fit)) {
    Fit coarse = solve_coefficients(problem, context.state, coarse_field);
    coarse.converged = false;
    if (log_comparison("revert_refinement", context.criterion.compare(coarse, fit))) return coarse;
  }
  return fit;
}

/// Applies `n_waves`, converges, applies `ridge`, and builds the model.
PlaneWaveModel finalize_fit(ScanningContext& context, SearchResult result, const Quadrature& rule) {
  const Problem& problem = context.problem;
  const PlaneWaveOptions& options = problem.options;
  PlaneWaveSummary& summary = context.state.summary;
  Fit& fit = result.fit;
  if (options.n_waves) {
    fit = add_padding_waves(context, prune_to_count(context, std::move(fit), *options.n_waves),
                            *options.n_waves);
  }
  fit = converge_without_redundancy(context, std::move(fit));
  summary.n_supported = count_significant_waves(context.criterion, fit);
  summary.stop_reason = determine_stop_reason(problem, result);
  // Waves are selected with no ridge, since duplicates of a wave would lower the ridge penalty.
  if (options.ridge > 0.0)
    fit = refine(context, fit.field, make_final_tolerances(problem, fit.field), options.ridge);
  record_round(context, fit);
  log_step("result", "{} wave(s), cost {:.4g}, stop_reason {}", fit.size(), fit.cost(),
           to_string(summary.stop_reason));
  return build_model(context, fit, rule);
}

PlaneWaveModel fit_samples(View<double> x, Values y, const PlaneWaveOptions& options,
                           View<double> sample_weight, Ranks* ranks) {
  Problem problem = make_problem(x, y, sample_weight, options, ranks);
  SearchState state(options.seed);
  remove_interference(problem, state);
  Field start =
      problem.fits_speed() ? initialize_speed(problem, state) : make_initial_field(problem);

  ScanningContext context(problem, state);
  SearchResult sparse = find_waves(context, add_strong_waves(context, std::move(start)));
  if (std::optional<DiffuseFit> diffuse = fit_with_remainder(context, sparse.fit)) {
    ScanningContext whitened(diffuse->problem, state);
    return finalize_fit(whitened, std::move(diffuse->result), diffuse->rule);
  }
  return finalize_fit(context, std::move(sparse), {});
}

}  // namespace
}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

PlaneWaveModel fit_plane_waves(View<double> x, Values y, const PlaneWaveOptions& options,
                               View<double> sample_weight) {
  const ExecutionScope scope(options.execution);
  return fit_samples(x, y, options, sample_weight, nullptr);
}

PlaneWaveModel fit_plane_waves(Ranks& ranks, View<double> x, Values y,
                               const PlaneWaveOptions& options, View<double> sample_weight) {
  PlaneWaveModel model;
  ranks.together([&] {
    require(options.device == Device::kCpu, "device cuda does not work on several ranks");
    const ExecutionScope scope(equalize_thread_counts(ranks, options.execution));
    model = fit_samples(x, y, options, sample_weight, &ranks);
  });
  return model;
}

}  // namespace spanfit
