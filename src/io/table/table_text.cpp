#include "io/table/table_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace spanfit::internal::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// Where spaces separate cells, these still belong to the cell before: a unit in brackets after a
// name, and the time after a date.
bool continues_cell(std::string_view cell, std::string_view next) {
  const bool is_date =
      cell.size() == 10 && (cell[4] == '-' || cell[4] == '/') && cell[7] == cell[4];
  if (is_date) return next.size() > 2 && next[2] == ':';
  const bool is_name = cell.find_first_of("0123456789([") != 0 && !cell.starts_with('-');
  return is_name && (next.starts_with('[') ||
                     (next.starts_with('(') && next.find_first_of("0123456789+-") != 1));
}

// The position just after the quote that closes the one at the start. "" stands for one quote.
std::size_t find_quoted_end(std::string_view text) {
  std::size_t position = text.find('"', 1);
  while (position != std::string_view::npos && text.substr(position).starts_with("\"\"")) {
    position = text.find('"', position + 2);
  }
  return position == std::string_view::npos ? 0 : position + 1;
}

// Two memchr calls are faster than one loop for both characters. The window bounds the search in a
// file that lacks one of them.
std::size_t find_line_end(std::string_view text) {
  constexpr std::size_t kWindow = 256;
  for (std::size_t position = 0; position < text.size(); position += kWindow) {
    const std::string_view window = text.substr(position, kWindow);
    const std::size_t feed = window.find('\n');
    const std::size_t end = std::min(feed, window.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return position + end;
  }
  return text.size();
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view characters) {
  const auto is_trimmed = [&](char c) {
    return std::find(characters.begin(), characters.end(), c) != characters.end();
  };
  while (!text.empty() && is_trimmed(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_trimmed(text.back())) text.remove_suffix(1);
  return text;
}

bool Line::is_comment() const {
  const std::string_view start = trim(text);
  if (!start.starts_with('#')) return start.starts_with('%') || start.starts_with("```");
  // A row that starts with a spreadsheet's error is data, and must not vanish.
  constexpr std::array kErrors = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                  "#NUM!", "#NAME?",  "#NULL!"};
  return std::none_of(kErrors.begin(), kErrors.end(),
                      [&](const char* error) { return start.starts_with(error); });
}

std::optional<Line> LineReader::next() {
  while (!rest_.empty()) {
    const Line line = take(find_line_end(rest_));
    if (line.text == kQuotedEmptyCell || !trim(line.text, " \t,;\"").empty()) return line;
  }
  return std::nullopt;
}

void split_cells(std::string_view line, char delimiter, Cells& cells) {
  cells.clear();
  const bool by_spaces = delimiter == ' ';
  const auto ends_cell = [&](char c) { return by_spaces ? is_blank(c) : c == delimiter; };
  while (true) {
    const auto is_padding = [&](char c) { return is_blank(c) && (by_spaces || c != delimiter); };
    if (!line.empty() && (is_padding(line.front()) || is_padding(line.back()))) {
      line = trim(line, delimiter == '\t' ? " " : " \t");
    }
    const std::size_t quoted = line.starts_with('"') ? find_quoted_end(line) : 0;
    const auto end = std::find_if(line.begin() + quoted, line.end(), ends_cell);
    const std::string_view cell = trim({line.begin(), end});
    if (quoted > 0 && quoted == cell.size()) {
      cells.push_back(trim(cell.substr(1, quoted - 2)));
    } else if (by_spaces && !cells.empty() && continues_cell(cells.back(), cell)) {
      cells.back() = {cells.back().begin(), cell.end()};
    } else {
      cells.push_back(cell);
    }
    if (end == line.end()) return;
    line = {end + 1, line.end()};
  }
}

Index count_filled_cells(const Cells& cells) {
  Index width = std::ssize(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

std::string format_line_message(std::string_view source, Index line, std::string_view message) {
  return fmt::format("{}, line {}: {}", source, line, message);
}

}  // namespace spanfit::internal::io
