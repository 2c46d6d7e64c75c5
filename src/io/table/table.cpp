#include "spanfit/table.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "io/file/large_array.h"
#include "io/table/cell.h"
#include "io/table/npy_bytes.h"
#include "io/table/table_layout.h"
#include "io/table/table_text.h"
#include "spanfit/error.h"

namespace spanfit {

using namespace internal;

namespace {

// Far above any sensor array. More suggests a transposed table or a corrupt header.
constexpr Index kMaxTableColumns = 100'000;
constexpr std::size_t kQuotedCellBytes = 40;  // Keeps a message on one line.

bool has_nan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

// Cells stored row after row. `imag` stays empty until a complex cell is met.
struct CellStore {
  std::vector<double> real;
  std::vector<double> imag;

  void append(Complex value, bool is_complex) {
    if (is_complex || !imag.empty()) {
      imag.resize(real.size());
      imag.push_back(value.imag());
    }
    real.push_back(value.real());
  }

  SharedValues release_values(Index rows, Index cols) && {
    auto kept = std::make_shared<CellStore>(std::move(*this));
    const Index imag_rows = kept->imag.empty() ? 0 : rows;
    return {Values({kept->real.data(), rows, cols}, {kept->imag.data(), imag_rows, cols}), kept};
  }
};

void check_table_width(std::string_view source, Index width) {
  if (width > kMaxTableColumns) {
    throw Error(
        fmt::format("{}: {} columns are more than the limit of {}; each row must be one "
                    "sample",
                    source, width, kMaxTableColumns));
  }
}

// How a column uses one of the separators '.' and ','.
struct SeparatorUsage {
  Index line = 0;  // Of the first use; 0 if there is none.
  std::string_view cell;
  bool is_unambiguous_decimal = false;
};

class TableBuilder {
 public:
  TableBuilder(const io::TableLayout& layout, std::optional<char> decimal, std::string_view source)
      : delimiter_(layout.delimiter),
        decimal_(decimal),
        point_usage_(layout.names.size()),
        comma_usage_(layout.names.size()),
        can_use_fast_path_(decimal != ',' &&
                           std::string_view(",;\t |").find(delimiter_) != std::string_view::npos) {
    check_table_width(source, std::ssize(layout.names));
    table_.source = source;
    table_.notes = layout.notes;
    for (const std::string& name : layout.names) table_.columns.emplace_back().name = name;
  }

  /// Reserves the estimated size, since reallocation would cost as much as parsing.
  void reserve_for(std::string_view text) {
    constexpr std::size_t kSampledBytes = 1 << 18;
    const std::string_view end = text.substr(text.size() - std::min(text.size(), kSampledBytes));
    const double lines = 1.1 * static_cast<double>(std::ranges::count(end, '\n') + 1) *
                         static_cast<double>(text.size()) / static_cast<double>(end.size());
    const Index rows = std::min<Index>(static_cast<Index>(lines),
                                       std::ssize(text) / (2 * std::max<Index>(1, width())));
    table_.lines.reserve(rows);
    store_.real.reserve(rows * width());
  }

  void add_row(const io::Line& line) {
    if (width() > 1 && line.text == io::kQuotedEmptyCell) return;
    io::split_cells(line.text, delimiter_, cells_);
    if (std::ssize(cells_) < width() || io::count_filled_cells(cells_) > width()) {
      throw Error(io::format_line_message(
          table_.source, line.number,
          fmt::format("expected {} cells but found {}; correct the line, start it "
                      "with # or give --delimiter",
                      width(), cells_.size())));
    }
    table_.lines.push_back(line.number);
    for (Index col = 0; col < width(); ++col) add_cell(cells_[col], col, line.number);
  }

