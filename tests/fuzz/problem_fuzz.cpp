// Any text gives an Error, or a problem whose formulas can be evaluated.
#include <array>
#include <cstdint>

#include "spanfit/error.h"
#include "spanfit/problem_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace spanfit;
  try {
    const ProblemFile file = parse_problem({reinterpret_cast<const char*>(data), size});
    constexpr std::array kPoints = {0.0, 0.0, 0.0, 0.6, -0.8, 1e3};
    const View<double> x(kPoints.data(), 2, file.dim);
    if (file.problem.source) file.problem.source(x);
    if (file.problem.varying_wavenumber) file.problem.varying_wavenumber(x);
    for (const auto& [side, condition] : file.problem.boundary) {
      if (condition.g) condition.g(x, x);
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
