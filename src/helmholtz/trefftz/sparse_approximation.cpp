#include "helmholtz/trefftz/sparse_approximation.h"

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/linalg/dense.h"
#include "waves/equation_rows.h"

namespace spanfit::internal {
namespace {

/// The numerical rank of the matrix u((s + t) / 2) over points s and t of a cell, which is r if u
/// is a sum of r plane waves. Zero if the pivots have no gap.
Index detect_wave_rank(const Mesh& mesh, Index cell_index, const CellSolution& dense,
                       std::mt19937_64& random) {
  Cell cell = dense.cells[cell_index];
  // Drop the expansions of touching disks, which come first: they diverge at a midpoint in a hole.
  cell.disks.erase(cell.disks.begin(),
                   cell.disks.begin() + std::ranges::count_if(mesh.find_near_disks(cell_index, 0.0),
                                                              &NearDisk::is_touching));
  const Matrix points =
      mesh.make_cell_nodes(cell_index, std::min(kMaxDetectedRank, 4 + cell.waves.size() / 3),
                           random)
          .x;
  const Index count = points.rows();
  Matrix midpoints(count * (count + 1) / 2, points.cols());
  for (Index i = 0, row = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j, ++row) {
      for (Index a = 0; a < points.cols(); ++a)
        midpoints(row, a) = 0.5 * (points(i, a) + points(j, a));
    }
  }
  const ComplexVector values = evaluate_field(cell, {midpoints});
  if (count < 2 || !values.allFinite()) return 0;
  ComplexMatrix hankel(count, count);
  for (Index i = 0, row = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) hankel(i, j) = hankel(j, i) = values(row++);
  }
  const Vector pivots = compute_qr_pivots(std::move(hankel));
  const double noise = std::max(10.0 * dense.estimate.relative_error, 1e-13) * pivots(0);
  for (Index rank = 1; rank < count; ++rank) {
    if (pivots(rank) <= noise && pivots(rank - 1) > kMinRankGap * pivots(rank)) return rank;
  }
  return 0;
}

void append_operator_rows(OperatorRows& rows, const Matrix& x, const ComplexMatrix& factors,
                          const ComplexVector& values) {
  append_dense_rows(rows.x, x);
  append_dense_rows(rows.factors, factors);
  append_dense_rows(rows.values, values);
}

/// The skeleton rows of `cell`, with the fields of its neighbours moved to the right-hand side.
OperatorRows extract_cell_rows(const Skeleton& skeleton, const std::vector<Cell>& cells,
                               Index cell) {
  OperatorRows rows;
  for (const FacetRows& facet_rows : skeleton.rows) {
    const int side = facet_rows.get_cell(0) == cell ? 0 : 1;
    if (facet_rows.get_cell(side) != cell) continue;
    const Trace& trace = facet_rows.traces[side];
    const Vector& weight = facet_rows.row_weight;
    const Matrix& normal = facet_rows.nodes.normal;
    ComplexMatrix factors(weight.size(), 1 + normal.cols());
    for (Index i = 0; i < weight.size(); ++i) {
      factors(i, 0) = trace.value * weight(i);
      for (Index a = 0; a < normal.cols(); ++a)
        factors(i, 1 + a) = trace.slope * weight(i) * normal(i, a);
    }
    ComplexVector values = facet_rows.values;
    if (facet_rows.facet.other != kOutside) {
      values -= weight.cwiseProduct(evaluate_field(cells[facet_rows.get_cell(1 - side)],
                                                   facet_rows.get_functional(1 - side)));
    }
    append_operator_rows(rows, facet_rows.nodes.x, factors, values);
  }
  return rows;
}

/// Learns the waves of one cell of the problem's mesh, from samples of the dense solution in it.
class CellWaveLearner {
 public:
  CellWaveLearner(const CellTask& task, const Mesh& mesh, const std::vector<Index>& root_cells,
                  const CellSolution& dense, Index root_cell)
      : task_(task), mesh_(mesh), dense_(dense) {
    for (Index c = 0; c < mesh.size(); ++c) {
      if (root_cells[c] == root_cell) parts_.push_back(c);
    }
    SPANFIT_ASSERT(!parts_.empty());
    const Index largest =
        std::ranges::max(parts_, {}, [&](Index c) { return dense.cell_field_norms(c); });
    rank_ = detect_wave_rank(mesh, largest, dense, random_);
  }

  /// The detected number of waves, or zero.
  Index get_rank() const { return rank_; }

  LearnedWaves fit_samples() {
    constexpr Index kRowsPerWave = 4;
    constexpr Index kMaxRows = 1024;
    // The error is estimated on the boundary, where a fit to interior samples is least accurate.
    constexpr double kToleranceFraction = 0.02;
    constexpr Index kExtraWaves = 4;
    OperatorRows rows;
    Index fixed_wave_count = 0;
    for (const Index c : parts_) {
      const Cell& cell = dense_.cells[c];
      const Nodes nodes = mesh_.make_cell_nodes(
          c, std::min(kRowsPerWave * cell.waves.size(), 8 + kMaxRows / std::ssize(parts_)),
          random_);
      const Vector weight = nodes.weight.cwiseSqrt();
      append_operator_rows(rows, nodes.x, weight,
                           weight.cwiseProduct(evaluate_field(cell, {nodes.x})));
      fixed_wave_count += cell.waves.size();
    }
    const bool is_exhaustive = task_.problem.options.fewest_waves;
    const Subtask subtask("fit_waves_to_samples");
    return learn_waves(
        rows, {.wavenumber = dense_.cells[parts_[0]].wavenumber,
               .tolerance = is_exhaustive ? kToleranceFraction * task_.tol
                                          : std::max(dense_.estimate.relative_error, 1e-14),
               .max_waves = is_exhaustive ? std::min(fixed_wave_count, kMaxLearnedCellWaves)
                                          : rank_ + kExtraWaves});
  }

