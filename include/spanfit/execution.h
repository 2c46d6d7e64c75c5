// How a fit runs, as opposed to what it fits.
#pragma once

#include <functional>
#include <string_view>

#pragma GCC visibility push(default)
namespace spanfit {

/// The optimiser of the nonlinear parameters. Coefficients are always solved.
enum class Optimizer {
  kLevenbergMarquardt,  ///< Converges to round-off in a few steps.
  kLbfgs,               ///< Needs gradients only.
  kAdam,                ///< Works on minibatches of rows, and reaches a few digits.
};

/// Where a plane-wave fit evaluates its cost.
enum class Device {
  kCpu,
  kCuda,  ///< An NVIDIA GPU. Needs a build with SPANFIT_CUDA.
};

struct Execution {
  /// 0: every core that the process may use, or OMP_NUM_THREADS if that is set.
  int threads = 0;
  /// Called often, on the calling thread. Throw from it to cancel the work.
  std::function<void()> poll = {};
  /// Receives the decision log on the calling thread, one line per call and without a newline: each
  /// step of a fit or solve, with the value tested and its threshold. The text is for people, and
  /// may change between versions.
  std::function<void(std::string_view line)> log = {};
};

}  // namespace spanfit
#pragma GCC visibility pop
