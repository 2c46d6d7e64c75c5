// The corners and disks near a cell of a planar mesh, which decide the basis that it needs.
#include <algorithm>

#include "helmholtz/geometry/near_disks.h"
#include "helmholtz/geometry/planar_mesh.h"

namespace spanfit::internal {

bool PlanarMesh::needs_initial_split(Index cell) const {
  if (cells[cell].is_outer) return false;
  // Limit on the sum of the reflex angles' excess over π, without the largest one, which its corner
  // functions resolve. Outgoing functions resolve up to kMaxTouchedDisks disks.
  constexpr double kMaxReflexTurn = 0.49 * kPi;
  constexpr std::size_t kMaxTouchedDisks = 4;
  const std::vector<Curve> curves = get_curves(borders_[cell]);
  double total_reflex_turn = 0.0;
  double max_reflex_turn = 0.0;
  for (const Curve& curve : curves) {
    const double reflex_turn = -find_next_curve(curves, curve).second;
    total_reflex_turn += std::max(0.0, reflex_turn);
    max_reflex_turn = std::max(max_reflex_turn, reflex_turn);
  }
  return total_reflex_turn - max_reflex_turn > kMaxReflexTurn ||
         find_touched_disks(curves).size() > kMaxTouchedDisks;
}

std::vector<NearDisk> PlanarMesh::find_near_disks(Index cell, double search_radius) const {
  const std::vector<Curve> curves = get_curves(borders_[cell]);
  std::vector<Curve> walls;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    if (!curves[i].is_arc() && facets[borders_[cell][i].edge].other == kOutside)
      walls.push_back(curves[i]);
  }
  std::vector<Curve> circles;
  for (const Edge& edge : edges_) {
    if (edge.curve.is_arc() && std::ranges::count(circles, edge.curve.centre, &Curve::centre) == 0)
      circles.push_back(edge.curve);
  }
  for (const NearDisk& source : sources)
    circles.push_back(make_circle(source.centre, source.radius)[0]);
  return select_near_disks(cells[cell], search_radius, curves, walls, circles);
}

std::vector<Corner> PlanarMesh::find_near_corners(Index cell) const {
  constexpr double kMaxCornerDistance = 0.5;  // Relative to the cell's radius.
  const Region& region = cells[cell];
  const std::vector<Curve> curves = get_curves(borders_[cell]);
  const double tolerance = 1e-9 * region.radius;
  std::vector<Corner> corners;
  for (const Corner& corner : corners_) {
    if (region.is_outer || corner.material != region.material ||
        std::abs(corner.vertex - to_complex_point(region.get_centre())) >
            (1.0 + kMaxCornerDistance) * region.radius) {
      continue;
    }
    const Curve branch_cut{corner.vertex - 1e3 * tolerance * corner.bisector,
                           corner.vertex - 4.0 * region.radius * corner.bisector};
    const auto is_near = [&](const Curve& curve) {
      return curve.get_distance(corner.vertex) < kMaxCornerDistance * region.radius;
    };
    const auto crosses_branch_cut = [&](const Curve& curve) {
      return !find_intersections(branch_cut, curve, tolerance).empty();
    };
    if (std::ranges::any_of(curves, is_near) && std::ranges::none_of(curves, crosses_branch_cut)) {
      corners.push_back(corner);
    }
  }
  return corners;
}

}  // namespace spanfit::internal
