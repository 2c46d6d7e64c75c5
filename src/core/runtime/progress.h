// Progress reports. RoundObserver and the `progress` arguments of fit_encoder and fit_operator all
// install a ProgressScope, and every algorithm calls report_progress.
#pragma once

#include <functional>

#include "spanfit/array.h"

namespace spanfit::internal {

/// Receives this thread's progress reports until it is destroyed or an inner scope is created.
class ProgressScope {
 public:
  /// An empty callback discards the reports.
  explicit ProgressScope(std::function<void(Index count, double error)> callback);
  ProgressScope(const ProgressScope&) = delete;
  ProgressScope& operator=(const ProgressScope&) = delete;
  ~ProgressScope();

 private:
  friend void report_progress(Index count, double error);

  std::function<void(Index, double)> callback_;
  ProgressScope* outer_;
};

/// `count` is the number of waves of a fit or solve, or the number of a training step.
void report_progress(Index count, double error);

}  // namespace spanfit::internal
