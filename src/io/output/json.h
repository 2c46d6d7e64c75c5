#pragma once

#include <string>
#include <vector>

namespace spanfit::internal::formats {

/// A compact JSON array. Invalid UTF-8 is replaced.
std::string format_json_strings(const std::vector<std::string>& strings);

}  // namespace spanfit::internal::formats
