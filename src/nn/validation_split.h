// Division of a data set into training and validation examples.
#pragma once

#include <limits>
#include <random>
#include <vector>

#include "spanfit/array.h"

namespace spanfit::internal {

struct ValidationOptions {
  double fraction = 0.0;  ///< Of the examples used, rounded down. At most 1/3.
  /// Raises the size of the validation set, but never above a third of the examples used.
  Index min_validation_count = 0;
  /// Examples beyond this number go to neither set.
  Index max_example_count = std::numeric_limits<Index>::max();
};

/// Disjoint sets of example indices.
struct ValidationSplit {
  std::vector<Index> training;
  std::vector<Index> validation;
};

/// With `random`, shuffles the examples and takes the first for validation. With null, keeps their
/// order and takes the last of every ⌊1 / fraction⌋ (systematic sampling).
ValidationSplit split_for_validation(Index example_count, const ValidationOptions& options,
                                     std::mt19937_64* random);

}  // namespace spanfit::internal
