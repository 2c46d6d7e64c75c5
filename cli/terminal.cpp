#include "terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "spanfit/mapped_files.h"
#include "spanfit/output_file.h"

namespace spanfit::cli {
namespace {

// Also the delay before the first draw, so that a short run shows no progress.
constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr std::size_t kMaxLineWidth = 79;

std::atomic<std::size_t> visible_width = 0;

// Pads with spaces instead of an escape sequence, so it works on any terminal. Async-signal-safe.
void overwrite_line(std::string_view text) {
  const std::size_t width = std::max(text.size(), visible_width.exchange(text.size()));
  if (width == 0) return;
  std::array<char, kMaxLineWidth + 2> line{};
  line.fill(' ');
  line[0] = line[width + 1] = '\r';
  text.copy(&line[1], text.size());
  [[maybe_unused]] const ssize_t byte_count =
      write(STDERR_FILENO, line.data(), width + (text.empty() ? 2 : 1));
}

// A line that wraps cannot be overwritten.
std::size_t get_line_width() {
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0) return kMaxLineWidth;
  return std::min<std::size_t>(window.ws_col - 1, kMaxLineWidth);
}

// Raises the signal again, so that a calling shell sees it and stops its loop too.
void handle_termination_signal(int signal) {
  OutputFile::remove_unfinished();
  overwrite_line("");
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Reading a mapped file beyond its new end raises SIGBUS.
void handle_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const char* name = find_mapped_file(info->si_addr);
  if (name == nullptr) return handle_termination_signal(signal);
  // Several workers may fault at once. The first reports it and ends the process.
  static std::atomic_flag is_reported;
  while (is_reported.test_and_set()) pause();
  OutputFile::remove_unfinished();
  overwrite_line("");
  for (const char* text : {"spanfit: error: ", name, " was modified while it was being read\n"}) {
    [[maybe_unused]] const ssize_t byte_count = write(STDERR_FILENO, text, std::strlen(text));
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

ProgressLine::ProgressLine(Execution execution, std::string task, std::string error_name)
    : execution_(std::move(execution)),
      task_(std::move(task)),
      is_visible_(!execution_.log && isatty(STDERR_FILENO) != 0),
      observer_([this, name = std::move(error_name)](Index wave_count, double error) {
        set_status(fmt::format("{} wave{}, {} {:.2e}", wave_count, wave_count == 1 ? "" : "s", name,
                               error));
      }) {
  if (is_visible_) execution_.poll = [this] { redraw(); };
}

ProgressLine::~ProgressLine() { overwrite_line(""); }

void ProgressLine::set_status(std::string status) {
  status_ = std::move(status);
  if (is_visible_) redraw();
}

void ProgressLine::redraw() {
  const Clock::time_point now = Clock::now();
  if (now - last_draw_time_ < kRedrawInterval) return;
  last_draw_time_ = now;
  const std::chrono::duration<double> elapsed = now - start_time_;
  const std::string text =
      fmt::format("{}, {:.1f} s{}{}", task_, elapsed.count(), status_.empty() ? "" : ": ", status_);
  overwrite_line(std::string_view(text).substr(0, get_line_width()));
}

void print_log_line(std::string_view line) { fmt::print(stderr, "{}\n", line); }

void print_notes(const std::vector<std::string>& notes, std::size_t first) {
  for (std::size_t i = first; i < notes.size(); ++i) {
    overwrite_line("");
    fmt::print(stderr, "spanfit: note: {}\n", notes[i]);
  }
}

void print_summary(const std::string& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void install_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that is ignored, as under nohup, stays ignored.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::signal(signal, handle_termination_signal);
  }
  struct sigaction action {};
  action.sa_sigaction = handle_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace spanfit::cli
