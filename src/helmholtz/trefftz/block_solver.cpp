#include "helmholtz/trefftz/block_solver.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// Ridge on columns of unit norm. It bounds the coefficients, so that their sum loses few digits.
constexpr double kCellRidge = 4e-15;

double compute_total_norm(const CellVectors& parts) {
  double sum = 0.0;
  for (const ComplexVector& part : parts) sum += part.squaredNorm();
  return std::sqrt(sum);
}

}  // namespace

auto BlockSolver::get_group_rows(Index group, int side) const {
  return blocks_[groups_[group].cells[side]].basis.middleRows(first_row_[group][side],
                                                              groups_[group].values.size());
}

BlockSolver::BlockSolver(std::vector<RowGroup> groups, const std::vector<Index>& sizes,
                         const std::function<ComplexMatrix(Index, int)>& make_block)
    : groups_(std::move(groups)), first_row_(groups_.size()), blocks_(sizes.size()) {
  std::vector<Index> rows(sizes.size(), 0);
  double work = 0.0;
  for (Index g = 0; g < std::ssize(groups_); ++g) {
    for (int side = 0; side < 2 && groups_[g].cells[side] >= 0; ++side) {
      const Index cell = groups_[g].cells[side];
      SPANFIT_ASSERT(cell < std::ssize(sizes) && groups_[g].cells[0] != groups_[g].cells[1]);
      blocks_[cell].memberships.emplace_back(g, side);
      first_row_[g][side] = std::exchange(rows[cell], rows[cell] + groups_[g].values.size());
      work += 8.0 * static_cast<double>(groups_[g].values.size() * sizes[cell] * sizes[cell]);
    }
  }
  const Index count = std::ssize(sizes);
  std::atomic<Index> next_cell = 0;
  parallel_for(count, choose_worker_count(work, count), [&](int, Index, Index) {
    for (Index cell = next_cell++; cell < count; cell = next_cell++) {
      orthonormalise(blocks_[cell], sizes[cell], make_block);
    }
  });
  if (has_single_cell()) return;
  choose_elimination_order();
  // The diagonal shift keeps the normal equations positive definite at a resonance.
  for (double shift = 16.0 * kEpsilon; !factorize(shift); shift *= 100.0) {
    require(shift < 1.0, "the solver overflowed; check the scale of the domain and the wavenumber");
  }
}

void BlockSolver::orthonormalise(CellBlock& cell_block, Index size,
                                 const std::function<ComplexMatrix(Index, int)>& make_block) const {
  Index rows = 0;
  for (const auto& [group, side] : cell_block.memberships) rows += groups_[group].values.size();
  ComplexMatrix augmented(rows, size + 1);
  for (const auto& [group, side] : cell_block.memberships) {
    check_cancellation();
    const ComplexVector& values = groups_[group].values;
    const ComplexMatrix entries = make_block(group, side);
    SPANFIT_ASSERT(entries.rows() == values.size() && entries.cols() == size);
    augmented.block(first_row_[group][side], 0, values.size(), size) = entries;
    std::ranges::copy(values, augmented.col(size).data() + first_row_[group][side]);
  }
  cell_block.scale = augmented.leftCols(size).colwise().norm().cwiseMax(1e-150).cwiseInverse();
  augmented.leftCols(size) *= cell_block.scale.asDiagonal();
  if (!has_single_cell()) {
    cell_block.basis.setZero(rows + size, size);
    cell_block.basis.block(0, 0, rows, size) = augmented.block(0, 0, rows, size);
    for (Index j = 0; j < size; ++j) cell_block.basis(rows + j, j) = kCellRidge;
  }
  ComplexMatrix qr_factor = kCellRidge * ComplexMatrix::Identity(size + 1, size + 1);
  update_qr(qr_factor, std::move(augmented));
  cell_block.qr_factor = qr_factor.topLeftCorner(size, size);
  cell_block.projected_values = qr_factor.col(size).head(size);
  if (!has_single_cell()) {
    cell_block.basis = solve_upper_from_right(cell_block.qr_factor, std::move(cell_block.basis));
  }
}

