// Checks on the caller's arguments. Each throws an Error that names the argument.
#pragma once

#include <fmt/core.h>

#include <string_view>

#include "core/runtime/check.h"
#include "spanfit/array.h"

namespace spanfit::internal {

/// Returns the largest magnitude of any part of any value.
double require_finite(const Values& values, std::string_view name);

/// Requires values that are finite, with `rows` > 0 rows like the argument `reference`.
/// Returns their largest magnitude.
double require_samples(const Values& values, std::string_view name, Index rows,
                       std::string_view reference);

/// Requires no weights, or one finite, non-negative weight for each row, not all zero.
void require_weights(View<double> weight, std::string_view name, Index rows);

void require_ridge(double ridge);

}  // namespace spanfit::internal
