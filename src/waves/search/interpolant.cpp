#include "waves/search/interpolant.h"

#include <set>

#include "waves/objective/make_problem.h"
#include "waves/search/refine.h"

namespace spanfit::internal {
namespace {

/// A larger interpolant takes longer than the search that it would shorten.
constexpr Index kMaxInterpolantFunctionCount = 420;

double compute_rms_error(const Problem& problem, const Fit& fit) {
  return std::sqrt(fit.cost() / problem.samples.total_weight /
                   static_cast<double>(problem.samples.columns()));
}

FieldInterpolant solve_interpolant(const Problem& problem, SearchState& state, const Field& field,
                                   Index row_count, double relative_ridge) {
  const Problem reduced = row_count < problem.samples.get_global_row_count()
                              ? make_subproblem(problem, row_count, state.random)
                              : problem;
  Fit fit =
      solve_coefficients(reduced, state, field, relative_ridge * reduced.samples.total_weight);
  const double rms_error = compute_rms_error(reduced, fit);
  return {std::move(fit.field), rms_error};
}

}  // namespace

std::vector<ComplexPoint> choose_interpolant_wavevectors(const Problem& problem, const Fit& fit) {
  const Samples& samples = problem.samples;
  std::vector<ComplexPoint> vectors;
  constexpr double kNearlyExactCostFraction = 1e-9;
  const bool is_nearly_exact = fit.cost() < kNearlyExactCostFraction * problem.energy;
  if (problem.space.is_sphere && samples.dim() == 2) {
    // Bessel functions of higher order are below 1e-10 on the samples, or below round-off if the
    // fit is nearly exact.
    const double margin = is_nearly_exact ? 7.5 : 4.0;
    const double phase = problem.space.high * samples.half_width.norm();
    const double orders =
        std::min(phase + margin * std::cbrt(phase) + 5.0, 1.0 * kMaxInterpolantFunctionCount);
    const auto half = static_cast<Index>(orders);
    for (Index j = 0; j < (samples.is_real() ? half : 2 * half); ++j) {
      const Complex direction =
          std::polar(problem.space.high, kPi * static_cast<double>(j) / static_cast<double>(half));
      vectors.emplace_back(ComplexPoint{{direction.real(), direction.imag()}});
    }
  } else if (!problem.space.is_sphere && samples.dim() == 1) {
    // A grid 1.5 times finer than the resolution, with enough margin for eight digits, or for full
    // precision if the fit is nearly exact.
    const Index margin = is_nearly_exact ? 16 : 7;
    const double step = kPi / (1.5 * samples.half_width(0));
    std::set<Index> nodes;
    for (const Wave& wave : fit.field.waves) {
      const double k = wave.vector(0).real();
      const Index nearest = std::lround((samples.is_real() ? std::abs(k) : k) / step);
      for (Index i = nearest - margin; i <= nearest + margin; ++i) {
        if (i >= 0 || !samples.is_real()) nodes.insert(i);
      }
    }
    for (const Index i : nodes)
      vectors.emplace_back(ComplexPoint::Constant(1, step * (static_cast<double>(i) + 0.5)));
  }
  const Index functions = std::ssize(vectors) * (samples.is_real() ? 2 : 1);
  if (functions > kMaxInterpolantFunctionCount || 3 * functions > 2 * samples.active_row_count)
    vectors.clear();
  return vectors;
}

FieldInterpolant fit_interpolant(const Problem& problem, SearchState& state, const Fit& fit) {
  const Samples& samples = problem.samples;
  const double fit_error = compute_rms_error(problem, fit);
  const std::vector<ComplexPoint> vectors = choose_interpolant_wavevectors(problem, fit);
  if (vectors.empty()) return {fit.field, fit_error};

  Field dense = fit.field.copy_without_waves();
  for (const ComplexPoint& vector : vectors) dense.waves.push_back(problem.make_wave(vector));
  // Undamped waves approximate a stronger decay only with huge amplitudes.
  constexpr double kMaxApproximatedDecay = 4.0;
  for (const Wave& wave : fit.field.waves) {
    if (compute_corner_decay(samples, wave.vector) > kMaxApproximatedDecay)
      dense.waves.push_back(problem.make_wave(wave.vector));
  }
  for (Wave& wave : dense.waves) wave.frozen = true;

  // The ridge that Cholesky needs leaves an error near 1e-6, so nearly exact data use QR.
  constexpr double kCholeskyRidge = 1e-9;
  constexpr double kQrRidge = 1e-24;
  constexpr double kNearlyExactCostFraction = 1e-8;
  constexpr Index kMaxCheapQrSize = 100;
  constexpr Index kMaxRetryQrSize = 64;
  const Index function_count = dense.size() * samples.get_functions_per_wave();
  const auto solve_by_qr = [&] {
    return solve_interpolant(problem, state, dense, 4 * function_count, kQrRidge);
  };
  const bool is_nearly_exact =
      fit.cost() <
      (function_count <= kMaxCheapQrSize ? 1e-4 : kNearlyExactCostFraction) * problem.energy;
  FieldInterpolant result =
      is_nearly_exact
          ? solve_by_qr()
          : solve_interpolant(problem, state, dense, std::max<Index>(1024, 8 * function_count),
                              kCholeskyRidge);
  const bool is_limited_by_ridge =
      square(result.rms_error) * samples.total_weight * static_cast<double>(samples.columns()) <
      kNearlyExactCostFraction * problem.energy;
  if (!is_nearly_exact && is_limited_by_ridge && function_count <= kMaxRetryQrSize)
    result = solve_by_qr();
  // With noise the two errors are nearly equal, so the fit is used only if it is much closer.
  constexpr double kMaxFitErrorRatio = 0.3;
  if (fit_error < kMaxFitErrorRatio * result.rms_error) return {fit.field, fit_error};
  return result;
}

bool is_oversampled(const Problem& problem, const Fit& fit) {
  constexpr Index kMinSamplesPerWave = 16;
  constexpr Index kMaxCheapWaveCount = 48;
  const Index waves = std::ssize(choose_interpolant_wavevectors(problem, fit));
  return waves > 0 && waves <= kMaxCheapWaveCount &&
         kMinSamplesPerWave * waves <= problem.samples.active_row_count;
}

}  // namespace spanfit::internal
