// The page that --report and `spanfit report` write.
#pragma once

#include <string>
#include <vector>

namespace spanfit::cli {

/// Puts the name of the input and the notes above the drawings. Does nothing if `path` is empty.
void write_html_report(const std::string& path, const std::string& input_path,
                       const std::vector<std::string>& notes, const std::string& drawings);

}  // namespace spanfit::cli
