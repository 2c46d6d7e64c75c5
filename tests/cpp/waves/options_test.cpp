// Every option changes the result of every entry point, except those documented as ignored.
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>

#include "spanfit/adapt.h"
#include "spanfit/fields.h"
#include "synthetic.h"

namespace spanfit::synthetic {
namespace {

constexpr double kWavenumber = 12.0;

/// Two waves of kWavenumber in the plane, with noise.
struct OptionScenario {
  std::vector<PlantedWave> waves{make_wave_at_angle(kWavenumber, 0.3),
                                 make_wave_at_angle(kWavenumber, 2.0, 0.5)};
  double noise = 0.05;
  PlaneWaveOptions options;
  AdaptOptions adapt;

  OptionScenario() { options.wavenumber = {kWavenumber}; }

  SampledField sample() const { return sample_waves(draw_points(150, 2), waves, noise); }

  void start_at_angle(double angle) {
    options.start = Array<Complex>(1, 2);
    options.start.data = make_wave_at_angle(1.0, angle).vector;
  }

  void use_frequency() {
    options.wavenumber.clear();
    options.frequency = {1.9};
    options.speed = 1.0;
  }
};

using ScenarioEdit = std::function<void(OptionScenario&)>;

struct OptionCase {
  ScenarioEdit change;                            ///< Changes only the option under test.
  ScenarioEdit prepare = [](OptionScenario&) {};  ///< Applies to both runs.
  bool may_throw = false;  ///< An Error after the change counts as its effect.
};

const std::map<std::string, OptionCase>& get_option_cases() {
  using S = OptionScenario;
  const auto weaken_second_wave = [](S& s) { s.waves[1].amplitude = 0.04; };
  static const std::map<std::string, OptionCase> cases{
      {"wavenumber", {[](S& s) { s.options.wavenumber = {12.01}; }}},
      {"frequency", {[](S& s) { s.options.frequency = {1.91}; }, &S::use_frequency}},
      {"speed", {[](S& s) { s.options.speed = 0.995; }, &S::use_frequency}},
      {"n_waves", {[](S& s) { s.options.n_waves = 1; }}},
      {"max_waves", {[](S& s) { s.options.max_waves = 1; }}},
      {"evanescent", {[](S& s) { s.options.evanescent = true; }}},
      {"diffuse", {[](S& s) { s.options.diffuse = true; }}},
      {"band",
       {[](S& s) {
          s.options.band = {8.0, 15.0};
        },
        [](S& s) {
          s.waves[1] = make_wave_at_angle(3.0, 2.0, 0.03);
          s.options.wavenumber.clear();
          s.options.band = {0.0, 15.0};
        }}},
      {"space_dim", {[](S& s) { s.options.space_dim = 3; }}},
      {"ridge", {[](S& s) { s.options.ridge = 1.0; }}},
      {"start",
       {[](S& s) { s.start_at_angle(0.3001); },
        [](S& s) {
          s.start_at_angle(0.3);
          s.options.frozen = {true};
          s.adapt.prune = false;
        }}},
      {"frozen", {[](S& s) { s.options.frozen = {true}; }, [](S& s) { s.start_at_angle(0.3); }}},
      {"origin", {[](S& s) {
         s.options.origin = {0.5, 0.5};
       }}},
      {"false_alarm", {[](S& s) { s.options.false_alarm = 1e-30; }, weaken_second_wave}},
      {"model_error", {[](S& s) { s.options.model_error = 0.2; }, weaken_second_wave}},
      {"prune_tolerance",
       {[](S& s) { s.options.prune_tolerance = 0.5; },
        [](S& s) { s.waves[1] = make_wave_at_angle(kWavenumber, 0.42, Complex(0.0, 1.0)); }}},
      {"optimizer", {[](S& s) { s.options.optimizer = Optimizer::kLbfgs; }}},
      {"seed",
       {[](S& s) { s.options.seed = 1; },
        [](S& s) {
          // Close directions cause a restart, whose matrix pencil draws random points.
          s.waves.clear();
          for (int j = 0; j < 6; ++j) {
            s.waves.push_back(
                make_wave_at_angle(kWavenumber, 1.0 + 0.08 * j, std::polar(1.0, 1.0 * j * j)));
          }
          s.noise = 0.0;
        }}},
      {"device", {.change = [](S& s) { s.options.device = Device::kCuda; }, .may_throw = true}},
      // This field is the whole Execution. Results do not depend on the thread count.
      {"threads",
       {.change = [](S& s) { s.options.execution.poll = [] { throw Error("cancelled"); }; },
        .may_throw = true}},
  };
  return cases;
}

using EntryPoint = std::vector<Complex> (*)(const OptionScenario&);

std::vector<Complex> run_fit(const OptionScenario& scenario) {
  const SampledField field = scenario.sample();
  const PlaneWaveModel model = fit_plane_waves(field.x, field.y, scenario.options);
  std::vector<Complex> result = model.wavevectors.data;
  result.insert(result.end(), model.coef.data.begin(), model.coef.data.end());
  return result;
}

std::vector<Complex> run_adapt_to_samples(const OptionScenario& scenario) {
  const SampledField field = scenario.sample();
  return adapt_waves(field.x, field.y, scenario.options, scenario.adapt).data;
}

/// The equation u = y.
std::vector<Complex> run_adapt_to_equation(const OptionScenario& scenario) {
  const SampledField field = scenario.sample();
  EquationRows rows{field.x, Array<Complex>(field.x.rows, 6), field.y};
  for (Index i = 0; i < field.x.rows; ++i) rows.factors(i, 0) = 1.0;
  return adapt_waves(rows, scenario.options, scenario.adapt).data;
}

bool changes_result(EntryPoint run, const OptionCase& option_case) {
  OptionScenario scenario;
  option_case.prepare(scenario);
  const std::vector<Complex> baseline = run(scenario);
  EXPECT_FALSE(baseline.empty());
  option_case.change(scenario);
  try {
    return run(scenario) != baseline;
  } catch (const Error&) {
    if (!option_case.may_throw) throw;
    return true;
  }
}

std::vector<std::string> list_option_names() {
  std::vector<std::string> names;
  const PlaneWaveOptions options;
  for_each_field(options, [&](const char* name, const auto&) { names.emplace_back(name); });
  return names;
}

class WaveOption : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(get_option_cases().contains(GetParam())) << "add a case for this option";
  }

