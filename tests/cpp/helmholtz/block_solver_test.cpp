// The block solver against dense LAPACK factorisations of the assembled matrix.
#include "helmholtz/trefftz/block_solver.h"

#include <gtest/gtest.h>

#include "core/linalg/factorize.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

ComplexMatrix make_random_matrix(Index rows, Index cols, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  ComplexMatrix matrix(rows, cols);
  for (Index i = 0; i < matrix.size(); ++i) matrix(i) = {normal(random), normal(random)};
  return matrix;
}

/// A random system with boundary rows for every cell, and coupling rows for random pairs of cells.
struct RandomBlockSystem {
  std::mt19937_64 random;
  std::vector<Index> sizes;
  std::vector<Index> first_column{0};
  std::vector<Index> first_row{0};
  std::vector<RowGroup> groups;
  ComplexMatrix matrix;
  ComplexMatrix values;

  explicit RandomBlockSystem(Index cell_count) : random(cell_count) {
    for (Index cell = 0; cell < cell_count; ++cell) {
      sizes.push_back(2 + static_cast<Index>(random() % 6));
      first_column.push_back(first_column.back() + sizes.back());
      add_group(cell, -1, sizes.back() + 2);
    }
    for (Index i = 0; i < 2 * cell_count; ++i) {
      const auto first = static_cast<Index>(random() % cell_count);
      const auto second = static_cast<Index>(random() % cell_count);
      if (first != second) add_group(first, second, 1 + static_cast<Index>(random() % 5));
    }
    matrix = ComplexMatrix::Zero(first_row.back(), first_column.back());
    values.resize(first_row.back(), 1);
    for (Index g = 0; g < std::ssize(groups); ++g) {
      const Index rows = groups[g].values.size();
      for (Index i = 0; i < rows; ++i) values(first_row[g] + i, 0) = groups[g].values(i);
      for (const Index cell : groups[g].cells) {
        if (cell < 0) continue;
        matrix.block(first_row[g], first_column[cell], rows, sizes[cell]) =
            make_random_matrix(rows, sizes[cell], random);
      }
    }
  }

  void add_group(Index first, Index second, Index rows) {
    groups.push_back({{first, second}, make_random_matrix(rows, 1, random)});
    first_row.push_back(first_row.back() + rows);
  }

  BlockSolver factorize() const {
    return {groups, sizes, [this](Index g, int side) -> ComplexMatrix {
              const Index cell = groups[g].cells[side];
              return matrix.block(first_row[g], first_column[cell], groups[g].values.size(),
                                  sizes[cell]);
            }};
  }

  ComplexVector solve() const {
    ComplexVector solution;
    for (const ComplexVector& part : factorize().solve()) append_dense_rows(solution, part);
    return solution;
  }
};

TEST(BlockSolver, MatchesDenseQr) {
  for (const Index cell_count : {1, 2, 3, 7, 16}) {
    const RandomBlockSystem system(cell_count);
    const ComplexMatrix expected = solve_least_squares(system.matrix, system.values);
    EXPECT_LT((system.solve() - expected).norm(), 1e-12 * expected.norm()) << cell_count;
  }
}

TEST(BlockSolver, IsInvariantToTheScaleOfColumns) {
  RandomBlockSystem system(5);
  const ComplexMatrix expected = solve_least_squares(system.matrix, system.values);
  const auto get_scale = [](Index j) { return std::pow(1e20, static_cast<double>(j % 5 - 2)); };
  for (Index j = 0; j < system.matrix.cols(); ++j) system.matrix.col(j) *= get_scale(j);
  const ComplexVector solution = system.solve();
  for (Index j = 0; j < solution.size(); ++j) {
    EXPECT_LT(std::abs(get_scale(j) * solution(j) - expected(j)), 1e-12) << j;
  }
}

TEST(BlockSolver, SolvesAConsistentSystemWithDependentColumns) {
  for (const Index cell_count : {1, 4}) {
    RandomBlockSystem system(cell_count);
    system.matrix.col(1) = system.matrix.col(0);
    system.values = system.matrix * make_random_matrix(system.matrix.cols(), 1, system.random);
    for (Index g = 0; g < std::ssize(system.groups); ++g) {
      ComplexVector& values = system.groups[g].values;
      for (Index i = 0; i < values.size(); ++i) values(i) = system.values(system.first_row[g] + i);
    }
    const ComplexMatrix solution = system.solve();
    const ComplexMatrix fitted = system.matrix * solution;
    EXPECT_LT((fitted - system.values).norm(), 1e-12 * system.values.norm()) << cell_count;
  }
}

TEST(BlockSolver, AmplificationIsTheReciprocalOfASmallSingularValue) {
  for (const Index cell_count : {1, 6}) {
    RandomBlockSystem system(cell_count);
    system.matrix.col(0) *= 1e-3;
    std::vector<ComplexMatrix> identities;
    for (const Index size : system.sizes)
      identities.emplace_back(ComplexMatrix::Identity(size, size));
    const double expected = 1.0 / compute_left_singular_vectors(system.matrix).values.minCoeff();
    // With several cells, the estimate gives rows of a single cell half their weight.
    const double ratio =
        system.factorize().estimate_amplification(identities, system.random) / expected;
    EXPECT_GT(ratio, 1.0 - 1e-6) << cell_count;
    EXPECT_LT(ratio, (cell_count == 1 ? 1.0 : std::numbers::sqrt2) + 1e-6) << cell_count;
  }
}

}  // namespace
}  // namespace spanfit::internal
