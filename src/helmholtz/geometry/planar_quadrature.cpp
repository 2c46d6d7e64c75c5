// Quadrature nodes on the facets and in the cells of a planar mesh.
#include "helmholtz/geometry/planar_mesh.h"
#include "helmholtz/geometry/quadrature.h"

namespace spanfit::internal {

Nodes PlanarMesh::make_facet_nodes(Index facet, const Sampling& sampling) const {
  // Gives 2.4 points per wavelength at the midpoint, where Chebyshev points are sparsest.
  constexpr double kPointsPerRadian = 0.6;
  constexpr double kMinPoints = 4.0;
  constexpr double kPointsPerCorner = 8.0;
  constexpr double kValidationPointsAcross = 96.0;
  // Bounds the angle that a long facet subtends at a small disk nearby.
  constexpr double kMaxSubtendedAngle = 10.0;
  const auto& [curve, ends] = edges_[facet];
  const double length = curve.get_length();
  const bool at_start = sampling.is_graded && is_corner_[ends[0]];
  const bool at_end = sampling.is_graded && is_corner_[ends[1]];
  double multipole_phase = 0.0;
  for (const auto& [centre, degree] : sampling.multipoles) {
    multipole_phase =
        std::max(multipole_phase,
                 degree * std::min(kMaxSubtendedAngle, length / curve.get_distance(centre)));
  }
  // On a segment, the phases of multipoles and plane waves add. On an arc, the larger dominates.
  const double phase = curve.is_arc() ? std::max(sampling.wavenumber * length, multipole_phase)
                                      : sampling.wavenumber * length + multipole_phase;
  double count = kPointsPerRadian * phase + kMinPoints + sampling.extra_points;
  if (at_start || at_end) count = 1.4 * count + kPointsPerCorner * (at_start && at_end ? 2.0 : 1.0);
  if (sampling.is_validation) {
    const double points_across = facets[facet].other == kOutside ? kValidationPointsAcross : 0.0;
    // Rules whose counts have opposite parity share no point.
    const double parity = std::fmod(std::ceil(count) + 1.0, 2.0);
    count = 2.0 * std::ceil(0.5 * std::max(1.2 * count, points_across * length / get_extent())) +
            parity;
  }
  LineRule rule(count);
  rule.cluster_at_ends(true, true);
  rule.cluster_at_ends(at_start, at_end);
  Nodes nodes{Matrix(rule.t.size(), 2), length * rule.weight, Matrix(rule.t.size(), 2)};
  for (Index i = 0; i < rule.t.size(); ++i) {
    const Complex point = curve.get_point(rule.t(i));
    const Complex normal = -kI * curve.get_tangent(point);
    for (Index a = 0; a < 2; ++a) {
      nodes.x(i, a) = get_coordinate(point, a);
      nodes.normal(i, a) = get_coordinate(normal, a);
    }
  }
  return nodes;
}

Nodes PlanarMesh::make_cell_nodes(Index cell, Index count, std::mt19937_64& random) const {
  const Region& region = cells[cell];
  if (region.is_outer) {
    const Vector centre = region.get_centre();
    const Vector half_width = Vector::Constant(2, 2.0 * region.radius);
    return make_quasi_uniform_nodes(
        centre - half_width, centre + half_width, count, random, 1.0 - kPi / 16.0,
        [&](const Vector& x) { return (x - centre).norm() > region.radius; });
  }
  const std::vector<Curve> curves = get_curves(borders_[cell]);
  const double area = compute_area(borders_[cell]);
  Nodes nodes = make_quasi_uniform_nodes(
      region.low, region.high, count, random, area / (region.high - region.low).prod(),
      [&](const Vector& x) { return encloses(curves, to_complex_point(x)); });
  if (nodes.x.rows() > 0) return nodes;
  // The cell is too thin to contain any candidate, so one point on its border represents it.
  const Complex midpoint = curves[0].get_point(0.5);
  return {Matrix{{midpoint.real(), midpoint.imag()}}, Vector::Constant(1, std::abs(area))};
}

}  // namespace spanfit::internal
