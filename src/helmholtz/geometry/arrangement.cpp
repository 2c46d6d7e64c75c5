#include "helmholtz/geometry/arrangement.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// The material on each side of an edge is sampled this many merge tolerances from it.
constexpr double kSideOffset = 20.0;

/// The endpoints of `curve` and its intersections with other loops, in order along it.
std::vector<Complex> find_split_points(const ShapeStack& shapes, Index loop, const Curve& curve) {
  std::vector<Complex> points{curve.start, curve.end};
  for (Index other = 0; other < shapes.size(); ++other) {
    if (other == loop) continue;
    for (const Curve& other_curve : shapes.loops[other].curves) {
      std::ranges::copy(find_intersections(curve, other_curve, shapes.tolerance),
                        std::back_inserter(points));
    }
  }
  std::ranges::stable_sort(points, {},
                           [&](Complex point) { return curve.find_nearest_parameter(point); });
  return points;
}

/// An edge, directed away from one of its vertices.
struct OutgoingEdge {
  Complex direction;
  Index left;
  Index side;
  double curvature;
};

void find_corners(const std::vector<Complex>& vertices, Arrangement& result) {
  std::vector<std::vector<OutgoingEdge>> edges_by_vertex(vertices.size());
  for (std::size_t e = 0; e < result.edges.size(); ++e) {
    const auto& [curve, ends] = result.edges[e];
    const Facet& facet = result.facets[e];
    const double curvature = curve.get_turning_angle() / curve.get_length();
    edges_by_vertex[ends[0]].push_back(
        {curve.get_tangent(curve.start), facet.cell, facet.side, curvature});
    edges_by_vertex[ends[1]].push_back(
        {-curve.get_tangent(curve.end), facet.other, facet.side, -curvature});
  }
  result.is_corner.assign(vertices.size(), false);
  constexpr double kAngleTolerance = 1e-9;
  constexpr double kMinWedgeAngle = 1e-3;  // A narrower wedge has no useful singular function.
  for (std::size_t v = 0; v < edges_by_vertex.size(); ++v) {
    std::vector<OutgoingEdge>& incident = edges_by_vertex[v];
    std::ranges::sort(incident, {},
                      [](const OutgoingEdge& edge) { return std::arg(edge.direction); });
    for (std::size_t i = 0; i < incident.size(); ++i) {
      const OutgoingEdge& from = incident[i];
      const OutgoingEdge& to = incident[(i + 1) % incident.size()];
      const double angle = kPi + std::arg(-to.direction / from.direction);
      const bool is_smooth =
          std::abs(angle - kPi) < kAngleTolerance && from.side == to.side &&
          std::abs(from.curvature + to.curvature) <= kAngleTolerance * std::abs(from.curvature);
      if (from.left < 0 || is_smooth || angle < kMinWedgeAngle ||
          angle > 2.0 * kPi - kAngleTolerance)
        continue;
      result.corners.push_back({vertices[v],
                                from.direction * std::polar(1.0, 0.5 * angle),
                                angle,
                                {from.side, to.side},
                                from.curvature != 0.0 || to.curvature != 0.0,
                                static_cast<int>(from.left)});
      result.is_corner[v] = true;
    }
  }
}

/// Checks that the edges of each material enter each vertex as often as they leave it. That fails
/// where two sides are too far apart to be merged, but closer than `min_gap`.
void require_closed(const std::vector<Complex>& vertices, const Arrangement& result,
                    double min_gap) {
  std::map<std::pair<Index, Index>, int> balance;  // Keyed by vertex and material.
  for (std::size_t e = 0; e < result.edges.size(); ++e) {
    for (const int end : {0, 1}) {
      balance[{result.edges[e].ends[end], result.facets[e].cell}] += 2 * end - 1;
      balance[{result.edges[e].ends[end], result.facets[e].other}] -= 2 * end - 1;
    }
  }
  for (const auto& [key, excess] : balance) {
    const Complex vertex = vertices[key.first];
    require(excess == 0,
            "near ({:.6g}, {:.6g}), two sides are apart by less than {:.0e}; make them meet, or "
            "widen the gap",
            vertex.real(), vertex.imag(), min_gap);
  }
}

