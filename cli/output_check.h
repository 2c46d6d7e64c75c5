// The check that every command runs on its outputs before it does any work.
#pragma once

#include <string>
#include <vector>

namespace spanfit::cli {

struct Output {
  std::string option_name;  ///< For messages, such as "--output".
  std::string path;         ///< Empty if the output is not requested.
  /// The one input that this output is meant to replace, as in `learn --resume m -o m`.
  std::string replaceable_input = {};
};

bool is_standard_output(const std::string& path);

/// Whether writing to `path` would create or replace a regular file.
bool is_regular_file_path(const std::string& path);

/// The printed summary goes to standard output, or to standard error if the model or report does.
std::string get_summary_path(const std::string& model_path, const std::string& report_path);

/// Throws Error if an output cannot be written, or is the same file as an input or another output.
/// Files are compared by device and inode, which sees through links, other spellings of a path and
/// redirections of "-". Empty paths are skipped. Only rank 0 checks, since only it writes.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& input_paths);

}  // namespace spanfit::cli
