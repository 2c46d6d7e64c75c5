// Small versions of the hard search cases. Most also check, in the decision log, that the move
// which they are meant to exercise ran.
#include <gtest/gtest.h>

#include <numbers>

#include "synthetic.h"
#include "waves/objective/make_problem.h"
#include "waves/search/refine.h"
#include "waves/search/split.h"

namespace spanfit::synthetic {
namespace {

using namespace std::complex_literals;

/// Fits the waves, and expects exactly those, within `tolerance`.
LoggedFit expect_recovery(const Array<double>& x, const std::vector<PlantedWave>& waves,
                          double noise, double tolerance, const PlaneWaveOptions& options = {}) {
  const SampledField field = sample_waves(x, waves, noise);
  LoggedFit fit = fit_with_log(field.x, field.y, options);
  EXPECT_EQ(fit.model.n_waves(), std::ssize(waves)) << fit.log;
  EXPECT_LT(compute_recovery_error(fit.model.wavevectors, waves), tolerance) << fit.log;
  return fit;
}

PlaneWaveOptions make_wavenumber_options(double wavenumber) {
  PlaneWaveOptions options;
  options.wavenumber = {wavenumber};
  return options;
}

TEST(WaveSearchCases, ResolvesAPairWithinAResolutionCell) {
  const LoggedFit fit =
      expect_recovery(make_regular_times(128), {{{1.0}}, {{1.01}, 1.0i}}, 0.0, 1e-9);
  EXPECT_EQ(fit.model.summary.stop_reason, StopReason::kExact);
}

TEST(WaveSearchCases, ResolvesCloseDirections) {
  expect_recovery(draw_points(150, 2),
                  {make_wave_at_angle(10.0, 1.0), make_wave_at_angle(10.0, 1.03, 1.0i),
                   make_wave_at_angle(10.0, 1.08, -0.7)},
                  0.0, 1e-7, make_wavenumber_options(10.0));
}

TEST(WaveSearchCases, SplitsANoisyPair) {
  const std::vector<PlantedWave> pair{{{30.0}}, {{31.0}, 1.0i}};
  const SampledField field = sample_waves(draw_points(192, 1), pair, 0.02);
  const internal::Problem problem = internal::make_problem(field.x, field.y, {}, {});
  internal::SearchState state(0);
  internal::ScanningContext context(problem, state);
  internal::Field start;
  start.waves.push_back(problem.make_wave(internal::ComplexPoint::Constant(1, 30.5)));
  internal::Fit fit = refine_coarsely(context, start);
  ASSERT_TRUE(try_splitting(context, fit));
  ASSERT_EQ(fit.size(), 2);
  Array<Complex> found(2, 1);
  found.data = {fit.field.waves[0].vector(0), fit.field.waves[1].vector(0)};
  EXPECT_LT(compute_recovery_error(found, pair), 0.2);
}

TEST(WaveSearchCases, FindsTheTrueAliasOnClusteredPoints) {
  Array<double> x = draw_points(120, 1);
  for (Index i = 0; i < x.rows; ++i) x(i) = static_cast<double>(i % 6) + 0.04 * x(i);
  const LoggedFit fit = expect_recovery(x, {{{20.0}}, {{9.5}, 0.6i}}, 0.01, 0.01);
  EXPECT_TRUE(has_log_line(fit.log, "alias_offset", "recorded")) << fit.log;
  EXPECT_TRUE(has_log_line(fit.log, "alias_shift", "threshold")) << fit.log;
}

TEST(WaveSearchCases, RestartsFromTheMatrixPencilForDampedModes) {
  const std::vector<PlantedWave> modes{
      {{0.5 + 0.02i}}, {{0.53 + 0.05i}, -1.0}, {{0.58 + 0.03i}, 1.0i}, {{0.6 + 0.1i}, 2.0}};
  const LoggedFit fit = expect_recovery(make_regular_times(150), modes, 0.0, 1e-7);
  EXPECT_TRUE(has_log_line(fit.log, "restart", "accepted")) << fit.log;
}

TEST(WaveSearchCases, FitsARealDecayWithNoOscillation) {
  const std::vector<PlantedWave> modes{{{0.03i}}, {{0.9 + 0.01i}, 0.5}};
  const SampledField field = sample_waves(make_regular_times(150), modes, 0.001);
  const LoggedFit fit = fit_with_log(field.x, field.get_real_part());
  EXPECT_EQ(fit.model.n_waves(), 2) << fit.log;
  EXPECT_LT(compute_recovery_error(fit.model.wavevectors, modes), 1e-4) << fit.log;
  EXPECT_TRUE(has_log_line(fit.log, "make_self_conjugate", "accepted")) << fit.log;
}

TEST(WaveSearchCases, FindsAStronglyEvanescentWave) {
  const LoggedFit fit =
      expect_recovery(draw_points(200, 2),
                      {make_wave_at_angle(8.0, 2.0), make_wave_at_angle(8.0, 0.4 + 1.0i, 1e-4)},
                      0.0, 1e-7, make_wavenumber_options(8.0));
  EXPECT_TRUE(has_log_line(fit.log, "evanescent_scan", "accepted")) << fit.log;
}

TEST(WaveSearchCases, SeparatesAWaveFromADiffuseField) {
  std::mt19937_64 random(4);
  std::uniform_real_distribution<double> angle(0.0, 2.0 * std::numbers::pi);
  std::vector<PlantedWave> waves{make_wave_at_angle(10.0, 1.0)};
  for (int j = 0; j < 100; ++j) {
    const double direction = angle(random);
    waves.push_back(make_wave_at_angle(10.0, direction, std::polar(0.03, angle(random))));
  }
  const SampledField field = sample_waves(draw_points(60, 2), waves, 0.01);
  const LoggedFit fit = fit_with_log(field.x, field.y, make_wavenumber_options(10.0));
  EXPECT_TRUE(has_log_line(fit.log, "diffuse_remainder", "accepted")) << fit.log;
  EXPECT_LT(compute_recovery_error(fit.model.wavevectors, {waves[0]}), 0.3);

  const SampledField held_out = sample_waves(draw_points(40, 2, 9), waves, 0.0);
  const Array<Complex> predicted = fit.model.predict(held_out.x);
  const Array<Complex> errors = fit.model.predict_stderr(held_out.x);
  for (Index i = 0; i < predicted.rows; ++i) {
    EXPECT_LT(std::abs(predicted(i) - held_out.y(i)), 4.0 * std::abs(errors(i)));
    EXPECT_LT(std::abs(errors(i)), 0.15);
  }
}

TEST(WaveSearchCases, FitsTheSpeed) {
  constexpr double kSpeed = 340.0;
  PlaneWaveOptions options;
  options.frequency = {300.0, 450.0, 600.0};
  const double wavenumber = 2.0 * std::numbers::pi * 300.0 / kSpeed;
  const std::vector<PlantedWave> waves{make_wave_at_angle(wavenumber, 0.5),
                                       make_wave_at_angle(wavenumber, 2.4, 0.5i)};
  const SampledField field = sample_waves(draw_points(24, 2), waves, 0.01, {1.0, 1.5, 2.0});
  const LoggedFit fit = fit_with_log(field.x, field.y, options);
  EXPECT_EQ(fit.model.n_waves(), 2) << fit.log;
  EXPECT_NEAR(fit.model.speed, kSpeed, 4.0 * fit.model.speed_stderr);
  EXPECT_LT(fit.model.speed_stderr, 0.5);
}

TEST(WaveSearchCases, SubtractsInterferenceFromOutsideTheBand) {
  const SampledField field =
      sample_waves(make_regular_times(192), {{{1.0}, 0.01}, {{1.4}, 10.0}}, 0.001);
  PlaneWaveOptions options;
  options.band = {0.8, 1.2};
  options.false_alarm = 1e-6;
  const LoggedFit fit = fit_with_log(field.x, field.y, options);
  ASSERT_EQ(fit.model.n_waves(), 1) << fit.log;
  EXPECT_NEAR(fit.model.wavevectors(0).real(), 1.0, 1e-3);
  EXPECT_TRUE(has_log_line(fit.log, "remove_interference", "1 wave(s)")) << fit.log;
}

TEST(WaveSearchCases, LooksAheadWithFewSamples) {
  std::vector<PlantedWave> waves;
  for (const double angle : {0.2, 1.3, 2.6, 3.9, 5.1})
    waves.push_back(make_wave_at_angle(12.0, angle, std::polar(1.0, 7.0 * angle)));
  const LoggedFit fit =
      expect_recovery(draw_points(30, 2), waves, 0.0, 1e-8, make_wavenumber_options(12.0));
  EXPECT_TRUE(has_log_line(fit.log, "look_ahead", "accepted")) << fit.log;
}

TEST(WaveSearchCases, MergesDuplicateStartingWaves) {
  PlaneWaveOptions options;
  options.start = Array<Complex>(2, 1);
  options.start.data = {30.0, 30.0};
  const LoggedFit fit = expect_recovery(draw_points(100, 1), {{{30.0}}}, 0.0, 1e-9, options);
  EXPECT_TRUE(has_log_line(fit.log, "merge_waves", "accepted")) << fit.log;
}

TEST(WaveSearchCases, StartsFromMixedColumns) {
  const std::vector<PlantedWave> waves{{{0.7}}, {{-2.0}, 0.3}};
  const SampledField field =
      sample_waves(make_regular_times(512), waves, 0.1, std::vector(36, 1.0));
  const LoggedFit fit = fit_with_log(field.x, field.y);
  EXPECT_LT(compute_recovery_error(fit.model.wavevectors, waves), 1e-4);
  EXPECT_TRUE(has_log_line(fit.log, "mixed_column_search", "start")) << fit.log;
}

}  // namespace
}  // namespace spanfit::synthetic
