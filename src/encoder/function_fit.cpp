#include "encoder/function_fit.h"

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// Keeps the Gram matrix positive definite when the ridge is below its round-off.
constexpr double kRelativeDiagonalJitter = 1e-14;

Matrix compute_jittered_gram(const Eigen::Ref<const Matrix>& functions, bool has_mean) {
  const auto basis = functions.topRows(functions.rows() - (has_mean ? 1 : 0));
  Matrix gram = basis * basis.transpose();
  for (Index i = 0; i < gram.rows(); ++i) gram(i, i) *= 1.0 + kRelativeDiagonalJitter;
  return gram;
}

}  // namespace

FunctionFit::FunctionFit(const Eigen::Ref<const Matrix>& functions, Vector values, bool has_mean,
                         double ridge)
    : system(compute_jittered_gram(functions, has_mean), ridge),
      coef(Vector::Ones(functions.rows())),
      residual(std::move(values)) {
  SPANFIT_ASSERT(residual.size() == functions.cols());
  const Index basis_size = system.get_factor().rows();
  const auto basis = functions.topRows(basis_size);
  for (Index i = 0; has_mean && i < residual.size(); ++i) residual(i) -= functions(basis_size, i);
  const Matrix solution = system.solve(basis * residual);
  std::copy_n(solution.data(), basis_size, coef.data());
  residual.noalias() -= basis.transpose() * coef.head(basis_size);
}

}  // namespace spanfit::internal
