// Read-only file mappings, registered so that spanfit/mapped_files.h can check them.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <memory>

namespace spanfit::internal::io {

/// Maps the whole of an open, non-empty regular file. On failure, returns null and sets errno.
std::shared_ptr<const char> map_file(const std::filesystem::path& path, int descriptor,
                                     const struct stat& status);

}  // namespace spanfit::internal::io
