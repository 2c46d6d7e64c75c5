// Small planted problems for the engine's tests.
#pragma once

#include <random>

#include "waves/objective/make_problem.h"
#include "waves/search/wave_objective.h"

namespace spanfit::internal {

inline Array<double> uniform(Index rows, Index cols, std::mt19937_64& random, double low = -1.0) {
  std::uniform_real_distribution<double> draw(low, 1.0);
  Array<double> values(rows, cols);
  for (double& value : values.data) value = draw(random);
  return values;
}

inline Array<Complex> rows_of(std::initializer_list<std::initializer_list<Complex>> rows) {
  return to_array(ComplexMatrix(rows));
}

inline Array<Complex> on_circle(const std::vector<Complex>& angles) {
  Array<Complex> directions(std::ssize(angles), 2);
  for (Index j = 0; j < directions.rows; ++j) {
    directions(j, 0) = std::cos(angles[j]);
    directions(j, 1) = std::sin(angles[j]);
  }
  return directions;
}

/// Samples of the waves in `options.start`, with noise, and the problem of fitting them.
struct Planted {
  std::mt19937_64 random{7};
  Array<double> x;
  Array<Complex> y;
  Array<double> weight;
  Problem problem;

  Planted(const PlaneWaveOptions& options, double noise, bool is_real = false, Index columns = 1)
      : x(uniform(300, options.start.cols, random)),
        y(x.rows, columns),
        weight(uniform(x.rows, 1, random, 0.5)) {
    std::normal_distribution<double> normal;
    for (Index c = 0; c < columns; ++c) {
      const auto& wavenumbers = options.wavenumber;
      const double k = wavenumbers.empty() ? 1.0 : wavenumbers[c % std::ssize(wavenumbers)];
      for (Index j = 0; j < options.start.rows; ++j) {
        const Complex amplitude = std::polar(1.0, normal(random));
        for (Index i = 0; i < x.rows; ++i) {
          Complex phase = 0.0;
          for (Index a = 0; a < x.cols; ++a) phase += k * options.start(j, a) * x(i, a);
          y(i, c) += amplitude * std::exp(kI * phase);
        }
      }
    }
    for (Complex& value : y.data) value += noise * Complex(normal(random), normal(random));
    problem = make_problem(x, is_real ? Values(Values(y).real) : Values(y), weight, options);
  }
};

}  // namespace spanfit::internal
