#pragma once

#include "io/file/input_file.h"
#include "spanfit/npy.h"

namespace spanfit::internal::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The result may share the file's memory.
SharedValues parse_npy(const InputFile& file);

}  // namespace spanfit::internal::io