  // Fast path for a row of finite real numbers that changes no column's metadata. Consumes nothing
  // and returns false for any other line.
  [[gnu::flatten, gnu::noinline]] bool try_add_plain_row(io::LineReader& reader) {
    if (!can_use_fast_path_ || !store_.imag.empty()) return false;
    const std::string_view text = reader.rest();
    const char* position = text.data();
    const char* const end = position + text.size();
    const std::size_t before = store_.real.size();
    bool is_plain = true;
    for (Index col = 0, count = width(); is_plain && col < count; ++col) {
      is_plain = col == 0 || (position != end && *position++ == delimiter_);
      // Taking the sign off first saves a branch that cannot be predicted.
      const bool negative = position != end && *position == '-';
      double size = 0.0;
      const auto [next, failure] = fast_float::from_chars(position + negative, end, size);
      is_plain = is_plain && failure == std::errc() && std::isfinite(size) && !std::signbit(size) &&
                 table_.columns[col].has_numbers && !table_.columns[col].is_date &&
                 (decimal_ || point_usage_[col].is_unambiguous_decimal ||
                  std::find(position, next, '.') == next);
      store_.real.push_back((1 - 2 * negative) * size);
      position = next;
    }
    if (!is_plain || (position != end && *position != '\n' && *position != '\r')) {
      store_.real.resize(before);
      return false;
    }
    table_.lines.push_back(reader.take(position - text.data()).number);
    return true;
  }

  Table finish() && {
    check_decimal_separator('.', point_usage_, comma_usage_);
    check_decimal_separator(',', comma_usage_, point_usage_);
    table_.cells = std::move(store_).release_values(std::ssize(table_.lines), width());
    return std::move(table_);
  }

 private:
  Index width() const { return std::ssize(table_.columns); }

  void add_cell(std::string_view text, Index col, Index line) {
    using Kind = io::Cell::Kind;
    io::Cell cell = io::parse_cell(text, decimal_);
    if (has_nan(cell.value)) cell.kind = Kind::kMissing;
    store_.append(cell.is_number() ? cell.value : std::numeric_limits<double>::quiet_NaN(),
                  cell.kind == Kind::kComplex);
    Column& column = table_.columns[col];
    if (cell.kind == Kind::kText && column.problem.empty())
      reject(col, line, text, explain_text_cell(text));
    if (!cell.is_number()) return;

    if (!std::isfinite(cell.value.real()) || !std::isfinite(cell.value.imag())) {
      reject(col, line, text, "is not finite; delete the row, or empty the cell to skip it");
    }
    if (column.has_numbers && column.is_date != (cell.kind == Kind::kDate)) {
      reject(col, line, text, "mixes dates with numbers");
    }
    column.has_numbers = true;
    column.is_date = cell.kind == Kind::kDate;
    column.is_complex |= cell.kind == Kind::kComplex;
    if (cell.decimal != 0) {
      SeparatorUsage& use = (cell.decimal == '.' ? point_usage_ : comma_usage_)[col];
      if (use.line == 0) use = {line, text};
      use.is_unambiguous_decimal |= !cell.may_be_thousands;
    }
  }

  static std::string explain_text_cell(std::string_view text) {
    for (const char mark : {'.', ','}) {
      if (io::parse_cell(text, mark).is_number()) {
        return fmt::format("is a number only with --decimal '{}'", mark);
      }
    }
    return "is not a number or an ISO date (2024-01-31T12:00)";
  }

  void reject(Index col, Index line, std::string_view text, std::string_view cause) {
    std::string& problem = table_.columns[col].problem;
    if (!problem.empty()) return;
    problem = io::format_line_message(
        table_.source, line,
        fmt::format("'{}' in column {} {}", text.substr(0, kQuotedCellBytes), table_.label(col),
                    cause));
  }

  // A separator is decimal if some cell can only be read that way. A point is assumed decimal,
  // except in a table with semicolons or decimal commas, whose locale uses points for thousands.
  void check_decimal_separator(char mark, const std::vector<SeparatorUsage>& usages,
                               const std::vector<SeparatorUsage>& other_usages) {
    const auto is_unambiguous = [](const std::vector<SeparatorUsage>& all) {
      return std::any_of(all.begin(), all.end(),
                         [](const auto& use) { return use.is_unambiguous_decimal; });
    };
    const bool needs_proof = mark == ',' || delimiter_ == ';';
    const bool table_agrees =
        !is_unambiguous(other_usages) && (!needs_proof || is_unambiguous(usages));
    for (Index col = 0; col < width(); ++col) {
      if (usages[col].line == 0) continue;
      if (other_usages[col].line == 0 && (usages[col].is_unambiguous_decimal || table_agrees))
        continue;
      reject(col, usages[col].line, usages[col].cell,
             "is ambiguous: say which mark is decimal with --decimal '.' or --decimal ','");
    }
  }

