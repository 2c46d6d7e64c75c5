#include "io/file/large_array.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "spanfit/error.h"

namespace spanfit::internal::io {
namespace {

/// The machine's memory, or the process's limit if that is less.
std::size_t get_memory_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_DATA, &limit);
  return std::min<std::size_t>(limit.rlim_cur, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

}  // namespace

std::shared_ptr<double[]> allocate_numbers(Index count) {
  constexpr std::size_t kMaxLiveCopies = 8;  // Points, values and weights may each be copied twice.
  const std::size_t bytes = count * sizeof(double);
  if (bytes <= get_memory_limit() / kMaxLiveCopies)
    return std::shared_ptr<double[]>(new double[count]);

  const char* tmpdir = std::getenv("TMPDIR");
  const std::string directory = tmpdir != nullptr && *tmpdir != '\0' ? tmpdir : "/tmp";
  std::string path = directory + "/spanfit-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  int error_number = errno;
  void* address = MAP_FAILED;
  if (file >= 0) {
    unlink(path.c_str());
    // Reserving the space makes a full disk an error now, and not a signal later.
    error_number = posix_fallocate(file, 0, static_cast<off_t>(bytes));
    if (error_number == 0) {
      address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      error_number = errno;
    }
    close(file);
  }
  if (address == MAP_FAILED) {
    throw Error(
        fmt::format("a copy of the data takes {} MB, too much for memory, and cannot go in {}: {}; "
                    "set TMPDIR to a directory with enough free space",
                    bytes / 1'000'000, directory, std::strerror(error_number)));
  }
  return {static_cast<double*>(address), [bytes](double* mapped) { munmap(mapped, bytes); }};
}

}  // namespace spanfit::internal::io
