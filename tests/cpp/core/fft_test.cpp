#include "core/linalg/fft.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

namespace spanfit::internal {
namespace {

TEST(TransformGrid, AgreesWithDirectSums) {
  const std::vector<std::vector<Index>> sizes{
      {2},      {30},      {64},      {250},      {4050},     {72000},     {6, 10},
      {50, 48}, {2, 1000}, {1000, 2}, {18000, 6}, {6, 18000}, {18, 20, 6}, {4, 2, 90, 2}};
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  FftCells scratch;
  for (const std::vector<Index>& size : sizes) {
    const Index cells = std::reduce(size.begin(), size.end(), Index{1}, std::multiplies());
    std::vector<FftCell> grid(cells);
    for (FftCell& cell : grid) cell = {normal(random), normal(random)};
    // Only the last of several grids is nonzero.
    const Index offset = cells * static_cast<Index>(random() % 3 * 3);
    std::vector<FftCell> transformed(offset);
    transformed.insert(transformed.end(), grid.begin(), grid.end());
    std::vector<FftAxis> axes;
    axes.reserve(size.size());
    for (const Index length : size) axes.push_back({length, length, length});
    transform_grids(transformed.data(), offset / cells + 1, axes, scratch);
    for (int trial = 0; trial < 8; ++trial) {
      const Index k = trial == 0 ? cells - 1 : static_cast<Index>(random() % cells);
      Complex sum = 0.0;
      for (Index j = 0; j < cells; ++j) {
        double turns = 0.0;
        Index inner = cells;
        for (const Index length : size) {
          inner /= length;
          turns +=
              static_cast<double>((j / inner) * (k / inner) % length) / static_cast<double>(length);
        }
        sum += Complex(grid[j]) * std::polar(1.0, -2.0 * std::numbers::pi * turns);
      }
      EXPECT_LT(std::abs(sum - Complex(transformed[offset + k])), 3e-6 * std::sqrt(cells))
          << testing::PrintToString(size) << " at " << k;
    }
  }
}

TEST(TransformLines, AgreesWithDirectSumsAtAnyLength) {
  std::mt19937 random(3);
  std::normal_distribution<float> normal;
  FftCells scratch;
  for (const Index length : {16, 22, 45, 127, 2 * 1009}) {
    std::vector<FftCell> lines(3 * length);
    for (FftCell& cell : lines) cell = {normal(random), normal(random)};
    std::vector<FftCell> transformed = lines;
    transform_lines(transformed, length, scratch);
    for (const Index k : {Index{0}, Index{1}, length / 3, length - 1}) {
      Complex sum = 0.0;
      for (Index j = 0; j < length; ++j) {
        sum += Complex(lines[2 * length + j]) *
               std::polar(1.0, -2.0 * std::numbers::pi * static_cast<double>(j * k) /
                                   static_cast<double>(length));
      }
      EXPECT_LT(std::abs(sum - Complex(transformed[2 * length + k])), 3e-6 * std::sqrt(length))
          << length;
    }
  }
}

TEST(TransformGrid, PrunedTransformMatchesTheFullOne) {
  constexpr Index kSide = 60;
  constexpr Index kNonzeroCount = 17;
  constexpr Index kMaxOutputIndex = 9;
  std::mt19937 random(2);
  std::normal_distribution<float> normal;
  std::vector<FftCell> full(2 * kSide * kSide * kSide);
  const auto is_within = [](Index cell, Index low, Index high) {
    return std::ranges::all_of(std::array{cell, cell / kSide, cell / kSide / kSide},
                               [&](Index i) { return (i - low) % kSide <= high - low; });
  };
  for (Index i = 0; i < std::ssize(full); ++i) {
    if (is_within(i, 0, kNonzeroCount - 1)) full[i] = {normal(random), normal(random)};
  }
  std::vector<FftCell> pruned = full;
  FftCells scratch;
  transform_grids(full.data(), 2, std::vector(3, FftAxis{kSide, kSide, kSide}), scratch);
  transform_grids(pruned.data(), 2, std::vector(3, FftAxis{kSide, kNonzeroCount, kMaxOutputIndex}),
                  scratch);
  for (Index i = 0; i < std::ssize(full); ++i) {
    if (is_within(i, -kMaxOutputIndex, kMaxOutputIndex)) {
      ASSERT_EQ(pruned[i], full[i]) << i;
    }
  }
}

}  // namespace
}  // namespace spanfit::internal
