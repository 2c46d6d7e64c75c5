// The planar arrangement of the outline, holes and materials: their curves, split at intersections,
// that separate different materials or bound the domain.
#pragma once

#include "helmholtz/geometry/curve.h"
#include "helmholtz/geometry/shapes.h"

namespace spanfit::internal {

/// A curve, and the indices of its two vertices.
struct Edge {
  Curve curve;
  std::array<Index, 2> ends;
};

struct Arrangement {
  std::vector<Edge> edges;
  /// For each edge, the material on its left as `cell`, and that on its right as `other`.
  std::vector<Facet> facets;
  std::vector<std::vector<std::string>> sides;
  std::vector<Corner> corners;
  std::vector<bool> is_corner;  ///< For each vertex.
  Curve truncation_arc;         ///< For an unbounded domain, an arc of the truncation circle.
};

/// Throws Error on a shape that is non-finite, empty or self-intersecting, or that has no effect.
Arrangement build_arrangement(const Domain& domain, const std::vector<Material>& materials);

}  // namespace spanfit::internal
