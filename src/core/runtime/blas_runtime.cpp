#include "core/runtime/blas_runtime.h"

#include <cblas.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// OpenBLAS's BUFFER_SIZE on x86-64 is 128 MiB, to which it adds a page.
constexpr std::size_t kBlasBufferMebibytes = 129;

enum class AddressSpace { kUnknown, kUnlimited, kLimited };

struct BlasState {
  std::mutex mutex;
  int scope_count = 0;
  int original_thread_count = 1;
  std::atomic<AddressSpace> address_space = AddressSpace::kUnknown;
  // The rest is used only under such a limit.
  bool has_buffer = false;
  int active_call_count = 0;
  std::condition_variable call_finished;
};

/// Never destroyed, since other threads may still be fitting when the process exits.
BlasState& blas_state = *new BlasState;

bool has_finite_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// Queries the limits once for each outermost scope, and only if it calls BLAS.
bool is_address_space_limited() {
  if (blas_state.address_space == AddressSpace::kUnknown) {
    const bool is_limited = has_finite_limit(RLIMIT_AS) || has_finite_limit(RLIMIT_DATA);
    blas_state.address_space = is_limited ? AddressSpace::kLimited : AddressSpace::kUnlimited;
  }
  return blas_state.address_space == AddressSpace::kLimited;
}

bool can_map_buffers(int count) {
  const std::size_t bytes = count * (kBlasBufferMebibytes << 20);
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return address != MAP_FAILED && munmap(address, bytes) == 0;
}

/// A triangular solve of any size maps a buffer, which OpenBLAS keeps for later calls.
void map_first_buffer() {
  require(
      can_map_buffers(1),
      "out of memory: BLAS needs a work buffer of {} MiB; raise the limit set by ulimit -v or -d",
      kBlasBufferMebibytes);
  const double triangle = 1.0;
  double right = 1.0;
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, 1, 1, 1.0,
              &triangle, 1, &right, 1);
  blas_state.has_buffer = true;
}

}  // namespace

SingleThreadedBlas::SingleThreadedBlas() {
  const ForkGuard fork_guard;
  const std::lock_guard lock(blas_state.mutex);
  if (blas_state.scope_count++ > 0) return;
  blas_state.address_space = AddressSpace::kUnknown;
  blas_state.original_thread_count = openblas_get_num_threads();
  if (blas_state.original_thread_count > 1) openblas_set_num_threads(1);
}

SingleThreadedBlas::~SingleThreadedBlas() {
  const ForkGuard fork_guard;
  const std::lock_guard lock(blas_state.mutex);
  if (--blas_state.scope_count == 0 && blas_state.original_thread_count > 1) {
    openblas_set_num_threads(blas_state.original_thread_count);
  }
}

BlasCallGuard::BlasCallGuard() : is_counted_(is_address_space_limited()) {
  if (!is_counted_) return;
  std::unique_lock lock(blas_state.mutex);
  if (!blas_state.has_buffer) map_first_buffer();
  // In the worst case, every concurrent call but one has yet to map its buffer.
  blas_state.call_finished.wait(lock, [] {
    return blas_state.active_call_count == 0 || can_map_buffers(blas_state.active_call_count);
  });
  ++blas_state.active_call_count;
}

BlasCallGuard::~BlasCallGuard() {
  if (!is_counted_) return;
  const std::lock_guard lock(blas_state.mutex);
  --blas_state.active_call_count;
  blas_state.call_finished.notify_one();
}

}  // namespace spanfit::internal
