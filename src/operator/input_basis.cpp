// If the coefficients a have second moment C, and the map has the mean squared Jacobian
// H = mean(JᵀJ), then the n coordinates that best determine the output are vᵀ C^-½ a, for the
// leading eigenvectors v of C^½ H C^½. H = I gives the principal components. This is the active
// subspace of Zahm, Constantine, Prieur and Marzouk.
#include "operator/input_basis.h"

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "encoder/principal_axes.h"
#include "nn/network.h"
#include "operator/coefficient_map.h"
#include "operator/network_map.h"

namespace spanfit::internal {
namespace {

/// Further candidates would have negligible variance.
constexpr Index kCandidatesPerFunction = 2;
/// A ragged function needs this many samples for each coefficient.
constexpr Index kMinSamplesPerCandidate = 2;
/// The mean squared Jacobian is estimated from this many functions.
constexpr Index kMaxJacobianSamples = 128;
/// The weight of the input variance relative to the output sensitivity. It orders the directions
/// that the outputs do not depend on, which noise would otherwise order.
constexpr double kInputVarianceWeight = 1e-3;

/// mean(JᵀJ), up to a positive factor.
Matrix compute_mean_squared_jacobian(const CoefficientMap& map, const Matrix& inputs) {
  const Matrix points = inputs.topRows(std::min(inputs.rows(), kMaxJacobianSamples));
  const Index output_count = map.linear.rows;
  Matrix jacobians(points.rows() * output_count, points.cols());
  for (Index axis = 0; axis < points.cols(); ++axis) {
    check_cancellation();
    const Matrix derivative = map.network.layers.empty()
                                  ? Matrix(Matrix::Zero(points.rows(), output_count))
                                  : differentiate_network(map.network, points, axis);
    for (Index i = 0; i < derivative.size(); ++i) {
      jacobians(i, axis) = map.linear(i / points.rows(), axis) + derivative(i);
    }
  }
  jacobians /= compute_rms_row_norm(jacobians);
  return jacobians.transpose() * jacobians;
}

/// An orthonormal basis of the active subspace of this dimension.
Matrix compute_active_subspace(const CoefficientMap& map, const Matrix& inputs, Index dim) {
  const Decomposition<double> svd = compute_left_singular_vectors(transpose_matrix(inputs));
  const double total_deviation = svd.values.norm();
  Vector deviation(svd.values.size());
  Vector inverse_deviation(svd.values.size());
  for (Index i = 0; i < deviation.size(); ++i) {
    deviation(i) = std::max(svd.values(i) / total_deviation, kEncoderRoundOff);
    inverse_deviation(i) = 1.0 / deviation(i);
  }
  const Matrix moment_root = multiply_columns(svd.vectors, deviation);
  Matrix sensitivity =
      Matrix(moment_root.transpose() * compute_mean_squared_jacobian(map, inputs)) * moment_root;
  if (const double trace = sensitivity.trace(); trace > 0.0) sensitivity /= trace;
  for (Index i = 0; i < deviation.size(); ++i) {
    sensitivity(i, i) += kInputVarianceWeight * square(deviation(i));
  }
  const Matrix leading = decompose_hermitian(std::move(sensitivity)).vectors.middleCols(0, dim);
  return compute_left_singular_vectors<double>(multiply_columns(svd.vectors, inverse_deviation) *
                                               leading)
      .vectors;
}

double compute_total_energy(const FunctionEncoder& encoder) {
  return to_matrix(encoder.second_moment).trace();
}

}  // namespace

int choose_candidate_count(const Functions& inputs, int basis_size) {
  const Index max_count_by_samples =
      inputs.is_shared()
          ? inputs.values.cols
          : inputs.values.rows * inputs.values.cols / (kMinSamplesPerCandidate * inputs.count());
  const Index count =
      std::min({kCandidatesPerFunction * basis_size, max_count_by_samples, inputs.count() / 2});
  return static_cast<int>(std::max<Index>(basis_size, count));
}

FunctionEncoder choose_input_basis(const FunctionEncoder& candidates, const Functions& inputs,
                                   const Matrix& output_coef, const OperatorOptions& options,
                                   std::vector<std::string>& notes) {
  if (candidates.n_basis() <= options.n_basis_in) return candidates;
  FunctionEncoder principal_basis = candidates.trim(options.n_basis_in);
  const double total_energy = compute_total_energy(candidates);
  const double lost_energy = total_energy - compute_total_energy(principal_basis);
  if (output_coef.rows() < kMinPairsForComparison) {
    log_decision("active_subspace", "pairs", static_cast<double>(output_coef.rows()),
                 kMinPairsForComparison, "skipped");
    return principal_basis;
  }
  const bool is_lossless = lost_energy <= square(kEncoderRoundOff) * total_energy;
  log_decision("active_subspace", "truncated_energy_fraction", lost_energy / total_energy,
               square(kEncoderRoundOff), is_lossless ? "skipped" : "testing");
  if (is_lossless) return principal_basis;

  // Pilot maps, trained for one round, choose the subspace and then compare the two bases on
  // validation pairs that had no part in that choice.
  OperatorOptions pilot_options = options;
  pilot_options.max_steps = std::min(options.max_steps, kStepsPerRound);
  // A network converges in fewer steps if it only corrects a linear map.
  if (options.mapping == Mapping::kNetwork) pilot_options.mapping = Mapping::kAuto;
  const auto encode_and_split = [&](const FunctionEncoder& encoder) {
    const EncodeOptions encode_options{.ridge = {}, .execution = options.execution};
    return split_pairs({to_matrix(encoder.encode(inputs, encode_options)), output_coef},
                       options.seed);
  };
  const auto fit_pilot_map = [&](std::string_view name, const PairSplit& split) {
    const Subtask subtask(name);
    return fit_coefficient_map(split.training, pilot_options).map;
  };
  const auto validate_basis = [&](std::string_view name, const FunctionEncoder& encoder) {
    const PairSplit split = encode_and_split(encoder);
    return compute_map_errors(fit_pilot_map(name, split), split.validation);
  };
  const PairSplit split = encode_and_split(candidates);
  const Matrix subspace = compute_active_subspace(fit_pilot_map("pilot_map_on_candidates", split),
                                                  split.training.inputs, options.n_basis_in);
  FunctionEncoder active_basis = change_encoder_basis(candidates, subspace).orthonormalized();
  const Vector active_errors = validate_basis("pilot_map_on_active_subspace", active_basis);
  const Vector principal_errors = validate_basis("pilot_map_on_principal_axes", principal_basis);
  if (!is_significant_improvement(active_errors, principal_errors, "active_subspace")) {
    return principal_basis;
  }
  notes.emplace_back("The input basis is chosen for its influence on the outputs.");
  return active_basis;
}

}  // namespace spanfit::internal
