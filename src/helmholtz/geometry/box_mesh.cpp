// The mesh of a 3D box, whose cells are boxes.
#include "helmholtz/geometry/quadrature.h"
#include "helmholtz/geometry/shapes.h"

namespace spanfit::internal {
namespace {

class BoxMesh : public Mesh {
 public:
  explicit BoxMesh(const Box& box) {
    low = to_vector(box.low);
    high = to_vector(box.high);
    cells.push_back({0, low, high, false, 0.5 * (high - low).norm()});
    for (Index side = 0; side < 6; ++side) {
      sides.push_back({get_box_side_name(side / 2, side % 2 == 1), "outline", "default"});
    }
    rebuild_facets();
  }

  std::unique_ptr<Mesh> clone() const override { return std::make_unique<BoxMesh>(*this); }

  Nodes make_facet_nodes(Index facet, const Sampling& sampling) const override {
    // Gives a cube about twice as many points as it has plane waves of this wavenumber.
    constexpr double kPointsPerRadian = 0.47;
    constexpr double kMinPoints = 2.0;
    constexpr double kValidationPointsAcross = 32.0;
    const Face& face = faces_[facet];
    const auto make_axis_rule = [&](Index axis) {
      const double length = face.high(axis) - face.low(axis);
      double count = std::ceil(kPointsPerRadian * sampling.wavenumber * length + kMinPoints);
      if (sampling.is_validation) {
        const double points_across =
            facets[facet].other == kOutside ? kValidationPointsAcross : 0.0;
        count +=
            1.0 +
            2.0 * std::ceil(0.5 * std::max(2.0, points_across * length / get_extent() - count));
      }
      LineRule rule(count);
      rule.cluster_at_ends(true, true);
      rule.t = face.low(axis) + length * rule.t;
      rule.weight *= length;
      return rule;
    };
    const Index u = (face.axis + 1) % 3;
    const Index v = (face.axis + 2) % 3;
    const LineRule u_rule = make_axis_rule(u);
    const LineRule v_rule = make_axis_rule(v);
    const Index count = u_rule.t.size() * v_rule.t.size();
    Nodes nodes{Matrix(count, 3), Vector(count), Matrix::Zero(count, 3)};
    for (Index j = 0, row = 0; j < v_rule.t.size(); ++j) {
      for (Index i = 0; i < u_rule.t.size(); ++i, ++row) {
        nodes.x(row, face.axis) = face.low(face.axis);
        nodes.x(row, u) = u_rule.t(i);
        nodes.x(row, v) = v_rule.t(j);
        nodes.weight(row) = u_rule.weight(i) * v_rule.weight(j);
        nodes.normal(row, face.axis) = face.sign;
      }
    }
    return nodes;
  }

  Nodes make_cell_nodes(Index cell, Index count, std::mt19937_64& random) const override {
    return make_quasi_uniform_nodes(cells[cell].low, cells[cell].high, count, random);
  }

  bool split(Index cell) override {
    Region& lower = cells[cell];
    Index axis = 0;
    if ((lower.high - lower.low).maxCoeff(&axis) < kMinRelativeCellWidth * get_extent())
      return false;
    Region upper = lower;
    lower.high(axis) = upper.low(axis) = upper.get_centre()(axis);
    lower.radius = upper.radius = 0.5 * (lower.high - lower.low).norm();
    cells.push_back(std::move(upper));
    rebuild_facets();
    return true;
  }

 private:
  struct Face {
    Eigen::Vector3d low;
    Eigen::Vector3d high;
    Index axis;
    double sign;
  };

  void rebuild_facets() {
    facets.clear();
    faces_.clear();
    for (Index cell = 0; cell < size(); ++cell) {
      for (Index side = 0; side < 6; ++side) add_facets(cell, side);
    }
  }

  void add_facets(Index cell, Index side) {
    const Index axis = side / 2;
    const bool is_high = side % 2 == 1;
    Face face{cells[cell].low, cells[cell].high, axis, is_high ? 1.0 : -1.0};
    const double plane_coordinate = is_high ? face.high(axis) : face.low(axis);
    face.low(axis) = face.high(axis) = plane_coordinate;
    if (plane_coordinate == (is_high ? high : low)(axis)) {
      facets.push_back({cell, kOutside, side});
      faces_.push_back(face);
    }
    for (Index other = 0; is_high && other < size(); ++other) {
      if (cells[other].low(axis) != plane_coordinate) continue;
      const Face overlap{face.low.cwiseMax(cells[other].low), face.high.cwiseMin(cells[other].high),
                         axis, 1.0};
      if ((overlap.low.array() < overlap.high.array()).count() < 2) continue;
      facets.push_back({cell, other});
      faces_.push_back(overlap);
    }
  }

  std::vector<Face> faces_;
};

}  // namespace

std::unique_ptr<Mesh> make_box_mesh(const Box& box) {
  require_box(box, "the outline");
  return std::make_unique<BoxMesh>(box);
}

}  // namespace spanfit::internal
