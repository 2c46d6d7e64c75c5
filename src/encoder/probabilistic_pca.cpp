#include "encoder/probabilistic_pca.h"

#include "core/linalg/factorize.h"
#include "core/optimize/minimize.h"
#include "core/runtime/check.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "encoder/function_fit.h"
#include "encoder/principal_components.h"

namespace spanfit::internal {
namespace {

/// The values have unit mean square, so a smaller ridge is lost in the normal equations.
constexpr double kMinLeaveOneOutRidge = 1e-14;
constexpr double kMinNoiseVariance = 1e-18;
constexpr int kMaxPpcaIterations = 30;
/// The ridge on the feature weights that makes each initial interpolant smooth.
constexpr double kInterpolantRidge = 1e-5;
/// The initialisation interpolates this many functions, or ten for each basis function if more.
constexpr Index kInterpolantCount = 300;

/// Calls `visit(worker, first_sample, fit)` for each function of a ragged family.
void for_each_function_fit(const TrainingFamily& family, const Matrix& weighted_functions,
                           bool has_mean, double ridge, int worker_count,
                           const std::function<void(int, Index, const FunctionFit&)>& visit) {
  SPANFIT_ASSERT(!family.is_shared() && weighted_functions.cols() == family.values.rows());
  parallel_for(family.count_functions(), worker_count, [&](int worker, Index begin, Index end) {
    for (Index f = begin; f < end; ++f) {
      check_cancellation();
      const Index first = family.offsets[f];
      const Index count = family.offsets[f + 1] - first;
      visit(worker, first,
            FunctionFit(weighted_functions.middleCols(first, count),
                        family.values.col(0).segment(first, count), has_mean, ridge));
    }
  });
}

/// −2 · noise_variance · log likelihood, as a function of the modal weights. The modes are
/// orthonormal, so the problem is well conditioned.
class PpcaObjective : public Objective {
 public:
  PpcaObjective(const TrainingFamily& family, const FeatureModes& modes, bool has_mean,
                double noise_variance)
      : family_(family), modes_(modes), has_mean_(has_mean), noise_variance_(noise_variance) {}

  Evaluation evaluate(const Vector& parameters) override {
    Matrix modal_weights = parameters;
    modal_weights.resize(modes_.count_modes(), parameters.size() / modes_.count_modes());
    const Matrix functions = multiply_columns(
        sample_functions(modes_.values, modal_weights, family_.output_count), family_.sqrt_weight);
    const Index basis_size = functions.rows() - (has_mean_ ? 1 : 0);
    const int worker_count = choose_worker_count(
        20.0 * static_cast<double>(functions.size() * basis_size), family_.count_functions());
    std::vector<Sums> worker_sums(worker_count, {Matrix::Zero(basis_size, basis_size)});
    Matrix half_gradient(functions.rows(), functions.cols());
    for_each_function_fit(family_, functions, has_mean_, noise_variance_, worker_count,
                          [&](int worker, Index first_sample, const FunctionFit& fit) {
                            add_function(functions, first_sample, fit, worker_sums[worker],
                                         half_gradient);
                          });
    Sums total{Matrix::Zero(basis_size, basis_size)};
    for (const Sums& sums : worker_sums) {
      total.second_moment += sums.second_moment / static_cast<double>(family_.count_functions());
      total.cost += sums.cost;
      total.squared_residual += sums.squared_residual;
      total.effective_parameter_count += sums.effective_parameter_count;
    }
    trial_ = std::move(total);
    Matrix gradient = multiply_columns(std::move(half_gradient), 2.0 * family_.sqrt_weight);
    gradient.resize(gradient.rows() * family_.output_count, gradient.cols() / family_.output_count);
    Matrix modal_gradient = modes_.values.transpose() * gradient.transpose();
    modal_gradient.resize(parameters.size(), 1);
    return {trial_.cost, modal_gradient, {}};
  }

  void accept() override { accepted_ = trial_; }

  /// The posterior mean of a aᵀ, which is the identity at the optimum.
  const Matrix& get_second_moment() const { return accepted_.second_moment; }
  double estimate_noise_variance() const {
    return accepted_.squared_residual /
           std::max(1.0, family_.count_samples() - accepted_.effective_parameter_count);
  }