/// Minimum-degree ordering, where the degree of a cell is the number of its neighbours' unknowns.
void BlockSolver::choose_elimination_order() {
  const Index count = std::ssize(blocks_);
  std::vector<std::set<Index>> neighbours(count);
  std::vector<Index> degree(count, 0);
  const auto connect = [&](Index a, Index b) {
    if (a != b && neighbours[a].insert(b).second) degree[a] += blocks_[b].scale.size();
  };
  for (const RowGroup& group : groups_) {
    if (group.cells[1] < 0) continue;
    connect(group.cells[0], group.cells[1]);
    connect(group.cells[1], group.cells[0]);
  }
  elimination_rank_.resize(count);
  while (std::ssize(elimination_order_) < count) {
    const Index cell = std::ranges::min_element(degree) - degree.begin();
    elimination_rank_[cell] = std::ssize(elimination_order_);
    elimination_order_.push_back(cell);
    degree[cell] = std::numeric_limits<Index>::max();
    for (const Index a : neighbours[cell]) {
      neighbours[a].erase(cell);
      degree[a] -= blocks_[cell].scale.size();
      for (const Index b : neighbours[cell]) connect(a, b);
    }
  }
}

bool BlockSolver::factorize(double shift) {
  const auto get_coupling = [&](Index first, Index second) -> ComplexMatrix& {
    ComplexMatrix& entry = blocks_[first].off_diagonal[second];
    if (entry.size() == 0) entry.setZero(blocks_[first].scale.size(), blocks_[second].scale.size());
    return entry;
  };
  for (CellBlock& cell_block : blocks_) {
    check_cancellation();
    cell_block.off_diagonal.clear();
    cell_block.diagonal_factor =
        shift * ComplexMatrix::Identity(cell_block.scale.size(), cell_block.scale.size());
    add_gram(cell_block.diagonal_factor, cell_block.basis, 1.0);
  }
  for (Index g = 0; g < std::ssize(groups_); ++g) {
    const std::array<Index, 2>& cells = groups_[g].cells;
    if (cells[1] < 0) continue;
    check_cancellation();
    const int first = elimination_rank_[cells[0]] < elimination_rank_[cells[1]] ? 0 : 1;
    get_coupling(cells[first], cells[1 - first]).noalias() +=
        get_group_rows(g, first).adjoint() * get_group_rows(g, 1 - first);
  }
  for (const Index cell : elimination_order_) {
    CellBlock& cell_block = blocks_[cell];
    if (!factorize_cholesky(cell_block.diagonal_factor)) return false;
    for (auto& [other, entry] : cell_block.off_diagonal)
      entry = solve_upper_adjoint(cell_block.diagonal_factor, std::move(entry));
    for (const auto& [a, left_block] : cell_block.off_diagonal) {
      add_gram(blocks_[a].diagonal_factor, left_block, -1.0);
      for (const auto& [b, right_block] : cell_block.off_diagonal) {
        check_cancellation();
        if (elimination_rank_[a] < elimination_rank_[b])
          get_coupling(a, b).noalias() -= left_block.adjoint() * right_block;
      }
    }
  }
  return true;
}

CellVectors BlockSolver::solve_normal_equations(CellVectors right_side) const {
  for (const Index cell : elimination_order_) {
    const CellBlock& cell_block = blocks_[cell];
    right_side[cell] = solve_upper_adjoint<Complex>(cell_block.diagonal_factor, right_side[cell]);
    for (const auto& [other, entry] : cell_block.off_diagonal)
      right_side[other] -= entry.adjoint() * right_side[cell];
  }
  for (Index step = std::ssize(elimination_order_) - 1; step >= 0; --step) {
    const Index cell = elimination_order_[step];
    const CellBlock& cell_block = blocks_[cell];
    for (const auto& [other, entry] : cell_block.off_diagonal)
      right_side[cell] -= entry * right_side[other];
    right_side[cell] = solve_upper<Complex>(cell_block.diagonal_factor, right_side[cell]);
  }
  return right_side;
}

