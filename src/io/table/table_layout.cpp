#include "io/table/table_layout.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>

#include "io/table/cell.h"
#include "io/table/table_text.h"
#include "spanfit/column_name.h"
#include "spanfit/error.h"

namespace spanfit::internal::io {
namespace {

// Enough lines for the data to outnumber any preamble.
constexpr Index kProbedLines = 1000;
// Beyond this many bytes, a tenth of kProbedLines is enough.
constexpr std::size_t kProbedBytes = 1 << 18;
// Units, or a rule of dashes, may lie between the names and the data.
constexpr Index kMaxHeaderDistance = 3;
// On a tie the earlier wins: `1,5;2,5` has two numbers either way, and its commas are decimal.
constexpr std::array kDelimiters = {'\t', ';', ' ', ','};

// A line split at one candidate delimiter.
struct ProbedLine {
  Line line;
  Index width = 0;
  Index filled = 0;
  Index numbers = 0;
  bool starts_with_number = false;
};

bool could_be_number(std::string_view cell) {
  double plain = 0.0;
  const auto [end, failure] = fast_float::from_chars(cell.data(), cell.data() + cell.size(), plain);
  if (failure == std::errc() && end == cell.data() + cell.size() && std::isfinite(plain))
    return true;
  return parse_cell(cell, '.').is_number() || parse_cell(cell, ',').is_number();
}

// Whether each number of `row` is, in this line, missing or a spreadsheet's error.
bool has_only_missing_cells(const Line& line, const Line& row, char delimiter) {
  Cells cells;
  Cells typical_cells;
  split_cells(line.text, delimiter, cells);
  split_cells(row.text, delimiter, typical_cells);
  return std::ranges::equal(cells, typical_cells,
                            [](std::string_view cell, std::string_view number) {
                              return !could_be_number(number) || cell.starts_with('#') ||
                                     parse_cell(cell, '.').kind == Cell::Kind::kMissing;
                            });
}

std::vector<Line> read_leading_lines(std::string_view text, Index first) {
  std::vector<Line> lines;
  LineReader reader(text);
  std::size_t bytes = 0;
  for (Index count = 0; count < (bytes < kProbedBytes ? kProbedLines : kProbedLines / 10);) {
    const auto line = reader.next();
    if (!line) break;
    if (line->number < first) continue;
    lines.push_back(*line);
    if (line->is_comment()) continue;
    ++count;
    bytes += line->text.size();
  }
  return lines;
}

std::vector<ProbedLine> probe_lines(const std::vector<Line>& lines, char delimiter, Index after) {
  std::vector<ProbedLine> probed;
  Cells cells;
  for (const Line& line : lines) {
    if (line.number <= after || line.is_comment()) continue;
    split_cells(line.text, delimiter, cells);
    probed.push_back({line, std::ssize(cells), count_filled_cells(cells),
                      std::count_if(cells.begin(), cells.end(), could_be_number),
                      could_be_number(cells[0])});
  }
  return probed;
}

// The commonest shape of a line with numbers, how many lines have it, and the first of them.
struct TypicalLine {
  Index index = 0;
  Index count = 0;
};

TypicalLine find_typical_line(const std::vector<ProbedLine>& lines) {
  std::map<std::pair<Index, Index>, TypicalLine> shapes;
  for (Index i = 0; i < std::ssize(lines); ++i) {
    if (lines[i].numbers == 0) continue;
    ++shapes.try_emplace({lines[i].numbers, lines[i].filled}, TypicalLine{i}).first->second.count;
  }
  TypicalLine best;
  for (const auto& [shape, typical] : shapes) {
    if (typical.count >= best.count) best = typical;
  }
  return best;
}

Index count_typical_numbers(const std::vector<ProbedLine>& probed) {
  const TypicalLine typical = find_typical_line(probed);
  return typical.count > 0 ? typical.count * probed[typical.index].numbers : 0;
}

// Whether the other delimiters are too rare to yield as many numbers, so need not be tried.
bool is_clearly_comma_separated(const std::vector<Line>& lines, Index after,
                                const std::vector<ProbedLine>& by_commas) {
  Index others = 0;
  Index rows = 0;
  for (const Line& line : lines) {
    if (line.number <= after || line.is_comment()) continue;
    ++rows;
    others +=
        std::ranges::count_if(line.text, [](char c) { return c == '\t' || c == ';' || c == ' '; });
  }
  return 2 * others <= rows && count_typical_numbers(by_commas) > rows + others;
}

char find_delimiter(const std::vector<Line>& lines, Index after) {
  char best = ',';

  Index max_number_count = 0;
  for (const char delimiter : kDelimiters) {
    const auto probed = probe_lines(lines, delimiter, after);
    // Semicolons take precedence: split at commas, `0,25;1 200,5` yields more numbers, but wrong
    // ones.
    const auto is_split = [](const ProbedLine& line) {
      return line.numbers > 0 && line.filled > 1;
    };
    if (delimiter == ';' && max_number_count == 0 &&
        2 * std::ranges::count_if(probed, is_split) > std::ssize(probed)) {
      return delimiter;
    }
    const Index numbers = count_typical_numbers(probed);
    if (numbers > max_number_count)
      std::tie(best, max_number_count) = std::pair(delimiter, numbers);
  }
  return best;
}

Index count_known_names(const Cells& names) {
  return std::count_if(names.begin(), names.end(), [](std::string_view name) {
    return interpret_column_name(name).role != ColumnRole::kUnknown;
  });
}

// The line as one name for each column, or nothing. A header may be a comment, may be separated
// otherwise than the data, and may start with a label such as `Data:`.
Cells parse_header_names(const Line& line, char delimiter, const ProbedLine& row) {
  const std::string_view text = line.is_comment() ? trim(line.text, "#% \t") : line.text;
  Cells names;
  for (const char candidate : {delimiter, '\t', ';', ',', ' '}) {
    split_cells(text, candidate, names);
    if (count_filled_cells(names) > row.width && names[0].ends_with(':'))
      names.erase(names.begin());
    if (count_filled_cells(names) <= row.width && std::ssize(names) >= row.filled) {
      names.resize(std::max(row.filled, count_filled_cells(names)));
      return names;
    }
  }
  return {};
}

// Whether a line that does not fit the data was still meant as their header, not as a title.
bool resembles_header(const Line& line, char delimiter) {
  if (line.is_comment()) return false;
  Cells names;
  for (const char other : {'\t', ';', ','}) {
    split_cells(line.text, other, names);
    if (count_known_names(names) > 1) return true;
  }
  split_cells(line.text, delimiter, names);
  return count_known_names(names) > 0 || (delimiter != ' ' && count_filled_cells(names) > 1);
}

// A rule of dashes, or a row of units that are all empty.
bool is_horizontal_rule(const Line& line) { return trim(line.text, "-=_ \t,;").empty(); }

// Whether the line could be the unit of a single column: `s`, or anything in brackets.
bool resembles_unit(const Line& line) {
  return !interpret_column_name(fmt::format("x {}", trim(line.text, "\" \t,;"))).unit.empty();
}

// `above` holds the lines that may be the header, nearest to the data first.
void read_header(const std::vector<Line>& above, const ProbedLine& row, bool required,
                 std::string_view source, TableLayout& layout) {
  Cells best;
  Index best_line = 0;
  for (const Line& line : above) {
    if (!required && is_horizontal_rule(line)) continue;
    const Cells names = parse_header_names(line, layout.delimiter, row);
    if (names.empty() && best.empty() && (required || resembles_header(line, layout.delimiter))) {
      throw Error(format_line_message(
          source, line.number,
          fmt::format("the header does not match the {} columns of line {}; check "
                      "the separators, or give --delimiter or --header-line",
                      row.filled, row.line.number)));
    }
    if (!names.empty() && (best.empty() || count_known_names(names) > count_known_names(best))) {
      best = names;
      best_line = line.number;
    }
  }
  layout.names.assign(best.begin(), best.end());
  for (const Line& line : above) {
    if (line.number <= best_line || line.is_comment()) continue;
    // In a single-column table, a word below the header is a corrupt row. Skipping it would shift
    // the later rows.
    if (row.filled == 1 && !best.empty() && !is_horizontal_rule(line) && !resembles_unit(line)) {
      layout.first_line = line.number;
    } else {
      layout.notes.push_back(
          format_line_message(source, line.number, "skipped: it is neither names nor data"));
    }
  }
}

}  // namespace

TableLayout find_table_layout(std::string_view text, const TableOptions& options,
                              std::string_view source) {
  const Index header_line = options.header_line.value_or(0);
  const std::vector<Line> lines = read_leading_lines(text, header_line);
  TableLayout layout;
  layout.delimiter = options.delimiter.value_or(',');
  std::vector<ProbedLine> probed = probe_lines(lines, layout.delimiter, header_line);
  if (!options.delimiter && !is_clearly_comma_separated(lines, header_line, probed)) {
    layout.delimiter = find_delimiter(lines, header_line);
    probed = probe_lines(lines, layout.delimiter, header_line);
  }
  const TypicalLine typical = find_typical_line(probed);
  if (typical.count == 0) {
    throw Error(fmt::format("{}: {}", source,
                            lines.empty() ? "the table is empty" : "found no rows of numbers"));
  }

  // Damaged rows before the first typical one are data too, so that they are reported.
  const ProbedLine& row = probed[typical.index];
  const auto is_row = [&](const ProbedLine& line) {
    return line.starts_with_number || (line.numbers > 0 && line.width == row.width) ||
           has_only_missing_cells(line.line, row.line, layout.delimiter);
  };
  Index first = typical.index;
  while (first > 0 && is_row(probed[first - 1])) --first;
  layout.first_line = probed[first].line.number;

  std::vector<Line> above;
  if (header_line > 0) {
    if (lines[0].number != header_line) {
      throw Error(format_line_message(source, header_line, "--header-line names an empty line"));
    }
    above = {lines[0]};
  } else if (!options.header_line) {
    std::copy_if(lines.rbegin(), lines.rend(), std::back_inserter(above),
                 [&](const Line& line) { return line.number < layout.first_line; });
    above.resize(std::min(std::ssize(above), kMaxHeaderDistance));
  }
  read_header(above, row, header_line > 0, source, layout);

  if (layout.names.empty()) {
    // The last columns may be empty in most rows.
    for (Index i = first; i < std::ssize(probed); ++i) {
      if (probed[i].width != row.width || probed[i].filled <= std::ssize(layout.names)) continue;
      layout.names.resize(probed[i].filled);
    }
  }

  // Rows of numbers above a line of text belong to another table, or that line is a damaged row.
  for (Index i = 0; i < first; ++i) {
    if (probed[i].numbers > 1 && probed[i].numbers == probed[i].filled) {
      layout.notes.push_back(format_line_message(
          source, probed[i].line.number,
          fmt::format("skipped: the table starts at line {}", layout.first_line)));
    }
  }
  return layout;
}

}  // namespace spanfit::internal::io
