#include "waves/spectrum/peaks.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "waves/heuristics.h"
#include "waves/spectrum/side_lobes.h"

namespace spanfit::internal {
namespace {

class PeakPicker {
 public:
  PeakPicker(const SelectionCriterion& criterion, const Candidates& candidates, const Fit& fit,
             const ResidualSpectrum& spectrum, const Point& decay)
      : problem_(criterion.problem),
        candidates_(candidates),
        fit_(fit),
        spectrum_(spectrum),
        power_(spectrum.power),
        decay_(decay),
        noise_(criterion, candidates, fit, spectrum.power),
        levels_(noise_.get_levels()),
        uses_local_noise_(noise_.is_enabled() && is_zero(decay)),
        // Where the noise is low, a peak under the white-noise threshold can be significant.
        noise_floor_(uses_local_noise_ ? noise_.estimate_noise_floor() : 1.0),
        lobe_radius_(compute_wave_width(problem_.samples, multiply_by_i(decay))),
        uses_local_maxima_(candidates.is_grid()) {
    for (Index a = 0; a < lobe_radius_.size(); ++a) {
      lobe_radius_(a) = 1.5 * std::max(candidates.step(a), 1.0 / lobe_radius_(a));
      // On a finer grid, ripples on the flank of a peak would be local maxima too.
      uses_local_maxima_ = uses_local_maxima_ && lobe_radius_(a) < 2.0 * candidates.step(a);
    }
  }

  std::vector<SpectralPeak> pick() const {
    const bool tests_side_lobes = is_zero(decay_) && can_estimate_side_lobes(problem_);
    std::vector<SpectralPeak> peaks =
        visit_in_descending_order(tests_side_lobes ? kMinPeakFraction : kSideLobeFraction);
    if (tests_side_lobes && !peaks.empty() &&
        peaks.back().cost_reduction < kMinFractionOfBestReduction * peaks.front().cost_reduction) {
      mark_peaks_above_side_lobes(problem_, fit_.field, peaks);
      const double side_lobe_level = kSideLobeFraction * peaks.front().cost_reduction;
      std::erase_if(peaks, [&](const SpectralPeak& peak) {
        return peak.cost_reduction < side_lobe_level && !peak.is_above_side_lobes;
      });
    }
    if (is_log_enabled()) log_peaks(peaks);
    return peaks;
  }

 private:
  std::vector<SpectralPeak> visit_in_descending_order(double min_peak_fraction) const {
    constexpr std::size_t kMaxVisitCount = 1024;
    std::vector<Index> heap = list_candidates_above_cutoff();
    const auto has_lower_power = [&](Index a, Index b) { return power_[a] < power_[b]; };
    std::ranges::make_heap(heap, has_lower_power);
    std::vector<SpectralPeak> peaks;
    std::vector<Point> visited;
    while (!heap.empty() && std::ssize(peaks) < kBaseMaxPeakCount + 2 * fit_.size() &&
           visited.size() < kMaxVisitCount) {
      std::ranges::pop_heap(heap, has_lower_power);
      const Index i = heap.back();
      heap.pop_back();
      if (!peaks.empty() &&
          power_[i] * fit_.cost() < min_peak_fraction * peaks.front().cost_reduction)
        break;
      const Point point = candidates_.at(i);
      if (!is_allowed_candidate(problem_, candidates_, point)) continue;
      const bool is_on_flank = std::ranges::any_of(
          visited, [&](const Point& other) { return is_in_same_lobe(point, other); });
      visited.push_back(point);
      if (is_on_flank) continue;
      if (std::optional<SpectralPeak> peak = test_peak(i, point, peaks.empty()))
        peaks.push_back(std::move(*peak));
    }
    return peaks;
  }

  std::vector<Index> list_candidates_above_cutoff() const {
    constexpr Index kBlockSize = 64;
    const auto cutoff =
        static_cast<float>(noise_floor_ * levels_.interpolate(kAdjacentPeakFraction));
    std::vector<Index> indices;
    for (Index first = 0, size = candidates_.size(); first < size; first += kBlockSize) {
      const Index end = std::min(size, first + kBlockSize);
      if (Eigen::ArrayXf::Map(&power_[first], end - first).maxCoeff() < cutoff) continue;
      for (Index i = first; i < end; ++i) {
        if (power_[i] >= cutoff && (!uses_local_maxima_ || is_local_maximum(i)))
          indices.push_back(i);
      }
    }
    return indices;
  }

  /// Whether no allowed neighbour on the grid is higher, diagonals included.
  bool is_local_maximum(Index i) const {
    const GridIndex middle = candidates_.position(i);
    const auto is_higher = [&](Index other) {
      return power_[other] > power_[i] &&
             is_allowed_candidate(problem_, candidates_, candidates_.at(other));
    };
    for (Index a = middle.size() - 1, stride = 1; a >= 0; stride *= candidates_.count(a--)) {
      if ((middle(a) > 0 && is_higher(i - stride)) ||
          (middle(a) + 1 < candidates_.count(a) && is_higher(i + stride)))
        return false;
    }
    bool is_highest = true;
    candidates_.for_each_line_around(middle, 1, [&](Index first, Index count) {
      for (Index other = first; other < first + count; ++other)
        is_highest = is_highest && !is_higher(other);
    });
    return is_highest;
  }

