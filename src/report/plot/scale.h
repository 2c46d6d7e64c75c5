// The mapping from values to positions along an axis, and its ticks.
#pragma once

#include <limits>
#include <string>
#include <vector>

namespace spanfit::internal::drawing {

/// The minimum and maximum of the finite values added.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  Range& add(double number);
  Range& add(const std::vector<double>& numbers);
  bool empty() const { return low > high; }
  double get_span() const { return high - low; }
  double get_midpoint() const { return 0.5 * low + 0.5 * high; }
  /// Centred on zero.
  Range make_symmetric() const;
};

enum class Spacing {
  kPadded,  ///< With a margin at both ends.
  kTight,
  kCount,  ///< Padded, with integer ticks.
  kCells,  ///< Integers at the centres of cells that fill the axis.
  kLog,    ///< Logarithmic. Non-positive values map to the low end.
};

struct Axis {
  std::string label;
  Range range;
  Spacing spacing = Spacing::kPadded;
};

/// A logarithmic axis that spans the positive entries of `numbers`.
Axis make_log_axis(std::string label, const std::vector<double>& numbers);

struct Tick {
  double fraction = 0.0;
  std::string text;
};

class Scale {
 public:
  /// An empty range, or one no wider than round-off, is widened.
  explicit Scale(const Axis& axis);

  /// From 0 at the low end to 1 at the high end.
  double to_fraction(double number) const;
  /// About `count` ticks, at round values.
  std::vector<Tick> make_ticks(int count) const;
  /// The axis label, with any offset that was subtracted from the tick values.
  std::string format_label() const;

 private:
  Axis axis_;  ///< With Spacing::kLog, its range contains base-10 logarithms.
  double offset_ = 0.0;
};

}  // namespace spanfit::internal::drawing
