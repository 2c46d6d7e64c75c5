#include "helmholtz/trefftz/hp_refiner.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/trefftz/near_sources.h"

namespace spanfit::internal {

HpRefiner::HpRefiner(const CellTask& task)
    : task_(task),
      mesh_(task.problem.mesh->clone()),
      basis_tolerance_(task.tol),
      max_cell_functions_(kMaxCellFunctions) {
  const Index boundary_points = task.problem.definition.domain.boundary.points.rows;
  if (boundary_points > 0) {
    const double fitted_points = 0.75 * static_cast<double>(boundary_points);
    max_cell_functions_ = std::min({max_cell_functions_, kMaxFunctionsPerPoint * fitted_points,
                                    3.0 * kMaxBlockEntries / fitted_points});
  }
  for (Index cell = 0; cell < mesh_->size(); ++cell) {
    states_.push_back({choose_initial_resolution(task.problem, *mesh_, cell, task.tol), cell});
  }
  for (Index cell = 0; cell < mesh_->size(); ++cell) {
    while (mesh_->needs_initial_split(cell) && split_cell(cell)) {
    }
  }
  log_step("initial_mesh", "{} cells, or {} after splitting non-convex ones",
           task.problem.mesh->size(), mesh_->size());
  // If even the first solve exceeds a limit, return the best solution within that limit.
  if (exceeds_size_limits() || boundary_points > 0) limit_degrees();
}

void HpRefiner::limit_degrees() {
  const auto cell_count = static_cast<double>(mesh_->size());
  const double max_functions =
      std::min({task_.problem.options.max_waves / cell_count, max_cell_functions_,
                std::sqrt(kMaxBlockEntries / cell_count)});
  const double max_degree =
      std::floor(mesh_->dim() == 2 ? 0.5 * (max_functions - 1.0) : std::sqrt(max_functions) - 1.0);
  for (Index cell = 0; cell < mesh_->size(); ++cell) {
    Resolution& resolution = states_[cell].resolution;
    if (resolution.degree <= max_degree) continue;
    log_decision("limit_degree", "degree", resolution.degree, max_degree, "lowered");
    // A basis that cannot resolve the wavenumber gives no correct digit, so keep it small.
    constexpr double kUnresolvedDegree = 8.0;
    const Region& region = mesh_->cells[cell];
    const bool is_unresolved =
        max_degree < 0.6 * task_.problem.get_wavenumber(region.material) * region.radius;
    resolution = {
        std::max(1.0, is_unresolved ? std::min(max_degree, kUnresolvedDegree) : max_degree)};
  }
}

std::vector<Index> HpRefiner::get_root_cells() const {
  std::vector<Index> result(states_.size());
  std::ranges::transform(states_, result.begin(), &CellState::root_cell);
  return result;
}

double HpRefiner::count_waves() const {
  double count = 0.0;
  for (const CellState& state : states_)
    count += count_plane_waves(mesh_->dim(), state.resolution.degree);
  return count;
}

bool HpRefiner::exceeds_size_limits() const {
  const auto exceeds = [](std::string_view quantity, double value, double limit) {
    if (value > limit) log_decision("check_size", quantity, value, limit, "over the limit");
    return value > limit;
  };
  double block_entries = 0.0;
  for (const CellState& state : states_) {
    const double count = count_plane_waves(mesh_->dim(), state.resolution.degree);
    if (exceeds("cell_waves", count, max_cell_functions_)) return true;
    block_entries += square(count);
  }
  return has_reached_max_cells_ ||
         exceeds("waves", count_waves(), task_.problem.options.max_waves) ||
         exceeds("block_entries", block_entries, kMaxBlockEntries);
}

CellSolution HpRefiner::solve() const {
  SPANFIT_ASSERT(std::ssize(states_) == mesh_->size());
  std::vector<Cell> cells;
  std::vector<Sampling> samplings;
  for (Index c = 0; c < mesh_->size(); ++c) {
    const Resolution& resolution = states_[c].resolution;
    const Cell& cell =
        cells.emplace_back(make_cell_basis(task_.problem, *mesh_, c, resolution, basis_tolerance_));
    // Corner and outgoing functions need additional rows.
    const double functions_per_wave = static_cast<double>(count_basis_functions(cell)) /
                                      count_plane_waves(mesh_->dim(), resolution.degree);
    Sampling sampling{
        .wavenumber = std::sqrt(functions_per_wave) * resolution.degree / mesh_->cells[c].radius,
        .is_graded = !cell.corners.empty()};
    for (const OutgoingSum& disk : cell.disks) {
      sampling.multipoles.emplace_back(disk.centre, 0.5 * static_cast<double>(disk.coef.size()));
    }
    samplings.push_back(std::move(sampling));
  }
  return solve_cells(task_, *mesh_, std::move(cells), std::move(samplings));
}

bool HpRefiner::refine(const CellSolution& solution) {
  const ErrorEstimate& estimate = solution.estimate;
  const Vector& residuals = solution.cell_residuals;
  SPANFIT_ASSERT(residuals.size() == mesh_->size());
  basis_tolerance_ = task_.tol / std::max(1.0, 0.1 * estimate.resonance_ratio);
  if (!std::exchange(has_searched_near_sources_, true) && add_near_sources()) return true;
  // The residual of each cell if the tolerance were just met, and equidistributed.
  const double target_residual = estimate.get_residual_norm() * task_.tol /
                                 estimate.relative_error /
                                 std::sqrt(static_cast<double>(residuals.size()));
  const double max_residual = residuals.maxCoeff();
  const double threshold =
      std::clamp(0.5 * target_residual, kMinMarkingFraction * max_residual, max_residual);
  log_decision("mark_cells", "max_cell_residual", max_residual, threshold,
               "refine the cells that reach the threshold");
  bool has_changed = false;
  for (Index cell = 0; cell < residuals.size(); ++cell) {
    if (residuals(cell) >= threshold &&
        refine_cell(cell, residuals(cell), residuals(cell) / target_residual)) {
      has_changed = true;
    }
  }
  if (!has_changed) log_step("check_size", "no marked cell can be refined");
  return has_changed;
}

bool HpRefiner::add_near_sources() {
  std::vector<NearDisk> sources = find_near_sources(task_);
  if (sources.empty()) return false;
  const auto count_disks = [&] {
    std::size_t count = 0;
    for (Index c = 0; c < mesh_->size(); ++c)
      count += mesh_->find_near_disks(c, kInitialDiskSearchRadius).size();
    return count;
  };
  const std::size_t previous_count = count_disks();
  mesh_->sources = std::move(sources);
  log_step("find_near_sources", "{} outside the domain", mesh_->sources.size());
  return count_disks() > previous_count;
}

Resolution HpRefiner::increase_resolution(Resolution resolution, double required_reduction) const {
  // Unlike std::clamp, fmin and fmax discard NaN.
  const double step_scale = std::fmin(
      std::fmax(std::log(required_reduction) / std::log(kNominalStepReduction), kMinStepScale),
      kMaxStepScale);
  resolution.degree += std::ceil(mesh_->dim() == 2 ? step_scale * (3.0 + 0.25 * resolution.degree)
                                                   : 2.0 + 0.08 * resolution.degree);
  resolution.corner_degree =
      std::max(resolution.corner_degree + 1.5, choose_initial_corner_degree(task_.tol));
  return resolution;
}

bool HpRefiner::refine_cell(Index cell, double residual, double required_reduction) {
  const Resolution increased = increase_resolution(states_[cell].resolution, required_reduction);
  const double max_residual =
      kMaxResidualRatio * std::exchange(states_[cell].previous_residual, residual);
  const bool is_converging_slowly = residual > max_residual;
  const double increased_waves = count_plane_waves(mesh_->dim(), increased.degree);
  const bool is_at_capacity = increased_waves > max_cell_functions_;
  const Vector widths = mesh_->cells[cell].high - mesh_->cells[cell].low;
  const auto log_refinement = [&](std::string_view quantity, double value, double threshold,
                                  std::string_view outcome) {
    log_step("refine_cell", "cell {}, {} = {:.4g}, threshold {:.4g}: {}", cell, quantity, value,
             threshold, outcome);
  };
  bool needs_split = true;
  if (is_converging_slowly) {
    log_refinement("residual", residual, max_residual, "h-refinement");
  } else if (is_at_capacity) {
    log_refinement("waves", increased_waves, max_cell_functions_, "h-refinement");
  } else if (widths.maxCoeff() > kMaxCellAspectRatio * widths.minCoeff()) {
    log_refinement("aspect_ratio", widths.maxCoeff() / widths.minCoeff(), kMaxCellAspectRatio,
                   "h-refinement");
  } else if (is_too_evanescent(task_.problem, mesh_->cells[cell], increased.degree,
                               basis_tolerance_)) {
    log_step("refine_cell",
             "cell {}, degree {} is too evanescent for tolerance {:.4g}: h-refinement", cell,
             increased.degree, basis_tolerance_);
  } else {
    log_refinement("residual", residual, max_residual, "p-refinement");
    needs_split = false;
  }
  if (needs_split) {
    if (subdivide_cell(cell, is_converging_slowly)) return true;
    log_step("refine_cell", "cell {} cannot be split: {}", cell,
             is_at_capacity ? "unchanged" : "p-refinement");
    if (is_at_capacity) return false;
  }
  states_[cell].resolution = increased;
  return true;
}

bool HpRefiner::subdivide_cell(Index cell, bool is_converging_slowly) {
  CellState& state = states_[cell];
  Resolution& resolution = state.resolution;
  const double initial_degree =
      choose_initial_resolution(task_.problem, *mesh_, cell, task_.tol).degree;
  // Splitting a cell does not shrink the disks near it, so they keep their order.
  resolution.disk_degree_factor =
      std::max(resolution.disk_degree_factor, resolution.degree / initial_degree);
  if (is_converging_slowly) {
    // At a singularity, smaller cells reduce the error more than higher degrees do.
    resolution.degree = std::ceil(std::lerp(initial_degree, resolution.degree, 0.6));
  } else {
    // p-refinement was effective, so let the parts try it first.
    state.previous_residual = kInfinity;
  }
  const auto get_width = [&](Index part) {
    return (mesh_->cells[part].high - mesh_->cells[part].low).maxCoeff();
  };
  const double max_width = 0.72 * get_width(cell);
  const Index first_new = mesh_->size();
  for (Index part = cell; part < mesh_->size(); part = std::max(part + 1, first_new)) {
    while (get_width(part) > max_width && split_cell(part)) {
    }
  }
  return mesh_->size() > first_new;
}

bool HpRefiner::split_cell(Index cell) {
  check_cancellation();
  const Index first_new = mesh_->size();
  const int max_cells = task_.problem.options.max_cells;
  if (first_new >= max_cells && !std::exchange(has_reached_max_cells_, true)) {
    log_decision("check_size", "cells", static_cast<double>(first_new), max_cells, "at the limit");
  }
  const CellState parent = states_[cell];
  const double added_degrees =
      parent.resolution.degree -
      choose_initial_resolution(task_.problem, *mesh_, cell, task_.tol).degree;
  if (has_reached_max_cells_ || !mesh_->split(cell)) return false;
  states_.resize(mesh_->size(), parent);
  for (Index part = cell; part < mesh_->size(); part = std::max(part + 1, first_new)) {
    Resolution& resolution = states_[part].resolution;
    resolution = choose_initial_resolution(task_.problem, *mesh_, part, task_.tol);
    double inherited = (mesh_->dim() == 2 ? kInheritedDegreeFraction : 1.0) * added_degrees;
    while (inherited >= 1.0 && !is_too_evanescent(task_.problem, mesh_->cells[part],
                                                  resolution.degree + 1.0, basis_tolerance_)) {
      ++resolution.degree;
      --inherited;
    }
    resolution.corner_degree = std::max(resolution.corner_degree, parent.resolution.corner_degree);
    resolution.disk_degree_factor = parent.resolution.disk_degree_factor;
  }
  return true;
}

}  // namespace spanfit::internal