 private:
  struct Sums {
    Matrix second_moment;
    double cost = 0.0;
    double squared_residual = 0.0;
    double effective_parameter_count = 0.0;
  };

  /// Adds one function's terms to `sums`, and writes its columns of `half_gradient`.
  void add_function(const Matrix& functions, Index first_sample, const FunctionFit& fit, Sums& sums,
                    Matrix& half_gradient) const {
    const Matrix& factor = fit.system.get_factor();
    const Index basis_size = factor.rows();
    const Index sample_count = fit.residual.size();
    const Matrix covariance_root = fit.system.invert_factor(std::sqrt(noise_variance_));
    const Matrix covariance = covariance_root * covariance_root.transpose();
    double log_determinant = 0.0;
    double covariance_trace = 0.0;
    for (Index j = 0; j < basis_size; ++j) {
      log_determinant += std::log(square(factor(j, j)) / noise_variance_);
      covariance_trace += covariance(j, j);
      for (Index i = 0; i < basis_size; ++i) {
        sums.second_moment(i, j) += covariance(i, j) + fit.coef(i) * fit.coef(j);
      }
    }
    const double squared_residual = fit.residual.squaredNorm();
    sums.cost += squared_residual +
                 noise_variance_ * (fit.coef.head(basis_size).squaredNorm() + log_determinant);
    sums.squared_residual += squared_residual;
    sums.effective_parameter_count += static_cast<double>(basis_size) - covariance_trace;
    for (Index i = 0; i < sample_count; ++i) {
      half_gradient.col(first_sample + i) = -fit.residual(i) * fit.coef;
    }
    half_gradient.block(0, first_sample, basis_size, sample_count).noalias() +=
        covariance * functions.block(0, first_sample, basis_size, sample_count);
  }

