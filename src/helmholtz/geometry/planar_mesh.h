// Cut Cartesian cells in the plane. A split along an axis avoids every vertex, so it crosses edges
// transversally, and each connected component that it leaves becomes a cell.
//
// planar_mesh.cpp has the topology, planar_quadrature.cpp the nodes, and planar_singularities.cpp
// the search for corners and disks.
#pragma once

#include "helmholtz/geometry/arrangement.h"

namespace spanfit::internal {

inline Complex to_complex_point(const Vector& point) { return {point(0), point(1)}; }

/// The index of the curve after `curve` in a traversal with the cell on the left, and the angle of
/// the left turn. Where a cell touches itself at a vertex, the leftmost turn stays in the wedge.
std::pair<std::size_t, double> find_next_curve(const std::vector<Curve>& curves,
                                               const Curve& curve);

class PlanarMesh : public Mesh {
 public:
  explicit PlanarMesh(Arrangement arrangement);

  std::unique_ptr<Mesh> clone() const override { return std::make_unique<PlanarMesh>(*this); }
  Nodes make_facet_nodes(Index facet, const Sampling& sampling) const override;
  Nodes make_cell_nodes(Index cell, Index count, std::mt19937_64& random) const override;
  bool split(Index cell) override;
  bool needs_initial_split(Index cell) const override;
  std::vector<Corner> find_near_corners(Index cell) const override;
  std::vector<NearDisk> find_near_disks(Index cell, double search_radius) const override;
  Cell make_solution_cell(Index cell) const override;

 private:
  /// An edge of a cell, and whether the cell is on its left.
  struct Border {
    Index edge;
    bool is_left;
  };
  using Borders = std::vector<Border>;

  /// The curves, oriented with the cell on their left.
  std::vector<Curve> get_curves(const Borders& borders) const;
  double compute_area(const Borders& borders) const;
  std::vector<Borders> trace_loops(const Borders& borders) const;
  void set_cell(Index cell, int material, Borders borders);
  /// Makes one cell of each connected component. The first has index `cell`; the rest are appended.
  void set_connected_cells(Index cell, int material, const Borders& borders);
  double choose_split_coordinate(Index cell, Index axis) const;
  Index split_edge(Index edge, Complex point);

  std::vector<Edge> edges_;
  std::vector<Borders> borders_;
  std::vector<Corner> corners_;
  std::vector<bool> is_corner_;
};

}  // namespace spanfit::internal
