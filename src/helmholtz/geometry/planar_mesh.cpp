#include "helmholtz/geometry/planar_mesh.h"

#include <algorithm>
#include <map>

#include "core/runtime/check.h"

namespace spanfit::internal {

std::pair<std::size_t, double> find_next_curve(const std::vector<Curve>& curves,
                                               const Curve& curve) {
  std::pair<std::size_t, double> best{0, -kInfinity};
  for (std::size_t i = 0; i < curves.size(); ++i) {
    if (curves[i].start != curve.end) continue;
    // Short chords distinguish the two sides of a cusp, whose tangents coincide.
    const double step = 1e-3 * std::min(curve.get_length(), curves[i].get_length());
    const double turn = std::arg((curves[i].get_point(step / curves[i].get_length()) - curve.end) /
                                 (curve.end - curve.get_point(1.0 - step / curve.get_length())));
    if (turn > best.second) best = {i, turn};
  }
  return best;
}

PlanarMesh::PlanarMesh(Arrangement arrangement)
    : edges_(std::move(arrangement.edges)),
      corners_(std::move(arrangement.corners)),
      is_corner_(std::move(arrangement.is_corner)) {
  facets = std::move(arrangement.facets);
  sides = std::move(arrangement.sides);
  std::map<Index, Borders> by_material;
  for (Index e = 0; e < std::ssize(facets); ++e) {
    by_material[facets[e].cell].push_back({e, true});
    if (facets[e].other != kOutside) by_material[facets[e].other].push_back({e, false});
  }
  for (const auto& [material, borders] : by_material) {
    if (material == kExteriorMaterial) {
      set_cell(size(), 0, borders);
      cells.back().is_outer = true;
      cells.back().radius = arrangement.truncation_arc.radius;
    } else {
      set_connected_cells(size(), static_cast<int>(material), borders);
    }
  }
  low = cells[0].low;
  high = cells[0].high;
  for (const Region& region : cells) {
    low = low.cwiseMin(region.low);
    high = high.cwiseMax(region.high);
  }
}

std::vector<Curve> PlanarMesh::get_curves(const Borders& borders) const {
  std::vector<Curve> curves;
  curves.reserve(borders.size());
  for (const auto [edge, is_left] : borders) {
    const Curve& curve = edges_[edge].curve;
    curves.push_back(is_left ? curve : curve.with_endpoints(curve.end, curve.start));
  }
  return curves;
}

double PlanarMesh::compute_area(const Borders& borders) const {
  const std::vector<Curve> curves = get_curves(borders);
  double area = 0.0;
  for (const Curve& curve : curves) area += curve.compute_swept_area(curves[0].start);
  return area;
}

std::vector<PlanarMesh::Borders> PlanarMesh::trace_loops(const Borders& borders) const {
  const std::vector<Curve> curves = get_curves(borders);
  std::vector<bool> is_visited(curves.size(), false);
  std::vector<Borders> loops;
  for (std::size_t first = 0; first < curves.size(); ++first) {
    if (!is_visited[first]) loops.emplace_back();
    for (std::size_t i = first; !is_visited[i]; i = find_next_curve(curves, curves[i]).first) {
      is_visited[i] = true;
      loops.back().push_back(borders[i]);
    }
  }
  return loops;
}

/// Sets the borders and bounds of `cell`, or appends a cell if `cell` is `size()`.
void PlanarMesh::set_cell(Index cell, int material, Borders borders) {
  SPANFIT_ASSERT(cell <= size() && !borders.empty());
  Region region{material, Vector::Constant(2, kInfinity), Vector::Constant(2, -kInfinity)};
  for (const auto [edge, is_left] : borders) {
    (is_left ? facets[edge].cell : facets[edge].other) = cell;
    for (Index a = 0; a < 2; ++a) {
      region.low(a) = std::min(region.low(a), edges_[edge].curve.get_min(a));
      region.high(a) = std::max(region.high(a), edges_[edge].curve.get_max(a));
    }
  }
  const Complex centre = to_complex_point(region.get_centre());
  for (const Curve& curve : get_curves(borders)) {
    region.radius = std::max(
        {region.radius, std::abs(curve.start - centre), std::abs(curve.get_point(0.5) - centre)});
  }
  cells.resize(std::max(size(), cell + 1));
  borders_.resize(cells.size());
  cells[cell] = std::move(region);
  borders_[cell] = std::move(borders);
}

void PlanarMesh::set_connected_cells(Index cell, int material, const Borders& borders) {
  std::vector<Borders> loops = trace_loops(borders);
  // Sort outer loops by ascending area, then holes. A hole belongs to the first loop that encloses
  // it.
  std::ranges::sort(loops, std::greater(),
                    [&](const Borders& loop) { return 1.0 / compute_area(loop); });
  std::vector<Borders> components;
  for (const Borders& loop : loops) {
    const auto parent = std::ranges::find_if(components, [&](const Borders& component) {
      return compute_area(loop) < 0.0 &&
             encloses(get_curves(component), edges_[loop[0].edge].curve.get_point(0.5));
    });
    if (parent == components.end()) {
      components.push_back(loop);
    } else {
      parent->insert(parent->end(), loop.begin(), loop.end());
    }
  }
  for (Borders& component : components) {
    set_cell(cell, material, std::move(component));
    cell = size();
  }
}

/// The coordinate at which to split: near the midpoint, away from vertices and further from
/// corners. A corner near the cut would be next to a cell that lacks its singular functions.
double PlanarMesh::choose_split_coordinate(Index cell, Index axis) const {
  constexpr int kCandidateCount = 41;
  constexpr double kVertexClearance = 0.004;
  constexpr double kCornerClearance = 0.15;
  const double start = cells[cell].low(axis);
  const double width = cells[cell].high(axis) - start;
  std::pair<double, double> best{-kInfinity, 0.0};
  for (int i = 0; i < kCandidateCount; ++i) {
    const double t = 0.3 + 0.4 * (i + 0.382) / kCandidateCount;
    double vertex_distance = kVertexClearance;
    double corner_distance = kCornerClearance;
    for (const auto [edge, is_left] : borders_[cell]) {
      const auto& [curve, ends] = edges_[edge];
      const double distance =
          std::abs((get_coordinate(is_left ? curve.start : curve.end, axis) - start) / width - t);
      vertex_distance = std::min(vertex_distance, distance);
      if (is_corner_[ends[is_left ? 0 : 1]]) corner_distance = std::min(corner_distance, distance);
    }
    best =
        std::max(best, {std::log(vertex_distance) + corner_distance - 0.5 * std::abs(t - 0.5), t});
  }
  return start + best.second * width;
}

/// Splits `edge` at `point`, and returns the index of the new vertex.
Index PlanarMesh::split_edge(Index edge, Complex point) {
  const Index vertex = std::ssize(is_corner_);
  is_corner_.push_back(false);
  Edge second_part = edges_[edge];
  edges_[edge].curve.end = second_part.curve.start = point;
  edges_[edge].ends[1] = second_part.ends[0] = vertex;
  const Facet facet = facets[edge];
  borders_[facet.cell].push_back({std::ssize(edges_), true});
  if (facet.other != kOutside) borders_[facet.other].push_back({std::ssize(edges_), false});
  edges_.push_back(second_part);
  facets.push_back(facet);
  return vertex;
}

bool PlanarMesh::split(Index cell) {
  SPANFIT_ASSERT(cell >= 0 && cell < size());
  const Region region = cells[cell];
  Index axis = 0;
  const double width = (region.high - region.low).maxCoeff(&axis);
  const double min_width = kMinRelativeCellWidth * (get_extent() + region.get_centre().norm());
  if (region.is_outer || width < min_width) return false;
  const double cut = choose_split_coordinate(cell, axis);
  std::vector<std::pair<Complex, Index>> crossings;
  for (const Border border : Borders(borders_[cell])) {
    const Curve curve = edges_[border.edge].curve;
    if (curve.get_min(axis) >= cut || curve.get_max(axis) <= cut) continue;
    const Complex point = curve.find_crossing(axis, cut);
    crossings.emplace_back(point, split_edge(border.edge, point));
  }
  // In this order, the lower half is on the left of the cut.
  std::ranges::sort(crossings, {}, [&](const auto& crossing) {
    return axis == 0 ? crossing.first.imag() : -crossing.first.real();
  });
  for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {  // The sides of a cusp coincide.
    if (std::abs(crossings[i + 1].first - crossings[i].first) < 1e-4 * min_width) return false;
  }
  std::array<Borders, 2> halves;
  for (const Border border : borders_[cell]) {
    halves[edges_[border.edge].curve.get_max(axis) > cut ? 1 : 0].push_back(border);
  }
  for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
    halves[0].push_back({std::ssize(edges_), true});
    halves[1].push_back({std::ssize(edges_), false});
    edges_.push_back({{crossings[i].first, crossings[i + 1].first},
                      {crossings[i].second, crossings[i + 1].second}});
    facets.emplace_back();
  }
  set_connected_cells(cell, region.material, halves[0]);
  set_connected_cells(size(), region.material, halves[1]);
  return true;
}

Cell PlanarMesh::make_solution_cell(Index cell) const {
  Cell result = Mesh::make_solution_cell(cell);
  const Region& region = cells[cell];
  const std::vector<Curve> curves = get_curves(borders_[cell]);
  const auto is_on_box = [&](const Curve& curve) {
    return curve.get_max(0) == region.low(0) || curve.get_min(0) == region.high(0) ||
           curve.get_max(1) == region.low(1) || curve.get_min(1) == region.high(1);
  };
  if (!region.is_outer && !std::ranges::all_of(curves, is_on_box))
    result.outline = to_outline(curves);
  return result;
}

std::unique_ptr<Mesh> make_planar_mesh(const Domain& domain,
                                       const std::vector<Material>& materials) {
  return std::make_unique<PlanarMesh>(build_arrangement(domain, materials));
}

}  // namespace spanfit::internal
