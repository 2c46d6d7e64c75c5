#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <thread>

#include "core/runtime/blas_runtime.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "spanfit/error.h"
#include "spanfit/progress.h"

namespace spanfit::internal {
namespace {

using testing::ElementsAre;

TEST(ParallelFor, RethrowsTheErrorOfAWorker) {
  const ExecutionScope scope({.threads = 2});
  const auto fail_on_second_worker = [](int worker, Index, Index) {
    if (worker == 1) throw Error("from the worker");
  };
  EXPECT_THROW(parallel_for(10, 2, fail_on_second_worker), Error);
}

TEST(DecisionLog, GivesTheValueAndThresholdAndIndentsSubtasks) {
  std::vector<std::string> lines;
  EXPECT_FALSE(is_log_enabled());
  const ExecutionScope scope({.log = [&](std::string_view line) { lines.emplace_back(line); }});
  {
    const Subtask subtask("inner_fit");
    const ExecutionScope inner_scope({});
    log_decision("add_wave", "cost_reduction", 0.5, 0.25, "accepted");
  }
  log_step("stop", "{} waves", 1);
  EXPECT_THAT(lines, ElementsAre("inner_fit: start",
                                 "  add_wave: cost_reduction = 0.5, threshold 0.25: accepted",
                                 "stop: 1 waves"));
}

TEST(Progress, IsNotReportedFromASubtask) {
  std::vector<Index> counts;
  const RoundObserver observer([&](Index count, double) { counts.push_back(count); });
  report_progress(1, 0.0);
  {
    const Subtask subtask("inner_fit");
    report_progress(2, 0.0);
  }
  report_progress(3, 0.0);
  EXPECT_THAT(counts, ElementsAre(1, 3));
}

TEST(Fork, WaitsForBlasCallsOnOtherThreads) {
  std::atomic<bool> has_call_finished = false;
  std::latch call_started(1);
  const std::jthread caller([&] {
    const BlasCallGuard guard;
    call_started.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    has_call_finished = true;
  });
  call_started.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    const BlasCallGuard guard;
    _exit(has_call_finished ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace spanfit::internal
