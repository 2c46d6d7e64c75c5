#include "helmholtz/geometry/curve.h"

#include <algorithm>

namespace spanfit::internal {
namespace {

/// The two points foot ± height · direction, or only `foot` if the curves are tangent.
std::vector<Complex> make_intersection_pair(Complex foot, Complex direction, double height_squared,
                                            double tangency_tolerance) {
  if (height_squared <= tangency_tolerance) return {foot};
  return {foot + std::sqrt(height_squared) * direction,
          foot - std::sqrt(height_squared) * direction};
}

/// Intersections, or points of closest approach, of the full lines or circles of `a` and `b`.
std::vector<Complex> intersect_supporting_curves(const Curve& a, const Curve& b, double tolerance) {
  if (a.is_arc() && b.is_arc()) {
    const double centre_distance = std::abs(b.centre - a.centre);
    if (centre_distance <= tolerance) return {};
    const Complex centre_direction = (b.centre - a.centre) / centre_distance;
    const double foot_distance =
        (square(centre_distance) + square(a.radius) - square(b.radius)) / (2.0 * centre_distance);
    return make_intersection_pair(a.centre + foot_distance * centre_direction,
                                  kI * centre_direction, square(a.radius) - square(foot_distance),
                                  tolerance * a.radius);
  }
  if (a.is_arc()) return intersect_supporting_curves(b, a, tolerance);
  const Complex direction = a.get_tangent(a.start);
  if (b.is_arc()) {
    const Complex offset = std::conj(direction) * (b.centre - a.start);
    return make_intersection_pair(a.start + offset.real() * direction, direction,
                                  square(b.radius) - square(offset.imag()), tolerance * b.radius);
  }
  const double determinant = cross(direction, b.end - b.start);
  if (std::abs(determinant) <= tolerance) return {};
  return {a.start + direction * (cross(b.start - a.start, b.end - b.start) / determinant)};
}

}  // namespace

Complex Curve::get_point(double t) const {
  if (is_arc()) return centre + (start - centre) * std::polar(1.0, t * get_turning_angle());
  return start + t * (end - start);
}

Complex Curve::get_tangent(Complex point) const {
  if (!is_arc()) return (end - start) / std::abs(end - start);
  return std::copysign(1.0 / radius, cross(start - centre, end - start)) * kI * (point - centre);
}

double Curve::find_nearest_parameter(Complex point) const {
  const double t =
      is_arc() ? 0.5 + std::arg((point - centre) / (get_point(0.5) - centre)) / get_turning_angle()
               : ((point - start) / (end - start)).real();
  return std::clamp(t, 0.0, 1.0);
}

Complex Curve::find_crossing(Index axis, double value) const {
  const Index other_axis = 1 - axis;
  double other_value = 0.0;
  if (is_arc()) {
    const double offset = value - get_coordinate(centre, axis);
    const double height = std::sqrt(std::max(0.0, (radius - offset) * (radius + offset)));
    other_value = get_coordinate(centre, other_axis) +
                  std::copysign(height, get_coordinate(start + end - 2.0 * centre, other_axis));
  } else {
    const double t = (value - get_coordinate(start, axis)) / get_coordinate(end - start, axis);
    other_value = get_coordinate(start, other_axis) + t * get_coordinate(end - start, other_axis);
  }
  return axis == 0 ? Complex(value, other_value) : Complex(other_value, value);
}

double Curve::compute_swept_area(Complex origin) const {
  return 0.5 * (cross(start - origin, end - origin) +
                square(radius) * (get_turning_angle() - std::sin(get_turning_angle())));
}

std::vector<Curve> make_circle(Complex centre, double radius) {
  std::vector<Curve> quadrants;
  for (Complex offset = radius; quadrants.size() < 4; offset *= kI) {
    quadrants.push_back({centre + offset, centre + kI * offset, centre, radius});
  }
  return quadrants;
}

std::vector<Complex> find_intersections(const Curve& a, const Curve& b, double tolerance) {
  for (Index axis = 0; axis < 2; ++axis) {
    if (a.get_min(axis) > b.get_max(axis) + tolerance ||
        b.get_min(axis) > a.get_max(axis) + tolerance)
      return {};
  }
  std::vector<Complex> points{a.start, a.end, b.start, b.end};
  std::ranges::copy(intersect_supporting_curves(a, b, tolerance), std::back_inserter(points));
  std::erase_if(points, [&](Complex point) {
    return a.get_distance(point) > tolerance || b.get_distance(point) > tolerance;
  });
  return points;
}

bool encloses(std::span<const Curve> curves, Complex point) {
  bool inside = false;
  for (const Curve& curve : curves) {
    if ((curve.start.imag() > point.imag()) == (curve.end.imag() > point.imag()) ||
        curve.get_max(0) < point.real()) {
      continue;
    }
    if (curve.get_min(0) > point.real() ||
        curve.find_crossing(1, point.imag()).real() > point.real()) {
      inside = !inside;
    }
  }
  return inside;
}

Array<double> to_outline(std::span<const Curve> curves) {
  constexpr Index kColumns = 7;
  Array<double> outline(std::ssize(curves), kColumns);
  for (Index i = 0; i < outline.rows; ++i) {
    const auto& [start, end, centre, radius] = curves[i];
    std::ranges::copy(std::array{start.real(), start.imag(), end.real(), end.imag(), centre.real(),
                                 centre.imag(), radius},
                      &outline(i));
  }
  return outline;
}

std::vector<Curve> from_outline(const Array<double>& outline) {
  std::vector<Curve> curves(outline.rows);
  for (Index i = 0; i < outline.rows; ++i) {
    const double* row = &outline(i);
    curves[i] = {{row[0], row[1]}, {row[2], row[3]}, {row[4], row[5]}, row[6]};
  }
  return curves;
}

}  // namespace spanfit::internal
