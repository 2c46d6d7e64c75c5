// What a fit reports besides its waves: the decision log, progress and the stop reason.
#include <gtest/gtest.h>

#include "spanfit/batch.h"
#include "spanfit/fields.h"
#include "spanfit/progress.h"
#include "synthetic.h"
#include "waves/equation_rows.h"
#include "waves/objective/make_problem.h"
#include "waves/search/loop.h"

namespace spanfit::synthetic {
namespace {

SampledField sample_two_tones(double noise) {
  return sample_waves(make_regular_times(192), {{{1.0}}, {{Complex(2.0, 0.005)}, 0.05}}, noise);
}

TEST(WaveLog, ListsEachStepWithItsThreshold) {
  const SampledField field = sample_two_tones(0.001);
  const std::string log = fit_with_log(field.x, field.y).log;
  EXPECT_TRUE(has_log_line(log, "scan_range", "candidates")) << log;
  for (const char* step : {"scan", "peak", "add_wave", "damp_wave", "grow", "refine", "stop"}) {
    EXPECT_TRUE(has_log_line(log, step, "threshold")) << step << "\n" << log;
  }
  EXPECT_TRUE(has_log_line(log, "result", "stop_reason not_significant")) << log;
}

TEST(WaveLog, SaysWhyTheSearchStopped) {
  const SampledField field = sample_two_tones(0.0);
  EXPECT_TRUE(has_log_line(fit_with_log(field.x, field.y).log, "stop", "exact"));
  PlaneWaveOptions options;
  options.max_waves = 1;
  EXPECT_TRUE(has_log_line(fit_with_log(field.x, field.y, options).log, "stop",
                           "wave_count = 1, threshold 1"));
}

TEST(WaveLog, ListsRemovedWaves) {
  const SampledField field = sample_two_tones(0.001);
  PlaneWaveOptions options;
  options.start = Array<Complex>(1, 1);
  options.start(0) = -2.5;
  EXPECT_TRUE(has_log_line(fit_with_log(field.x, field.y, options).log, "remove_wave",
                           "accepted at k = (-2."));
}

TEST(WaveLog, DoesNotChangeTheResult) {
  const SampledField field = sample_two_tones(0.01);
  EXPECT_TRUE(fit_with_log(field.x, field.y).model == fit_plane_waves(field.x, field.y));
}

TEST(WaveLog, OfABatchIsInTheOrderOfItsSets) {
  const SampledField field = sample_two_tones(0.01);
  const std::vector<SampleSet> sets(8, {field.x, field.y});
  std::string log;
  PlaneWaveOptions options;
  options.false_alarm = 1e-6;
  options.execution = {.threads = 2,
                       .log = [&](std::string_view line) { log.append(line).append("\n"); }};
  fit_many(sets, options);
  std::size_t position = 0;
  for (int i = 0; i < 8; ++i) {
    position = log.find("data set " + std::to_string(i) + ": result: 2 wave(s)", position);
    ASSERT_NE(position, std::string::npos) << i;
  }
}

TEST(WaveProgress, ExcludesInnerFits) {
  const SampledField field =
      sample_waves(make_regular_times(192), {{{1.0}, 0.01}, {{1.4}, 10.0}}, 0.001);
  PlaneWaveOptions options;
  options.band = {0.8, 1.2};
  std::vector<double> reported;
  const RoundObserver observer([&](Index, double error) { reported.push_back(error); });
  std::vector<double> expected;
  for (const Round& round : fit_plane_waves(field.x, field.y, options).summary.history)
    expected.push_back(round.relative_residual);
  EXPECT_FALSE(expected.empty());
  EXPECT_EQ(reported, expected);
}

TEST(WaveProgress, ExcludesTheSearchesOfASolve) {
  const SampledField field = sample_waves(draw_points(100, 2), {make_wave_at_angle(9.0, 1.0)}, 0.0);
  const internal::OperatorRows rows{internal::to_matrix(field.x),
                                    internal::ComplexMatrix::Ones(100, 1),
                                    internal::to_matrix(field.y)};
  int report_count = 0;
  const RoundObserver observer([&](Index, double) { ++report_count; });
  EXPECT_EQ(internal::learn_waves(rows, {.wavenumber = 9.0, .tolerance = 1e-12, .max_waves = 4})
                .sum.size(),
            1);
  EXPECT_EQ(report_count, 0);
}

TEST(WaveStopReason, DistinguishesTheRoundLimitFromInsignificance) {
  const SampledField field = sample_two_tones(0.001);
  const internal::Problem problem = internal::make_problem(field.x, field.y, {}, {});
  const auto search = [&](Index max_rounds) {
    internal::SearchState state(0);
    internal::ScanningContext context(problem, state);
    return determine_stop_reason(problem, find_waves(context, {}, max_rounds));
  };
  EXPECT_EQ(search(1), StopReason::kMaxRounds);
  EXPECT_EQ(search(20), StopReason::kNotSignificant);
  EXPECT_EQ(from_string<StopReason>("max_rounds"), StopReason::kMaxRounds);
}

}  // namespace
}  // namespace spanfit::synthetic