CellVectors BlockSolver::compute_residuals(const CellVectors& y, double weight) const {
  CellVectors rows;
  for (std::size_t cell = 0; cell < y.size(); ++cell)
    rows.push_back(-(blocks_[cell].basis * y[cell]));
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const auto& [cells, values] = groups_[g];
    auto first = rows[cells[0]].segment(first_row_[g][0], values.size());
    first += weight * values;
    if (cells[1] < 0) continue;
    auto second = rows[cells[1]].segment(first_row_[g][1], values.size());
    second = first += second;
  }
  return rows;
}

ComplexVector BlockSolver::to_coefficients(Index cell, const ComplexVector& y) const {
  return blocks_[cell].scale.asDiagonal() * solve_upper<Complex>(blocks_[cell].qr_factor, y);
}

CellVectors BlockSolver::solve() const {
  if (has_single_cell()) return {to_coefficients(0, blocks_[0].projected_values)};
  CellVectors y;
  for (const CellBlock& cell_block : blocks_)
    y.push_back(ComplexVector::Zero(cell_block.scale.size()));
  // Iterative refinement. The error after a step is about the square of its relative correction.
  constexpr int kMaxSteps = 8;
  constexpr double kCorrectionTolerance = 1e-9;
  for (int step = 0; step < kMaxSteps; ++step) {
    CellVectors right_side = compute_residuals(y, 1.0);
    for (std::size_t c = 0; c < y.size(); ++c)
      right_side[c] = blocks_[c].basis.adjoint() * right_side[c];
    const CellVectors correction = solve_normal_equations(std::move(right_side));
    for (std::size_t c = 0; c < y.size(); ++c) y[c] += correction[c];
    if (compute_total_norm(correction) <= kCorrectionTolerance * compute_total_norm(y)) break;
  }
  for (Index c = 0; c < std::ssize(y); ++c) y[c] = to_coefficients(c, y[c]);
  return y;
}

double BlockSolver::estimate_amplification(const std::vector<ComplexMatrix>& observation,
                                           std::mt19937_64& random) const {
  SPANFIT_ASSERT(observation.size() == blocks_.size());
  // Inverse iteration. A resonant mode dominates after one step; otherwise the leading modes have
  // similar ratios, and any of them will do.
  constexpr int kSteps = 3;
  CellVectors observed_values;
  for (const ComplexMatrix& block : observation) {
    for (Complex& value : observed_values.emplace_back(block.rows())) {
      value = std::polar(1.0, std::uniform_real_distribution(-kPi, kPi)(random));
    }
  }
  CellVectors y(blocks_.size());
  for (int step = 0; step < kSteps; ++step) {
    check_cancellation();
    const double norm = compute_total_norm(observed_values);
    for (std::size_t c = 0; c < y.size(); ++c) {
      const ComplexVector adjoint_values = observation[c].adjoint() * observed_values[c];
      y[c] = solve_upper_adjoint<Complex>(blocks_[c].qr_factor,
                                          blocks_[c].scale.cwiseProduct(adjoint_values) / norm);
    }
    y = solve_normal_equations(std::move(y));
    for (Index c = 0; c < std::ssize(y); ++c)
      observed_values[c] = observation[c] * to_coefficients(c, y[c]);
  }
  if (has_single_cell()) return compute_total_norm(observed_values) / compute_total_norm(y);
  // A row that couples two cells appears in the residuals of both.
  return std::sqrt(2.0) * compute_total_norm(observed_values) /
         compute_total_norm(compute_residuals(y, 0.0));
}

}  // namespace spanfit::internal
