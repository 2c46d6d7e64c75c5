// An orthonormal basis for the span of fixed features, in which the output layer is solved.
#pragma once

#include "encoder/training_family.h"

namespace spanfit::internal {

/// The features' Gram matrix determines singular values down to this fraction of the largest.
inline constexpr double kMinGramSingularValue = 1e-7;
/// The same for a QR factorisation.
inline constexpr double kMinQrSingularValue = 1e-11;

/// Combinations of the features that are orthonormal on the weighted points, smoothest first.
struct FeatureModes {
  Matrix weights;          ///< (features, modes)
  Matrix values;           ///< features × weights: (points, modes), unweighted.
  Vector singular_values;  ///< Relative to the largest.

  FeatureModes(const std::vector<Network>& networks, const TrainingFamily& family);
  Index count_modes() const { return weights.cols(); }
};

struct OrthonormalBasis {
  Matrix modal_weights;  ///< (modes, outputs·functions)
  Vector norms;          ///< For each function its singular value in the input, or zero.
};

/// Orthonormalises the functions in `modal_weights`, (modes, outputs·functions), by SVD, and adds
/// the smoothest modes until there are `function_count` or the modes are exhausted.
OrthonormalBasis complete_orthonormal_basis(const Matrix& modal_weights, Index output_count,
                                            Index function_count);

}  // namespace spanfit::internal
