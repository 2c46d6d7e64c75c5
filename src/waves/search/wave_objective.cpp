#include "waves/search/wave_objective.h"

#include <algorithm>

#include "waves/objective/sweep.h"
#include "waves/selection/criterion.h"

namespace spanfit::internal {
namespace {

constexpr Index kMinBatchRowCount = 256;
/// The Gram matrix of an earlier point is reused up to this relative error.
constexpr double kMaxReusedGramError = 0.005;
/// It may then raise the cost by this fraction of one measurement's.
constexpr double kReusedGramCostTolerance = 1e-3;

/// The relative change of the Gram matrix per unit step of θ. Such a step changes a wave's phase by
/// about a radian, and so its products with other waves by about their own size. Those of an
/// undamped complex wave with itself are constant.
double estimate_gram_drift(const Problem& problem, const Fit& fit,
                           const std::vector<Matrix>& products) {
  if (problem.samples.is_real() || problem.samples.symbol || problem.has_remainder() ||
      problem.fits_speed() || std::ranges::any_of(fit.field.waves, [](const Wave& wave) {
        return wave.damped || has_imag_part(wave.vector);
      })) {
    return 1.0;
  }
  std::vector<Index> wave_indices;
  for (Index j = 0; j < fit.size(); ++j) wave_indices.insert(wave_indices.end(), 2, j);

  for (const Tangent& tangent : fit.tangents)
    wave_indices.insert(wave_indices.end(), 2, tangent.wave);
  double max_coupling = 0.0;
  for (const Matrix& gram : products) {
    Vector inverse(gram.cols());
    for (Index j = 0; j < gram.cols(); ++j) inverse(j) = 1.0 / std::max(gram(j, j), 1e-200);
    for (Index j = 0; j < gram.cols(); ++j) {
      double sum = 0.0;
      for (Index i = 0; i < gram.rows(); ++i) {
        if (wave_indices[i] != wave_indices[j]) sum += square(gram(i, j)) * inverse(i);
      }
      max_coupling = std::max(max_coupling, sum * inverse(j));
    }
  }
  // A tangent of the sphere also rotates as its wave moves.
  const double rotation = problem.space.is_sphere
                              ? 1.0 / (problem.space.high * problem.samples.half_width.minCoeff())
                              : 0.0;
  return std::min(1.0, 2.0 * std::sqrt(max_coupling) + rotation);
}

}  // namespace

WaveObjective::WaveObjective(const Problem& problem, std::mt19937_64& random, Fit fit)
    : problem_(problem),
      random_(random),
      parameterization_(problem, fit),
      ridge_(0.0),
      trial_(std::move(fit)),
      is_resumed_(true) {}

WaveObjective::WaveObjective(const Problem& problem, std::mt19937_64& random, Field field,
                             double ridge)
    : problem_(problem),
      random_(random),
      parameterization_(problem, std::move(field)),
      ridge_(ridge) {}

Fit WaveObjective::solve(const Samples& samples, const Vector& theta) const {
  Fit fit(parameterization_.linearize_at(theta), get_parameter_count());
  const std::vector<DerivativeTerm> terms = expand_derivative_terms(samples.is_real(), fit.terms);
  const double negligible = compute_round_off_cost(problem_, fit.field);
  const bool uses_all_rows = &samples == &problem_.samples;
  if (uses_all_rows && accepted_.cached_gram.products) {
    fit.cached_gram = accepted_.cached_gram;
    fit.cached_gram.error +=
        fit.cached_gram.drift * (theta - accepted_theta_).lpNorm<Eigen::Infinity>();
  }
  const double ridge = ridge_ * samples.total_weight / problem_.samples.total_weight;
  for (std::size_t g = 0; g < samples.groups.size(); ++g) {
    const ColumnGroup& group = samples.groups[g];
    const Projection<Complex>* previous = accepted_.blocks.empty() ? nullptr : &accepted_.blocks[g];
    const ComplexMatrix guess =
        previous ? predict_coef(*previous, accepted_terms_, theta - accepted_theta_)
                 : pack_coefficients(samples, group, fit.field);
    const bool ill_conditioned = previous && previous->ill_conditioned;
    Block block = sweep(samples, group, fit.field, fit.tangents, ridge,
                        uses_all_rows ? problem_.device_samples.get() : nullptr);
    if (block.cached_gram.products.size() == 0 && fit.cached_gram.products &&
        fit.cached_gram.error < kMaxReusedGramError) {
      block.cached_gram = {
          (*fit.cached_gram.products)[g], fit.cached_gram.error + kEpsilon,
          kReusedGramCostTolerance / static_cast<double>(samples.count_measurements())};
    }
    if (uses_all_rows && samples.groups.size() == 1 && block.source.features == 0) {
      block.compute_gram_system = [&](const Matrix& factors) {
        return ReducedSystem{factors, problem_.energy};
      };
    }
    fit.blocks.push_back(project_group(samples, block, guess, negligible, ill_conditioned));
    accumulate(fit.blocks.back(), terms, fit.evaluation);
    set_amplitudes(samples, group, fit.blocks.back().coef, fit.field);
  }
  return fit;
}

Evaluation WaveObjective::evaluate(const Vector& theta) {
  if (!std::exchange(is_resumed_, false)) trial_ = solve(problem_.samples, theta);
  trial_theta_ = theta;
  return trial_.evaluation;
}

Evaluation WaveObjective::evaluate_batch(const Vector& theta) {
  // A batch must still determine the coefficients well.
  const Index rows = std::max(kMinBatchRowCount, 8 * accepted_.size());
  if (rows >= problem_.samples.get_global_row_count()) return evaluate(theta);
  return solve(draw_subsample(problem_.samples, rows, random_), theta).evaluation;
}

void WaveObjective::accept() {
  accepted_ = std::move(trial_);
  accepted_theta_ = trial_theta_;
  if (std::ranges::all_of(accepted_.blocks,
                          [](const auto& block) { return block.products.size() > 0; })) {
    auto products = std::make_shared<std::vector<Matrix>>();
    for (Projection<Complex>& block : accepted_.blocks)
      products->push_back(std::exchange(block.products, {}));
    accepted_.cached_gram = {products, estimate_gram_drift(problem_, accepted_, *products)};
  }
  accepted_terms_ = expand_derivative_terms(problem_.samples.is_real(), accepted_.terms);
}

}  // namespace spanfit::internal
