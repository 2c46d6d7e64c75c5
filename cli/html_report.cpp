#include "html_report.h"

#include <filesystem>

#include "spanfit/report.h"

namespace spanfit::cli {

void write_html_report(const std::string& path, const std::string& input_path,
                       const std::vector<std::string>& notes, const std::string& drawings) {
  if (path.empty()) return;
  const std::string title =
      input_path == "-" ? "standard input" : std::filesystem::path(input_path).filename().string();
  std::string html = draw_heading(title);
  for (const std::string& note : notes) html += draw_note("Note: " + note);
  write_report(path, title, html + drawings);
}

}  // namespace spanfit::cli
