#include "core/runtime/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>
#include <vector>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// Multiply-adds. Starting a thread takes as long as about a quarter of this.
constexpr double kMinWorkPerThread = 8e6;
constexpr std::chrono::milliseconds kPollInterval{20};

thread_local ExecutionScope* current_scope = nullptr;

/// Thrown in the other workers once one has failed.
struct WorkerCancelled {};

/// The cores in the affinity mask, capped by OMP_NUM_THREADS.
int get_default_thread_count() {
  cpu_set_t mask;
  const int core_count = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? CPU_COUNT(&mask)
                             : static_cast<int>(std::thread::hardware_concurrency());
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long requested = setting ? std::strtol(setting, nullptr, 10) : 0;
  return requested > 0 && requested < core_count ? static_cast<int>(requested) : core_count;
}

}  // namespace

ExecutionScope::ExecutionScope(const Execution& execution)
    : execution_(execution), outer_(current_scope) {
  require(execution.threads >= 0, "threads must not be negative, got {}", execution.threads);
  if (execution_.threads == 0 && outer_) execution_.threads = outer_->execution_.threads;
  if (!execution_.poll && outer_) execution_.poll = outer_->execution_.poll;
  if (!execution_.log && outer_) execution_.log = outer_->execution_.log;
  current_scope = this;
}

ExecutionScope::~ExecutionScope() { current_scope = outer_; }

const Execution* ExecutionScope::get_current() {
  return current_scope ? &current_scope->execution_ : nullptr;
}

void check_cancellation() {
  if (!current_scope || !current_scope->execution_.poll) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < current_scope->next_poll_) return;
  current_scope->next_poll_ = now + kPollInterval;
  current_scope->execution_.poll();
}

int choose_worker_count(double work, Index items) {
  const Execution* execution = ExecutionScope::get_current();
  const double max_useful = std::min(work / kMinWorkPerThread, static_cast<double>(items));
  if (!execution || !(max_useful >= 2.0)) return 1;
  const double threads = execution->threads > 0 ? execution->threads : get_default_thread_count();
  return static_cast<int>(std::min(threads, max_useful));
}

void parallel_for(Index count, int workers, const std::function<void(int, Index, Index)>& body) {
  if (workers <= 1) return body(0, 0, count);
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const Execution* outer = ExecutionScope::get_current();
  const auto run_worker = [&](int worker) {
    const auto poll = [&] {
      if (has_failed) throw WorkerCancelled{};
      if (worker == 0 && outer && outer->poll) outer->poll();
    };
    try {
      const ExecutionScope scope({.threads = 1, .poll = poll});
      body(worker, count * worker / workers, count * (worker + 1) / workers);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers - 1);
    for (int worker = 1; worker < workers; ++worker) threads.emplace_back(run_worker, worker);
    run_worker(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace spanfit::internal
