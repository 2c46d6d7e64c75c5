#include "io/dataset/string_list.h"

#include <algorithm>

namespace spanfit::internal::formats {

std::string join_strings(const Strings& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

Strings split_string(std::string_view text, char delimiter) {
  Strings parts;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(delimiter, begin), text.size());
    parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

bool contains_string(const Strings& strings, std::string_view text) {
  return std::count(strings.begin(), strings.end(), text) > 0;
}

void append_strings(const Strings& source, Strings& target) {
  for (const std::string& text : source) target.push_back(text);
}

void append_if_absent(const std::string& text, Strings& target) {
  if (!contains_string(target, text)) target.push_back(text);
}

}  // namespace spanfit::internal::formats
