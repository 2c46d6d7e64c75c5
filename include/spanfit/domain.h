// The domain of a differential equation.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// In 2D or 3D. Its sides are "xmin", "xmax", "ymin", "ymax", "zmin" and "zmax".
struct Box {
  std::vector<double> low;
  std::vector<double> high;
};

struct Disk {
  std::vector<double> centre;
  double radius = 0.0;
};

/// Vertices (n, 2) in either order. Side "i" runs from vertex i to the next.
struct Polygon {
  Array<double> vertices;
};

using Shape = std::variant<Box, Disk, Polygon>;

/// The user's own quadrature of a closed boundary in 2D or 3D. Such a domain is one cell.
struct BoundaryPoints {
  Array<double> points;
  Array<double> normals;           ///< Pointing out of the domain.
  std::vector<double> weights;     ///< The length or area of each point.
  std::vector<std::string> sides;  ///< Empty, or the name of each point's side.
};

/// The inside of `outline` minus the holes; or with no outline, the plane minus the holes, which
/// are then obstacles; or the inside of `boundary`. Hole i is named "hole<i>", and its sides
/// "hole<i>.<side>".
struct Domain {
  std::optional<Shape> outline = {};
  std::vector<Shape> holes = {};
  BoundaryPoints boundary = {};
};

}  // namespace spanfit
#pragma GCC visibility pop
