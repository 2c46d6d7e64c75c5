// What one cell of a table holds.
#pragma once

#include <optional>
#include <string_view>

#include "spanfit/array.h"

namespace spanfit::internal::io {

struct Cell {
  enum class Kind { kReal, kComplex, kDate, kMissing, kText };

  Kind kind = Kind::kText;
  Complex value = 0.0;  ///< May be NaN or infinite. A date is seconds since 1970-01-01 UTC.
  char decimal = 0;     ///< The mark that was read as a decimal separator, if any.
  bool may_be_thousands = false;  ///< As in 1,234 or 1.234.

  bool is_number() const { return kind != Kind::kMissing && kind != Kind::kText; }
};

/// If `decimal` is unset, either mark may be the decimal one, and neither may separate thousands.
Cell parse_cell(std::string_view text, std::optional<char> decimal);

}  // namespace spanfit::internal::io
