// On a shared grid the optimal basis is the truncated SVD of the training values. The hidden layer
// is widened until its features reproduce that basis, and is trained only if no width suffices.
#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "core/runtime/log.h"
#include "encoder/initialization.h"
#include "encoder/principal_components.h"
#include "encoder/training.h"

namespace spanfit::internal {
namespace {

/// The tolerance is (this + n_basis / function count) times the truncation cost. The second term is
/// the fraction by which the SVD's training error underestimates its test error.
constexpr double kMinRelativeCostTolerance = 0.005;
/// The tolerance per sample if the truncation cost is round-off.
constexpr double kExactRankTolerance = 1e-22;
/// The features' round-off per sample, which no width reduces.
constexpr double kFeatureRoundOffCost = 1e-18;
/// Gradient steps cannot reduce a smaller cost per sample.
constexpr double kMinTrainableCost = 1e-10;
/// The fraction of the tolerance by which the smoothing ridge may raise the cost.
constexpr double kSmoothingToleranceFraction = 0.3;

/// Costs are weighted sums of squared errors over the whole family.
struct SvdTargets {
  /// The singular vectors times their singular values, and then any mean: by point, unweighted.
  Matrix values;
  double truncation_cost = 0.0;  ///< The cost with exactly these functions.
  double cost_tolerance = 0.0;   ///< A negligible addition to it.
};

SvdTargets compute_svd_targets(const TrainingFamily& family, const EncoderOptions& options,
                               std::mt19937_64& random) {
  SPANFIT_ASSERT(family.is_shared());
  const auto function_count = static_cast<double>(family.count_functions());
  const Vector mean = options.mean ? family.compute_mean() : Vector();
  Matrix centered = family.values;
  for (Index j = 0; options.mean && j < centered.cols(); ++j) centered.col(j) -= mean;
  Matrix functions = compute_principal_components(centered, options.n_basis, random, family.ranks);
  SvdTargets targets;
  targets.truncation_cost =
      std::max(0.0, sum_over_ranks(family.ranks, centered.squaredNorm()) - functions.squaredNorm());
  const bool is_exact = targets.truncation_cost < 1e2 * kEpsilon * family.count_samples();
  targets.cost_tolerance = is_exact
                               ? kExactRankTolerance * family.count_samples()
                               : (kMinRelativeCostTolerance + options.n_basis / function_count) *
                                     targets.truncation_cost;
  log_step("truncated_svd", "rank = {}, relative_mse = {:.4g}", functions.cols(),
           targets.truncation_cost / family.count_samples());
  if (options.mean) {
    functions = concatenate_columns(functions, Vector(std::sqrt(function_count) * mean));
  }
  Vector inverse_weight = family.sqrt_weight;
  for (double& weight : as_span(inverse_weight)) weight = weight > 0.0 ? 1.0 / weight : 0.0;
  targets.values = reshape_by_point(
      transpose_matrix(multiply_rows(std::move(functions), inverse_weight)), family.output_count);
  return targets;
}

struct TargetFit {
  FeatureModes modes;
  Matrix modal_weights = {};
  double excess_cost = 0.0;  ///< Over the truncation cost, before smoothing.
};

/// Ridge regression of the targets on the modes, with the largest ridge that the tolerance allows.
TargetFit fit_svd_targets(FeatureModes modes, const Vector& point_weight,
                          const SvdTargets& targets) {
  const Matrix projection = modes.values.transpose() * multiply_rows(targets.values, point_weight);
  const Vector mode_energy = compute_squared_row_norms(projection);
  Matrix residual = modes.values * projection;
  residual -= targets.values;
  const double residual_cost = point_weight.dot(compute_squared_row_norms(residual));
  const auto get_shrinkage = [&](Index mode, double ridge) {
    return ridge / (square(modes.singular_values(mode)) + ridge);
  };
  const auto compute_cost = [&](double ridge) {
    double cost = 0.0;
    for (Index mode = 0; mode < mode_energy.size(); ++mode) {
      cost += square(get_shrinkage(mode, ridge)) * mode_energy(mode);
    }
    return residual_cost + cost;
  };
  // A smaller ridge gives weights so large that the basis loses orthonormality, which is acceptable
  // only for a family of exact rank.
  const bool is_exact = targets.cost_tolerance < kEpsilon * mode_energy.sum();
  double ridge = square(is_exact ? kMinQrSingularValue : 10.0 * kMinGramSingularValue);
  const double excess_cost = compute_cost(ridge);
  const double max_cost = excess_cost + kSmoothingToleranceFraction * targets.cost_tolerance;
  while (ridge < 1.0 && compute_cost(2.0 * ridge) < max_cost) ridge *= 2.0;
  Vector filter(mode_energy.size());
  for (Index mode = 0; mode < filter.size(); ++mode)
    filter(mode) = 1.0 - get_shrinkage(mode, ridge);
  return {std::move(modes), multiply_rows(projection, filter), excess_cost};
}

class SharedGridTrainer {
 public:
  explicit SharedGridTrainer(EncoderTraining& training)
      : training_(training),
        family_(training.family),
        targets_(compute_svd_targets(family_, training.options, training.random)),
        sample_count_(family_.count_samples()),
        tolerance_(std::max(targets_.cost_tolerance, kFeatureRoundOffCost * sample_count_)) {}

