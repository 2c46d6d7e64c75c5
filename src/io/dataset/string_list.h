// Lists of strings: column names, filters and notes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spanfit::internal::formats {

using Strings = std::vector<std::string>;

std::string join_strings(const Strings& parts, std::string_view separator = ", ");

/// A delimiter at the end of `text` does not start another part.
Strings split_string(std::string_view text, char delimiter);

bool contains_string(const Strings& strings, std::string_view text);

void append_strings(const Strings& source, Strings& target);
void append_if_absent(const std::string& text, Strings& target);

}  // namespace spanfit::internal::formats
