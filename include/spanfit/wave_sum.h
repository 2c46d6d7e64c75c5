// The saved form of a sum of plane waves.
#pragma once

#include <vector>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Σ coef · exp(i wavevector·(x − centre) − peak). `peak` is the logarithm of each wave's maximum
/// magnitude; subtracting it prevents overflow of strongly evanescent waves.
struct WaveSum {
  std::vector<double> centre;
  Array<Complex> wavevectors;  ///< (waves, dim)
  std::vector<double> peak;
  std::vector<Complex> coef;
  bool learned = false;

  Index size() const { return wavevectors.rows; }
  bool operator==(const WaveSum&) const = default;
};

}  // namespace spanfit
#pragma GCC visibility pop
