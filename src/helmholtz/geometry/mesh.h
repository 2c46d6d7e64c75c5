// A partition of the domain into cells, and the facets between cells and on the boundary.
#pragma once

#include <memory>
#include <random>
#include <string>

#include "core/linalg/types.h"
#include "spanfit/helmholtz.h"

namespace spanfit::internal {

/// The cell index of the outside of the domain.
inline constexpr Index kOutside = -1;

/// A smooth piece of the skeleton. Its normal points from `cell` to `other`.
struct Facet {
  Index cell = 0;
  Index other = kOutside;
  Index side = -1;  ///< On the boundary, an index into `Mesh::sides`.
};

/// A quadrature rule: points in rows, their weights and, on a facet, their unit normals.
struct Nodes {
  Matrix x;
  Vector weight;
  Matrix normal = {};
};

/// How densely to sample a facet.
struct Sampling {
  double wavenumber = 0.0;  ///< The highest wavenumber to resolve.
  /// Validation points differ from the fitted ones, and resolve narrow features of the data.
  bool is_validation = false;
  bool is_graded = false;  ///< Cluster the points at corners, for singular functions.
  /// The centre of each multipole expansion nearby, and its highest angular order.
  std::vector<std::pair<Complex, double>> multipoles = {};
  double extra_points = 0.0;  ///< Additional points on each curve.
};

/// A point of the boundary or of an interface where the field may be singular.
struct Corner {
  Complex vertex;
  Complex bisector;  ///< A unit vector into the wedge.
  double angle = 0.0;
  /// Boundary sides at the clockwise and anticlockwise edges of the wedge; −1 for an interface.
  std::array<Index, 2> sides = {};
  bool is_curved = false;
  int material = 0;
};

/// A disk outside a cell, inside which the analytic continuation of the cell's field is singular.
struct NearDisk {
  Complex centre;
  double radius = 0.0;
  double distance = 0.0;  ///< From its centre to the cell.

  bool is_touching() const { return distance == radius; }
};

/// The material and bounds of a cell.
struct Region {
  int material = 0;
  Vector low;
  Vector high;
  bool is_outer = false;  ///< The unbounded exterior of the circle inscribed in the box.
  double radius = 0.0;    ///< Of the smallest ball about the centre that contains the cell.

  Vector get_centre() const { return 0.5 * (low + high); }
};

class Mesh {
 public:
  virtual ~Mesh() = default;
  virtual std::unique_ptr<Mesh> clone() const = 0;

  virtual Nodes make_facet_nodes(Index facet, const Sampling& sampling) const = 0;
  /// About `count` quasi-uniform points of a cell; for the outer cell, of a ring around its circle.
  virtual Nodes make_cell_nodes(Index cell, Index count, std::mt19937_64& random) const = 0;
  /// Splits a cell across its longest axis. One part keeps the index, and the others are appended.
  /// Returns false if the cell cannot be split.
  virtual bool split(Index /*cell*/) { return false; }
  /// Whether a cell is so non-convex, or has so many holes, that its basis would not converge.
  virtual bool needs_initial_split(Index /*cell*/) const { return false; }
  /// The corners in or near a cell whose branch cuts do not cross it.
  virtual std::vector<Corner> find_near_corners(Index /*cell*/) const { return {}; }
  /// The disks (holes or materials) that the cell borders from outside, followed by those within
  /// `search_radius` cell radii of its centre.
  virtual std::vector<NearDisk> find_near_disks(Index /*cell*/, double /*search_radius*/) const {
    return {};
  }
  /// A solution cell with this cell's geometry, and no basis functions.
  virtual Cell make_solution_cell(Index cell) const;

  Index size() const { return std::ssize(cells); }
  Index dim() const { return low.size(); }
  double get_extent() const { return (high - low).maxCoeff(); }

  std::vector<Region> cells;
  std::vector<Facet> facets;
  /// Singularities of the boundary data outside the domain, which are treated like disks.
  std::vector<NearDisk> sources;
  /// For each side, the names that select it, the most specific first.
  std::vector<std::vector<std::string>> sides;
  Vector low;
  Vector high;
};

/// Cells are not split below this fraction of the domain's extent, where few digits remain.
inline constexpr double kMinRelativeCellWidth = 1e-9;

/// One cell for each connected component of each material. Throws Error on invalid geometry.
std::unique_ptr<Mesh> make_mesh(const Domain& domain, const std::vector<Material>& materials);

/// Sets the dimension and the bounding box of `solution` to those of `mesh`.
void set_solution_bounds(const Mesh& mesh, HelmholtzSolution& solution);

/// The three implementations, among which `make_mesh` chooses.
std::unique_ptr<Mesh> make_planar_mesh(const Domain& domain,
                                       const std::vector<Material>& materials);
std::unique_ptr<Mesh> make_box_mesh(const Box& box);
std::unique_ptr<Mesh> make_point_mesh(const BoundaryPoints& boundary);

}  // namespace spanfit::internal
