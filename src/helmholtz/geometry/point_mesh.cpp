// A single cell bounded by the user's quadrature rule. A quarter of the points are held out for
// validation.
#include <algorithm>

#include "core/linalg/validate.h"
#include "helmholtz/geometry/quadrature.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

constexpr Index kMaxBoundaryPoints = 200000;

class PointMesh : public Mesh {
 public:
  explicit PointMesh(const BoundaryPoints& boundary)
      : nodes_{to_matrix(boundary.points), to_vector(boundary.weights),
               to_matrix(boundary.normals)} {
    for (Index i = 0; i < nodes_.x.rows(); ++i) {
      require(nodes_.normal.row(i).norm() > 0.0, "the normal of boundary point {} is zero", i);
      nodes_.normal.row(i).normalize();
      add_to_side(i, boundary.sides.empty() ? "outline" : boundary.sides[i]);
    }
    low = nodes_.x.colwise().minCoeff();
    high = nodes_.x.colwise().maxCoeff();
    const Matrix centred = nodes_.x.rowwise() - 0.5 * (low + high).transpose();
    cells.push_back({0, low, high, false, compute_row_norms(centred).maxCoeff()});
    // By the divergence theorem.
    constexpr double kMaxClosureError = 0.1;
    require(
        (nodes_.normal.transpose() * nodes_.weight).norm() < kMaxClosureError * nodes_.weight.sum(),
        "the boundary points do not close: their weighted normals must add up to about zero");
    volume_ = centred.cwiseProduct(nodes_.normal).rowwise().sum().dot(nodes_.weight) /
              static_cast<double>(dim());
    require(volume_ > 0.0, "the normals of the boundary points must point out of the domain");
  }

  std::unique_ptr<Mesh> clone() const override { return std::make_unique<PointMesh>(*this); }

  Nodes make_facet_nodes(Index facet, const Sampling& sampling) const override {
    const std::vector<Index>& rows = rows_[facet][sampling.is_validation ? 1 : 0];
    return {gather_rows(nodes_.x, rows),
            gather_rows(nodes_.weight, rows) /
                (sampling.is_validation ? kValidationFraction : 1.0 - kValidationFraction),
            gather_rows(nodes_.normal, rows)};
  }

  Nodes make_cell_nodes(Index /*cell*/, Index count, std::mt19937_64& random) const override {
    // The double-layer potential of a unit density is 1 inside the boundary and 0 outside.
    const auto is_inside = [&](const Vector& x) {
      double angle = 0.0;
      for (Index i = 0; i < nodes_.x.rows(); ++i) {
        double distance_squared = 0.0;
        double normal_offset = 0.0;
        for (Index a = 0; a < dim(); ++a) {
          const double offset = nodes_.x(i, a) - x(a);
          distance_squared += square(offset);
          normal_offset += offset * nodes_.normal(i, a);
        }
        const double factor = dim() == 3 ? 2.0 * std::sqrt(distance_squared) : 1.0;
        angle += nodes_.weight(i) * normal_offset / (factor * distance_squared);
      }
      return std::abs(angle / (2.0 * kPi) - 1.0) < 0.2;
    };
    return make_quasi_uniform_nodes(low, high, count, random, volume_ / (high - low).prod(),
                                    is_inside);
  }

  Cell make_solution_cell(Index /*cell*/) const override { return {}; }

 private:
  static constexpr double kValidationFraction = 0.25;

  void add_to_side(Index row, const std::string& name) {
    const Index side =
        std::ranges::find(sides, name, [](const auto& names) { return names[0]; }) - sides.begin();
    if (side == std::ssize(sides)) {
      sides.push_back({name, "outline", "default"});
      facets.push_back({0, kOutside, side});
      rows_.emplace_back();
    }
    // The golden-ratio sequence is aperiodic, so it does not align with any grid.
    const auto position = static_cast<double>(rows_[side][0].size() + rows_[side][1].size() + 1);
    rows_[side][std::fmod(position * std::numbers::phi, 1.0) < kValidationFraction ? 1 : 0]
        .push_back(row);
  }

  Nodes nodes_;
  /// For each side: the fitted rows, and the validation rows.
  std::vector<std::array<std::vector<Index>, 2>> rows_;
  double volume_ = 0.0;
};

}  // namespace

std::unique_ptr<Mesh> make_point_mesh(const BoundaryPoints& boundary) {
  constexpr Index kMinPoints = 16;
  const Array<double>& points = boundary.points;
  require(points.cols == 2 || points.cols == 3,
          "boundary points must have 2 or 3 coordinates, got {}", points.cols);
  require(points.rows >= kMinPoints && points.rows <= kMaxBoundaryPoints,
          "there must be from {} to {} boundary points, got {}", kMinPoints, kMaxBoundaryPoints,
          points.rows);
  require_finite(points, "the boundary points");
  require_samples(boundary.normals, "normals", points.rows, "the boundary");
  require(boundary.normals.cols == points.cols, "normals have {} coordinates, but the points {}",
          boundary.normals.cols, points.cols);
  require(!boundary.weights.empty(), "boundary points need weights: the length or area of each");
  require_weights(boundary.weights, "weights", points.rows);
  require(boundary.sides.empty() || std::ssize(boundary.sides) == points.rows,
          "sides has {} names, but there are {} boundary points", boundary.sides.size(),
          points.rows);
  return std::make_unique<PointMesh>(boundary);
}

}  // namespace spanfit::internal
