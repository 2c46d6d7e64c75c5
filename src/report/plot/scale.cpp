#include "report/plot/scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spanfit::internal::drawing {
namespace {

constexpr double kPadding = 0.05;
// Span, relative to the magnitude, below which a range is round-off and is drawn as a constant.
constexpr double kMinRelativeSpan = 1e-14;
// Ratio of magnitude to span above which an offset is subtracted from the tick values.
constexpr double kMaxMagnitudeToSpan = 1e3;
// Bounds that keep spans and tick steps finite and normal.
constexpr double kMaxPlottedValue = 1e300;
constexpr double kMinPlottedSpan = 1e-300;

// 1, 2 or 5 times a power of ten.
double round_step(double step) {
  const double decade = std::pow(10.0, std::floor(std::log10(step)));
  const double leading = step / decade;
  return decade * (leading < 1.5 ? 1 : leading < 3.2 ? 2 : leading < 7 ? 5 : 10);
}

bool has_integer_ticks(const Axis& axis) {
  return axis.spacing == Spacing::kCount || axis.spacing == Spacing::kCells;
}

std::string format_tick(double number) {
  std::string text = fmt::format("{:.6g}", number + 0.0);
  if (const auto e = text.find('e'); e != std::string::npos) {
    text = fmt::format("{}e{}", text.substr(0, e), std::stoi(text.substr(e + 1)));
  }
  return text[0] == '-' ? "−" + text.substr(1) : text;
}

}  // namespace

Range& Range::add(double number) {
  if (std::isfinite(number)) *this = {std::min(low, number), std::max(high, number)};
  return *this;
}

Range& Range::add(const std::vector<double>& numbers) {
  for (const double number : numbers) add(number);
  return *this;
}

Range Range::make_symmetric() const { return Range(*this).add(-low).add(-high); }

Axis make_log_axis(std::string label, const std::vector<double>& numbers) {
  Range range;
  for (const double number : numbers) {
    if (number > 0.0) range.add(number);
  }
  return {std::move(label), range, range.empty() ? Spacing::kPadded : Spacing::kLog};
}

Scale::Scale(const Axis& axis) : axis_(axis) {
  Range& range = axis_.range;
  if (range.empty()) range = {0.0, 0.0};
  for (double* end : {&range.low, &range.high}) {
    *end = std::clamp(*end, -kMaxPlottedValue, kMaxPlottedValue);
  }
  const double magnitude = std::abs(range.get_midpoint());
  if (axis.spacing == Spacing::kLog) {
    range = {std::floor(std::log10(range.low)), std::ceil(std::log10(range.high) - 0.5 * kPadding)};
    range.low = std::min(range.low, range.high - 1);
  } else if (has_integer_ticks(axis)) {
    range = {range.low - 0.5, range.high + 0.5};
  } else if (range.get_span() <= std::max(kMinRelativeSpan * magnitude, kMinPlottedSpan)) {
    const double margin = magnitude > kMinPlottedSpan ? 0.1 * magnitude : 1.0;
    range = {range.low - margin, range.high + margin};
  }
  const bool is_tight = axis.spacing == Spacing::kTight || axis.spacing == Spacing::kCells;
  const double margin = is_tight ? 0.0 : kPadding * range.get_span();
  range = {range.low - margin, range.high + margin};
  if (axis.spacing != Spacing::kLog && magnitude > kMaxMagnitudeToSpan * range.get_span()) {
    const double step = std::pow(10.0, std::ceil(std::log10(range.get_span())));
    offset_ = step * std::round(range.low / step);
  }
}

double Scale::to_fraction(double number) const {
  const Range& range = axis_.range;
  if (axis_.spacing == Spacing::kLog) {
    if (number <= 0.0) return 0.0;
    number = std::log10(number);
  }
  return (number - range.low) / range.get_span();
}

std::vector<Tick> Scale::make_ticks(int count) const {
  const Range& range = axis_.range;
  const bool is_log = axis_.spacing == Spacing::kLog;
  double step = round_step(range.get_span() / std::max(count, 2));
  if (is_log || has_integer_ticks(axis_)) step = std::max(step, 1.0);
  constexpr double kTickTolerance =
      1e-9;  // Fraction of a step, so that rounding drops no end tick.
  const double low = range.low - offset_;
  std::vector<Tick> ticks;
  for (auto i = std::llround(std::ceil(low / step - kTickTolerance));
       (static_cast<double>(i) - kTickTolerance) * step <= range.high - offset_; ++i) {
    const double number = static_cast<double>(i) * step;
    ticks.push_back({(number - low) / range.get_span(),
                     is_log && std::abs(number) > 2
                         ? fmt::format("1e{}", number)
                         : format_tick(is_log ? std::pow(10.0, number) : number)});
  }
  constexpr double kMinorTickDecades =
      2.5;  // Below this span, add ticks at 2 and 5 times each decade.
  for (int decade = static_cast<int>(std::floor(range.low));
       is_log && range.get_span() < kMinorTickDecades && decade < range.high; ++decade) {
    for (const double leading : {2.0, 5.0}) {
      const double number = leading * std::pow(10.0, decade);
      const double position = to_fraction(number);
      if (position > 0 && position < 1) ticks.push_back({position, format_tick(number)});
    }
  }
  // At least two ticks are needed to read the scale, and this count always gives two.
  constexpr int kFallbackTickCount = 5;
  return ticks.size() < 2 && count < kFallbackTickCount ? this->make_ticks(kFallbackTickCount)
                                                        : ticks;
}

std::string Scale::format_label() const {
  if (offset_ == 0.0) return axis_.label;
  return fmt::format("{} {} {:.15g}", axis_.label, offset_ > 0 ? "−" : "+", std::abs(offset_));
}

}  // namespace spanfit::internal::drawing