  void run() {
    search_widths();
    const double threshold = std::max(2.0 * tolerance_, kMinTrainableCost * sample_count_);
    const bool needs_training = get_excess_cost() > threshold;
    log_decision("train_hidden_layers", "excess_mse", get_excess_cost() / sample_count_,
                 threshold / sample_count_, needs_training ? "needed" : "not needed");
    if (needs_training && training_.can_train_hidden_layers()) {
      try_networks(training_.train_hidden_layers(
          family_, targets_.values, targets_.truncation_cost / sample_count_,
          static_cast<double>(family_.points.rows()) / sample_count_));
    }
    const TargetFit& best = best_.value();
    training_.set_output_layer(best.modes, best.modal_weights,
                               1.0 / std::sqrt(static_cast<double>(family_.count_functions())));
  }

 private:
  double get_excess_cost() const { return best_ ? best_->excess_cost : kInfinity; }

  void search_widths() {
    const std::vector<Index> widths =
        training_.list_widths(1.2 * static_cast<double>(family_.points.rows()));
    for (const Index width : widths) {
      if (get_excess_cost() > tolerance_) try_networks(training_.make_networks(width));
    }
    // Sines have uniform resolution. On a graded 1D grid, such as a logarithmic one, tanh units at
    // the quantiles of the points are more accurate.
    if (training_.options.activation || widths[0] == 0 || family_.points.cols() > 1) return;
    EncoderOptions tanh_options = training_.options;
    tanh_options.activation = Activation::kTanh;
    for (const Index width : widths) {
      if (get_excess_cost() > tolerance_) {
        try_networks(make_initial_networks(tanh_options, family_.points, width, training_.random));
      }
    }
  }

  /// Keeps the networks if they lower the cost.
  void try_networks(std::vector<Network> networks) {
    TargetFit fit = fit_svd_targets({networks, family_}, family_.point_weight, targets_);
    training_.record_error((targets_.truncation_cost + fit.excess_cost) / sample_count_);
    const bool is_better = !best_ || fit.excess_cost < best_->excess_cost;
    log_step("try_width", "width = {}, activation = {}, excess_mse = {:.4g}, threshold {:.4g}: {}",
             count_network_outputs(networks), to_string(networks[0].layers.back().activation),
             fit.excess_cost / sample_count_, tolerance_ / sample_count_,
             fit.excess_cost <= tolerance_ ? "accepted"
             : is_better                   ? "best so far"
                                           : "rejected");
    if (!is_better) return;
    best_ = std::move(fit);
    training_.encoder.networks = std::move(networks);
  }

  EncoderTraining& training_;
  const TrainingFamily& family_;
  SvdTargets targets_;
  double sample_count_;
  double tolerance_;
  std::optional<TargetFit> best_;
};

}  // namespace

void train_on_shared_grid(EncoderTraining& training) { SharedGridTrainer(training).run(); }

}  // namespace spanfit::internal
