#include "helmholtz/trefftz/cell_solution.h"

#include <algorithm>

#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

/// Sets the field norms, the amplification and the resonance ratio of `solution`.
void measure_amplification(const CellTask& task, const Mesh& mesh, const BlockSolver& solver,
                           CellSolution& solution) {
  // L2 norms are quadratures on scattered points, with enough points for the low-order modes.
  const Index min_points = std::max<Index>(24, 96 / mesh.size());
  std::mt19937_64 random(0);
  std::vector<ComplexMatrix> observation;
  ErrorEstimate& estimate = solution.estimate;
  solution.cell_field_norms.resize(mesh.size());
  double volume = 0.0;
  double wavenumber = 1.0 / mesh.get_extent();
  for (Index c = 0; c < mesh.size(); ++c) {
    const Cell& cell = solution.cells[c];
    const Nodes nodes =
        mesh.make_cell_nodes(c, std::max(min_points, count_basis_functions(cell) / 2), random);
    const Vector row_weight = nodes.weight.cwiseSqrt();
    const PointFunctional functional{nodes.x};
    observation.emplace_back(row_weight.asDiagonal() * evaluate_basis(cell, functional));
    const ComplexVector field = observation.back() * get_cell_coef(cell) +
                                row_weight.cwiseProduct(evaluate_known_field(
                                    task.problem, task.particular, cell.material, functional));
    solution.cell_field_norms(c) = compute_stable_norm(field);
    estimate.field_norm = std::hypot(estimate.field_norm, solution.cell_field_norms(c));
    volume += nodes.weight.sum();
    wavenumber = std::max(wavenumber, cell.wavenumber);
  }
  estimate.amplification = solver.estimate_amplification(observation, random);
  // A box of width L with absorbing sides has an amplification of about √(L / k).
  const double width = std::pow(volume, 1.0 / static_cast<double>(mesh.dim()));
  estimate.resonance_ratio = estimate.amplification * std::sqrt(wavenumber / width);
  estimate.stability = estimate.field_norm > 0.0
                           ? estimate.amplification * estimate.data_norm / estimate.field_norm
                           : estimate.resonance_ratio;
}

}  // namespace

Index CellSolution::count_functions() const {
  Index count = 0;
  for (const Cell& cell : cells) count += count_basis_functions(cell);
  return count;
}

void CellSolution::set_residual(SkeletonResidual residual) {
  SPANFIT_ASSERT(residual.by_cell.size() == std::ssize(cells));
  estimate.boundary_residual = residual.boundary;
  estimate.interface_residual = residual.interface;
  cell_residuals = std::move(residual.by_cell);
  const double norm = estimate.get_residual_norm();
  const double error = norm == 0.0 ? 0.0 : estimate.amplification * norm / estimate.field_norm;
  estimate.relative_error = std::isnan(error) ? kInfinity : error;
}

Skeleton make_validation_skeleton(const CellTask& task, const Mesh& mesh,
                                  std::vector<Sampling> samplings) {
  for (Sampling& sampling : samplings) sampling.is_validation = true;
  return {task.problem, mesh, samplings, task.particular};
}

CellSolution solve_cells(const CellTask& task, const Mesh& mesh, std::vector<Cell> cells,
                         std::vector<Sampling> samplings) {
  SPANFIT_ASSERT(std::ssize(cells) == mesh.size());
  const Skeleton skeleton(task.problem, mesh, samplings, task.particular);
  const BlockSolver solver = skeleton.fit(cells);
  const Skeleton validation = make_validation_skeleton(task, mesh, std::move(samplings));
  SkeletonResidual residual = validation.compute_residual(cells);
  CellSolution solution{std::move(cells)};
  solution.is_real = skeleton.has_real_data && validation.has_real_data &&
                     task.particular.size() == 0 &&
                     std::ranges::none_of(mesh.cells, &Region::is_outer);
  solution.estimate.data_norm = std::max(validation.data_norm, skeleton.data_norm);
  measure_amplification(task, mesh, solver, solution);
  solution.set_residual(std::move(residual));
  return solution;
}

}  // namespace spanfit::internal
