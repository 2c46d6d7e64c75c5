// What the command writes to the terminal, and its handling of signals.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "spanfit/execution.h"
#include "spanfit/progress.h"

namespace spanfit::cli {

/// One line of progress on standard error, if that is a terminal. The destructor erases it.
class ProgressLine {
 public:
  /// `error_name` labels the error that a fit or solve reports after each round. If `execution` has
  /// a decision log, which also goes to standard error, the line is not shown.
  ProgressLine(Execution execution, std::string task, std::string error_name = {});
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// The constructor's `execution`, with a poll that updates the elapsed time on this line.
  const Execution& get_execution() const { return execution_; }
  void set_task(std::string task) { task_ = std::move(task); }
  void set_status(std::string status);

 private:
  using Clock = std::chrono::steady_clock;

  void redraw();

  Execution execution_;
  std::string task_;
  std::string status_;
  bool is_visible_;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point last_draw_time_ = start_time_;
  RoundObserver observer_;
};

/// Writes a line of the decision log to standard error.
void print_log_line(std::string_view line);

/// Writes the notes from index `first` on to standard error, after erasing any progress line.
void print_notes(const std::vector<std::string>& notes, std::size_t first = 0);

/// `path` is from `get_summary_path`.
void print_summary(const std::string& path, const std::string& text);

/// Makes SIGINT, SIGTERM and SIGHUP erase the progress line and remove uncommitted output files.
void install_signal_handlers();

}  // namespace spanfit::cli
