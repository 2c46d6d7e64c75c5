#include "io/table/cell.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>

#include "io/table/table_text.h"
#include "spanfit/table.h"

namespace spanfit::internal::io {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool consume_char(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<double> consume_real(std::string_view& text) {
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  double number = 0.0;
  const auto result =
      fast_float::from_chars(text.data() + (plus ? 1 : 0), text.data() + text.size(), number);
  if (result.ec == std::errc::invalid_argument) return std::nullopt;
  text.remove_prefix(result.ptr - text.data());
  return number;
}

// 1.5, 2i, 1+2i, 1 - 2j or (1+2j).
Cell parse_plain_number(std::string_view text) {
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = trim(text.substr(1, text.size() - 2));
  const auto first = consume_real(text);
  // Accountants write −1.5 as (1.5), so brackets are allowed around complex numbers only.
  if (!first || (text.empty() && bracketed)) return {};
  if (text.empty()) return {Cell::Kind::kReal, *first};
  const auto is_unit = [&] { return consume_char(text, "ijIJ") && text.empty(); };
  if (text.size() == 1) return is_unit() ? Cell{Cell::Kind::kComplex, {0.0, *first}} : Cell{};
  text = trim(text);
  const double sign = text.starts_with('-') ? -1.0 : 1.0;
  if (!consume_char(text, "+-")) return {};
  text = trim(text);
  const auto second = consume_real(text);
  return second && is_unit() ? Cell{Cell::Kind::kComplex, {*first, sign * *second}} : Cell{};
}

// One to three digits, then groups of three, each after the mark.
bool has_thousands_groups(std::string_view text, char mark) {
  consume_char(text, "+-");
  const std::size_t leading_digits = text.find_first_not_of(kDigits);
  if (leading_digits < 1 || leading_digits > 3 || text[0] == '0') return false;
  for (text.remove_prefix(leading_digits); !text.empty(); text.remove_prefix(4)) {
    if (text.size() < 4 || text[0] != mark || !trim(text.substr(1, 3), kDigits).empty()) {
      return false;
    }
  }
  return true;
}

// Rewrites typographic minus signs, Fortran exponents, thousands and decimal commas.
Cell parse_localized_number(std::string_view original, std::optional<char> decimal) {
  if (original.starts_with(',') || original.ends_with(',')) return {};  // That is a separator.
  std::string text(original);
  constexpr std::string_view kMinus = "−";
  for (auto position = text.find(kMinus); position != std::string::npos;
       position = text.find(kMinus, position)) {
    text.replace(position, kMinus.size(), 1, '-');
  }
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const char thousands = decimal == ',' ? '.' : ',';
  if (decimal && text.find(thousands) != std::string::npos) {
    const std::size_t point = text.find(*decimal);
    if (!has_thousands_groups(text.substr(0, point), thousands)) return {};
    if (text.find(thousands, point) != std::string::npos) return {};
    std::erase(text, thousands);
  }
  std::replace(text.begin(), text.end(), ',', '.');
  return parse_plain_number(text);
}

// A fixed number of digits, or −1.
int consume_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count || !trim(text.substr(0, count), kDigits).empty()) return -1;
  int number = 0;
  for (const char digit : text.substr(0, count)) number = 10 * number + (digit - '0');
  text.remove_prefix(count);
  return number;
}

// hh[[:]mm[:ss[.fff]]], in seconds.
std::optional<double> consume_clock(std::string_view& text) {
  const int hour = consume_digits(text, 2);
  const bool has_minute = consume_char(text, ":") || !text.empty();
  const int minute = has_minute ? consume_digits(text, 2) : 0;
  double second = consume_char(text, ":") ? consume_digits(text, 2) : 0;
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 60) return {};
  if (text.starts_with('.')) second += consume_real(text).value_or(0.0);
  return 3600.0 * hour + 60.0 * minute + second;
}

// ISO 8601: 2024-01-31, then perhaps a time after a T or a space, then perhaps a zone.
// With the year first, slashes are as plain as dashes.
Cell parse_date(std::string_view text) {
  const int year = consume_digits(text, 4);
  const std::string_view separator = text.starts_with('/') ? "/" : "-";
  const int month = consume_char(text, separator) ? consume_digits(text, 2) : -1;
  const int day = consume_char(text, separator) ? consume_digits(text, 2) : -1;
  if (year < 0 || month < 0 || day < 0) return {};
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  double seconds =
      std::chrono::duration<double>(std::chrono::sys_days(date).time_since_epoch()).count();
  if (consume_char(text, "T ")) {
    const auto clock = consume_clock(text);
    const double zone_sign = text.starts_with('-') ? -1.0 : 1.0;
    const auto zone =
        !consume_char(text, "Z") && consume_char(text, "+-") ? consume_clock(text) : 0.0;
    if (!clock || !zone) return {};
    seconds += *clock - zone_sign * *zone;
  }
  return text.empty() ? Cell{Cell::Kind::kDate, seconds} : Cell{};
}

bool is_missing(std::string_view text) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaT", "NULL", "null", "None", "missing"});
  return std::find(kSpellings.begin(), kSpellings.end(), text) != kSpellings.end();
}

}  // namespace

Cell parse_cell(std::string_view text, std::optional<char> decimal) {
  Cell cell = decimal == ',' ? Cell{} : parse_plain_number(text);
  if (!cell.is_number()) {
    if (is_missing(text)) return {Cell::Kind::kMissing};
    if (const Cell date = parse_date(text); date.is_number()) return date;
    cell = parse_localized_number(text, decimal);
  }
  const auto mark =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; });
  if (!decimal && cell.is_number() && mark != text.end()) {
    cell.decimal = *mark;
    cell.may_be_thousands = text.end() - mark == 4 && has_thousands_groups(text, *mark);
  }
  return cell;
}

}  // namespace spanfit::internal::io

std::optional<spanfit::Complex> spanfit::parse_number(std::string_view text) {
  namespace io = internal::io;
  const io::Cell cell = io::parse_plain_number(io::trim(text));
  if (!cell.is_number() || !std::isfinite(std::abs(cell.value))) return std::nullopt;
  return cell.value;
}
