// Line segments and circular arcs in the plane. Points are complex numbers.
#pragma once

#include <span>

#include "core/linalg/types.h"

namespace spanfit::internal {

inline double get_coordinate(Complex point, Index axis) {
  return axis == 0 ? point.real() : point.imag();
}
inline double cross(Complex a, Complex b) { return (std::conj(a) * b).imag(); }

/// A line segment, or an arc within one quadrant of its circle. Every curve is thus monotone along
/// both axes: its endpoints span its bounding box, and an axis-parallel line intersects it at most
/// once.
struct Curve {
  Complex start;
  Complex end;
  Complex centre = 0.0;
  double radius = 0.0;  ///< Zero for a line segment.

  bool is_arc() const { return radius > 0.0; }
  /// The anticlockwise rotation of the tangent from `start` to `end`.
  double get_turning_angle() const {
    return is_arc() ? std::arg((end - centre) / (start - centre)) : 0.0;
  }
  double get_length() const {
    return is_arc() ? radius * std::abs(get_turning_angle()) : std::abs(end - start);
  }
  double get_min(Index axis) const {
    return std::min(get_coordinate(start, axis), get_coordinate(end, axis));
  }
  double get_max(Index axis) const {
    return std::max(get_coordinate(start, axis), get_coordinate(end, axis));
  }

  /// The point at parameter `t`, which is proportional to arc length, from 0 to 1.
  Complex get_point(double t) const;
  /// The unit tangent at a point of the curve.
  Complex get_tangent(Complex point) const;
  /// The parameter of the point of the curve that is nearest to `point`.
  double find_nearest_parameter(Complex point) const;
  double get_distance(Complex point) const {
    return std::abs(get_point(find_nearest_parameter(point)) - point);
  }
  /// The point whose coordinate along `axis` is `value`, which must be within the curve's range.
  Complex find_crossing(Index axis, double value) const;
  /// The signed area swept by the ray from `origin` to a point that traverses the curve.
  double compute_swept_area(Complex origin) const;
  /// The curve on the same line or circle, with other endpoints.
  Curve with_endpoints(Complex from, Complex to) const { return {from, to, centre, radius}; }
};

/// The four quadrants, anticlockwise.
std::vector<Curve> make_circle(Complex centre, double radius);

/// The points where two curves cross or touch, and the endpoints of any overlap.
std::vector<Complex> find_intersections(const Curve& a, const Curve& b, double tolerance);

/// Point-in-region test by the even-odd rule. The closed `curves` may be in any order and
/// direction.
bool encloses(std::span<const Curve> curves, Complex point);

/// Conversions to and from the rows of `Cell::outline`.
Array<double> to_outline(std::span<const Curve> curves);
std::vector<Curve> from_outline(const Array<double>& outline);

}  // namespace spanfit::internal
