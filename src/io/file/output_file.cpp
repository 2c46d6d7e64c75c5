#include "spanfit/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <optional>
#include <random>
#include <utility>

#include "io/file/replace_file.h"
#include "spanfit/error.h"

namespace spanfit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kOutputBufferBytes = 1 << 16;  // One pipe's worth.
constexpr int kMaxSymlinks = 40;                     // The kernel's own limit.

// The temporary files, in a form that a signal handler can read. The command has one at a time.
constexpr std::size_t kMaxTemporaryFiles = 16;
std::array<std::atomic<const char*>, kMaxTemporaryFiles> temporary_files{};

void replace_temporary_entry(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : temporary_files) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

// /dev/stdout and /dev/fd/N lead to a descriptor that is already open. Writing to that keeps a
// shell's `>>`, which replacing or reopening the file behind it would not.
std::optional<int> find_open_descriptor(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

fs::path follow_links(fs::path path) {
  for (int count = 0; count < kMaxSymlinks && !find_open_descriptor(path); ++count) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  struct stat existing {};
  if (const auto descriptor = find_open_descriptor(target_)) {
    const bool is_read_only = (fcntl(*descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
    errno = EBADF;
    if (!is_read_only) descriptor_ = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (stat(target_.c_str(), &existing) != 0) {
    if (errno == ENOENT) open_temporary(DEFFILEMODE);
  } else if (!S_ISREG(existing.st_mode)) {
    descriptor_ = open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (access(target_.c_str(), W_OK) == 0) {
    open_temporary(S_IRUSR | S_IWUSR);
    overwrites_in_place_ =
        descriptor_ >= 0 && !internal::io::copy_permissions(target_, existing, descriptor_);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  replace_temporary_entry(temporary_.c_str(), nullptr);
}

void OutputFile::remove_unfinished() noexcept {
  for (const std::atomic<const char*>& slot : temporary_files) {
    if (const char* name = slot.load()) unlink(name);
  }
}

std::optional<int> OutputFile::find_descriptor(const fs::path& path) {
  return find_open_descriptor(follow_links(path));
}

void OutputFile::write(std::string_view bytes) {
  buffer_.append(bytes);
  if (buffer_.size() >= kOutputBufferBytes) flush();
}

void OutputFile::commit() {
  flush();
  if (temporary_.empty()) return;
  if (overwrites_in_place_) {
    if (!internal::io::overwrite_contents(descriptor_, target_)) fail();
    return;
  }
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  replace_temporary_entry(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void OutputFile::open_temporary(unsigned mode) {
  temporary_ = target_.parent_path() / fmt::format(".spanfit-{:08x}.tmp", std::random_device()());
  replace_temporary_entry(nullptr, temporary_.c_str());
  descriptor_ = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) replace_temporary_entry(temporary_.c_str(), nullptr);
}

void OutputFile::flush() {
  for (std::string_view unwritten = buffer_; !unwritten.empty();) {
    const ssize_t count = ::write(descriptor_, unwritten.data(), unwritten.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) unwritten.remove_prefix(count);
  }
  buffer_.clear();
}

void OutputFile::fail() const {
  const char* cause = std::strerror(errno);
  throw Error(fmt::format("cannot write {}: {}", path_.string(), cause));
}

}  // namespace spanfit