  bool is_in_same_lobe(const Point& point, const Point& other) const {
    bool is_near = true;
    bool is_near_negative = problem_.samples.is_real();
    for (Index a = 0; a < point.size() && (is_near || is_near_negative); ++a) {
      is_near = is_near && std::abs(point(a) - other(a)) <= lobe_radius_(a);
      is_near_negative = is_near_negative && std::abs(point(a) + other(a)) <= lobe_radius_(a);
    }
    return is_near || is_near_negative;
  }

  /// The peak at candidate `i`, which is at `point`, unless it is below its threshold.
  std::optional<SpectralPeak> test_peak(Index i, Point point, bool is_first) const {
    const Samples& samples = problem_.samples;
    SpectralPeak peak{make_complex_point(point, decay_), power_[i] * fit_.cost()};
    const bool is_adjacent =
        is_first && std::ranges::any_of(fit_.field.waves, [&](const Wave& wave) {
          return compute_separation(samples, wave.vector, peak.vector) < 1.5 * kPi;
        });
    const double threshold = levels_.interpolate(!is_first     ? 1.0
                                                 : is_adjacent ? kAdjacentPeakFraction
                                                               : kScallopingFraction);
    if (power_[i] < noise_floor_ * threshold) return {};
    if (uses_local_noise_) peak.noise_ratio = noise_.estimate_noise_ratio(point);
    if (power_[i] < threshold * peak.noise_ratio) return {};
    if (!uses_local_maxima_) return peak;

    const double noise = levels_.noise * peak.noise_ratio;
    const double interpolated_power =
        noise + interpolate_peak(i, noise, point) * (power_[i] - noise);
    // With fewer measurements, moving the other waves can add much to the cost reduction.
    constexpr Index kMinMeasurementCount = 2048;
    if (interpolated_power < levels_.interpolate(kInterpolatedPeakFraction) * peak.noise_ratio &&
        !is_adjacent && samples.count_measurements() >= kMinMeasurementCount &&
        samples.groups.size() == 1 && is_zero(decay_)) {
      return {};
    }
    peak.vector = make_complex_point(point, decay_);
    return peak;
  }

  /// Moves `point` from candidate `i` to the vertex of a parabola through its neighbours on each
  /// axis. Returns the factor by which the power above `noise` rises, including the binning loss.
  double interpolate_peak(Index i, double noise, Point& point) const {
    const GridIndex position = candidates_.position(i);
    const auto get_magnitude = [&](Index index) {
      return std::sqrt(std::max(0.0, power_[index] - noise));
    };
    const double magnitude = get_magnitude(i);
    double power_ratio = 1.0;
    for (Index a = point.size() - 1, stride = 1; a >= 0; stride *= candidates_.count(a--)) {
      if (position(a) == 0 || position(a) + 1 == candidates_.count(a)) {
        power_ratio /= kScallopingFraction;
        continue;
      }
      const double slope = 0.5 * (get_magnitude(i + stride) - get_magnitude(i - stride));
      const double curvature =
          2.0 * magnitude - get_magnitude(i + stride) - get_magnitude(i - stride);
      const double offset = curvature > 0.0 ? std::clamp(slope / curvature, -0.5, 0.5) : 0.0;
      point(a) += offset * candidates_.step(a);
      const double half_bin_phase = 0.5 * point(a) * spectrum_.bin_width(a);
      power_ratio *=
          square(1.0 + 0.5 * slope * offset / magnitude) *
          (half_bin_phase == 0.0 ? 1.0 : square(half_bin_phase / std::sin(half_bin_phase)));
    }
    return power_ratio;
  }

  void log_peaks(const std::vector<SpectralPeak>& peaks) const {
    constexpr std::size_t kMaxLoggedPeakCount = 8;
    log_decision("scan", "max_power_fraction", *std::ranges::max_element(power_),
                 levels_.significant, fmt::format("{} peak(s) near or above it", peaks.size()));
    for (std::size_t i = 0; i < std::min(peaks.size(), kMaxLoggedPeakCount); ++i) {
      log_decision("peak", "power_fraction", peaks[i].cost_reduction / fit_.cost(),
                   levels_.significant * peaks[i].noise_ratio,
                   "candidate at " + format_wavevector(peaks[i].vector));
    }
  }

  const Problem& problem_;
  const Candidates& candidates_;
  const Fit& fit_;
  const ResidualSpectrum& spectrum_;
  const PowerFractions& power_;
  const Point& decay_;
  LocalNoiseEstimator noise_;
  SpectrumLevels levels_;
  bool uses_local_noise_;
  double noise_floor_;
  Point lobe_radius_;  ///< Of a peak's main lobe, along each axis.
  bool uses_local_maxima_;
};

}  // namespace

bool is_allowed_candidate(const Problem& problem, const Candidates& candidates,
                          const Point& wavevector) {
  const SearchSpace& space = problem.space;
  if (space.is_sphere) return true;
  // A band may be narrower than a step, and a trend lies next to zero frequency.
  const double tolerance = 0.51 * compute_norm(candidates.step);
  const double norm = compute_norm(wavevector);
  if (norm < space.low - tolerance || norm > space.high + tolerance) return false;
  if (!problem.options.band) return true;
  const double alias_norm = compute_norm(find_lowest_alias(problem.samples, wavevector));
  return alias_norm < space.low - tolerance || alias_norm > norm - tolerance;
}

std::vector<SpectralPeak> pick_peaks(const SelectionCriterion& criterion,
                                     const Candidates& candidates, const Fit& fit,
                                     const ResidualSpectrum& spectrum, const Point& decay) {
  return PeakPicker(criterion, candidates, fit, spectrum, decay).pick();
}

}  // namespace spanfit::internal
