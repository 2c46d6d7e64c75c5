#include "waves/search/aliases.h"

#include <algorithm>

#include "waves/heuristics.h"
#include "waves/search/proposal.h"

namespace spanfit::internal {

AliasTracker::AliasTracker(const Problem& problem) : problem_(problem) {
  const Samples& samples = problem.samples;
  if (!problem.has_free_wavevectors() || samples.active_row_count < kCoherenceRowCount / 2) return;
  // A full lattice has no aliases below the Nyquist frequency.
  if (is_lattice_nearly_full(samples, samples.active_row_count)) return;
  std::mt19937_64 random(problem.options.seed);
  const Index row_count = samples.get_global_row_count();
  const Samples subsample = draw_subsample(
      samples, std::min(row_count, kCoherenceRowCount * row_count / samples.active_row_count),
      random);
  points_.resize(subsample.active_row_count, subsample.dim());
  for (Index i = 0, row = 0; i < subsample.rows(); ++i) {
    if (subsample.get_weight(i) == 0.0) continue;
    for (Index a = 0; a < subsample.dim(); ++a)
      points_(row, a) = subsample.x(i, a) - subsample.centre(a);
    ++row;
  }
}

double AliasTracker::compute_coherence(const Point& offset) const {
  Eigen::ArrayXf phases(points_.rows());
  for (Index i = 0; i < points_.rows(); ++i) {
    double phase = 0.0;
    for (Index a = 0; a < offset.size(); ++a) phase += points_(i, a) * offset(a);
    phases(i) = static_cast<float>(phase);
  }
  return std::hypot(phases.cos().mean(), phases.sin().mean());
}

void AliasTracker::record_offset(Point offset) {
  // The peaks lie on a coarse grid, so maximise the coherence by coordinate search.
  const Point& width = problem_.samples.half_width;
  double coherence = compute_coherence(offset);
  for (const double phase : {0.8, 0.4, 0.2, 0.1}) {
    for (Index move = 0; move < 2 * offset.size(); ++move) {
      Point trial = offset;
      trial(move / 2) += (move % 2 == 0 ? phase : -phase) / width(move / 2);
      const double trial_coherence = compute_coherence(trial);
      if (trial_coherence <= coherence) continue;
      coherence = trial_coherence;
      offset = trial;
    }
  }
  const ComplexPoint vector = make_complex_point(offset);
  const auto is_near = [&](const AliasOffset& other) {  // Up to the sign.
    return compute_separation(problem_.samples, true, vector, make_complex_point(other.offset)) <
           kPi / 2.0;
  };
  if (coherence < kMinAliasCoherence || compute_weighted_norm(offset, width) < kPi / 2.0 ||
      std::ranges::any_of(offsets_, is_near))
    return;
  log_wave_decision("alias_offset", "coherence", coherence, kMinAliasCoherence, "recorded", vector);
  const auto position = std::ranges::find_if(
      offsets_, [&](const AliasOffset& other) { return other.coherence < coherence; });
  offsets_.insert(position, {coherence, offset});
  if (std::ssize(offsets_) > 2 * offset.size()) offsets_.pop_back();
}

/// Returns whether peaks `offset` apart are aliases, and if so records the offset.
bool AliasTracker::test_alias_offset(const Point& offset) {
  // Each peak may be half a grid step from its maximum.
  const bool is_alias = std::ranges::any_of(std::array{0.0, 0.9, -0.9}, [&](double phase) {
    Point shifted = offset;
    for (Index a = 0; a < offset.size(); ++a) shifted(a) += phase / problem_.samples.half_width(a);
    return compute_coherence(shifted) > kMinAliasCoherence;
  });
  // The offset may be a multiple of the alias spacing, if nearer aliases fell between candidates.
  for (int divisor = 1; divisor <= 3 && is_alias; ++divisor) record_offset(offset / divisor);
  return is_alias;
}

std::vector<SpectralPeak> AliasTracker::remove_aliases(std::vector<SpectralPeak> peaks) {
  constexpr Index kMaxComparedPeakCount = 12;
  if (points_.rows() == 0) return peaks;
  std::vector<SpectralPeak> distinct;
  for (SpectralPeak& peak : peaks) {
    const auto end =
        distinct.begin() + std::min<Index>(std::ssize(distinct), kMaxComparedPeakCount);
    const bool is_alias = std::any_of(distinct.begin(), end, [&](const SpectralPeak& higher) {
      return test_alias_offset(get_real_part(peak.vector - higher.vector));
    });
    if (!is_alias) distinct.push_back(std::move(peak));
  }
  return distinct;
}

void AliasTracker::try_alias_shifts(SearchContext& context, Fit& fit) const {
  constexpr Index kMaxShiftedWaveCount = 32;
  constexpr int kMaxShiftCount = 32;
  const auto try_shift = [&](Index j, const Point& offset, double sign) {
    if (j >= fit.size() || fit.field.waves[j].frozen || fit.field.waves[j].is_self_conjugate ||
        is_exact(problem_, fit))
      return false;
    Field field = fit.field;
    for (Index a = 0; a < offset.size(); ++a) field.waves[j].vector(a) += sign * offset(a);
    field.waves[j].amplitude.setZero();
    return try_proposal(
        context, fit,
        {"alias_shift", std::move(field), 0, context.criterion.compute_thresholds(fit).wave});
  };
  for (Index j = std::max<Index>(0, fit.size() - kMaxShiftedWaveCount); j < fit.size(); ++j) {
    for (const AliasOffset& alias : offsets_) {
      for (const double sign : {1.0, -1.0}) {
        for (int count = 0; count < kMaxShiftCount; ++count) {
          if (!try_shift(j, alias.offset, sign)) break;
        }
      }
    }
  }
}

}  // namespace spanfit::internal
