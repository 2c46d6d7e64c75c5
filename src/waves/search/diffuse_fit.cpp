#include "waves/search/diffuse_fit.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "waves/objective/make_problem.h"
#include "waves/search/diffuse_model.h"
#include "waves/search/prune.h"
#include "waves/search/refine.h"
#include "waves/selection/wave_statistics.h"

namespace spanfit::internal {
namespace {

constexpr Index kMaxQuadratureNodeCount = 4096;

/// Whether a remainder is likely enough, or cheap enough, to try.
bool should_try_remainder(const ScanningContext& context, const Fit& sparse) {
  const Problem& problem = context.problem;
  // The residual that a first-order optimiser leaves also lies in the band.
  const bool is_unconverged = problem.options.optimizer != Optimizer::kLevenbergMarquardt &&
                              predict_remaining_reduction(sparse.evaluation) > 0.5 * sparse.cost();
  if (is_unconverged || is_exact(problem, sparse)) return false;

  constexpr Index kMaxCheapRowCount = 128;
  constexpr Index kMaxCheapValueCount = 1 << 16;
  const Index row_count = problem.samples.active_row_count;
  if (row_count <= kMaxCheapRowCount &&
      row_count * problem.samples.columns() <= kMaxCheapValueCount) {
    log_decision("diffuse_test", "row_count", static_cast<double>(row_count), kMaxCheapRowCount,
                 "tried");
    return true;
  }
  constexpr double kMaxSparseWavesPerCell = 0.3;
  const double cell_count = context.scanner.count_resolution_cells();
  const auto wave_count = static_cast<double>(sparse.size());
  if (wave_count > kMaxSparseWavesPerCell * cell_count) {
    log_decision("diffuse_test", "waves_per_cell", wave_count / cell_count, kMaxSparseWavesPerCell,
                 "tried");
    return true;
  }
  // The score test for a diffuse part: the mean residual power over the band, against noise's.
  constexpr double kStandardDeviations = 2.0;
  const auto column_count = static_cast<double>(problem.samples.columns());
  const double excess_power = context.scanner.get_mean_power() *
                                  count_residual_dof(problem, sparse) / (2.0 * column_count) -
                              1.0 + wave_count / cell_count;
  const double threshold = kStandardDeviations / std::sqrt(cell_count * column_count);
  log_decision("diffuse_test", "excess_band_power", excess_power, threshold,
               excess_power > threshold ? "tried" : "skipped");
  return excess_power > threshold;
}

/// The modes take cubic time in the smaller side of Φ and are stored, so their rows are limited.
Index get_max_diffuse_row_count(Index feature_count, Index group_count) {
  constexpr Index kMaxSmallerSide = 2048;
  constexpr Index kMaxEntryCount = 1 << 24;
  return feature_count > kMaxSmallerSide
             ? kMaxSmallerSide / group_count
             : kMaxEntryCount / std::max<Index>(1, feature_count * group_count);
}

class RemainderSearch {
 public:
  /// `context` is that of the problem with no whitener.
  RemainderSearch(SearchContext& context, Quadrature rule, double independent_fraction)
      : context_(context),
        rule_(std::move(rule)),
        independent_fraction_(independent_fraction),
        mode_sets_(compute_diffuse_modes(context.problem.samples, rule_)) {}

  /// Alternates between the ridge and the waves, then removes waves that the remainder explains.
  DiffuseFit search_from(const Field& start) {
    constexpr int kMaxAlternationCount = 4;
    const Subtask subtask("diffuse_search");
    DiffuseFit best = refine_with_ridge(start);
    bool reached_max_rounds = false;
    for (int count = 0; count < kMaxAlternationCount; ++count) {
      const SearchResult grown = search_whitened(best);
      reached_max_rounds = grown.reached_max_rounds;
      // If the residual is still correlated across columns, new waves may fit only sensor errors.
      if (grown.fit.independent_fraction < 1.0 || !try_replacing(best, grown.fit.field)) break;
    }
    while (!std::ranges::all_of(best.result.fit.field.waves, &Wave::frozen)) {
      if (!try_replacing(best, remove_weakest_wave(best))) break;
    }
    best.result.reached_max_rounds = reached_max_rounds;
    return best;
  }

  double compute_length(const DiffuseFit& diffuse) const {
    return compute_description_length({diffuse.problem, context_.criterion.trial_count},
                                      diffuse.result.fit, independent_fraction_);
  }

 private:
  SearchContext make_context(const Problem& whitened) {
    return {whitened, context_.state, context_.criterion.trial_count};
  }

  SearchResult search_whitened(const DiffuseFit& diffuse) {
    ScanningContext context(diffuse.problem, context_.state);
    return find_waves(context, diffuse.result.fit.field);
  }

  Field remove_weakest_wave(const DiffuseFit& diffuse) {
    SearchContext context = make_context(diffuse.problem);
    return prune_to_count(context, diffuse.result.fit, diffuse.result.fit.size() - 1).field;
  }

