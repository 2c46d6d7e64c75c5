// Threads are started for each large task and joined after it. Without a pool, fork() is safe and
// no idle thread competes with another library's runtime.
#pragma once

#include <chrono>
#include <functional>

#include "core/runtime/blas_runtime.h"
#include "spanfit/array.h"
#include "spanfit/execution.h"

namespace spanfit::internal {

/// Every public entry point holds one. It applies the caller's `Execution` to this thread,
/// inheriting unset fields from the enclosing scope, and keeps BLAS single-threaded.
class ExecutionScope {
 public:
  explicit ExecutionScope(const Execution& execution);
  ~ExecutionScope();
  ExecutionScope(const ExecutionScope&) = delete;
  ExecutionScope& operator=(const ExecutionScope&) = delete;

  /// The settings in force on this thread, with the thread count resolved. Null outside any scope.
  static const Execution* get_current();

 private:
  friend void check_cancellation();

  SingleThreadedBlas single_threaded_blas_;
  Execution execution_;
  ExecutionScope* outer_;
  std::chrono::steady_clock::time_point next_poll_;
};

/// Calls `Execution::poll`, which may throw, at most once per polling interval. Cheap enough to
/// call for every tile.
void check_cancellation();

/// The number of threads worth starting for `work` multiply-adds that divide into `items` pieces.
int choose_worker_count(double work, Index items);

/// Calls `body(worker, begin, end)` on equal ranges of [0, count), and rethrows any exception.
void parallel_for(Index count, int workers, const std::function<void(int, Index, Index)>& body);

}  // namespace spanfit::internal
