#include "waves/spectrum/scan.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/heuristics.h"
#include "waves/spectrum/evanescent_scan.h"
#include "waves/spectrum/peaks.h"

namespace spanfit::internal {
namespace {

/// The decay whose energy has this centroid: Cohen's approximation of the inverse Langevin
/// function.
Point estimate_decay_from_centroid(const Samples& samples, const Point& centroid) {
  Point decay(samples.dim());
  for (Index a = 0; a < samples.dim(); ++a) {
    const double t = std::clamp(centroid(a) / samples.half_width(a), -0.9999, 0.9999);
    decay(a) = -0.5 * t * (3.0 - square(t)) / (1.0 - square(t)) / samples.half_width(a);
  }
  return decay;
}

/// Whether the signal looks like an impulse response, all of whose modes decay.
bool is_ring_down(const Problem& problem, const Fit& fit, const Point& decay) {
  return problem.has_free_wavevectors() && problem.selects_damping() &&
         count_scattered_axes(problem.samples) == 0 &&
         std::ranges::all_of(fit.field.waves, &Wave::damped) &&
         compute_corner_decay(problem.samples, multiply_by_i(decay)) > kMinRingDownDecay;
}

void log_scan_range(const Problem& problem, const Candidates& candidates) {
  if (!candidates.is_grid()) {
    return log_step("scan_range", "{} candidates with |k| = {:.6g}", candidates.size(),
                    problem.space.high);
  }
  log_step("scan_range", "{} candidates from {} to {}, within {:.6g} <= |k| <= {:.6g}",
           candidates.size(), format_wavevector(make_complex_point(candidates.at(0))),
           format_wavevector(make_complex_point(candidates.at(candidates.size() - 1))),
           problem.space.low, problem.space.high);
}

}  // namespace

Scanner::Scanner(const Problem& problem) : problem_(problem) {
  set_candidates(make_candidates(problem));
}

void Scanner::set_candidates(Candidates candidates) {
  if (is_log_enabled()) log_scan_range(problem_, candidates);
  estimator_ = std::make_unique<SpectrumEstimator>(problem_.samples, std::move(candidates));
}

double Scanner::count_trials() const {
  return static_cast<double>(estimator_->candidates().size()) *
         std::pow(kTrialsPerCandidate, problem_.count_wave_parameters());
}

bool Scanner::extend_range() {
  if (std::exchange(is_range_final_, true)) return false;
  const double range_factor = find_extended_range_factor(problem_);
  if (range_factor > 1.0) set_candidates(make_candidates(problem_, range_factor));
  return range_factor > 1.0;
}

void Scanner::keep_range_if_sufficient(const Field& found) {
  constexpr Index kMaxCheapSumCount = 1 << 16;
  const Candidates& candidates = estimator_->candidates();
  if (!candidates.is_grid() || candidates.size() * problem_.samples.columns() < kMaxCheapSumCount)
    return;
  const Point last = candidates.at(candidates.size() - 1);
  is_range_final_ = true;
  for (const Wave& wave : found.waves) {
    for (Index a = 0; a < last.size(); ++a) {
      is_range_final_ = is_range_final_ && std::abs(wave.vector(a).real()) <= last(a);
    }
  }
}

double Scanner::count_resolution_cells() const {
  // The sphere's candidates hold each real wave twice.
  const double multiplicity = problem_.space.is_sphere && problem_.samples.is_real() ? 2.0 : 1.0;
  return std::max(1.0,
                  allowed_count_ / multiplicity / std::pow(2.0, problem_.count_wave_parameters()));
}

void Scanner::measure_mean_power(const PowerFractions& power) {
  const Candidates& candidates = estimator_->candidates();
  double sum = 0.0;
  allowed_count_ = 0.0;
  for (Index i = 0; i < std::ssize(power); ++i) {
    if (!problem_.space.is_sphere && !is_allowed_candidate(problem_, candidates, candidates.at(i)))
      continue;
    sum += power[i];
    ++allowed_count_;
  }
  mean_power_ = sum / std::max(1.0, allowed_count_);
}

std::vector<SpectralPeak> Scanner::scan(const SelectionCriterion& criterion, Fit& fit,
                                        std::mt19937_64& random) {
  const Samples& samples = problem_.samples;
  const Candidates& candidates = estimator_->candidates();
  const Point no_decay = Point::Zero(samples.dim());
  const ResidualSpectrum spectrum = estimator_->estimate(fit, no_decay);
  const LocalNoiseEstimator noise(criterion, candidates, fit, spectrum.power);
  for (Wave& wave : fit.field.waves) noise.annotate_wave(wave);
  if (std::isfinite(problem_.space.high)) measure_mean_power(spectrum.power);
  if (is_log_enabled()) max_power_ = *std::ranges::max_element(spectrum.power);

  std::vector<SpectralPeak> peaks = pick_peaks(criterion, candidates, fit, spectrum, no_decay);
  const Point decay = estimate_decay_from_centroid(samples, spectrum.concentration.centroid);
  if (is_ring_down(problem_, fit, decay)) {
    for (SpectralPeak& peak : peaks)
      peak.vector = make_complex_point(get_real_part(peak.vector), decay);
  }

  const double min_kurtosis = samples.symbol ? kMinEquationKurtosisRatio : kMinKurtosisRatio;
  is_residual_concentrated_ =
      !problem_.has_remainder() && spectrum.concentration.kurtosis > min_kurtosis;
  const bool has_dominant_peak = problem_.space.is_sphere && !peaks.empty() &&
                                 peaks.front().cost_reduction > kDominantPeakFraction * fit.cost();
  if (!is_residual_concentrated_ || has_dominant_peak ||
      !problem_.options.evanescent.value_or(true) || problem_.count_wave_parameters() == 0) {
    return peaks;
  }

  log_decision("evanescent_scan", "kurtosis_ratio", spectrum.concentration.kurtosis, min_kurtosis,
               "started");
  std::vector<SpectralPeak> damped_peaks =
      problem_.space.is_sphere
          ? std::vector{scan_evanescent(problem_, fit, random)}
          : pick_peaks(criterion, candidates, fit, estimator_->estimate(fit, decay), decay);
  if (damped_peaks.empty()) return peaks;
  // Decay adds trials, and an undamped wave that fits nearly as well can be damped later.
  constexpr double kMinDampedAdvantage = 1.3;
  const double threshold =
      kMinDampedAdvantage *
      (peaks.empty() ? criterion.compute_thresholds(fit).wave : peaks.front().cost_reduction);
  const bool prefers_damped = damped_peaks.front().cost_reduction > threshold;
  log_decision("evanescent_scan", "cost_reduction", damped_peaks.front().cost_reduction, threshold,
               prefers_damped ? "accepted" : "rejected");
  if (prefers_damped) return damped_peaks;
  return peaks;
}

ComplexPoint Scanner::find_best_resolved_candidate(const Fit& fit) {
  const Samples& samples = problem_.samples;
  const Candidates& candidates = estimator_->candidates();
  const PowerFractions power = estimator_->estimate(fit, Point::Zero(samples.dim())).power;
  const ComplexPoint zero = ComplexPoint::Zero(samples.dim());
  constexpr double kResolvedSeparation = 0.75 * kPi;
  std::pair<double, float> best_score{-1.0, 0.0F};  // The separation, then the power.
  ComplexPoint best;
  for (Index i = 0; i < candidates.size(); ++i) {
    if (best_score.first == kResolvedSeparation && power[i] <= best_score.second) continue;
    if (!is_allowed_candidate(problem_, candidates, candidates.at(i))) continue;
    const ComplexPoint point = make_complex_point(candidates.at(i));
    double separation = kResolvedSeparation;
    if (problem_.has_intercept)
      separation = std::min(separation, compute_separation(samples, point, zero));
    for (const Wave& wave : fit.field.waves) {
      separation = std::min(separation, compute_separation(samples, wave.vector, point));
    }
    if (std::pair(separation, power[i]) <= best_score) continue;
    best_score = {separation, power[i]};
    best = point;
  }
  return best;
}

}  // namespace spanfit::internal
