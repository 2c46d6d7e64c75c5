#include "waves/search/subsample_start.h"

#include "core/runtime/log.h"
#include "waves/objective/make_problem.h"
#include "waves/search/loop.h"

namespace spanfit::internal {
namespace {

/// Strong waves are found on this many rows first, if there are several times more.
constexpr Index kSubsampleRowCount = 4096;
/// Columns are mixed only if that reduces their number by this factor.
constexpr Index kMinColumnCompression = 8;
/// The limit on the stored values of the mixtures.
constexpr Index kMaxMixedValueCount = 1 << 24;

/// Zero if the columns are not to be mixed. Few rows need more mixtures to resolve their waves.
Index choose_mixture_count(const Samples& samples) {
  constexpr Index kMinRowsForFewMixtures = 512;
  const Index count = samples.active_row_count >= kMinRowsForFewMixtures ? 4 : 32;
  const bool is_beneficial = samples.groups.size() == 1 &&
                             samples.columns() >= kMinColumnCompression * count &&
                             samples.get_global_row_count() * count <= kMaxMixedValueCount;
  return is_beneficial ? count : 0;
}

/// A count sketch: each column is added to one of `count` mixtures, with a random sign.
Problem mix_columns(const Problem& problem, Index count, std::mt19937_64& random) {
  const Samples& samples = problem.samples;
  const Index parts = samples.get_part_count();
  std::vector<double> factors(samples.columns());
  const double magnitude = samples.value_scale * std::sqrt(static_cast<double>(count) /
                                                           static_cast<double>(samples.columns()));
  for (double& factor : factors) factor = random() % 2 == 0 ? magnitude : -magnitude;
  Array<double> mixed(samples.rows(), parts * count);
  for (Index i = 0; i < samples.rows(); ++i) {
    for (Index first = 0; first < samples.columns(); first += count) {
      for (Index c = 0; c < std::min(count, samples.columns() - first); ++c) {
        const Complex value = factors[first + c] * samples.y(i, first + c);
        mixed(i, parts * c) += value.real();
        if (parts == 2) mixed(i, 2 * c + 1) += value.imag();
      }
    }
  }
  Problem mixed_problem = problem;
  mixed_problem.samples.replace_values(std::move(mixed));
  mixed_problem.samples.value_scale = 1.0;
  mixed_problem.samples.groups = {{0, count}};
  mixed_problem.device_samples.reset();
  measure_energy(mixed_problem);
  return mixed_problem;
}

/// The same waves, with zero amplitudes for this many columns.
Field reset_amplitudes(Field field, Index columns) {
  for (Wave& wave : field.waves) wave.amplitude.setZero(columns);
  if (field.intercept.size() > 0) field.intercept.setZero(columns);
  return field;
}

Field search_reduced_problem(std::string_view name, const Problem& reduced, SearchState& state,
                             Field start) {
  const Subtask subtask(name);
  ScanningContext context(reduced, state);
  return find_waves(context, add_strong_waves(context, std::move(start))).fit.field;
}

}  // namespace

Field add_strong_waves(ScanningContext& context, Field field) {
  const Samples& samples = context.problem.samples;
  SearchState& state = context.state;
  if (const Index count = choose_mixture_count(samples)) {
    field = search_reduced_problem("mixed_column_search",
                                   mix_columns(context.problem, count, state.random), state,
                                   reset_amplitudes(std::move(field), count));
    context.scanner.keep_range_if_sufficient(field);
    return reset_amplitudes(std::move(field), samples.columns());
  }
  // On a lattice, the FFT of a subsample takes as long as that of all rows.
  if (samples.active_row_count < 4 * kSubsampleRowCount || !is_zero(samples.lattice_step))
    return field;
  const Index row_count =
      kSubsampleRowCount * samples.get_global_row_count() / samples.active_row_count;
  return search_reduced_problem("subsample_search",
                                make_subproblem(context.problem, row_count, state.random), state,
                                std::move(field));
}

}  // namespace spanfit::internal
