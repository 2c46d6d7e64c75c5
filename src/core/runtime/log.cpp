#include "core/runtime/log.h"

#include <fmt/format.h>

#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

thread_local int subtask_depth = 0;

}  // namespace

bool is_log_enabled() {
  const Execution* execution = ExecutionScope::get_current();
  return execution && execution->log;
}

void write_log_line(std::string_view step, fmt::string_view format, fmt::format_args arguments) {
  ExecutionScope::get_current()->log(
      fmt::format("{:{}}{}: {}", "", 2 * subtask_depth, step, fmt::vformat(format, arguments)));
}

void log_decision(std::string_view step, std::string_view quantity, double value, double threshold,
                  std::string_view outcome) {
  log_step(step, "{} = {:.4g}, threshold {:.4g}: {}", quantity, value, threshold, outcome);
}

Subtask::Subtask(std::string_view name) {
  log_step(name, "start");
  ++subtask_depth;
}

Subtask::~Subtask() { --subtask_depth; }

}  // namespace spanfit::internal