  const TrainingFamily& family_;
  const FeatureModes& modes_;
  bool has_mean_;
  double noise_variance_;
  Sums trial_;
  Sums accepted_;
};

/// The modal weights of a smooth interpolant of function f, with the output index running fastest.
Vector interpolate_function(const TrainingFamily& family, const FeatureModes& modes, Index f) {
  const Index output_count = family.output_count;
  const Index point_count = (family.offsets[f + 1] - family.offsets[f]) / output_count;
  const Matrix scaled_modes = multiply_rows(
      transpose_matrix(modes.values.middleRows(family.offsets[f] / output_count, point_count)),
      modes.singular_values);
  const double ridge = kInterpolantRidge * static_cast<double>(point_count) /
                       static_cast<double>(family.points.rows());
  Vector weights(modes.count_modes() * output_count);
  Vector sqrt_weight(point_count);
  Vector values(point_count);
  for (Index output = 0; output < output_count; ++output) {
    for (Index i = 0; i < point_count; ++i) {
      const Index sample = family.offsets[f] + i * output_count + output;
      sqrt_weight(i) = family.sqrt_weight(sample);
      values(i) = family.values(sample);
    }
    const FunctionFit fit(multiply_columns(scaled_modes, sqrt_weight), values, false, ridge);
    for (Index mode = 0; mode < modes.count_modes(); ++mode) {
      weights(mode * output_count + output) = modes.singular_values(mode) * fit.coef(mode);
    }
  }
  return weights;
}

}  // namespace

PpcaFit initialize_ppca(const TrainingFamily& family, const FeatureModes& modes, Index basis_size,
                        bool has_mean, std::mt19937_64& random) {
  const Index count =
      std::min(family.count_functions(), std::max(kInterpolantCount, 10 * basis_size));
  Matrix interpolants(modes.count_modes() * family.output_count, count);
  for (Index j = 0; j < count; ++j) {
    check_cancellation();
    interpolants.col(j) = interpolate_function(family, modes, j * family.count_functions() / count);
  }
  Vector mean = interpolants.rowwise().sum();
  mean /= static_cast<double>(count);
  for (Index j = 0; has_mean && j < count; ++j) interpolants.col(j) -= mean;
  const Matrix components = compute_principal_components(
      interpolants / std::sqrt(static_cast<double>(count)), basis_size, random);
  const double residual_variance =
      (interpolants.squaredNorm() / static_cast<double>(count) - components.squaredNorm()) /
      family.count_samples();
  const Matrix functions = has_mean ? concatenate_columns(components, mean) : components;
  return {reshape_by_point(transpose_matrix(functions), family.output_count),
          std::max(residual_variance, kInterpolantRidge)};
}

PpcaFit refine_ppca(const TrainingFamily& family, const FeatureModes& modes, PpcaFit fit,
                    bool has_mean, double tolerance) {
  SPANFIT_ASSERT(fit.modal_weights.rows() == modes.count_modes());
  const Index column_count = fit.modal_weights.cols();
  for (int iteration = 1;; ++iteration) {
    PpcaObjective objective(family, modes, has_mean, fit.noise_variance);
    fit.modal_weights.resize(fit.modal_weights.size(), 1);
    fit.modal_weights =
        minimize_lbfgs(
            objective, fit.modal_weights,
            {.relative_tolerance = 0.01 * tolerance, .max_iterations = 10, .curvature = 2.0})
            .theta;
    fit.modal_weights.resize(modes.count_modes(), column_count);
    // The likelihood is nearly flat in the norms of the functions, so they are set directly, by
    // whitening the coefficients (parameter-expanded EM).
    Matrix whitening = make_identity(column_count / family.output_count);
    Matrix factor = objective.get_second_moment();
    if (factorize_cholesky(factor)) {
      whitening.block(0, 0, factor.rows(), factor.rows()) = transpose_matrix(factor);
    }
    fit.modal_weights = combine_functions(fit.modal_weights, whitening);
    const double previous_variance = std::exchange(
        fit.noise_variance, std::max(objective.estimate_noise_variance(), kMinNoiseVariance));
    const double change = std::abs(previous_variance - fit.noise_variance);
    const bool is_converged = change <= tolerance * previous_variance;
    if (is_converged || iteration == kMaxPpcaIterations) {
      log_decision("probabilistic_pca", "relative_variance_change", change / previous_variance,
                   tolerance, is_converged ? "converged" : "reached the iteration limit");
      return fit;
    }
  }
}

double compute_leave_one_out_error(const TrainingFamily& family, const Matrix& functions,
                                   bool has_mean, double noise_variance) {
  const Matrix weighted = multiply_columns(functions, family.sqrt_weight);
  double sum = 0.0;
  const auto add_errors = [&](int, Index first_sample, const FunctionFit& fit) {
    const Matrix& factor = fit.system.get_factor();
    const Matrix whitened = solve_upper_adjoint<double>(
        factor, weighted.block(0, first_sample, factor.rows(), fit.residual.size()));
    for (Index i = 0; i < whitened.cols(); ++i) {
      const double leverage = whitened.col(i).squaredNorm();
      sum += square(fit.residual(i) / std::max(1.0 - leverage, 1e-12));
    }
  };
  for_each_function_fit(family, weighted, has_mean, std::max(noise_variance, kMinLeaveOneOutRidge),
                        1, add_errors);
  return sum / family.count_samples();
}

Matrix add_residual_correction(const TrainingFamily& family, const Matrix& functions, bool has_mean,
                               double noise_variance) {
  Matrix corrected = functions;
  const auto correct = [&](int, Index first_sample, const FunctionFit& fit) {
    for (Index i = 0; i < fit.residual.size(); ++i) {
      const double sqrt_weight = family.sqrt_weight(first_sample + i);
      if (sqrt_weight == 0.0) continue;
      for (Index j = 0; j < corrected.rows(); ++j) {
        corrected(j, first_sample + i) += fit.coef(j) * (fit.residual(i) / sqrt_weight);
      }
    }
  };
  for_each_function_fit(family, multiply_columns(functions, family.sqrt_weight), has_mean,
                        noise_variance, 1, correct);
  return reshape_by_point(corrected, family.output_count);
}

}  // namespace spanfit::internal
