// Complex-valued formulas of a point and its normal, parsed by muparserx.
#pragma once

#include <map>
#include <string>

#include "io/dataset/string_list.h"
#include "spanfit/helmholtz.h"

namespace spanfit::internal::formats {

struct Formula {
  std::string text;
  std::string location;  ///< The prefix of error messages, such as "problem.toml, line 3: source".
};

/// Formulas that others may refer to by name, in any order.
using Definitions = std::map<std::string, Formula>;

struct Expression {
  /// Those of x, y, z, nx, ny and nz that it depends on, directly or through a definition.
  Strings inputs;
  /// An input that is not passed is zero. Concurrent calls are serialised.
  BoundaryFunction evaluate;
};

/// Throws Error with the location and the cause.
Expression compile_formula(const Formula& formula, const Definitions& definitions);

/// Whether `name` is an identifier that is not an input, a constant or a function.
bool is_definable_name(const std::string& name);

}  // namespace spanfit::internal::formats
