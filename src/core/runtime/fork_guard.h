// fork() copies the locks that other threads hold, and the child then blocks on them forever.
#pragma once

namespace spanfit::internal {

/// Delays fork() in other threads while it lives. Hold one around code that takes a process-wide
/// lock. It must not be nested, or span a call to user code.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

}  // namespace spanfit::internal
