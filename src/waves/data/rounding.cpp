#include "waves/data/rounding.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/runtime/exchange.h"

namespace spanfit::internal {
namespace {

constexpr Index kInspectedValueCount = 64;
/// Rounding errors above this fraction of the variance are treated as noise.
constexpr double kMaxRoundingFraction = 1e-7;
constexpr int kFullDigits = 15;

struct Decimal {
  int digits;
  int exponent;  ///< Of the first digit.
};

/// The shortest decimal form that round-trips to `value`.
Decimal find_shortest_decimal(double value) {
  char text[32] = {};
  const char* end =
      std::to_chars(text, text + 31, std::abs(value), std::chars_format::scientific).ptr;
  const char* exponent_marker = std::find(static_cast<const char*>(text), end, 'e');
  return {std::max(1, static_cast<int>(exponent_marker - text) - 1),
          static_cast<int>(std::strtol(exponent_marker + 1, nullptr, 10))};
}

/// The real and imaginary parts of some of the values of all ranks.
std::vector<double> sample_value_parts(const Values& values, Ranks* ranks) {
  const RankRange rows = get_rank_range(ranks, values.rows());
  const Index count = rows.total * values.cols();
  std::vector<double> parts(2 * std::min(count, kInspectedValueCount));
  for (Index n = 0; n < std::min(count, kInspectedValueCount); ++n) {
    // A prime stride avoids aliasing with a periodic signal.
    const Index i = count <= kInspectedValueCount ? n : (n * 2654435761) % count;
    const Index row = i % rows.total - rows.first;
    if (row < 0 || row >= values.rows()) continue;
    parts[2 * n] = values(row, i / rows.total).real();
    parts[2 * n + 1] = values(row, i / rows.total).imag();
  }
  sum_over_ranks(ranks, parts);
  return parts;
}

}  // namespace

double estimate_rounding_fraction(const Values& values, Ranks* ranks) {
  std::vector<double> nonzero_values;
  int digits = 0;
  int last_digit_exponent = 400;
  bool all_floats = true;
  for (const double value : sample_value_parts(values, ranks)) {
    if (value == 0.0) continue;
    const Decimal decimal = find_shortest_decimal(value);
    digits = std::max(digits, decimal.digits);
    last_digit_exponent = std::min(last_digit_exponent, decimal.exponent - decimal.digits + 1);
    all_floats = all_floats && std::abs(value) < 1e38 && static_cast<float>(value) == value;
    if (digits >= kFullDigits && !all_floats) return 0.0;
    nonzero_values.push_back(value);
  }
  const auto size = static_cast<double>(nonzero_values.size());
  double sum = 0.0;
  double squares = 0.0;
  double errors = 0.0;
  for (const double value : nonzero_values) {
    // Either a fixed number of decimals was kept, or a fixed number of significant digits.
    double step = std::pow(
        10.0, std::max(last_digit_exponent, find_shortest_decimal(value).exponent - digits + 1));
    if (all_floats) step = std::max(step, std::ldexp(1.0, std::ilogb(value) - 23));
    sum += value;
    squares += value * value;
    errors += step * step / 12.0;
  }
  return errors < kMaxRoundingFraction * (squares - sum * sum / size) ? errors / squares : 0.0;
}

}  // namespace spanfit::internal
