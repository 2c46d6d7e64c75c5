// Releasing and acquiring the GIL safely while the interpreter exits.
//
// A daemon thread that tries to take the GIL during finalisation never gets it. CPython 3.14 blocks
// the thread forever. Earlier versions call pthread_exit, whose forced unwinding aborts the process
// at the first noexcept frame; here the thread is blocked before the unwinding reaches one.
// Separately, exit() unmaps OpenBLAS's buffers, so it must wait for threads that are using them.
#pragma once

#include <nanobind/nanobind.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

namespace spanfit::python {

namespace nb = nanobind;

/// Bounds the delay of exit() by a call that cannot be cancelled, such as a read from a pipe.
inline constexpr std::chrono::seconds kExitTimeout(10);

/// The number of Python threads that are running library code without the GIL.
inline std::atomic<int> running_thread_count = 0;
/// Set after finalisation, when no more Python code can run.
inline std::atomic<bool> is_interpreter_finalized = false;

[[noreturn]] inline void block_thread_forever() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Calls a function of Python's C API that may wait for the GIL, which includes any that runs
/// Python code. `call` must not throw, and must hold no object with a destructor.
template <class Call>
[[gnu::noinline]] auto call_or_block(Call call) {  // Inlining could put it in a noexcept frame.
  struct UnwindGuard {
    bool has_returned = false;
    ~UnwindGuard() {
      if (!has_returned) block_thread_forever();
    }
  } guard;
  const auto result = call();
  guard.has_returned = true;
  return result;
}

/// Use in place of nb::gil_scoped_release.
class GilRelease {
 public:
  GilRelease() : outer_(std::exchange(innermost_, this)) { release(); }
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() {
    acquire();
    innermost_ = outer_;
  }

  /// Throws the pending Python exception. Destroying it takes the GIL, in a noexcept function, so
  /// it is kept alive until the GIL is next held, in case the library catches and discards it.
  [[noreturn]] static void throw_python_error() {
    try {
      throw nb::python_error();
    } catch (const nb::python_error&) {
      if (innermost_) innermost_->last_error_ = std::current_exception();
      throw;
    }
  }

 private:
  friend class GilAcquire;

  void release() {
    ++running_thread_count;
    saved_state_ = PyEval_SaveThread();
  }

  void acquire() {
    --running_thread_count;
    if (is_interpreter_finalized) block_thread_forever();
    call_or_block([state = std::exchange(saved_state_, nullptr)] {
      PyEval_RestoreThread(state);
      return true;
    });
  }

  static inline thread_local GilRelease* innermost_ = nullptr;
  GilRelease* outer_;
  PyThreadState* saved_state_ = nullptr;  ///< Null while this thread holds the GIL.
  std::exception_ptr last_error_;
};

/// Use in place of nb::gil_scoped_acquire, and call Python functions through `call_python`.
class GilAcquire {
 public:
  GilAcquire() : release_(GilRelease::innermost_) {
    if (release_ && release_->saved_state_) {
      release_->acquire();
      return;
    }
    // This is a worker thread, or it already holds the GIL.
    release_ = nullptr;
    if (is_interpreter_finalized) block_thread_forever();
    gil_state_ = call_or_block(PyGILState_Ensure);
  }
  GilAcquire(const GilAcquire&) = delete;
  GilAcquire& operator=(const GilAcquire&) = delete;
  ~GilAcquire() {
    if (release_) {
      release_->release();
    } else {
      PyGILState_Release(gil_state_);
    }
  }

 private:
  GilRelease* release_;
  PyGILState_STATE gil_state_ = PyGILState_LOCKED;
};

/// function(arguments...). Needs the GIL, which the function may release and take again.
template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  const nb::tuple tuple = nb::make_tuple(arguments...);
  PyObject* result =
      call_or_block([&] { return PyObject_CallObject(function.ptr(), tuple.ptr()); });
  if (!result) GilRelease::throw_python_error();
  return nb::steal(result);
}

/// next(iterator), or a null object at its end.
inline nb::object get_next_item(nb::handle iterator) {
  PyObject* item = call_or_block([&] { return PyIter_Next(iterator.ptr()); });
  if (!item && PyErr_Occurred()) GilRelease::throw_python_error();
  return nb::steal(item);
}

/// Cancels the work of daemon threads, through their polls, and waits until they have left it.
inline void stop_running_threads() {
  is_interpreter_finalized = true;
  const auto deadline = std::chrono::steady_clock::now() + kExitTimeout;
  while (running_thread_count > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// Call once, when the module is imported.
inline void install_exit_handlers() {
  is_interpreter_finalized = false;
  Py_AtExit(stop_running_threads);
  // A child process has only the thread that forked it, which held the GIL.
  pthread_atfork(nullptr, nullptr, [] { running_thread_count = 0; });
  // The models that a blocked daemon thread refers to would be reported as leaks.
  nb::set_leak_warnings(false);
}

}  // namespace spanfit::python
