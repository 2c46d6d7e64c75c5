// Progress of a plane-wave fit or a solve.
#pragma once

#include <functional>
#include <memory>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// While it lives, the fits and solves of this thread call `on_round` after each round, with the
/// number of waves and a fit's relative residual or a solve's estimated error. Observers nest, and
/// only the innermost is called.
class RoundObserver {
 public:
  explicit RoundObserver(std::function<void(Index n_waves, double error)> on_round);
  RoundObserver(const RoundObserver&) = delete;
  RoundObserver& operator=(const RoundObserver&) = delete;

 private:
  std::shared_ptr<void> scope_;
};

}  // namespace spanfit
#pragma GCC visibility pop