  char delimiter_;
  std::optional<char> decimal_;
  std::vector<SeparatorUsage> point_usage_;
  std::vector<SeparatorUsage> comma_usage_;
  bool can_use_fast_path_;
  io::Cells cells_;
  CellStore store_;
  Table table_;
};

Table make_table_from_npy(const io::InputFile& file) {
  Table table;
  table.source = file.name;
  table.cells = io::parse_npy(file);
  const Values& values = table.cells.values;
  check_table_width(file.name, values.cols());
  table.columns.resize(values.cols());
  for (Column& column : table.columns) {
    column.has_numbers = true;
    column.is_complex = values.is_complex();
  }
  return table;
}

}  // namespace

std::string Table::label(Index column) const {
  return columns[column].name.empty() ? std::to_string(column + 1) : columns[column].name;
}

std::string Table::locate(Index row) const {
  return lines.empty() ? fmt::format("{}, row {}", source, row)
                       : fmt::format("{}, line {}", source, lines[row]);
}

std::vector<Index> Table::incomplete_rows(const std::vector<Index>& selected) const {
  for (const Index col : selected) {
    if (!columns[col].problem.empty()) throw Error(columns[col].problem);
    if (!columns[col].has_numbers) {
      throw Error(fmt::format("{}: column {} has no values", source, label(col)));
    }
  }
  std::vector<Index> incomplete;
  for (Index row = 0; row < rows(); ++row) {
    const auto is_missing = [&](Index col) { return has_nan(cells.values(row, col)); };
    if (std::any_of(selected.begin(), selected.end(), is_missing)) incomplete.push_back(row);
  }
  return incomplete;
}

SharedValues Table::take(const std::vector<Index>& selected,
                         const std::vector<Index>& skipped) const {
  if (selected.empty()) return {};
  const Index count = std::ssize(selected);
  const bool is_complex = std::any_of(selected.begin(), selected.end(),
                                      [&](Index col) { return columns[col].is_complex; });
  const Index step = count > 1 ? selected[1] - selected[0] : 1;
  const auto breaks_stride = [&](Index left, Index right) { return right - left != step; };
  if (skipped.empty() &&
      std::adjacent_find(selected.begin(), selected.end(), breaks_stride) == selected.end()) {
    const auto slice = [&](View<double> part) {
      part = part.columns(selected[0], count);
      part.col_stride *= step;
      return part;
    };
    return {
        Values(slice(cells.values.real), is_complex ? slice(cells.values.imag) : View<double>()),
        cells.owner};
  }
  const Index kept = rows() - std::ssize(skipped);
  const Index parts = is_complex ? 2 : 1;
  const std::shared_ptr<double[]> numbers = io::allocate_numbers(kept * count * parts);
  double* next = numbers.get();
  for (Index row = 0; row < rows(); ++row) {
    if (std::binary_search(skipped.begin(), skipped.end(), row)) continue;
    for (const Index col : selected) {
      const Complex cell = cells.values(row, col);
      *next++ = cell.real();
      if (is_complex) *next++ = cell.imag();
    }
  }
  const auto part = [&](Index offset) {
    return View<double>(numbers.get() + offset, kept, count, parts * count, parts);
  };
  return {Values(part(0), is_complex ? part(1) : View<double>()), numbers};
}

Table parse_table(std::string_view text, const TableOptions& options, std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{}: not UTF-8 text; save the table as CSV in UTF-8", source));
  }
  const io::TableLayout layout = io::find_table_layout(text, options, source);
  TableBuilder builder(layout, options.decimal, source);
  builder.reserve_for(text);
  io::LineReader reader(text);
  while (const auto line = reader.next()) {
    if (line->number < layout.first_line || line->is_comment()) continue;
    builder.add_row(*line);
    while (builder.try_add_plain_row(reader)) {
    }
  }
  return std::move(builder).finish();
}

Table read_table(const std::filesystem::path& path, const TableOptions& options) {
  const io::InputFile file = io::read_file(path);
  if (file.bytes.starts_with(io::kNpyMagic)) return make_table_from_npy(file);
  return parse_table(file.bytes, options, file.name);
}

}  // namespace spanfit
