// The process-wide state of OpenBLAS: its thread count, its locks and its work buffers.
#pragma once

#include "core/runtime/fork_guard.h"

namespace spanfit::internal {

/// Keeps BLAS single-threaded, since the library divides the work itself. The last one to be
/// destroyed restores the previous thread count.
class SingleThreadedBlas {
 public:
  SingleThreadedBlas();
  SingleThreadedBlas(const SingleThreadedBlas&) = delete;
  SingleThreadedBlas& operator=(const SingleThreadedBlas&) = delete;
  ~SingleThreadedBlas();
};

/// Must be held around every call to BLAS or LAPACK.
///
/// Each concurrent call needs a work buffer, and OpenBLAS retries forever if it cannot map one. So
/// under a limit on the address space, the constructor waits until a buffer is available, and
/// throws Error if not even one fits.
class BlasCallGuard {
 public:
  BlasCallGuard();
  BlasCallGuard(const BlasCallGuard&) = delete;
  BlasCallGuard& operator=(const BlasCallGuard&) = delete;
  ~BlasCallGuard();

 private:
  ForkGuard fork_guard_;
  bool is_counted_;
};

}  // namespace spanfit::internal
