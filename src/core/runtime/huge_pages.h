// An allocator for large scratch arrays, whose first use would otherwise be dominated by page
// faults.
#pragma once

#include <sys/mman.h>

#include <new>
#include <vector>

namespace spanfit::internal {

template <class T>
struct HugePageAllocator {
  using value_type = T;
  static constexpr std::size_t kPage = 2 << 20;
  static constexpr std::size_t kCacheLine = 64;

  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= kPage ? kPage : kCacheLine};
  }
  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment(count));
    if (count * sizeof(T) >= kPage) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment(count)); }
  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace spanfit::internal