/// Collects the edges of an arrangement, merging coincident vertices and edges.
class ArrangementBuilder {
 public:
  explicit ArrangementBuilder(const ShapeStack& shapes) : shapes_(shapes) {}

  /// Splits the curves of `loop` at their intersections, and adds the parts that separate different
  /// materials. Returns whether there is such a part.
  bool add_loop(Index loop) {
    bool has_edge = false;
    for (Index c = 0; c < std::ssize(shapes_.loops[loop].curves); ++c) {
      check_cancellation();
      const Curve& curve = shapes_.loops[loop].curves[c];
      Index from = find_or_add_vertex(curve.start);
      for (const Complex point : find_split_points(shapes_, loop, curve)) {
        const Index to = find_or_add_vertex(point);
        if (to != from && add_edge(curve, from, to, shapes_.get_side_names(loop, c)))
          has_edge = true;
        from = to;
      }
    }
    return has_edge;
  }

  Arrangement result;
  std::vector<Complex> vertices;
  std::set<Index> materials;  ///< Those on either side of any edge.

 private:
  Index find_or_add_vertex(Complex point) {
    const auto found = std::ranges::find_if(vertices, [&](Complex vertex) {
      return std::norm(vertex - point) <= square(2.0 * shapes_.tolerance);
    });
    const Index index = found - vertices.begin();
    if (found == vertices.end()) vertices.push_back(point);
    return index;
  }

  /// Returns whether the part of `curve` between two vertices separates different materials.
  bool add_edge(const Curve& curve, Index from, Index to, std::vector<std::string> side_names) {
    Edge edge{curve.with_endpoints(vertices[from], vertices[to]), {from, to}};
    const Complex midpoint = edge.curve.get_point(0.5);
    const Complex left = kSideOffset * shapes_.tolerance * kI * edge.curve.get_tangent(midpoint);
    Facet facet{shapes_.find_material(midpoint + left), shapes_.find_material(midpoint - left)};
    if (facet.cell == facet.other) return false;
    const auto [first, last] = midpoints_.equal_range(std::minmax(from, to));
    const bool is_duplicate = std::any_of(first, last, [&](const auto& other) {
      return std::abs(other.second - midpoint) <= std::abs(left);
    });
    if (is_duplicate) return true;
    midpoints_.emplace(std::minmax(from, to), midpoint);
    if (facet.cell == kOutside) {
      std::swap(facet.cell, facet.other);
      edge = {curve.with_endpoints(vertices[to], vertices[from]), {to, from}};
    }
    if (facet.other == kOutside) {
      if (result.sides.empty() || result.sides.back() != side_names) {
        result.sides.push_back(std::move(side_names));
      }
      facet.side = std::ssize(result.sides) - 1;
    }
    materials.insert({facet.cell, facet.other});
    result.edges.push_back(edge);
    result.facets.push_back(facet);
    return true;
  }

  const ShapeStack& shapes_;
  std::multimap<std::pair<Index, Index>, Complex> midpoints_;  ///< Of edges, keyed by vertices.
};

}  // namespace

Arrangement build_arrangement(const Domain& domain, const std::vector<Material>& materials) {
  const ShapeStack shapes(domain, materials);
  ArrangementBuilder builder(shapes);
  std::vector<bool> has_edge(shapes.size());
  for (Index loop = 0; loop < shapes.size(); ++loop) has_edge[loop] = builder.add_loop(loop);
  Arrangement result = std::move(builder.result);
  require(!result.edges.empty(), "the domain is empty: the holes cover all of it");
  for (Index loop = 0; loop < shapes.size(); ++loop) {
    const bool is_material = !shapes.is_boundary(loop) && shapes.get_material(loop) > 0;
    require(is_material ? builder.materials.contains(shapes.get_material(loop))
                        : !shapes.is_hole(loop) || has_edge[loop],
            "{} lies outside the domain, or is wholly covered", shapes.loops[loop].name);
  }
  require_closed(builder.vertices, result, 2.0 * kSideOffset * shapes.tolerance);
  find_corners(builder.vertices, result);
  if (!domain.outline) result.truncation_arc = shapes.loops.back().curves[0];
  return result;
}

}  // namespace spanfit::internal
