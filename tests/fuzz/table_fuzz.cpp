// Any text gives a table or an Error. The last byte selects the options.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "spanfit/column_name.h"
#include "spanfit/error.h"
#include "spanfit/table.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace spanfit;
  if (size == 0) return 0;
  const int option_bits = data[size - 1] ^ '\n';  // A final newline sets no option.
  TableOptions options;
  if ((option_bits & 7) != 0) options.delimiter = " ,;\t| ,;"[option_bits & 7];
  if ((option_bits & 8) != 0) options.decimal = (option_bits & 16) != 0 ? ',' : '.';
  if ((option_bits & 32) != 0) options.header_line = option_bits >> 6;
  try {
    const Table table = parse_table({reinterpret_cast<const char*>(data), size - 1}, options);
    std::vector<Index> numeric_columns;
    for (Index col = 0; col < std::ssize(table.columns); ++col) {
      const Column& column = table.columns[col];
      interpret_column_name(column.name);
      if (column.has_numbers && column.problem.empty()) numeric_columns.push_back(col);
    }
    const SharedValues cells = table.take(numeric_columns, table.incomplete_rows(numeric_columns));
    for (Index row = 0; row < cells.values.rows(); ++row) {
      for (Index col = 0; col < cells.values.cols(); ++col) {
        const Complex value = cells.values(row, col);
        if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) std::abort();
      }
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
