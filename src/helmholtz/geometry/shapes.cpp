#include "helmholtz/geometry/shapes.h"

#include <algorithm>

#include "core/linalg/validate.h"

namespace spanfit::internal {
namespace {

/// Limits the time of the intersection tests, which is quadratic in the number of curves.
constexpr Index kMaxCurves = 4096;
/// Points closer than this fraction of the domain's radius are merged.
constexpr double kMergeTolerance = 1e-10;
/// Radius of the truncation circle, relative to that of the obstacles. A smaller one slows the
/// convergence of the outgoing series, and a larger one needs more cells.
constexpr double kTruncationRadiusRatio = 1.4;

Loop make_loop(const Box& box, const std::string& name) {
  require_box(box, name);
  require(box.low.size() == 2, "{} is a 3D box; holes and materials need a 2D domain", name);
  const Complex low(box.low[0], box.low[1]);
  const Complex high(box.high[0], box.high[1]);
  const Complex right(high.real(), low.imag());
  const Complex left(low.real(), high.imag());
  return {name,
          {{left, low}, {right, high}, {low, right}, {high, left}},
          {get_box_side_name(0, false), get_box_side_name(0, true), get_box_side_name(1, false),
           get_box_side_name(1, true)}};
}

Loop make_loop(const Disk& disk, const std::string& name) {
  require(disk.centre.size() == 2, "the centre of {} has {} coordinates, but a disk needs 2", name,
          disk.centre.size());
  require_finite(disk.centre, "the centre of " + name);
  require(std::isfinite(disk.radius) && disk.radius > 0.0,
          "the radius of {} must be positive and finite, got {}", name, disk.radius);
  return {name, make_circle({disk.centre[0], disk.centre[1]}, disk.radius), {4, ""}};
}

void require_simple_polygon(const Loop& loop, double tolerance) {
  const Index count = std::ssize(loop.curves);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < i; ++j) {
      const bool are_adjacent = i == j + 1 || i == j + count - 1;
      const Complex shared_vertex = loop.curves[i == j + 1 ? i : j].start;
      for (const Complex point : find_intersections(loop.curves[i], loop.curves[j], tolerance)) {
        require(are_adjacent && std::abs(point - shared_vertex) <= 1e3 * tolerance,
                "the polygon of {} crosses itself: sides {} and {} meet at ({:.6g}, {:.6g})",
                loop.name, loop.sides[j], loop.sides[i], point.real(), point.imag());
      }
    }
  }
}

Loop make_loop(const Polygon& polygon, const std::string& name) {
  const Array<double>& vertices = polygon.vertices;
  require(vertices.cols == 2, "the vertices of {} must be rows of 2 coordinates, got {}", name,
          vertices.cols);
  require(vertices.rows <= kMaxCurves, "{} has {} vertices, and the limit is {}", name,
          vertices.rows, kMaxCurves);
  require_finite(vertices, "the vertices of " + name);
  const auto get_vertex = [&](Index i) {
    return Complex(vertices(i % vertices.rows, 0), vertices(i % vertices.rows, 1));
  };
  double tolerance = 0.0;
  for (Index i = 0; i < vertices.rows; ++i) {
    tolerance = std::max(tolerance, kMergeTolerance * std::abs(get_vertex(i) - get_vertex(0)));
  }
  Loop loop{name};
  for (Index i = 0; i < vertices.rows; ++i) {
    // Skip sides of zero length, such as one to a repeated first vertex.
    if (std::abs(get_vertex(i + 1) - get_vertex(i)) <= tolerance) continue;
    loop.curves.push_back(
        {loop.curves.empty() ? get_vertex(i) : loop.curves.back().end, get_vertex(i + 1)});
    loop.sides.push_back(std::to_string(i));
  }
  const Index count = std::ssize(loop.curves);
  require(count >= 3, "{} needs at least 3 distinct vertices, got {}", name, count);
  loop.curves.back().end = loop.curves[0].start;
  require_simple_polygon(loop, tolerance);
  return loop;
}

}  // namespace

void require_box(const Box& box, std::string_view name) {
  require(box.low.size() == box.high.size() && (box.low.size() == 2 || box.low.size() == 3),
          "low and high of {} must both have 2 or 3 coordinates, got {} and {}", name,
          box.low.size(), box.high.size());
  for (std::size_t a = 0; a < box.low.size(); ++a) {
    require(box.low[a] < box.high[a] && std::isfinite(box.high[a] - box.low[a]),
            "{} needs finite low < high on each axis, got {} and {}", name, box.low[a],
            box.high[a]);
  }
}

