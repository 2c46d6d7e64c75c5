#include "core/linalg/ridge_system.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"

namespace spanfit::internal {

RidgeSystem::RidgeSystem(Matrix gram, double ridge) : factor_(std::move(gram)) {
  for (Index i = 0; i < factor_.rows(); ++i) factor_(i, i) += ridge;
  factorize();
}

RidgeSystem::RidgeSystem(Matrix gram, const Vector& ridge) : factor_(std::move(gram)) {
  SPANFIT_ASSERT(ridge.size() == factor_.rows());
  for (Index i = 0; i < factor_.rows(); ++i) factor_(i, i) += ridge(i);
  factorize();
}

void RidgeSystem::factorize() {
  SPANFIT_ASSERT(factor_.rows() == factor_.cols());
  is_factorized_ = factorize_cholesky(factor_);
  if (!is_factorized_) factor_.setConstant(std::numeric_limits<double>::quiet_NaN());
}

Matrix RidgeSystem::solve(Matrix right_hand_side) const {
  SPANFIT_ASSERT(right_hand_side.rows() == factor_.rows());
  return solve_upper(factor_, solve_upper_adjoint(factor_, std::move(right_hand_side)));
}

Matrix RidgeSystem::invert_factor(double scale) const {
  Matrix diagonal = Matrix::Zero(factor_.rows(), factor_.cols());
  for (Index i = 0; i < diagonal.rows(); ++i) diagonal(i, i) = scale;
  return solve_upper(factor_, std::move(diagonal));
}

Matrix compute_upper_gram(const Matrix& design) {
  Matrix gram = Matrix::Zero(design.cols(), design.cols());
  add_gram(gram, design, 1.0);
  return gram;
}

}  // namespace spanfit::internal
