#include "encoder/feature_modes.h"

#include "core/linalg/factorize.h"
#include "core/varpro/reduction.h"

namespace spanfit::internal {
namespace {

/// Up to this many features the modes come from QR and an SVD; above it, from the Gram matrix.
constexpr Index kMaxQrFeatures = 160;
/// A function with a smaller relative singular value is round-off, and would need huge weights.
constexpr double kMinFunctionSingularValue = 1e-8;

/// The prior standard deviation of each feature's weight. For one sine layer it falls with the
/// squared frequency, which penalises curvature as a smoothing spline does.
Vector compute_feature_prior(const std::vector<Network>& networks) {
  Vector prior = Vector::Ones(count_network_outputs(networks) + 1);
  const std::vector<Layer>& layers = networks[0].layers;
  if (networks.size() == 1 && layers.size() == 1 && layers[0].activation == Activation::kSine) {
    const Vector squared_frequencies = compute_squared_row_norms(copy_to_matrix(layers[0].weight));
    for (Index j = 0; j < squared_frequencies.size(); ++j) {
      prior(j) = 1.0 / (1.0 + 0.25 * squared_frequencies(j));
    }
  }
  return prior;
}

}  // namespace

FeatureModes::FeatureModes(const std::vector<Network>& networks, const TrainingFamily& family) {
  const Vector prior = compute_feature_prior(networks);
  const Vector sqrt_weight = family.point_weight.cwiseSqrt();
  const Matrix features = compute_encoder_features(networks, family.points);
  const auto fill_tile = [&](Index begin, Tile& tile) {
    for (Index j = 0; j < features.cols(); ++j) {
      double* column = tile.col(j);
      const double scale = prior(j);
      for (Index i = 0; i < tile.rows(); ++i) {
        column[i] = sqrt_weight(begin + i) * features(begin + i, j) * scale;
      }
    }
  };
  const bool uses_qr = features.cols() <= kMaxQrFeatures;
  Matrix reduced = reduce({features.rows(), features.cols(), 0, fill_tile},
                          uses_qr ? ReductionKind::kQr : ReductionKind::kGram)
                       .cross;
  Decomposition<double> svd = uses_qr ? compute_left_singular_vectors(transpose_matrix(reduced))
                                      : decompose_hermitian(std::move(reduced));
  for (Index j = 0; !uses_qr && j < svd.values.size(); ++j) {
    svd.values(j) = std::sqrt(std::max(svd.values(j), 0.0));
  }
  const double cutoff = (uses_qr ? kMinQrSingularValue : kMinGramSingularValue) * svd.values(0);
  const Index rank = count_above(svd.values, cutoff);
  singular_values = svd.values.head(rank);
  singular_values /= svd.values(0);
  weights = multiply_columns(multiply_rows(svd.vectors.leftCols(rank), prior),
                             svd.values.head(rank).cwiseInverse());
  values = features * weights;
}

OrthonormalBasis complete_orthonormal_basis(const Matrix& modal_weights, Index output_count,
                                            Index function_count) {
  const Index dim = modal_weights.rows() * output_count;
  function_count = std::min(function_count, dim);
  Matrix functions = transpose_matrix(modal_weights);
  functions.resize(modal_weights.cols() / output_count, dim);  // One function in each row.
  const Decomposition<double> svd = compute_left_singular_vectors(transpose_matrix(functions));
  Index count = 0;
  if (svd.values.size() > 0) {
    count = std::min(function_count,
                     count_above(svd.values, kMinFunctionSingularValue * svd.values(0)));
  }
  Matrix vectors(dim, function_count);
  std::copy_n(svd.vectors.data(), dim * count, vectors.data());
  Vector norms = Vector::Zero(function_count);
  std::copy_n(svd.values.data(), count, norms.data());
  // Gram-Schmidt on the unit vectors, with one reorthogonalisation.
  for (Index mode = 0; count < function_count && mode < dim; ++mode) {
    Vector candidate = Vector::Zero(dim);
    candidate(mode) = 1.0;
    const Matrix accepted = vectors.leftCols(count);
    for (int pass = 0; pass < 2 && count > 0; ++pass) {
      candidate -= Vector(accepted * Vector(accepted.transpose() * candidate));
    }
    if (candidate.squaredNorm() * static_cast<double>(dim) > 0.5) {
      candidate /= candidate.norm();
      std::copy_n(candidate.data(), dim, &vectors(0, count++));
    }
  }
  return {reshape_by_point(transpose_matrix(vectors), output_count), std::move(norms)};
}

}  // namespace spanfit::internal
