// Probabilistic principal component analysis for ragged functions, which form no matrix to
// decompose. The basis Φ maximises the likelihood of f = Φa + noise with a ~ N(0, I). Each function
// is then a ridge regression whose ridge is the noise variance.
#pragma once

#include "encoder/feature_modes.h"

namespace spanfit::internal {

struct PpcaFit {
  Matrix modal_weights;  ///< (modes, outputs·functions); any mean is the last function.
  double noise_variance = 0.0;
};

/// The principal components of smooth interpolants of the individual functions.
PpcaFit initialize_ppca(const TrainingFamily& family, const FeatureModes& modes, Index basis_size,
                        bool has_mean, std::mt19937_64& random);

/// Iterates until the relative change of the noise variance is at most `tolerance`.
PpcaFit refine_ppca(const TrainingFamily& family, const FeatureModes& modes, PpcaFit fit,
                    bool has_mean, double tolerance);

/// The mean square error at each sample when it is omitted from its function's regression.
/// `functions` is stored by sample, unweighted.
double compute_leave_one_out_error(const TrainingFamily& family, const Matrix& functions,
                                   bool has_mean, double noise_variance);

/// `functions` plus coefficient × residual at each sample, stored by point. These are the targets
/// for training the hidden layers.
Matrix add_residual_correction(const TrainingFamily& family, const Matrix& functions, bool has_mean,
                               double noise_variance);

}  // namespace spanfit::internal
