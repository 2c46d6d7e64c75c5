// The readers map large inputs instead of copying them. If another process rewrites such a file,
// the values change; if it truncates the file, reading them raises SIGBUS.
#pragma once

#include "spanfit/npy.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Throws Error, naming the file, if a file that is still mapped was modified since it was opened.
/// Call it after a fit and before using the result.
void require_mapped_files_unchanged();

/// The same values, independent of any input file. A very large copy goes to a temporary file.
SharedValues copy_if_mapped(SharedValues array);

/// The name of the mapped file that holds `address`, or null. A SIGBUS handler may call it with
/// `si_addr`; the library installs no handler itself.
const char* find_mapped_file(const void* address) noexcept;

}  // namespace spanfit
#pragma GCC visibility pop
