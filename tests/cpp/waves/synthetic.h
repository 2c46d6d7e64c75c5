// Seeded synthetic fields, and a fit that captures its decision log.
#pragma once

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "spanfit/plane_waves.h"

namespace spanfit::synthetic {

struct PlantedWave {
  std::vector<Complex> vector;
  Complex amplitude = 1.0;
};

struct SampledField {
  Array<double> x;
  Array<Complex> y;

  Values get_real_part() const { return Values(y).real; }
};

/// Uniform in [−1, 1] on each axis.
inline Array<double> draw_points(Index count, Index dim, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1.0, 1.0);
  Array<double> x(count, dim);
  for (double& value : x.data) value = uniform(random);
  return x;
}

/// 0, 1, …, count − 1.
inline Array<double> make_regular_times(Index count) {
  Array<double> x(count, 1);
  for (Index i = 0; i < count; ++i) x(i) = static_cast<double>(i);
  return x;
}

inline PlantedWave make_wave_at_angle(double wavenumber, Complex angle, Complex amplitude = 1.0) {
  return {{wavenumber * std::cos(angle), wavenumber * std::sin(angle)}, amplitude};
}

/// Column c holds the waves with their vectors times `column_scales[c]`. `noise` is the standard
/// deviation of each part.
inline SampledField sample_waves(Array<double> x, const std::vector<PlantedWave>& waves,
                                 double noise, const std::vector<double>& column_scales = {1.0}) {
  std::mt19937_64 random(2);
  std::normal_distribution<double> normal;
  Array<Complex> y(x.rows, std::ssize(column_scales));
  for (Index i = 0; i < y.rows; ++i) {
    for (Index c = 0; c < y.cols; ++c) {
      y(i, c) = noise * Complex{normal(random), normal(random)};
      for (const PlantedWave& wave : waves) {
        Complex phase = 0.0;
        for (Index a = 0; a < x.cols; ++a) phase += column_scales[c] * wave.vector[a] * x(i, a);
        y(i, c) += wave.amplitude * std::exp(Complex(0.0, 1.0) * phase);
      }
    }
  }
  return {std::move(x), std::move(y)};
}

/// The largest distance from a planted wavevector to the nearest row of `found`.
inline double compute_recovery_error(const Array<Complex>& found,
                                     const std::vector<PlantedWave>& waves) {
  double max_error = 0.0;
  for (const PlantedWave& wave : waves) {
    double error = std::numeric_limits<double>::infinity();
    for (Index j = 0; j < found.rows; ++j) {
      double squared_distance = 0.0;
      for (Index a = 0; a < found.cols; ++a)
        squared_distance += std::norm(found(j, a) - wave.vector[a]);
      error = std::min(error, std::sqrt(squared_distance));
    }
    max_error = std::max(max_error, error);
  }
  return max_error;
}

struct LoggedFit {
  PlaneWaveModel model;
  std::string log;  ///< Lines that end in a newline.
};

inline LoggedFit fit_with_log(View<double> x, Values y, PlaneWaveOptions options = {}) {
  LoggedFit result;
  options.execution.log = [&](std::string_view line) { result.log.append(line).append("\n"); };
  result.model = fit_plane_waves(x, y, options);
  return result;
}

/// Whether one line of the log, at any depth, belongs to `step` and contains `text`.
inline bool has_log_line(const std::string& log, const std::string& step, const std::string& text) {
  for (std::size_t begin = 0; begin < log.size(); begin = log.find('\n', begin) + 1) {
    const std::size_t first = log.find_first_not_of(' ', begin);
    const std::string line = log.substr(first, log.find('\n', first) - first);
    if (line.starts_with(step + ": ") && line.find(text) != std::string::npos) return true;
  }
  return false;
}

}  // namespace spanfit::synthetic