std::string get_box_side_name(Index axis, bool is_high) {
  return fmt::format("{}{}", "xyz"[axis], is_high ? "max" : "min");
}

ShapeStack::ShapeStack(const Domain& domain, const std::vector<Material>& materials)
    : first_hole_(domain.outline ? 1 : 0),
      first_material_(first_hole_ + std::ssize(domain.holes)),
      truncation_(first_material_ + std::ssize(materials)) {
  if (domain.outline) add_shape(*domain.outline, "the outline");
  for (const Shape& hole : domain.holes)
    add_shape(hole, fmt::format("hole{}", size() - first_hole_));
  for (const Material& material : materials) {
    add_shape(material.region, fmt::format("material {}", size() - first_material_));
  }
  require(size() > 0, "the domain has no outline, no boundary points and no obstacle");
  const auto [centre, radius] = compute_bounding_circle(domain.outline ? 1 : size());
  tolerance = kMergeTolerance * radius + 8.0 * kEpsilon * std::abs(centre);
  require(
      tolerance < 1e-4 * radius,
      "the domain is too small for its distance from the origin: radius {:.3g}, distance {:.3g}",
      radius, std::abs(centre));
  if (domain.outline) return;
  // If one disk contains every other shape, the outgoing series converges up to that disk.
  const auto is_bounding_circle = [&, centre = centre, radius = radius](const Loop& loop) {
    const Curve& arc = loop.curves[0];
    return std::abs(arc.centre - centre) + std::abs(arc.radius - radius) <= tolerance;
  };
  const bool has_bounding_disk =
      std::ranges::any_of(loops, is_bounding_circle) && (size() == 1 || first_material_ == 0);
  add_shape(Disk{{centre.real(), centre.imag()},
                 (has_bounding_disk ? 1.0 : kTruncationRadiusRatio) * radius},
            "the truncation circle");
}

Index ShapeStack::find_material(Complex point) const {
  const auto is_inside = [&](Index loop) { return encloses(loops[loop].curves, point); };
  if (first_hole_ > 0 ? !is_inside(0) : !is_inside(truncation_))
    return first_hole_ > 0 ? kOutside : kExteriorMaterial;
  for (Index loop = first_hole_; loop < first_material_; ++loop) {
    if (is_inside(loop)) return kOutside;
  }
  for (Index loop = truncation_ - 1; loop >= first_material_; --loop) {
    if (is_inside(loop)) return get_material(loop);
  }
  return 0;
}

std::vector<std::string> ShapeStack::get_side_names(Index loop, Index curve) const {
  const std::string loop_name = is_hole(loop) ? loops[loop].name : "outline";
  const std::string& side = loops[loop].sides[curve];
  if (side.empty()) return {loop_name, "default"};
  return {is_hole(loop) ? loop_name + "." + side : side, loop_name, "default"};
}

void ShapeStack::add_shape(const Shape& shape, const std::string& name) {
  loops.push_back(
      std::visit([&](const auto& alternative) { return make_loop(alternative, name); }, shape));
  curve_count_ += std::ssize(loops.back().curves);
  require(curve_count_ <= kMaxCurves,
          "the shapes have more than {} sides in all, which is the limit", kMaxCurves);
}

std::pair<Complex, double> ShapeStack::compute_bounding_circle(Index count) const {
  std::array low{kInfinity, kInfinity};
  std::array high{-kInfinity, -kInfinity};
  for (const Loop& loop : std::span(loops).first(count)) {
    for (const Curve& curve : loop.curves) {
      for (Index a = 0; a < 2; ++a) {
        low[a] = std::min(low[a], curve.get_min(a));
        high[a] = std::max(high[a], curve.get_max(a));
      }
    }
  }
  const Complex centre(0.5 * (low[0] + high[0]), 0.5 * (low[1] + high[1]));
  double radius = 0.0;
  for (const Loop& loop : std::span(loops).first(count)) {
    for (const Curve& curve : loop.curves) {
      const Complex anchor = curve.is_arc() ? curve.centre : curve.start;
      radius = std::max(radius, std::abs(anchor - centre) + curve.radius);
    }
  }
  return {centre, radius};
}

}  // namespace spanfit::internal
