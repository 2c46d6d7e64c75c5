// What the usual names of columns mean.
#pragma once

#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace spanfit {

/// Coordinates come first, in the order that they take in x. Labels of rows come last.
enum class ColumnRole {
  kTime,
  kX,
  kY,
  kZ,
  kValue,
  kReal,
  kImag,
  kWeight,
  kSigma,
  kFrequency,
  kSnapshot,
  kChannel,
  kUnknown
};

struct ColumnMeaning {
  ColumnRole role = ColumnRole::kUnknown;
  std::string unit;  ///< In lower case: "hours" for `t_hours`, `Time (hours)` or `t/hours`.
};

ColumnMeaning interpret_column_name(std::string_view name);

/// Whether two names are equal but for letter case.
bool same_column_name(std::string_view a, std::string_view b);

}  // namespace spanfit
#pragma GCC visibility pop