  static bool has_effect(EntryPoint run) {
    return changes_result(run, get_option_cases().at(GetParam()));
  }

  /// As spanfit/adapt.h documents.
  static bool is_ignored_by_adapt() {
    return std::set<std::string>{"n_waves", "max_waves", "frozen", "diffuse", "ridge", "origin"}
        .contains(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(Fields, WaveOption, testing::ValuesIn(list_option_names()),
                         [](const auto& info) { return info.param; });

TEST_P(WaveOption, AffectsTheFit) { EXPECT_TRUE(has_effect(run_fit)); }

TEST_P(WaveOption, AffectsAdaptToSamplesUnlessIgnored) {
  EXPECT_NE(has_effect(run_adapt_to_samples), is_ignored_by_adapt());
}

TEST_P(WaveOption, AffectsAdaptToEquationUnlessIgnored) {
  EXPECT_NE(has_effect(run_adapt_to_equation), is_ignored_by_adapt());
}

TEST(AdaptOption, EachHasItsEffect) {
  for (const EntryPoint run : {run_adapt_to_samples, run_adapt_to_equation}) {
    OptionScenario scenario;
    scenario.start_at_angle(0.301);
    // This stops compiling when AdaptOptions gains a field.
    auto& [births, prune, room] = scenario.adapt;
    EXPECT_EQ(run(scenario).size(), 4U);
    room = 1;
    EXPECT_EQ(run(scenario).size(), 2U);
    room = 8;
    births = false;
    const std::vector<Complex> moved = run(scenario);
    ASSERT_EQ(moved.size(), 2U);
    EXPECT_GT(std::abs(moved[1] - kWavenumber * std::sin(0.301)), 1e-6);
    prune = false;
    EXPECT_LT(std::abs(run(scenario).at(1) - kWavenumber * std::sin(0.301)), 1e-12);
  }
}

TEST(AdaptOption, EquationsValidateTheirOptions) {
  OptionScenario scenario;
  scenario.options.false_alarm = 2.0;
  EXPECT_THROW(run_adapt_to_equation(scenario), Error);
}

TEST(ModelError, ZeroDisablesTheCalibrationTolerance) {
  // Five sensors leave three spare, and the second wave has 1% of the energy.
  const std::vector<PlantedWave> waves{make_wave_at_angle(3.0, 0.3),
                                       make_wave_at_angle(3.0, 2.5, 0.1)};
  const std::vector<double> scales{1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.0, 2.1};
  const SampledField field = sample_waves(draw_points(5, 2), waves, 0.025, scales);
  PlaneWaveOptions options;
  for (const double scale : scales) options.wavenumber.push_back(3.0 * scale);
  options.diffuse = false;
  options.evanescent = false;
  EXPECT_EQ(fit_plane_waves(field.x, field.y, options).n_waves(), 1);
  options.model_error = 0.0;
  const PlaneWaveModel model = fit_plane_waves(field.x, field.y, options);
  EXPECT_EQ(model.n_waves(), 2);
  EXPECT_LT(compute_recovery_error(model.wavevectors, waves), 0.3);
}

}  // namespace
}  // namespace spanfit::synthetic
