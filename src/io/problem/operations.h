// The operators and functions of a formula. Real arguments give a real result wherever one is
// defined, so that a real problem stays real. An undefined result is NaN.
#pragma once

#include <span>

#include "spanfit/array.h"

namespace spanfit::internal::formats {

enum class OperationKind {
  kNumeric,
  kLogical,   ///< The result is Boolean.
  kOrdering,  ///< The result is Boolean, and the arguments must be real.
};

struct Operation {
  const char* name;
  int arity;
  Complex (*apply)(Complex, Complex);  ///< A unary operation gets its argument twice.
  OperationKind kind = OperationKind::kNumeric;
};

std::span<const Operation> get_binary_operators();
std::span<const Operation> get_unary_operators();
/// In alphabetical order.
std::span<const Operation> get_named_functions();

}  // namespace spanfit::internal::formats
