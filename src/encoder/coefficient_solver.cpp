#include "encoder/coefficient_solver.h"

#include "core/linalg/ridge_system.h"
#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// The prior is used if the samples amplify noise this many times more than evenly spread ones.
constexpr double kMaxNoiseAmplification = 4.0;
/// The smallest noise energy, as a fraction of the family's. Its square bounds that of each axis.
constexpr double kMinNoiseEnergyFraction = 1e-13;

}  // namespace

CoefficientSolver::CoefficientSolver(const FunctionEncoder& encoder, std::optional<double> ridge)
    : encoder_(encoder), axes_(encoder) {
  if (!ridge) return;
  penalty_ = get_axes().transpose() * get_axes();
  penalty_ *= *ridge;
}

Vector CoefficientSolver::compute_prior_ridge(double total_weight, double point_count) const {
  const double energy = std::max(axes_.energy.sum(), 1e-300);
  const double noise_variance =
      std::max(encoder_.summary.mse, kMinNoiseEnergyFraction * energy / encoder_.volume);
  Vector ridge(axes_.energy.size());
  for (Index i = 0; i < ridge.size(); ++i) {
    const double variance = std::max(axes_.energy(i), square(kMinNoiseEnergyFraction) * energy);
    ridge(i) = noise_variance * total_weight / point_count * (1.0 / variance);
  }
  return ridge;
}

Matrix CoefficientSolver::solve(const Matrix& gram, Matrix right_hand_side, double total_weight,
                                double point_count) const {
  SPANFIT_ASSERT(gram.rows() == get_axes().cols());
  const bool has_ridge = penalty_.size() > 0;
  Matrix penalized = gram;
  if (has_ridge) penalized += penalty_;
  RidgeSystem system(std::move(penalized), 0.0);
  // The trace of the inverse Gram matrix is the coefficients' total variance under unit noise.
  const bool is_determined =
      system.is_factorized() &&
      (has_ridge || system.invert_factor().squaredNorm() * total_weight / encoder_.volume <
                        kMaxNoiseAmplification * static_cast<double>(gram.rows()));
  if (!is_determined) system = RidgeSystem(gram, compute_prior_ridge(total_weight, point_count));
  require(system.is_factorized(),
          "the basis overflows at x; the points may lie far outside the encoder's domain");
  return system.solve(std::move(right_hand_side));
}

}  // namespace spanfit::internal
