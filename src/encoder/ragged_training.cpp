// Training on ragged functions. The hidden layer is widened, and then trained, while that lowers
// the leave-one-out error of the validation functions.
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "encoder/probabilistic_pca.h"
#include "encoder/training.h"
#include "nn/validation_split.h"

namespace spanfit::internal {
namespace {

constexpr ValidationOptions kFunctionValidation{.fraction = 1.0 / 6};
/// New networks are accepted if they multiply the validation error by less than this.
constexpr double kMaxValidationErrorRatio = 0.97;
/// A smaller validation error is round-off, and ends the search.
constexpr double kMinValidationError = 1e-17;
constexpr double kSearchPpcaTolerance = 0.03;
constexpr double kFinalPpcaTolerance = 0.3 * kSearchPpcaTolerance;
constexpr Index kMinSamplesPerOutputWeight = 8;

/// The truncation error is not white noise, so it biases the maximum-likelihood basis. The final
/// solve therefore has up to this many extra functions, which absorb it and are then discarded.
constexpr Index kMaxExtraFunctions = 3;
constexpr double kMinSamplesPerCoefficient = 2.0;
constexpr double kMinErrorForExtraFunctions = 1e-8;

struct RaggedModel {
  std::vector<Network> networks;
  FeatureModes modes;
  PpcaFit fit;

  /// The functions at the points of `family`, stored by sample.
  Matrix evaluate(const TrainingFamily& family) const {
    return sample_functions(compute_encoder_features(networks, family.points),
                            modes.weights * fit.modal_weights, family.output_count);
  }
};

class RaggedTrainer {
 public:
  explicit RaggedTrainer(EncoderTraining& training)
      : training_(training), options_(training.options), family_(training.family) {
    SPANFIT_ASSERT(!family_.is_shared());
    const ValidationSplit split =
        split_for_validation(family_.count_functions(), kFunctionValidation, nullptr);
    training_set_ = select_functions(family_, split.training);
    validation_set_ =
        select_functions(family_, split.validation.empty() ? split.training : split.validation);
  }

  void run() {
    const std::vector<Index> widths = training_.list_widths(
        training_set_.count_samples() /
        static_cast<double>(kMinSamplesPerOutputWeight * options_.n_basis * family_.output_count));
    bool is_improving = true;
    for (const Index width : widths) {
      is_improving = is_improving && try_networks(training_.make_networks(width));
    }
    const RaggedModel& best = best_.value();
    training_.encoder.networks = best.networks;
    if (is_improving && training_.can_train_hidden_layers()) {
      const Matrix targets = add_residual_correction(training_set_, best.evaluate(training_set_),
                                                     options_.mean, best.fit.noise_variance);
      // The loss on these targets is not an error of the functions, so each step records the last
      // validation error instead.
      try_networks(training_.train_hidden_layers(training_set_, targets, best_error_, 0.0));
    }
    solve_on_all_functions();
  }

 private:
  RaggedModel fit_model(std::vector<Network> networks, const TrainingFamily& family,
                        double tolerance, Index extra_function_count) {
    FeatureModes modes(networks, family);
    PpcaFit fit;
    // A model with too few modes may lack some functions, so it cannot serve as a warm start.
    if (extra_function_count == 0 && best_ &&
        best_->modes.count_modes() * family.output_count >= 2 * options_.n_basis) {
      const Matrix functions = reshape_by_point(best_->evaluate(family), family.output_count);
      fit = {modes.values.transpose() * multiply_rows(functions, family.point_weight),
             best_->fit.noise_variance};
    } else {
      fit = initialize_ppca(family, modes, options_.n_basis + extra_function_count, options_.mean,
                            training_.random);
    }
    fit = refine_ppca(family, modes, std::move(fit), options_.mean, tolerance);
    return {std::move(networks), std::move(modes), std::move(fit)};
  }

  /// Keeps the networks if they lower the validation error. Returns whether to continue the search.
  bool try_networks(std::vector<Network> networks) {
    RaggedModel model = fit_model(std::move(networks), training_set_, kSearchPpcaTolerance, 0);
    const double error = compute_leave_one_out_error(
        validation_set_, model.evaluate(validation_set_), options_.mean, model.fit.noise_variance);
    training_.record_error(error);
    const double threshold = kMaxValidationErrorRatio * best_error_;
    const bool is_accepted = !best_ || error < threshold;
    log_step("try_width", "width = {}, validation_mse = {:.4g}, threshold {:.4g}: {}",
             count_network_outputs(model.networks), error, threshold,
             is_accepted ? "accepted" : "rejected");
    if (!is_accepted) return false;
    best_error_ = error;
    best_ = std::move(model);
    if (error > kMinValidationError) return true;
    log_decision("try_width", "validation_mse", error, kMinValidationError, "stopped at round-off");
    return false;
  }

  Index choose_extra_function_count() const {
    if (best_error_ < kMinErrorForExtraFunctions) return 0;
    const auto max_basis_size = static_cast<Index>(family_.count_samples() /
                                                   static_cast<double>(family_.count_functions()) /
                                                   kMinSamplesPerCoefficient);
    return std::clamp<Index>(max_basis_size - options_.n_basis, 0, kMaxExtraFunctions);
  }

  void solve_on_all_functions() {
    FunctionEncoder& encoder = training_.encoder;
    const Index extra_count = choose_extra_function_count();
    log_step("final_solve", "{} functions, with {} extra basis functions",
             family_.count_functions(), extra_count);
    const RaggedModel model =
        fit_model(best_.value().networks, family_, kFinalPpcaTolerance, extra_count);
    encoder.networks = model.networks;
    const Vector norms = training_.set_output_layer(model.modes, model.fit.modal_weights, 1.0);
    encoder.second_moment = Array<double>(norms.size(), norms.size());
    for (Index i = 0; i < norms.size(); ++i) encoder.second_moment(i, i) = square(norms(i));
    training_.update_gram();
    const double total_energy =
        split_mean(model.fit.modal_weights, family_.output_count, options_.mean)
            .basis.squaredNorm() /
        family_.point_weight.sum();
    const double kept_energy = norms.squaredNorm() / square(family_.value_scale) / encoder.volume;
    const double discarded_energy =
        extra_count > 0 ? std::max(0.0, total_energy - kept_energy) : 0.0;
    training_.set_final_error(model.fit.noise_variance +
                              discarded_energy / static_cast<double>(family_.output_count));
  }

  EncoderTraining& training_;
  const EncoderOptions& options_;
  const TrainingFamily& family_;
  TrainingFamily training_set_;
  TrainingFamily validation_set_;
  std::optional<RaggedModel> best_;
  double best_error_ = kInfinity;
};

}  // namespace

void train_on_ragged_points(EncoderTraining& training) { RaggedTrainer(training).run(); }

}  // namespace spanfit::internal
