#include "io/file/replace_file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <vector>

namespace spanfit::internal::io {
namespace {

/// If `source` has no such attribute, removes any that `destination` inherited from its directory.
bool copy_attribute(const char* source, const char* name, int destination) {
  const auto is_absent = [] { return errno == ENODATA || errno == ENOTSUP; };
  std::vector<char> value(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(source, name, value.data(), value.size());
  if (size >= 0) return fsetxattr(destination, name, value.data(), size, 0) == 0;
  return is_absent() && (fremovexattr(destination, name) == 0 || is_absent());
}

bool copy_bytes(int source, int destination) {
  const off_t size = lseek(source, 0, SEEK_END);
  if (size > 0 && fallocate(destination, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != ENOTSUP) {
    return false;
  }
  for (off_t offset = 0; offset < size;) {
    if (sendfile(destination, source, &offset, size - offset) <= 0) return false;
  }
  return ftruncate(destination, size) == 0 && fsync(destination) == 0;
}

}  // namespace

bool copy_permissions(const std::filesystem::path& source, const struct stat& status,
                      int destination) {
  return fchown(destination, status.st_uid, status.st_gid) == 0 &&
         copy_attribute(source.c_str(), "system.posix_acl_access", destination) &&
         fchmod(destination, status.st_mode & ACCESSPERMS) == 0 &&
         copy_attribute(source.c_str(), "system.nfs4_acl", destination);
}

bool overwrite_contents(int source, const std::filesystem::path& destination) {
  const int descriptor = open(destination.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  sigset_t all_signals;
  sigset_t previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, &previous_mask);
  const bool has_succeeded = copy_bytes(source, descriptor);
  const int error_number = errno;
  close(descriptor);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  errno = error_number;
  return has_succeeded;
}

}  // namespace spanfit::internal::io
