#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace spanfit {

/// An output that is written atomically at `commit`; until then an existing file is unchanged. The
/// new file keeps the owner, group, mode and ACL of the existing one. If the process may not set
/// those, `commit` copies the contents into the existing file instead. Symbolic links are followed.
/// Devices, pipes, /dev/stdout and "-" are written as streams.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// The open descriptor that `path` refers to, such as 1 for "-" or a link to /dev/stdout.
  static std::optional<int> find_descriptor(const std::filesystem::path& path);

  void write(std::string_view bytes);
  void commit();

  /// Removes the temporary files of all that are not committed. For a signal handler that then ends
  /// the process.
  static void remove_unfinished() noexcept;

 private:
  void open_temporary(unsigned mode);
  void flush();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  ///< Empty for a stream.
  std::string buffer_;
  int descriptor_ = -1;
  bool overwrites_in_place_ = false;
};

}  // namespace spanfit
#pragma GCC visibility pop
