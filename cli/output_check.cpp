#include "output_check.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>

#include "launcher.h"
#include "spanfit/output_file.h"

namespace spanfit::cli {
namespace {

std::string format_inode(const struct stat& status) {
  return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

// Empty unless `path` is an existing regular file. "-" stands for the descriptor `standard_stream`.
std::string get_file_id(const std::string& path, int standard_stream) {
  struct stat status {};
  const int result = path == "-" ? fstat(standard_stream, &status) : stat(path.c_str(), &status);
  return result == 0 && S_ISREG(status.st_mode) ? format_inode(status) : "";
}

// A file that does not exist yet is identified by its directory and name. Empty for a device or a
// pipe, which may be written more than once.
std::string get_output_id(const std::string& output_path) {
  constexpr int kMaxSymlinkCount = 40;  // The kernel's limit.
  if (output_path == "-" || access(output_path.c_str(), F_OK) == 0) {
    return get_file_id(output_path, STDOUT_FILENO);
  }
  std::filesystem::path path = std::filesystem::absolute(output_path);
  for (int count = 0; count < kMaxSymlinkCount; ++count) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  struct stat directory {};
  if (stat(path.parent_path().c_str(), &directory) != 0) return "";
  return format_inode(directory) + "/" + path.filename().string();
}

void check_writable(const std::string& path) {
  std::error_code error;
  if (path == "-" || !std::filesystem::is_fifo(path, error)) {
    const OutputFile uncommitted_file(path);
  } else if (access(path.c_str(), W_OK) != 0) {  // Closing a pipe would send its reader EOF.
    throw Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
}

void check_single_standard_output(const std::vector<Output>& outputs) {
  const Output* first = nullptr;
  for (const Output& output : outputs) {
    if (!is_standard_output(output.path)) continue;
    if (first) {
      throw Error(fmt::format("{} and {} cannot both go to standard output", first->option_name,
                              output.option_name));
    }
    first = &output;
  }
}

void check_distinct_files(const std::vector<Output>& outputs,
                          const std::vector<std::string>& input_paths) {
  std::map<std::string, std::string> input_by_id;
  for (const std::string& path : input_paths) input_by_id[get_file_id(path, STDIN_FILENO)] = path;
  std::map<std::string, std::string> option_by_id;
  for (const Output& output : outputs) {
    const std::string id = output.path.empty() ? "" : get_output_id(output.path);
    if (id.empty()) continue;
    // A descriptor is written in place, not replaced.
    const bool is_intended_replacement =
        id == get_file_id(output.replaceable_input, STDIN_FILENO) &&
        !OutputFile::find_descriptor(output.path);
    if (input_by_id.contains(id) && !is_intended_replacement) {
      const std::string& input = input_by_id[id];
      throw Error(fmt::format("{} would replace the input {}", output.option_name,
                              input == "-" ? "that standard input is redirected from" : input));
    }
    if (option_by_id.contains(id)) {
      throw Error(fmt::format("{} would replace {}, which {} writes", output.option_name,
                              output.path == "-" ? "the file of standard output" : output.path,
                              option_by_id[id]));
    }
    option_by_id[id] = output.option_name;
  }
}

}  // namespace

bool is_standard_output(const std::string& path) {
  return OutputFile::find_descriptor(path) == STDOUT_FILENO;
}

bool is_regular_file_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  return !OutputFile::find_descriptor(path) && std::filesystem::path(path).has_filename() &&
         (!exists(status) || is_regular_file(status));
}

std::string get_summary_path(const std::string& model_path, const std::string& report_path) {
  return is_standard_output(model_path) || is_standard_output(report_path) ? "/dev/stderr" : "-";
}

void check_outputs(const std::vector<Output>& outputs,
                   const std::vector<std::string>& input_paths) {
  if (!is_root_rank()) return;
  check_single_standard_output(outputs);
  check_distinct_files(outputs, input_paths);
  for (const Output& output : outputs) {
    if (!output.path.empty()) check_writable(output.path);
  }
}

}  // namespace spanfit::cli
