// Finds two plane waves from their sum at scattered points, and predicts the field elsewhere.
#include <spanfit/spanfit.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>

namespace {

constexpr double kWavenumber = 20.0;
constexpr double kDegree = std::numbers::pi / 180;

spanfit::Complex evaluate_wave(double amplitude, double angle, double x, double y) {
  return std::polar(amplitude, kWavenumber * (x * std::cos(angle) + y * std::sin(angle)));
}

}  // namespace

int main() {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(-1.0, 1.0);
  spanfit::Array<double> points(400, 2);
  for (double& coordinate : points.data) coordinate = uniform(random);
  std::vector<spanfit::Complex> field(points.rows);
  for (spanfit::Index i = 0; i < points.rows; ++i) {
    field[i] = evaluate_wave(1.0, 30 * kDegree, points(i, 0), points(i, 1)) +
               evaluate_wave(0.5, 110 * kDegree, points(i, 0), points(i, 1));
  }

  spanfit::PlaneWaveOptions options;
  options.wavenumber = {kWavenumber};
  const spanfit::PlaneWaveModel model = spanfit::fit_plane_waves(points, field, options);

  const auto directions = model.directions();
  for (spanfit::Index i = 0; i < model.n_waves(); ++i) {
    const double angle = std::atan2(directions(i, 1).real(), directions(i, 0).real());
    std::printf("%.6f degrees, amplitude %.6f\n", angle / kDegree, std::abs(model.coef(i)));
  }
  const spanfit::Array<double> origin(1, 2);
  std::printf("field at the origin: %.6f\n", model.predict(origin)(0).real());
}