  /// Alternately estimates the ridge from the field's residual and refines the field.
  DiffuseFit refine_with_ridge(Field field) {
    const Problem& unwhitened = context_.problem;
    DiffuseFit diffuse{unwhitened, {}, rule_};
    SearchContext context = make_context(diffuse.problem);
    const int pass_count = field.waves.empty() && !unwhitened.has_intercept ? 1 : 3;
    for (int pass = 0; pass < pass_count; ++pass) {
      const double ridge = estimate_diffuse_ridge(unwhitened.samples, mode_sets_, field);
      for (std::size_t g = 0; g < mode_sets_.size(); ++g)
        diffuse.problem.samples.groups[g].whitener = Whitener{mode_sets_[g], ridge};
      measure_energy(diffuse.problem);
      const double measurement_energy =
          diffuse.problem.energy / static_cast<double>(unwhitened.samples.count_measurements());
      diffuse.result.fit = refine_coarsely(context, std::move(field), measurement_energy);
      field = diffuse.result.fit.field;
    }
    return diffuse;
  }

  bool try_replacing(DiffuseFit& best, const Field& field) {
    constexpr double kMinLengthReduction = 0.1;
    DiffuseFit other = refine_with_ridge(field);
    const double length = compute_length(other);
    const double threshold = compute_length(best) - kMinLengthReduction;
    log_decision("diffuse_update", "description_length", length, threshold,
                 length < threshold ? "accepted" : "rejected");
    if (!(length < threshold)) return false;
    best = std::move(other);
    return true;
  }

  SearchContext& context_;
  Quadrature rule_;
  double independent_fraction_;
  DiffuseModeSets mode_sets_;
};

/// The frozen waves, and those with at least `min_fraction` of the strongest wave's energy.
Field select_strongest_waves(const Problem& problem, const Fit& fit, double min_fraction) {
  Field field = fit.field.copy_without_waves();
  const Vector energies = compute_wave_energies(problem, fit);
  for (Index j = 0; j < fit.size(); ++j) {
    const Wave& wave = fit.field.waves[j];
    if (wave.frozen || energies(j) >= min_fraction * energies.maxCoeff())
      field.waves.emplace_back(wave).noise_ratio = 1.0;
  }
  return field;
}

/// The best diffuse fit whose description length is below `max_length`, if any.
std::optional<DiffuseFit> select_diffuse_fit(RemainderSearch& search, const Problem& problem,
                                             const Fit& sparse, double max_length) {
  // From no waves, the remainder absorbs the strong ones; from many, they absorb the remainder. So
  // the search starts from none (a fraction above 1), and from the strongest.
  std::optional<DiffuseFit> best;
  Index previous_size = -1;
  for (const double min_fraction : {2.0, 0.05}) {
    const Field start = select_strongest_waves(problem, sparse, min_fraction);
    if (std::exchange(previous_size, start.size()) == start.size()) continue;
    DiffuseFit candidate = search.search_from(start);
    const double length = search.compute_length(candidate);
    log_decision("diffuse_remainder", "description_length", length, max_length,
                 length < max_length ? "accepted" : "rejected");
    if (!(length < max_length)) continue;
    max_length = length;
    best = std::move(candidate);
  }
  return best;
}

}  // namespace

std::optional<DiffuseFit> fit_with_remainder(ScanningContext& context, const Fit& sparse) {
  const Problem& problem = context.problem;
  const bool is_required = problem.options.diffuse.value_or(false);
  if (!std::isfinite(problem.space.high) ||
      !problem.options.diffuse.value_or(!problem.options.n_waves) ||
      (!is_required && !should_try_remainder(context, sparse))) {
    return {};
  }
  Quadrature rule =
      make_diffuse_quadrature(problem, sparse.field.wavenumber_scale, kMaxQuadratureNodeCount);
  const Index feature_count = 2 * std::ssize(rule.nodes);
  const Index max_row_count =
      get_max_diffuse_row_count(feature_count, std::ssize(problem.samples.groups));
  const bool is_subsampled = max_row_count < problem.samples.get_global_row_count();
  if (feature_count == 0 || (is_subsampled && max_row_count < 4 * feature_count)) {
    require(!is_required,
            "diffuse is true, but a remainder is limited to 3 dimensions and {} fixed waves, and "
            "this field needs more",
            2 * kMaxQuadratureNodeCount);
    log_step("diffuse_remainder", "skipped: no quadrature rule within the size limits");
    return {};
  }

  Problem unwhitened =
      is_subsampled ? make_subproblem(problem, max_row_count, context.state.random) : problem;
  unwhitened.samples = gather_samples(unwhitened.samples);  // A remainder couples all rows.
  SearchContext inner(unwhitened, context.state, context.criterion.trial_count);
  const Fit baseline =
      is_subsampled ? refine(inner, sparse.field, make_final_tolerances(unwhitened, sparse.field))
                    : sparse;
  constexpr double kMinLogBayesFactor = 2.0;
  const double max_length = is_required ? kInfinity
                                        : compute_description_length(inner.criterion, baseline,
                                                                     sparse.independent_fraction) -
                                              kMinLogBayesFactor;
  RemainderSearch search(inner, std::move(rule), sparse.independent_fraction);
  std::optional<DiffuseFit> best = select_diffuse_fit(search, unwhitened, baseline, max_length);
  if (best && is_subsampled) {
    context.state.summary.notes.push_back(
        fmt::format("The field is diffuse, and was fitted on {} of the rows, chosen at random.",
                    max_row_count));
  }
  return best;
}

}  // namespace spanfit::internal
