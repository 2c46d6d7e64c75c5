// A diffuse field is a superposition of waves of random amplitude from every direction, or over a
// whole band. On the samples, a quadrature rule approximates that integral.
#pragma once

#include "waves/data/problem.h"

namespace spanfit::internal {

/// One of each pair of opposite wavevectors, with weights that add up to one.
struct Quadrature {
  std::vector<Point> nodes;
  std::vector<double> weights;
};

/// Empty if the search space is unbounded, has over three dimensions, or needs more than
/// `max_node_count` nodes. The nodes are multiplied by `wavenumber_scale`.
Quadrature make_diffuse_quadrature(const Problem& problem, double wavenumber_scale,
                                   Index max_node_count);

}  // namespace spanfit::internal
