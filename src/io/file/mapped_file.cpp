#include "io/file/mapped_file.h"

#include <sys/mman.h>

#include <list>
#include <mutex>

#include "core/runtime/check.h"
#include "core/runtime/fork_guard.h"
#include "io/file/large_array.h"
#include "spanfit/mapped_files.h"

namespace spanfit::internal::io {
namespace {

struct FileMapping {
  std::string name;
  std::filesystem::path absolute_path;
  struct stat status;
  const char* begin;

  /// A file that was deleted, or replaced by a rename, keeps its mapped contents.
  bool is_modified() const {
    struct stat current {};
    return stat(absolute_path.c_str(), &current) == 0 && current.st_dev == status.st_dev &&
           current.st_ino == status.st_ino &&
           (current.st_size != status.st_size || current.st_mtim.tv_sec != status.st_mtim.tv_sec ||
            current.st_mtim.tv_nsec != status.st_mtim.tv_nsec);
  }
};

/// No thread reads mapped memory while it holds the lock, so a SIGBUS handler may take it.
std::mutex mappings_mutex;
/// Never destroyed, since a mapping may outlive the static objects.
std::list<FileMapping>& mappings = *new std::list<FileMapping>;

}  // namespace

std::shared_ptr<const char> map_file(const std::filesystem::path& path, int descriptor,
                                     const struct stat& status) {
  const auto size = static_cast<std::size_t>(status.st_size);
  std::list<FileMapping> added{{path.string(), std::filesystem::absolute(path), status, nullptr}};
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return nullptr;
  const auto entry = added.begin();
  entry->begin = static_cast<const char*>(address);
  const auto unmap = [entry, address, size](const char*) {
    const ForkGuard fork_guard;
    const std::lock_guard lock(mappings_mutex);
    mappings.erase(entry);
    munmap(address, size);
  };
  {
    const ForkGuard fork_guard;
    const std::lock_guard lock(mappings_mutex);
    mappings.splice(mappings.end(), added);
  }
  return {entry->begin, unmap};
}

}  // namespace spanfit::internal::io

namespace spanfit {

using namespace internal;

void require_mapped_files_unchanged() {
  const ForkGuard fork_guard;
  const std::lock_guard lock(io::mappings_mutex);
  for (const io::FileMapping& mapping : io::mappings) {
    require(!mapping.is_modified(), "{} was modified while it was being read", mapping.name);
  }
}

SharedValues copy_if_mapped(SharedValues array) {
  const Values& values = array.values;
  if (const ForkGuard fork_guard; find_mapped_file(values.real.data) == nullptr) return array;
  const Index parts = values.is_complex() ? 2 : 1;
  const auto numbers = io::allocate_numbers(values.rows() * values.cols() * parts);
  double* next = numbers.get();
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index col = 0; col < values.cols(); ++col) {
      *next++ = values.real(row, col);
      if (parts == 2) *next++ = values.imag(row, col);
    }
  }
  const auto view_part = [&](Index offset) {
    return View<double>(numbers.get() + offset, values.rows(), values.cols(), parts * values.cols(),
                        parts);
  };
  return {Values(view_part(0), parts == 2 ? view_part(1) : View<double>()), numbers,
          array.column_axis};
}

const char* find_mapped_file(const void* address) noexcept {
  const std::lock_guard lock(io::mappings_mutex);
  for (const io::FileMapping& mapping : io::mappings) {
    if (address >= mapping.begin && address < mapping.begin + mapping.status.st_size) {
      return mapping.name.c_str();
    }
  }
  return nullptr;
}

}  // namespace spanfit
