#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace spanfit::internal::io {

struct InputFile {
  std::string name;  ///< For messages.
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a regular file, and reads a stream to its end. "-" is standard input.
InputFile read_file(const std::filesystem::path& path);

}  // namespace spanfit::internal::io
