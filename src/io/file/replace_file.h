// Replacing an existing file without changing who may access it.
#pragma once

#include <sys/stat.h>

#include <filesystem>

namespace spanfit::internal::io {

/// Gives the open file `destination` the owner, group, ACLs and mode of `source`, whose status is
/// given. Returns false if that is not permitted.
bool copy_permissions(const std::filesystem::path& source, const struct stat& status,
                      int destination);

/// Copies the open file `source` over the contents of `destination`. Reserves the space first, and
/// defers signals. On failure, returns false and sets errno.
bool overwrite_contents(int source, const std::filesystem::path& destination);

}  // namespace spanfit::internal::io
