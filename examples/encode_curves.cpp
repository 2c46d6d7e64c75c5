// Learns two basis functions for the curves p·sin(x) + q·cos(x), and recovers a new one from
// three samples.
#include <spanfit/spanfit.h>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr int kCurves = 20;
  constexpr int kPoints = 50;
  std::vector<double> grid(kPoints);
  spanfit::Array<double> curves(kCurves, kPoints);
  for (int point = 0; point < kPoints; ++point) {
    grid[point] = 0.1 * point;
    for (int curve = 0; curve < kCurves; ++curve) {
      curves(curve, point) = std::sin(grid[point] + curve);
    }
  }

  try {
    spanfit::EncoderOptions options;
    options.n_basis = 2;
    const spanfit::FunctionEncoder encoder = spanfit::fit_encoder({grid, curves}, options);

    const std::vector<double> x = {0.55, 2.05, 3.15};
    const std::vector<double> y = {3 * std::cos(x[0]), 3 * std::cos(x[1]), 3 * std::cos(x[2])};
    const spanfit::Array<double> coef = encoder.encode({.x = x, .values = y, .offsets = {0, 3}});

    const std::vector<double> query = {1.0};
    std::printf("3 cos(1) = %.3f, slope %.3f\n", encoder.decode(coef, query)(0),
                encoder.decode(coef, query, {}, 0)(0));
  } catch (const spanfit::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
