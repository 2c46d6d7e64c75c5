#include "io/file/input_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "io/file/mapped_file.h"
#include "spanfit/error.h"

namespace spanfit::internal::io {

InputFile read_file(const std::filesystem::path& path) {
  const bool is_stdin = path == "-";
  const std::string name = is_stdin ? "standard input" : path.string();
  const auto make_read_error = [&] {
    return Error(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(
      is_stdin ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  FILE* stream = is_stdin ? stdin : opened.get();
  struct stat status {};
  if (stream == nullptr || fstat(fileno(stream), &status) != 0) throw make_read_error();

  if (!is_stdin && S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    const std::shared_ptr<const char> mapping = map_file(path, fileno(stream), status);
    if (!mapping) throw make_read_error();
    return {name, {mapping.get(), size}, mapping};
  }
  constexpr std::size_t kStreamGibibytes = 2;  // A stream is held in memory, and may have no end.
  auto text = std::make_shared<std::string>();
  std::array<char, BUFSIZ> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream)) {
    if (text->size() + count > kStreamGibibytes << 30) {
      throw Error(
          fmt::format("{} is longer than the limit of {} GiB for a stream; save it as a file", name,
                      kStreamGibibytes));
    }
    text->append(block.data(), count);
  }
  if (std::ferror(stream) != 0) throw make_read_error();
  return {name, *text, text};
}

}  // namespace spanfit::internal::io
