// A malloc for LD_PRELOAD that ends each block at inaccessible memory. It detects over-reads inside
// BLAS and LAPACK, which AddressSanitizer does not instrument.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void __libc_free(void* block);
}

namespace {

/// Smaller blocks go to glibc, to stay under the kernel's limit on the number of mappings.
constexpr std::size_t kMinGuardedBytes = 512;
/// Longer than a column of any test matrix, so that a strided read cannot jump over it.
constexpr std::size_t kGuardBytes = 1 << 17;
constexpr std::size_t kArenaBytes = std::size_t{1} << 42;
constexpr std::size_t kPageBytes = 4096;
/// The block's size is stored before it, in a header of malloc's alignment.
constexpr std::size_t kHeaderBytes = 16;
constexpr int kMapFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::atomic<std::size_t> used_bytes = 0;

char* get_arena() {
  static char* const arena =
      static_cast<char*>(mmap(nullptr, kArenaBytes, PROT_NONE, kMapFlags, -1, 0));
  return arena;
}

bool is_guarded(const void* block) {
  return block >= get_arena() && block < get_arena() + kArenaBytes;
}

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

std::size_t& get_size(void* block) { return static_cast<std::size_t*>(block)[-1]; }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" void* malloc(std::size_t size) {
  if (size < kMinGuardedBytes || size > kArenaBytes) return __libc_malloc(size);
  size = round_up(size, kHeaderBytes);
  const std::size_t mapped_bytes = round_up(size + kHeaderBytes, kPageBytes);
  const std::size_t offset = used_bytes.fetch_add(mapped_bytes + kGuardBytes);
  if (offset + mapped_bytes + kGuardBytes > kArenaBytes ||
      mprotect(get_arena() + offset, mapped_bytes, PROT_READ | PROT_WRITE) != 0) {
    return nullptr;
  }
  void* block = get_arena() + offset + mapped_bytes - size;
  get_size(block) = size;
  return block;
}

extern "C" void free(void* block) {
  if (!is_guarded(block)) return __libc_free(block);
  const std::size_t mapped_bytes = round_up(get_size(block) + kHeaderBytes, kPageBytes);
  char* first_page = static_cast<char*>(block) + get_size(block) - mapped_bytes;
  if (mmap(first_page, mapped_bytes, PROT_NONE, kMapFlags | MAP_FIXED, -1, 0) == MAP_FAILED) {
    __builtin_trap();
  }
}

extern "C" void* realloc(void* block, std::size_t size) {
  if (block == nullptr) return malloc(size);
  if (!is_guarded(block)) return __libc_realloc(block, size);
  void* resized = malloc(size);
  if (resized == nullptr) return nullptr;
  std::memcpy(resized, block, std::min(size, get_size(block)));
  free(block);
  return resized;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
