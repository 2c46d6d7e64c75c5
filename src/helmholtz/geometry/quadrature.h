// Quadrature rules on an interval and in a box, shared by the meshes.
#pragma once

#include <functional>

#include "helmholtz/geometry/mesh.h"

namespace spanfit::internal {

/// Points of [0, 1] and their weights.
struct LineRule {
  Eigen::ArrayXd t;
  Eigen::ArrayXd weight;

  /// The midpoint rule with ⌈count⌉ points.
  explicit LineRule(double count);
  /// Clusters the points quadratically at the chosen ends. One application to both ends gives the
  /// Chebyshev points, which prevent the Runge phenomenon.
  void cluster_at_ends(bool at_start, bool at_end);
};

/// About `count` quasi-uniform points of the box that satisfy `is_inside`. `volume_fraction` is the
/// approximate fraction of the box that does.
Nodes make_quasi_uniform_nodes(const Vector& low, const Vector& high, Index count,
                               std::mt19937_64& random, double volume_fraction = 1.0,
                               const std::function<bool(const Vector&)>& is_inside = {});

}  // namespace spanfit::internal
