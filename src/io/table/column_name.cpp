#include "spanfit/column_name.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "io/table/table_text.h"

namespace spanfit {

using namespace internal;

namespace {

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

ColumnRole find_word_role(std::string_view word) {
  using Role = ColumnRole;
  static const std::map<std::string_view, Role> roles = {{"t", Role::kTime},
                                                         {"time", Role::kTime},
                                                         {"date", Role::kTime},
                                                         {"datetime", Role::kTime},
                                                         {"timestamp", Role::kTime},
                                                         {"x", Role::kX},
                                                         {"y", Role::kY},
                                                         {"z", Role::kZ},
                                                         {"value", Role::kValue},
                                                         {"values", Role::kValue},
                                                         {"re", Role::kReal},
                                                         {"real", Role::kReal},
                                                         {"im", Role::kImag},
                                                         {"imag", Role::kImag},
                                                         {"imaginary", Role::kImag},
                                                         {"weight", Role::kWeight},
                                                         {"weights", Role::kWeight},
                                                         {"sigma", Role::kSigma},
                                                         {"freq", Role::kFrequency},
                                                         {"frequency", Role::kFrequency},
                                                         {"snapshot", Role::kSnapshot},
                                                         {"channel", Role::kChannel}};
  const auto found = roles.find(word);
  return found == roles.end() ? Role::kUnknown : found->second;
}

// Without brackets only a known unit may follow a name: `x_mm` is x, but `x_error` is not.
bool is_known_unit(std::string_view word) {
  static const std::set<std::string_view> units = {
      "fs",      "ps",  "ns",   "us",      "µs",     "ms",  "s",    "sec",   "secs",
      "seconds", "min", "mins", "minutes", "h",      "hr",  "hrs",  "hour",  "hours",
      "d",       "day", "days", "weeks",   "months", "yr",  "year", "years", "utc",
      "pm",      "nm",  "um",   "µm",      "mm",     "cm",  "m",    "km",    "metres",
      "meters",  "in",  "ft",   "px",      "pixels", "deg", "rad",  "pa",    "hpa",
      "kpa",     "v",   "mv",   "uv",      "counts", "hz",  "khz",  "mhz",   "ghz"};
  return units.contains(word);
}

}  // namespace

ColumnMeaning interpret_column_name(std::string_view name) {
  const std::string lower = to_lower_case(io::trim(name));
  const std::string_view text = lower;
  const std::size_t bracket = std::min(text.find_first_of("(["), text.size());
  const std::string_view words = io::trim(text.substr(0, bracket));
  const std::string unit(io::trim(text.substr(bracket), "()[] "));

  constexpr std::string_view kWordSeparators = "_ /.";
  const std::size_t separator = words.find_first_of(kWordSeparators);
  // A bare `f` is as often a function's value, so it is a frequency only with such a unit.
  const auto meaning = [&](const std::string& name_unit) -> ColumnMeaning {
    const std::string_view word = words.substr(0, separator);
    return {
        word == "f" && name_unit.ends_with("hz") ? ColumnRole::kFrequency : find_word_role(word),
        name_unit};
  };
  if (separator == std::string_view::npos) return meaning(unit);
  const ColumnRole first = find_word_role(words.substr(0, separator));
  const std::string_view suffix = io::trim(words.substr(separator), kWordSeparators);
  if (is_known_unit(suffix)) return meaning(std::string(suffix));

  // The parts of a named quantity: `p_re` and `p_im`, or `real part` and `imaginary part`.
  const ColumnRole part = suffix == "part" ? first : find_word_role(suffix);
  const bool is_part = part == ColumnRole::kReal || part == ColumnRole::kImag;
  return {is_part ? part : ColumnRole::kUnknown, unit};
}

bool same_column_name(std::string_view a, std::string_view b) {
  return to_lower_case(a) == to_lower_case(b);
}

}  // namespace spanfit
