#include "waves/data/problem.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {

Index Problem::count_identifiable_waves() const {
  const Index available_dof =
      samples.count_measurements() - (has_intercept ? samples.columns() : 0) - 1;
  const Index wavevector_parameter_count =
      count_wave_parameters() * (options.evanescent.value_or(false) ? 2 : 1);
  return available_dof / (2 * samples.columns() + wavevector_parameter_count);
}

Wave Problem::make_wave(const ComplexPoint& vector) const {
  Wave wave(vector, samples.columns());
  wave.damped = options.evanescent.value_or(has_imag_part(vector));
  return wave;
}

SearchSpace make_search_space(const PlaneWaveOptions& options, const Samples& samples) {
  if (options.wavenumber.empty()) {
    auto [low, high] = options.band.value_or(std::pair(0.0, kInfinity));
    low = std::max(low, std::min(compute_min_wavenumber(samples), 0.5 * high));
    return {false, low, high};
  }
  // Projected onto a line or a plane, the sphere of directions fills a ball.
  const double k = std::ranges::max(options.wavenumber);
  const bool is_sphere = options.space_dim.value_or(samples.frame.rows()) == samples.dim() ||
                         (!options.frequency.empty() && !options.speed);
  return {is_sphere, is_sphere ? k : 0.0, k};
}

double compute_min_wavenumber(const Samples& samples) {
  // At zero frequency a real sinusoid would cancel the intercept with a huge amplitude. At this
  // phase across the half width it is already a straight line.
  constexpr double kMinPhase = 0.02;
  return samples.is_real() ? kMinPhase / samples.half_width.maxCoeff() : 0.0;
}

void require_enough_data(const Problem& problem) {
  const Samples& samples = problem.samples;
  const PlaneWaveOptions& options = problem.options;
  const Index frozen = std::count(options.frozen.begin(), options.frozen.end(), true);
  const Index waves = std::max<Index>(options.n_waves.value_or(0), options.start.rows);
  const Index wavevector_parameter_count =
      problem.count_wave_parameters() * (options.evanescent.value_or(false) ? 2 : 1);
  const Index unknowns = (2 * waves + (problem.has_intercept ? 1 : 0)) * samples.columns() +
                         wavevector_parameter_count * (waves - frozen);
  require(unknowns <= samples.count_measurements() || options.ridge > 0.0,
          "{} specifies {} waves, which have {} real unknowns, but there are only {} real "
          "measurements: more unknowns than measurements",
          options.n_waves == waves ? "n_waves" : "start", waves, unknowns,
          samples.count_measurements());
  const Index max_waves_on_line = samples.is_real() ? 1 : 2;
  require(problem.count_wave_parameters() > 0 || options.n_waves.value_or(0) <= max_waves_on_line,
          "n_waves is {}, but a line has only {} of this wavenumber; set space_dim if the line "
          "lies in a plane or in space",
          options.n_waves.value_or(0), max_waves_on_line);
}

Field make_initial_field(const Problem& problem) {
  const PlaneWaveOptions& options = problem.options;
  const Samples& samples = problem.samples;
  Field field;
  if (problem.has_intercept) field.intercept = Vector::Zero(samples.columns());
  const Array<Complex>& start = options.start;
  for (Index j = 0; j < start.rows && !start.empty(); ++j) {
    ComplexPoint vector(start.cols);
    std::copy_n(&start(j), start.cols, vector.data());
    if (!problem.has_free_wavevectors()) {
      const Complex length = std::sqrt(bilinear(vector, vector));
      const bool must_be_unit = options.space_dim.value_or(start.cols) == start.cols;
      require(!must_be_unit || std::abs(length) > 0.0,
              "row {} of start is not a direction: d·d = 0", j);
      vector *= problem.space.high / (must_be_unit ? length : 1.0);
    }
    ComplexPoint projected = ComplexPoint::Zero(samples.dim());
    for (Index b = 0; b < samples.dim(); ++b) {
      for (Index a = 0; a < start.cols; ++a) projected(b) += samples.frame(a, b) * vector(a);
    }
    Wave wave = problem.make_wave(projected);
    wave.frozen = !options.frozen.empty() && options.frozen[j];
    wave.is_self_conjugate = problem.has_intercept && is_zero(get_real_part(wave.vector));
    field.waves.push_back(std::move(wave));
  }
  return field;
}

std::optional<Point> find_self_conjugate_point(const Problem& problem, const ComplexPoint& vector) {
  if (!problem.samples.is_real() || problem.space.is_sphere) return {};
  Point point(vector.size());
  Point offset(vector.size());
  for (Index a = 0; a < vector.size(); ++a) {
    const double step = problem.samples.lattice_step(a);
    point(a) = step > 0.0 ? kPi / step * std::round(vector(a).real() * step / kPi) : 0.0;
    offset(a) = vector(a).real() - point(a);
  }
  if (compute_weighted_norm(offset, compute_wave_width(problem.samples, vector)) > 1.0) return {};
  return point;
}

}  // namespace spanfit::internal
