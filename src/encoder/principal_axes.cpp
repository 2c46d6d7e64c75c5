#include "encoder/principal_axes.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "encoder/basis_layout.h"

namespace spanfit::internal {
namespace {

/// A · S · Aᵀ
Matrix apply_congruence(const Matrix& transform, const Matrix& symmetric) {
  return Matrix(transform * symmetric) * transform.transpose();
}

/// trace(AᵀB)
double compute_frobenius_product(const Matrix& a, const Matrix& b) {
  return a.cwiseProduct(b).sum();
}

}  // namespace

PrincipalAxes::PrincipalAxes(const FunctionEncoder& encoder) {
  const Decomposition<double> gram = decompose_hermitian(to_matrix(encoder.gram));
  const Index rank = count_above(gram.values, 10.0 * kEpsilon * gram.values(0));
  require(rank > 0, "the basis is zero everywhere");
  const Matrix range = gram.vectors.leftCols(rank);
  const Vector norms = Vector(gram.values.head(rank)).cwiseSqrt();
  const Matrix to_orthonormal = transpose_matrix(multiply_columns(range, norms));
  Decomposition<double> moment =
      decompose_hermitian(apply_congruence(to_orthonormal, to_matrix(encoder.second_moment)));
  combinations = multiply_columns(range, norms.head(rank).cwiseInverse()) * moment.vectors;
  energy = std::move(moment.values);
  for (Index j = 0; j < rank; ++j) {
    energy(j) = std::max(energy(j), 0.0);
    // An eigenvector's sign is arbitrary, so its largest entry is made positive.
    const double* column = &combinations(0, j);
    const auto [low, high] = std::minmax_element(column, column + combinations.rows());
    if (*high < -*low) combinations.col(j) *= -1.0;
  }
}

FunctionEncoder change_encoder_basis(FunctionEncoder encoder, const Matrix& combinations) {
  SPANFIT_ASSERT(combinations.rows() == encoder.n_basis());
  const Matrix gram = to_matrix(encoder.gram);
  const Matrix moment = to_matrix(encoder.second_moment);
  const Matrix cross_gram = combinations.transpose() * gram;
  Matrix new_gram = cross_gram * combinations;
  encoder.gram = to_array(new_gram);
  for (Index i = 0; i < new_gram.rows(); ++i) new_gram(i, i) *= 1.0 + 1e2 * kEpsilon;
  // Maps old coefficients to those of the orthogonal projection onto the new basis.
  const Matrix projector = solve_least_squares(new_gram, cross_gram);
  Matrix complement = make_identity(gram.rows());
  complement -= Matrix(combinations * projector);
  const double measure = encoder.volume * static_cast<double>(encoder.n_outputs);
  const double lost_energy =
      compute_frobenius_product(apply_congruence(transpose_matrix(complement), gram), moment);
  EncoderSummary& summary = encoder.summary;
  const double mean_square = summary.relative_error > 0.0
                                 ? summary.mse / square(summary.relative_error)
                                 : compute_frobenius_product(gram, moment) / measure;
  summary.mse += std::max(0.0, lost_energy) / measure;
  summary.relative_error = std::sqrt(summary.mse / mean_square);
  encoder.second_moment = to_array(apply_congruence(projector, moment));
  encoder.output = to_array(combine_functions(to_matrix(encoder.output), combinations));
  return encoder;
}

}  // namespace spanfit::internal
