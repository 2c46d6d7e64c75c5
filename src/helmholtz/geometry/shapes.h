// The user's shapes, validated and converted to closed curves.
#pragma once

#include <string_view>

#include "helmholtz/geometry/curve.h"
#include "helmholtz/geometry/mesh.h"

namespace spanfit::internal {

/// The material index of the unbounded exterior of the truncation circle.
inline constexpr Index kExteriorMaterial = -2;

void require_box(const Box& box, std::string_view name);

/// "xmin", "xmax", "ymin" and so on.
std::string get_box_side_name(Index axis, bool is_high);

/// The closed boundary of one shape.
struct Loop {
  std::string name;
  std::vector<Curve> curves = {};
  std::vector<std::string> sides = {};  ///< The side name of each curve; "" on a disk.
};

/// The loops of a 2D problem, in this order: the outline, the holes, the materials and, if there is
/// no outline, the truncation circle around all of them.
class ShapeStack {
 public:
  /// Throws Error on a shape that is non-finite, empty or self-intersecting.
  ShapeStack(const Domain& domain, const std::vector<Material>& materials);

  Index size() const { return std::ssize(loops); }
  bool is_boundary(Index loop) const { return loop < first_material_; }
  bool is_hole(Index loop) const { return loop >= first_hole_ && is_boundary(loop); }
  Index get_material(Index loop) const {
    return loop < truncation_ ? loop - first_material_ + 1 : 0;
  }

  /// The material at `point`, or kOutside, or kBeyondCircle.
  Index find_material(Complex point) const;
  /// The names that select a curve of a boundary loop, the most specific first.
  std::vector<std::string> get_side_names(Index loop, Index curve) const;

  std::vector<Loop> loops;
  double tolerance = 0.0;  ///< Points closer than this are merged.

 private:
  void add_shape(const Shape& shape, const std::string& name);
  /// The centre and radius of a circle around the first `count` loops.
  std::pair<Complex, double> compute_bounding_circle(Index count) const;

  Index first_hole_;
  Index first_material_;
  Index truncation_;
  Index curve_count_ = 0;
};

}  // namespace spanfit::internal