 private:
  const CellTask& task_;
  const Mesh& mesh_;
  const CellSolution& dense_;
  std::vector<Index> parts_;
  std::mt19937_64 random_{0};
  Index rank_ = 0;
};

/// The cells of the problem's mesh, with waves fitted to samples of `dense`. Empty on failure.
std::vector<Cell> learn_initial_waves(const CellTask& task, const Mesh& mesh,
                                      const std::vector<Index>& root_cells,
                                      const CellSolution& dense) {
  const Mesh& root_mesh = *task.problem.mesh;
  std::vector<CellWaveLearner> learners;
  for (Index c = 0; c < root_mesh.size(); ++c) {
    const Index rank = learners.emplace_back(task, mesh, root_cells, dense, c).get_rank();
    log_step("detect_rank", "cell {}, rank = {}: {}", c, rank, rank > 0 ? "sparse" : "not sparse");
    if (rank == 0 && !task.problem.options.fewest_waves) return {};
  }
  constexpr double kMaxResidualFactor = 100.0;
  const double max_residual =
      kMaxResidualFactor * std::max(task.tol, dense.estimate.relative_error);
  std::vector<Cell> cells;
  for (Index c = 0; c < root_mesh.size(); ++c) {
    LearnedWaves learned = learners[c].fit_samples();
    const bool has_failed = learned.sum.size() == 0 || learned.relative_residual > max_residual;
    log_decision("sparse_approximation", "sample_residual", learned.relative_residual, max_residual,
                 has_failed ? "rejected" : "fit to the skeleton");
    if (has_failed) return {};
    Cell& cell = cells.emplace_back(root_mesh.make_solution_cell(c));
    cell.wavenumber = task.problem.get_wavenumber(cell.material);
    cell.waves = std::move(learned.sum);
  }
  return cells;
}

/// Refits the waves of each cell of `sparse` in turn to the skeleton, until the error no longer
/// halves. Returns false if a cell loses all its waves.
bool fit_waves_to_skeleton(const CellTask& task, CellSolution& sparse) {
  const Mesh& mesh = *task.problem.mesh;
  std::vector<Sampling> samplings;
  for (Index c = 0; c < mesh.size(); ++c) {
    const WaveSum& waves = sparse.cells[c].waves;
    const double waves_across =
        std::pow(waves.size() + 8, 1.0 / static_cast<double>(mesh.dim() - 1));
    const double max_wavenumber = compute_row_norms(to_matrix(waves.wavevectors)).maxCoeff();
    samplings.push_back({max_wavenumber + 2.0 * waves_across / mesh.cells[c].radius});
  }
  const Skeleton skeleton(task.problem, mesh, samplings, task.particular);
  const Skeleton validation = make_validation_skeleton(task, mesh, samplings);
  const ErrorEstimate& estimate = sparse.estimate;
  const double max_residual = 0.3 * task.tol * estimate.field_norm / estimate.amplification;
  const bool is_exhaustive = task.problem.options.fewest_waves;
  const Subtask subtask("fit_waves_to_skeleton");
  for (double previous_error = kInfinity;; previous_error = estimate.relative_error) {
    for (Index c = 0; c < mesh.size(); ++c) {
      Cell& cell = sparse.cells[c];
      const OperatorRows rows = extract_cell_rows(skeleton, sparse.cells, c);
      cell.waves =
          learn_waves(rows, {.wavenumber = cell.wavenumber,
                             .tolerance = max_residual / compute_stable_norm(rows.values),
                             .max_waves = is_exhaustive ? kMaxLearnedCellWaves : cell.waves.size(),
                             .start = to_matrix(cell.waves.wavevectors)})
              .sum;
      cell.waves.learned = true;
      if (cell.waves.size() == 0) return false;
    }
    if (mesh.size() > 1) skeleton.fit(sparse.cells);
    sparse.set_residual(validation.compute_residual(sparse.cells));
    if (mesh.size() == 1 || estimate.relative_error >= 0.5 * previous_error) return true;
  }
}

}  // namespace

std::optional<CellSolution> find_sparse_approximation(const CellTask& task, const Mesh& mesh,
                                                      const std::vector<Index>& root_cells,
                                                      const CellSolution& dense) {
  SPANFIT_ASSERT(std::ssize(root_cells) == mesh.size() && root_cells.size() == dense.cells.size());
  if (task.particular.size() > 0 || dense.estimate.field_norm == 0.0 ||
      std::ranges::any_of(task.problem.mesh->cells, &Region::is_outer)) {
    return {};
  }
  // The amplification remains that of the dense basis, since a few waves cannot measure it.
  CellSolution sparse{.cells = learn_initial_waves(task, mesh, root_cells, dense),
                      .estimate = dense.estimate,
                      .is_real = dense.is_real};
  if (sparse.cells.empty() || !fit_waves_to_skeleton(task, sparse)) return {};
  const double max_error = std::max(task.tol, dense.estimate.relative_error);
  const bool is_accurate = sparse.estimate.relative_error <= max_error;
  const bool is_smaller = sparse.count_functions() < dense.count_functions();
  log_decision("sparse_approximation", "estimated_error", sparse.estimate.relative_error, max_error,
               !is_accurate ? "rejected"
               : is_smaller ? "accepted"
                            : "rejected: it saves no functions");
  if (!is_accurate || !is_smaller) return {};
  return sparse;
}

}  // namespace spanfit::internal
