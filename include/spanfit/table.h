// Tables of numbers, as people save them. docs/formats.md lists what is accepted.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spanfit/array.h"
#include "spanfit/npy.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Unset options are inferred from the file. If the file is ambiguous, reading it fails.
struct TableOptions {
  std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
  /// '.' or ','. Once it is given, the other may separate thousands.
  std::optional<char> decimal;
  std::optional<Index> header_line;  ///< Counted from 1; 0 if there is no header.
};

struct Column {
  std::string name;  ///< Empty if the header gives none.
  bool has_numbers = false;
  bool is_complex = false;
  bool is_date = false;  ///< The cells are seconds since 1970-01-01 UTC.
  /// Why the column cannot be used as numbers, with the line. Empty if it can.
  std::string problem;
};

struct Table {
  std::string source;  ///< The file's name, for messages.
  std::vector<Column> columns;
  SharedValues cells;              ///< NaN stands for a missing value.
  std::vector<Index> lines;        ///< The line of each row. Empty for a .npy file.
  std::vector<std::string> notes;  ///< The lines that were skipped, and why.

  Index rows() const { return cells.values.rows(); }
  /// The column's name or, if it has none, its number counted from 1.
  std::string label(Index column) const;
  /// The file, and the line or row, for messages.
  std::string locate(Index row) const;
  /// The rows, in order, that lack a value in any of these columns.
  /// Throws Error if one of the columns has a problem.
  std::vector<Index> incomplete_rows(const std::vector<Index>& selected) const;
  /// These columns without the rows in `skipped`, which is in order. Copies only if it must.
  SharedValues take(const std::vector<Index>& selected,
                    const std::vector<Index>& skipped = {}) const;
};

/// Reads delimited text, or a .npy array as a table with no header. "-" is standard input.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {});
Table parse_table(std::string_view text, const TableOptions& options = {},
                  std::string_view source = "table");

/// A finite real or complex number, written as in a cell with a decimal point.
std::optional<Complex> parse_number(std::string_view text);

}  // namespace spanfit
#pragma GCC visibility pop
