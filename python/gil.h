// Runs the library without the GIL, and keeps it cancellable.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <functional>

#include "convert.h"
#include "interpreter.h"

namespace spanfit::python {

/// Short enough for interactive use, and long enough that waiting for the GIL costs little.
inline constexpr std::chrono::milliseconds kSignalInterval(100);

/// Unwinds a daemon thread's work after finalisation. It never reaches Python, since the thread
/// blocks in ~GilRelease.
struct InterpreterFinalized {};

/// An `Execution::poll` that cancels the work on Ctrl-C, or when the interpreter has exited.
inline std::function<void()> make_signal_poll() {
  return [last_check = std::chrono::steady_clock::now()]() mutable {
    if (is_interpreter_finalized) throw InterpreterFinalized{};
    const auto now = std::chrono::steady_clock::now();
    if (now - last_check < kSignalInterval) return;
    last_check = now;
    // Only the main thread runs signal handlers. Another could block here, with its workers
    // running.
    if (syscall(SYS_gettid) != getpid()) return;
    const GilAcquire gil;
    if (call_or_block(PyErr_CheckSignals) != 0) GilRelease::throw_python_error();
  };
}

template <class Work>
auto run_without_gil(Work work) {
  const GilRelease release;
  return work();
}

}  // namespace spanfit::python
