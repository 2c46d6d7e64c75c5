// Detects waves that are linearly dependent, or that cancel each other.
#pragma once

#include <optional>

#include "waves/selection/criterion.h"

namespace spanfit::internal {

/// The Gram matrix of the normalised basis functions, summed over the blocks.
struct BasisGram {
  ComplexMatrix matrix;
  std::vector<Index> wave_indices;  ///< Of each function; −1 for the intercept.
};

BasisGram compute_basis_gram(const Problem& problem, const Fit& fit);

/// The unfrozen wave with the largest weight in a Gram eigenvector below `prune_tolerance`.
std::optional<Index> find_dependent_wave(const Problem& problem, const Fit& fit);

/// The strongest wave whose energy far exceeds the field's and whose amplitude is undetermined.
std::optional<Index> find_cancelling_wave(const SelectionCriterion& criterion, const Fit& fit);

/// Whether some waves are dependent, or their energies sum to over twice the field's.
bool has_redundant_waves(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal
