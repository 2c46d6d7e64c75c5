#include "helmholtz/trefftz/skeleton.h"

#include "core/runtime/parallel.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

/// In a small cell, κ is this constant divided by the radius.
constexpr double kSmallCellKappa = 2.0;

Sampling merge_samplings(const Facet& facet, const std::vector<Sampling>& by_cell) {
  Sampling sampling = by_cell[facet.cell];
  if (facet.other == kOutside) return sampling;
  sampling.wavenumber = std::max(sampling.wavenumber, by_cell[facet.other].wavenumber);
  std::ranges::copy(by_cell[facet.other].multipoles, std::back_inserter(sampling.multipoles));
  sampling.is_graded = sampling.is_graded || by_cell[facet.other].is_graded;
  return sampling;
}

}  // namespace

PointFunctional FacetRows::get_functional(int side) const {
  const Trace& trace = traces[side];
  return {nodes.x, trace.value, trace.slope == 0.0 ? Matrix() : Matrix(trace.slope * nodes.normal)};
}

ComplexVector evaluate_known_field(const ValidatedProblem& problem, const WaveSum& particular,
                                   int material, const PointFunctional& functional) {
  ComplexVector field = evaluate_field(rescale_to_wavenumber(particular, problem.get_wavenumber(0),
                                                             problem.get_wavenumber(material)),
                                       functional);
  if (material == 0)
    field += evaluate_field(problem.definition.incident, problem.get_wavenumber(0), functional);
  return field;
}

Skeleton::Skeleton(const ValidatedProblem& problem, const Mesh& mesh,
                   const std::vector<Sampling>& by_cell, const WaveSum& particular) {
  SPANFIT_ASSERT(std::ssize(by_cell) == mesh.size());
  std::vector<Nodes> nodes;
  for (Index f = 0; f < std::ssize(mesh.facets); ++f) {
    nodes.push_back(mesh.make_facet_nodes(f, merge_samplings(mesh.facets[f], by_cell)));
  }
  const std::vector<ComplexVector> data = evaluate_boundary_data(problem, mesh, nodes);
  const auto get_material = [&](Index cell) { return mesh.cells[cell].material; };
  const auto get_kappa = [&](Index cell) {
    return std::max(problem.get_wavenumber(get_material(cell)),
                    kSmallCellKappa / mesh.cells[cell].radius);
  };
  const auto add_rows = [&](std::size_t f, std::array<Trace, 2> traces, double weight) {
    const Facet& facet = mesh.facets[f];
    FacetRows facet_rows{facet, nodes[f], traces, (weight * nodes[f].weight).cwiseSqrt(), {}};
    ComplexVector known = ComplexVector::Zero(facet_rows.row_weight.size());
    // The known field is continuous within a material.
    const int side_count = facet.other == kOutside                                 ? 1
                           : get_material(facet.cell) != get_material(facet.other) ? 2
                                                                                   : 0;
    for (int side = 0; side < side_count; ++side) {
      known += evaluate_known_field(problem, particular, get_material(facet_rows.get_cell(side)),
                                    facet_rows.get_functional(side));
    }
    facet_rows.values = facet_rows.row_weight.cwiseProduct(
        side_count == 1 ? ComplexVector(data[f] - known) : -known);
    data_norm = std::hypot(data_norm, compute_stable_norm(facet_rows.values));
    rows.push_back(std::move(facet_rows));
  };
  for (std::size_t f = 0; f < nodes.size(); ++f) {
    check_cancellation();
    const auto [cell, other, side] = mesh.facets[f];
    if (other == kOutside) {
      SPANFIT_ASSERT(problem.conditions[side] != nullptr);
      const Trace trace = make_boundary_trace(*problem.conditions[side],
                                              problem.get_wavenumber(get_material(cell)));
      const double trace_scale = std::max(std::abs(trace.value), trace.slope * get_kappa(cell));
      add_rows(f, {trace, {}}, get_kappa(cell) / square(trace_scale));
      has_real_data = has_real_data && trace.value.imag() == 0.0 && data[f].imag().isZero(0.0);
      continue;
    }
    const double kappa = std::max(get_kappa(cell), get_kappa(other));
    const double density = problem.get_density(get_material(cell));
    const double other_density = problem.get_density(get_material(other));
    const double min_density = std::min(density, other_density);
    add_rows(f, {Trace{1.0, 0.0}, Trace{-1.0, 0.0}}, kappa);
    add_rows(f, {Trace{0.0, min_density / density}, Trace{0.0, -min_density / other_density}},
             1.0 / kappa);
  }
}

BlockSolver Skeleton::fit(std::vector<Cell>& cells) const {
  std::vector<RowGroup> groups;
  groups.reserve(rows.size());
  for (const FacetRows& facet_rows : rows)
    groups.push_back({{facet_rows.get_cell(0), facet_rows.get_cell(1)}, facet_rows.values});
  std::vector<Index> sizes(cells.size());
  for (std::size_t c = 0; c < cells.size(); ++c) sizes[c] = count_basis_functions(cells[c]);
  BlockSolver solver(std::move(groups), sizes, [&](Index group, int side) -> ComplexMatrix {
    const FacetRows& facet_rows = rows[group];
    return facet_rows.row_weight.asDiagonal() *
           evaluate_basis(cells[facet_rows.get_cell(side)], facet_rows.get_functional(side));
  });
  const CellVectors coef = solver.solve();
  for (std::size_t c = 0; c < cells.size(); ++c) set_cell_coef(cells[c], coef[c]);
  return solver;
}

SkeletonResidual Skeleton::compute_residual(const std::vector<Cell>& cells) const {
  SkeletonResidual result{0.0, 0.0, Vector::Zero(std::ssize(cells))};
  for (const FacetRows& facet_rows : rows) {
    check_cancellation();
    const int side_count = facet_rows.facet.other == kOutside ? 1 : 2;
    ComplexVector residual = facet_rows.values;
    for (int side = 0; side < side_count; ++side) {
      residual -= facet_rows.row_weight.cwiseProduct(
          evaluate_field(cells[facet_rows.get_cell(side)], facet_rows.get_functional(side)));
    }
    const double norm = compute_stable_norm(residual);
    double& total = side_count == 1 ? result.boundary : result.interface;
    total = std::hypot(total, norm);
    for (int side = 0; side < side_count; ++side) {
      double& cell_residual = result.by_cell(facet_rows.get_cell(side));
      cell_residual = std::hypot(cell_residual, norm / std::sqrt(side_count));
    }
  }
  return result;
}

}  // namespace spanfit::internal
