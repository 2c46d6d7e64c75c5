// Invariants of a mesh, before and after its cells are split.
#include "helmholtz/geometry/mesh.h"

#include <gtest/gtest.h>

#include "helmholtz/geometry/curve.h"
#include "problems.h"

namespace spanfit::internal {
namespace {

struct MeshCase {
  std::string name;
  Domain domain;
  double volume;            ///< Of the bounded cells.
  double boundary_measure;  ///< The length or area of the boundary.
  std::vector<Material> materials = {};
  double material_volume = 0.0;  ///< Of the cells outside material 0.
};

void PrintTo(const MeshCase& mesh_case, std::ostream* stream) { *stream << mesh_case.name; }

std::vector<MeshCase> make_mesh_cases() {
  const Box square = make_square();
  const Disk centred{{0, 0}, 0.5};
  return {
      {"Square", {square}, 4, 8},
      {"Disk", {Disk{{3, -2}, 2}}, 4 * kPi, 4 * kPi},
      {"LShape", {make_l_shape()}, 3, 8},
      {"ClockwiseTriangle", {make_polygon({0, 0, 0, 3, 4, 0})}, 6, 12},
      {"Comb",
       {make_polygon({0, 0, 5, 0, 5, 3, 4, 3, 4, 1, 3, 1, 3, 3, 2, 3, 2, 1, 1, 1, 1, 3, 0, 3})},
       11,
       24},
      {"ThinStrip", {Box{{0, 0}, {1, 1e-4}}}, 1e-4, 2.0002},
      {"ThinTriangle", {make_polygon({0, 0, 1, 0, 1, 0.01})}, 0.005, 1.01 + std::hypot(1, 0.01)},
      {"Annulus", {Disk{{0, 0}, 1}, {centred}}, 0.75 * kPi, 3 * kPi},
      {"SquareHole", {square, {make_square(0.5)}}, 3, 12},
      {"HoleTouchesOutline", {square, {Disk{{0.5, 0}, 0.5}}}, 4 - kPi / 4, 8 + kPi},
      {"HoleCrossesOutline", {square, {Disk{{1, 1}, 1}}}, 4 - kPi / 4, 6 + kPi / 2},
      {"HolesTouch",
       {square, {Disk{{-0.25, 0}, 0.25}, Disk{{0.25, 0}, 0.25}}},
       4 - kPi / 8,
       8 + kPi},
      {"HolesShareAVertex",
       {square, {Box{{-0.5, -0.5}, {0, 0}}, Box{{0, 0}, {0.5, 0.5}}}},
       3.5,
       12},
      {"HoleDisconnectsDomain", {square, {Box{{-0.25, -2}, {0.25, 2}}}}, 3, 11},
      {"DiskMaterial", {square}, 4, 8, {{centred, 3.0}}, kPi / 4},
      {"OverlappingMaterials",
       {square},
       4,
       8,
       {{Box{{0, -1}, {1, 1}}, 3.0}, {centred, 4.0}},
       2 + kPi / 8},
      // The truncation circle has 1.4 times the radius of the square's circumscribed circle.
      {"Obstacle", {{}, {square}}, 2 * 1.4 * 1.4 * kPi - 4, 8},
      {"Box3d", {Box{{0, 0, 0}, {1, 2, 3}}}, 6, 22},
  };
}

/// Integrals over the facets.
struct MeshIntegrals {
  std::vector<double> volumes;      ///< Of each cell: ∮ x·n / dim.
  std::vector<Vector> net_normals;  ///< Of each cell: ∮ n.
  double boundary_measure = 0.0;
};

MeshIntegrals integrate_facets(const Mesh& mesh) {
  MeshIntegrals integrals{std::vector<double>(mesh.size()),
                          std::vector<Vector>(mesh.size(), Vector::Zero(mesh.dim()))};
  for (Index f = 0; f < std::ssize(mesh.facets); ++f) {
    const Facet& facet = mesh.facets[f];
    const Nodes nodes =
        mesh.make_facet_nodes(f, {.wavenumber = mesh.dim() == 3 ? 60.0 : 0.0, .extra_points = 200});
    for (Index i = 0; i < nodes.x.rows(); ++i) {
      if (facet.other == kOutside) integrals.boundary_measure += nodes.weight(i);
      for (Index a = 0; a < mesh.dim(); ++a) {
        const double flux = nodes.weight(i) * nodes.normal(i, a);
        const double volume =
            flux * (nodes.x(i, a) - mesh.low(a)) / static_cast<double>(mesh.dim());
        integrals.volumes[facet.cell] += volume;
        integrals.net_normals[facet.cell](a) += flux;
        if (facet.other == kOutside) continue;
        integrals.volumes[facet.other] -= volume;
        integrals.net_normals[facet.other](a) -= flux;
      }
    }
  }
  return integrals;
}

bool cell_contains(const Cell& cell, const Vector& point) {
  const Complex planar(point(0), point(1));
  if (cell.outgoing.radius > 0.0)
    return std::abs(planar - cell.outgoing.centre) > cell.outgoing.radius;
  for (Index a = 0; a < point.size(); ++a) {
    if (point(a) < cell.low[a] || point(a) > cell.high[a]) return false;
  }
  return cell.outline.empty() || encloses(from_outline(cell.outline), planar);
}

/// The cell that contains `point`, or kOutside. Cells must not overlap there.
Index locate_point(const std::vector<Cell>& cells, const Vector& point) {
  Index found = kOutside;
  for (Index c = 0; c < std::ssize(cells); ++c) {
    if (!cell_contains(cells[c], point)) continue;
    EXPECT_EQ(found, kOutside) << "overlaps cell " << c;
    found = c;
  }
  return found;
}

class MeshInvariants : public testing::TestWithParam<MeshCase> {
 protected:
  /// Calls `check` on the initial mesh, and after each of three rounds that split most cells.
  static void check_while_splitting(const std::function<void(const Mesh&)>& check) {
    const std::unique_ptr<Mesh> mesh = make_mesh(GetParam().domain, GetParam().materials);
    check(*mesh);
    for (int round = 0; round < 3; ++round) {
      SCOPED_TRACE(round);
      const Index count = mesh->size();
      for (Index cell = 0; cell < count; ++cell) {
        if (cell % 4 == 3) continue;  // Leaves hanging vertices.
        const bool is_outer = mesh->cells[cell].is_outer;
        EXPECT_EQ(mesh->split(cell), !is_outer);
      }
      EXPECT_GT(mesh->size(), count);
      check(*mesh);
    }
  }

