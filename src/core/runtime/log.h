// The decision log, which goes to `Execution::log`. Its lines look like
//
//     add_wave: cost_reduction = 0.0312, threshold 0.00415: accepted
//
// and are indented inside each Subtask.
#pragma once

#include <fmt/core.h>

#include <string_view>

#include "core/runtime/progress.h"

namespace spanfit::internal {

/// Whether this thread has a log. Guards values that are computed only to be logged.
bool is_log_enabled();

void write_log_line(std::string_view step, fmt::string_view format, fmt::format_args arguments);

/// Logs a step that tests nothing. Formats nothing unless the log is enabled.
template <class... Args>
void log_step(std::string_view step, fmt::format_string<Args...> message, Args&&... args) {
  if (is_log_enabled()) write_log_line(step, message, fmt::make_format_args(args...));
}

/// Logs the comparison of `quantity` with its threshold, and what followed from it.
void log_decision(std::string_view step, std::string_view quantity, double value, double threshold,
                  std::string_view outcome);

/// Marks an inner fit or solve. While it lives, log lines are indented under `name`, and progress
/// is not reported, since it would be mistaken for that of the outer task.
class Subtask {
 public:
  explicit Subtask(std::string_view name);
  Subtask(const Subtask&) = delete;
  Subtask& operator=(const Subtask&) = delete;
  ~Subtask();

 private:
  ProgressScope muted_progress_{{}};
};

}  // namespace spanfit::internal
