// Reads a set of functions from one long table, wide table or array.
#pragma once

#include "spanfit/dataset.h"

namespace spanfit::internal::formats {

/// `encoder` may be null.
FunctionData read_function_table(const std::filesystem::path& path, const FunctionOptions& options,
                                 const SavedEncoder* encoder);

}  // namespace spanfit::internal::formats
