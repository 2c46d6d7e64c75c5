// Minimises from theta0, classifies the end point, and restarts elsewhere if it is unreliable.
#include <random>

#include "core/linalg/validate.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"
#include "core/varpro/uncertainty.h"
#include "separable/result.h"

namespace spanfit::internal {

namespace separable {
namespace {

/// A residual within this factor of the round-off of y counts as an exact fit.
constexpr double kMaxExactResidualRatio = 100.0;
/// A minimisation has stalled if it stops more than this many standard errors from the optimum that
/// the Gauss-Newton model predicts.
constexpr double kMaxConvergedDistance = 0.03;
constexpr int kDefaultMaxRestarts = 12;
/// A parameter is undetermined if its standard error is this many times its initial and final
/// magnitudes. The model is then not evaluated at that distance, where it may fail.
constexpr double kMaxRelativeStandardError = 1e3;

/// A restart multiplies θ₀ by `scale`, and each parameter by a log-normal factor.
struct Perturbation {
  double log_deviation;
  double scale;
};
/// Used cyclically. A poor θ₀ is usually in a neighbouring basin, or wrong by orders of magnitude.
constexpr std::array<Perturbation, 6> kRestartPerturbations{
    {{0.1, 1.0}, {0.5, 1.0}, {0.1, 0.1}, {0.1, 10.0}, {0.1, 0.01}, {2.0, 1.0}}};

double get_exact_fit_cost(const Problem& problem) {
  return square(kMaxExactResidualRatio) * problem.get_round_off_cost();
}

/// The parameters whose standard error exceeds their magnitude and is an inadmissible step. The
/// first test alone would flag a well-determined parameter near zero.
template <class Scalar>
std::vector<Index> find_undetermined(const Problem& problem, SeparableObjective<Scalar>& objective,
                                     const LocalMinimum& minimum, const Matrix& hessian) {
  const double sigma = std::sqrt(std::max(minimum.cost, get_exact_fit_cost(problem)) *
                                 problem.get_relative_cost_per_variance());
  std::vector<Index> undetermined;
  for (Index p = 0; p < problem.count_free_parameters(); ++p) {
    const double standard_error = sigma * minimum.covariance_root.row(p).norm();
    const double magnitude = std::abs(minimum.theta(p));
    const auto can_step = [&](double sign) {
      Vector theta = minimum.theta;
      theta(p) += sign * standard_error;
      return objective.is_admissible(problem.clamp_to_bounds(theta));
    };
    const double max_error =
        kMaxRelativeStandardError * std::max(magnitude, std::abs(problem.start(p)));
    if (!(hessian(p, p) > 0.0) || (problem.start(p) != 0.0 && standard_error > max_error) ||
        (standard_error > magnitude && !(can_step(1.0) && can_step(-1.0)))) {
      log_decision("find_undetermined", "standard_error", standard_error, magnitude,
                   fmt::format("theta[{}] is undetermined", problem.free_indices[p]));
      undetermined.push_back(problem.free_indices[p]);
    }
  }
  return undetermined;
}

SeparableStop classify_stop(const Problem& problem, const Minimum& minimum,
                            const MinimizerOptions& options) {
  const double cost = minimum.evaluation.cost;
  const double exact_cost = get_exact_fit_cost(problem);
  if (cost <= exact_cost) {
    log_decision("stop", "cost", cost, exact_cost, to_string(SeparableStop::kExact));
    return SeparableStop::kExact;
  }
  if (!minimum.converged && problem.count_free_parameters() > 0) {
    log_decision("stop", "evaluations", minimum.evaluations, options.max_iterations,
                 to_string(SeparableStop::kMaxIterations));
    return SeparableStop::kMaxIterations;
  }
  const double reduction =
      predict_remaining_reduction(remove_active_bounds(minimum.evaluation, minimum.theta, options));
  const double max_distance = std::max(kMaxConvergedDistance, 2.0 * problem.options.tolerance);
  const double threshold =
      square(max_distance) * problem.get_relative_cost_per_variance() * cost + exact_cost;
  const SeparableStop reason =
      reduction <= threshold ? SeparableStop::kConverged : SeparableStop::kStalled;
  log_decision("stop", "predicted_reduction", reduction, threshold, to_string(reason));
  return reason;
}

/// The cost of the result is infinite if the model is not finite at `start`.
template <class Scalar>
LocalMinimum minimize_from(const Problem& problem, SeparableObjective<Scalar>& objective,
                           Vector start, int& evaluation_count) {
  const MinimizerOptions options{.relative_tolerance = square(problem.options.tolerance) *
                                                       problem.get_relative_cost_per_variance(),
                                 .min_tolerance = problem.get_round_off_cost(),
                                 .max_iterations = problem.options.max_iterations,
                                 .lower = problem.lower,
                                 .upper = problem.upper,
                                 .round_off_cost = problem.get_round_off_cost()};
  objective.reset();
  const Minimum minimum = minimize_levenberg_marquardt(objective, std::move(start), options);
  evaluation_count += minimum.evaluations;
  LocalMinimum result;
  if (!std::isfinite(minimum.evaluation.cost)) return result;
  result.theta = minimum.theta;
  result.cost = minimum.evaluation.cost;
  result.covariance_root = compute_covariance_root(minimum.evaluation.hessian);
  result.sets = objective.get_solution();
  result.reason = classify_stop(problem, minimum, options);
  result.undetermined = find_undetermined(problem, objective, result, minimum.evaluation.hessian);
  return result;
}

/// A parameter that is zero in θ₀ takes its scale from `best_theta`.
Vector perturb_start(const Problem& problem, const Vector& best_theta, Perturbation perturbation,
                     std::mt19937& random) {
  std::normal_distribution<double> normal(0.0, perturbation.log_deviation);
  Vector start = perturbation.scale * problem.start;
  for (Index p = 0; p < start.size(); ++p) {
    const double scale = best_theta(p) == 0.0 ? 1.0 : best_theta(p);
    start(p) = start(p) == 0.0 ? scale * normal(random) : start(p) * std::exp(normal(random));
  }
  return problem.clamp_to_bounds(start);
}

bool should_restart(const Problem& problem, const LocalMinimum& best, int restart_count) {
  const SeparableOptions& options = problem.options;
  if (problem.count_free_parameters() == 0 || best.reason == SeparableStop::kExact) return false;
  if (!options.restarts && (best.is_reliable() || options.max_iterations == 0)) return false;
  const int max_restarts = options.restarts.value_or(kDefaultMaxRestarts);
  const bool is_below_limit = restart_count < max_restarts;
  log_decision("restart", "restarts", restart_count, max_restarts,
               is_below_limit ? "perturbing theta0" : "reached the limit");
  return is_below_limit;
}

template <class Scalar>
SeparableFit minimize_with_restarts(const Problem& problem) {
  log_step("fit_separable", "{} free parameters, {} basis functions, {} data sets",
           problem.count_free_parameters(), problem.model.n_basis, problem.data.size());
  SeparableObjective<Scalar> objective(problem);
  int evaluation_count = 0;
  LocalMinimum best = minimize_from(problem, objective, problem.start, evaluation_count);
  require(std::isfinite(best.cost), "at theta0, {}", objective.get_failure());

  std::optional<std::mt19937> random;  // Seeding it takes as long as a step of a small fit.
  int restart_count = 0;
  for (; should_restart(problem, best, restart_count); ++restart_count) {
    if (!random) random.emplace();
    const Perturbation perturbation =
        kRestartPerturbations[restart_count % kRestartPerturbations.size()];
    const Vector start = perturb_start(problem, best.theta, perturbation, *random);
    LocalMinimum candidate = minimize_from(problem, objective, start, evaluation_count);
    // Among equal fits the earliest is kept, since that from θ₀ has its terms in the caller's
    // order.
    const double threshold =
        (1.0 - square(kMaxConvergedDistance) * problem.get_relative_cost_per_variance()) *
        best.cost;
    const bool is_better = candidate.cost < threshold;
    log_decision("restart", "cost", candidate.cost, threshold, is_better ? "accepted" : "rejected");
    if (is_better) best = std::move(candidate);
  }
  log_step("fit_separable", "finished with stop_reason = {}, cost = {:.4g}, restarts = {}",
           to_string(best.reason), best.cost, restart_count);
  SeparableFit fit = make_result(problem, best);
  fit.summary.iterations = evaluation_count;
  fit.summary.restarts = restart_count;
  fit.summary.basis_calls = objective.count_basis_calls();
  return fit;
}

template <class Scalar, class Stored>
Columns<Scalar> as_columns(Stored& matrix) {
  return {reinterpret_cast<Scalar*>(matrix.data()), matrix.rows() / kParts<Scalar>, matrix.cols()};
}

template <class Scalar>
Model erase_scalar_type(const SeparableModel<Scalar>& typed) {
  Model model{kParts<Scalar>, typed.n_basis, typed.has_offset, typed.nonzero, {}, {}};
  if (typed.basis) {
    model.basis = [&typed](const BasisPoint& at, Matrix& basis) {
      typed.basis(at, as_columns<Scalar>(basis));
    };
  }
  if (typed.jacobian) {
    model.jacobian = [&typed](const BasisPoint& at, const Matrix& basis, Matrix& out) {
      typed.jacobian(at, as_columns<const Scalar>(basis), as_columns<Scalar>(out));
    };
  }
  return model;
}

}  // namespace
}  // namespace separable

}  // namespace spanfit::internal

// GCC takes the visibility of a template from its definition.
#pragma GCC visibility push(default)
namespace spanfit {

using namespace internal;

template <class Scalar>
SeparableFit fit_separable(const SeparableModel<Scalar>& model, const std::vector<double>& theta0,
                           const std::vector<DataSet>& data, const SeparableOptions& options) {
  const ExecutionScope scope(options.execution);
  return separable::minimize_with_restarts<Scalar>(
      {separable::erase_scalar_type(model), theta0, data, options});
}

template SeparableFit fit_separable(const SeparableModel<double>&, const std::vector<double>&,
                                    const std::vector<DataSet>&, const SeparableOptions&);
template SeparableFit fit_separable(const SeparableModel<Complex>&, const std::vector<double>&,
                                    const std::vector<DataSet>&, const SeparableOptions&);

}  // namespace spanfit
#pragma GCC visibility pop
