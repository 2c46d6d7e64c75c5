// Splits text into lines, and lines into cells.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spanfit/array.h"

namespace spanfit::internal::io {

std::string_view trim(std::string_view text, std::string_view characters = " \t");

/// CSV writers use this for a missing value in a single-column table, since a blank line is
/// skipped.
inline constexpr std::string_view kQuotedEmptyCell = "\"\"";

struct Line {
  std::string_view text;
  Index number = 0;  ///< Counted from 1.

  bool is_comment() const;
};

/// Yields the lines that hold more than spaces and separators. LF, CRLF and CR all end a line.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}
  std::optional<Line> next();
  /// The text that is still unread, from the start of a line.
  std::string_view rest() const { return rest_; }
  /// Yields the next line, whose length the caller has found.
  Line take(std::size_t length) {
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    return {text, ++number_};
  }

 private:
  std::string_view rest_;
  Index number_ = 0;
};

using Cells = std::vector<std::string_view>;

/// Replaces `cells` with those of the line, trimmed and without their quotes.
void split_cells(std::string_view line, char delimiter, Cells& cells);

/// The number of cells up to the last that is not empty.
Index count_filled_cells(const Cells& cells);

/// "FILE, line N: MESSAGE"
std::string format_line_message(std::string_view source, Index line, std::string_view message);

}  // namespace spanfit::internal::io
