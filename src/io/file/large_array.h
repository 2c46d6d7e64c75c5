// Memory for a copy of the user's data, which may be larger than RAM.
#pragma once

#include <memory>

#include "spanfit/array.h"

namespace spanfit::internal::io {

/// Uninitialised doubles: on the heap, or in an unlinked temporary file if they are a large
/// fraction of the available memory.
std::shared_ptr<double[]> allocate_numbers(Index count);

}  // namespace spanfit::internal::io