  static std::vector<Cell> make_cells(const Mesh& mesh) {
    std::vector<Cell> cells(mesh.size());
    for (Index c = 0; c < mesh.size(); ++c) cells[c] = mesh.make_solution_cell(c);
    return cells;
  }
};

TEST_P(MeshInvariants, CellsAreClosedAndConserveVolumeAndBoundary) {
  check_while_splitting([](const Mesh& mesh) {
    // The error of the midpoint rule on Chebyshev points is π² / (24 n²).
    const double tolerance = mesh.dim() == 2 ? 2e-5 : 2e-3;
    const MeshCase& expected = GetParam();
    const MeshIntegrals integrals = integrate_facets(mesh);
    double volume = 0.0;
    double material_volume = 0.0;
    for (Index c = 0; c < mesh.size(); ++c) {
      EXPECT_LT(integrals.net_normals[c].norm(), tolerance * expected.boundary_measure) << c;
      if (mesh.cells[c].is_outer) continue;
      EXPECT_GT(integrals.volumes[c], 0.0) << c;
      volume += integrals.volumes[c];
      if (mesh.cells[c].material != 0) material_volume += integrals.volumes[c];
    }
    EXPECT_NEAR(volume / expected.volume, 1.0, tolerance);
    EXPECT_NEAR(material_volume, expected.material_volume, tolerance * expected.volume);
    EXPECT_NEAR(integrals.boundary_measure / expected.boundary_measure, 1.0, tolerance);
  });
}

TEST_P(MeshInvariants, NormalsPointFromEachFacetsCellToItsNeighbour) {
  check_while_splitting([](const Mesh& mesh) {
    const std::vector<Cell> cells = make_cells(mesh);
    for (Index f = 0; f < std::ssize(mesh.facets); ++f) {
      const Facet& facet = mesh.facets[f];
      EXPECT_EQ(facet.other == kOutside, facet.side >= 0) << f;
      EXPECT_LT(facet.side, std::ssize(mesh.sides)) << f;
      const Nodes nodes = mesh.make_facet_nodes(f, {});
      const Vector point = nodes.x.row(nodes.x.rows() / 2);
      const Vector normal = nodes.normal.row(nodes.x.rows() / 2);
      EXPECT_NEAR(normal.norm(), 1.0, 1e-12) << f;
      EXPECT_EQ(locate_point(cells, point - 1e-9 * normal), facet.cell) << f;
      EXPECT_EQ(locate_point(cells, point + 1e-9 * normal), facet.other) << f;
    }
  });
}

TEST_P(MeshInvariants, NodesLieInTheirCells) {
  check_while_splitting([](const Mesh& mesh) {
    const std::vector<Cell> cells = make_cells(mesh);
    std::mt19937_64 random(0);
    for (Index c = 0; c < mesh.size(); ++c) {
      const Region& region = mesh.cells[c];
      const Nodes nodes = mesh.make_cell_nodes(c, 12, random);
      EXPECT_GT(nodes.x.rows(), 0) << c;
      for (Index i = 0; i < nodes.x.rows(); ++i) {
        const Vector point = nodes.x.row(i);
        EXPECT_EQ(locate_point(cells, point), c);
        EXPECT_EQ((point - region.get_centre()).norm() > region.radius, region.is_outer) << c;
      }
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, MeshInvariants, testing::ValuesIn(make_mesh_cases()),
                         testing::PrintToStringParamName());

TEST(Mesh, FindsTheReentrantCorner) {
  const std::unique_ptr<Mesh> mesh = make_mesh({make_l_shape()}, {});
  const std::vector<Corner> corners = mesh->find_near_corners(0);
  const auto corner = std::ranges::find(corners, Complex(0.0), &Corner::vertex);
  ASSERT_NE(corner, corners.end());
  EXPECT_NEAR(corner->angle, 1.5 * kPi, 1e-14);
  EXPECT_LT(std::abs(corner->bisector - std::polar(1.0, 0.75 * kPi)), 1e-14);
}

TEST(Mesh, ValidationNodesDifferFromFittedNodes) {
  const std::unique_ptr<Mesh> mesh = make_mesh({make_square()}, {});
  for (const double wavenumber : {0.0, 1.0, 2.0, 100.0}) {
    const Matrix fitted = mesh->make_facet_nodes(0, {wavenumber}).x;
    const Matrix validation = mesh->make_facet_nodes(0, {wavenumber, true}).x;
    double min_distance = kInfinity;
    for (Index i = 0; i < fitted.rows(); ++i) {
      for (Index j = 0; j < validation.rows(); ++j) {
        min_distance = std::min(min_distance, std::hypot(fitted(i, 0) - validation(j, 0),
                                                         fitted(i, 1) - validation(j, 1)));
      }
    }
    EXPECT_GT(min_distance, 1e-9) << wavenumber;
  }
}

}  // namespace
}  // namespace spanfit::internal
