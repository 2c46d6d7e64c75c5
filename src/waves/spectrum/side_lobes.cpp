#include "waves/spectrum/side_lobes.h"

#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// The overlaps of the peaks' waves are measured on this many rows.
constexpr Index kOverlapRowCount = 512;
/// The squared overlap, times the row count, that arises at random. Such leakage already counts as
/// noise.
constexpr double kRandomOverlap = 6.0;
/// A damped wave or an unresolved pair fills the nulls between side lobes. This over the squared
/// separation bounds their leakage.
constexpr double kSideLobeEnvelope = 2.0;
/// In power. Side lobes of several waves may add in phase.
constexpr double kMinPeakToLeakageRatio = 4.0;
constexpr double kAdjacentSeparation = 2.0 * kPi;

}  // namespace

bool can_estimate_side_lobes(const Problem& problem) {
  const Samples& samples = problem.samples;
  return samples.active_row_count >= 2 * kOverlapRowCount &&
         2 * samples.active_row_count > samples.get_global_row_count() &&
         samples.groups.size() == 1 && !samples.symbol && !problem.has_remainder() &&
         !problem.fits_speed();
}

void mark_peaks_above_side_lobes(const Problem& problem, const Field& fitted,
                                 std::vector<SpectralPeak>& peaks) {
  std::mt19937_64 random(problem.options.seed);
  Samples first_column = problem.samples;
  first_column.y = first_column.y.real.columns(0);
  const Samples subsample = draw_subsample(first_column, kOverlapRowCount, random);
  Field field;
  for (const SpectralPeak& peak : peaks) field.waves.emplace_back(peak.vector, 0);
  const Matrix gram = reduce(sweep(subsample, {0, 1}, field).source, ReductionKind::kGram).cross;
  const double random_overlap = kRandomOverlap / static_cast<double>(subsample.active_row_count);
  for (Index i = 0; i < field.size(); ++i) {
    double leakage = 0.0;
    for (Index j = 0; j < i; ++j) {
      double overlap = 0.0;
      for (Index entry = 0; entry < 4; ++entry) {
        overlap +=
            2.0 * square(gram(2 * i + entry % 2, 2 * j + entry / 2) / subsample.total_weight);
      }
      const double separation =
          compute_separation(problem.samples, peaks[i].vector, peaks[j].vector);
      leakage += peaks[j].cost_reduction *
                 std::max(overlap - random_overlap, kSideLobeEnvelope / square(separation));
    }
    peaks[i].is_above_side_lobes =
        peaks[i].cost_reduction > kMinPeakToLeakageRatio * leakage &&
        std::ranges::none_of(fitted.waves, [&](const Wave& wave) {
          return compute_separation(problem.samples, wave.vector, peaks[i].vector) <
                 kAdjacentSeparation;
        });
  }
}

}  // namespace spanfit::internal
