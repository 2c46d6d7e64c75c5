// Finding the separator, the header and the first row of a text table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spanfit/table.h"

namespace spanfit::internal::io {

struct TableLayout {
  char delimiter = ',';
  Index first_line = 0;            ///< Of the data.
  std::vector<std::string> names;  ///< One for each column, perhaps empty.
  std::vector<std::string> notes;
};

TableLayout find_table_layout(std::string_view text, const TableOptions& options,
                              std::string_view source);

}  // namespace spanfit::internal::io
