#include <gmock/gmock.h>

#include <cmath>

#include "spanfit/progress.h"
#include "support/option_effects.h"

namespace spanfit::internal {
namespace {

/// Twelve Gaussian bumps on a grid of 24 points.
class Encoder : public testing::Test {
 protected:
  Encoder() {
    for (Index i = 0; i < values.cols; ++i) {
      grid.push_back(static_cast<double>(i) / 23.0);
      for (Index f = 0; f < values.rows; ++f) {
        values(f, i) = std::exp(-9.0 * std::pow(grid[i] - static_cast<double>(f) / 11.0, 2));
      }
    }
    options.n_basis = 3;
    options.hidden = {2};  // Too narrow without gradient steps.
    options.epochs = 3;
  }

  FunctionEncoder fit(const EncoderOptions& fit_options, const Progress& progress = {}) const {
    return fit_encoder({grid, values}, fit_options, nullptr, progress);
  }

  std::vector<double> grid;
  Array<double> values{12, 24};
  EncoderOptions options;
};

TEST_F(Encoder, EveryTrainingOptionHasAnEffect) {
  using Options = EncoderOptions;
  const auto use_adam = [](Options& o) { o.training = Training::kAdam; };
  const auto use_penalty = [](Options& o) {
    o.training = Training::kAdam;
    o.gram_penalty = 0.5;
  };
  expect_every_option_has_effect<Options>(
      options,
      {{"n_basis", {[](Options& o) { o.n_basis = 2; }}},
       {"tolerance", {[](Options& o) { o.tolerance = 0.6; }}},
       {"basis", {[](Options& o) { o.basis = BasisKind::kFourier; }}},
       {"hidden", {[](Options& o) { o.hidden = {5}; }}},
       {"activation", {[](Options& o) { o.activation = Activation::kRelu; }}},
       {"wave_layer", {[](Options& o) { o.wave_layer = 2; }}},
       {"mean", {[](Options& o) { o.mean = true; }}},
       {"training", {use_adam}},
       {"epochs", {[](Options& o) { o.epochs = 1; }}},
       {"learning_rate", {[](Options& o) { o.learning_rate = 0.01; }, use_adam}},
       {"batch_size", {[](Options& o) { o.batch_size = 5; }, use_adam}},
       {"gram_penalty", {[](Options& o) { o.gram_penalty = 0.5; }, use_adam}},
       {"penalty_epochs", {[](Options& o) { o.penalty_epochs = 1; }, use_penalty}},
       {"seed", {[](Options& o) { o.seed = 1; }, use_adam}}},
      [&](const Options& o) { return fit(o); });
}

TEST_F(Encoder, EveryEncodingOptionHasAnEffect) {
  using Options = EncodeOptions;
  const FunctionEncoder encoder = fit(options);
  expect_every_option_has_effect<Options>(
      {},
      {{"method", {[](Options& o) { o.method = Encoding::kQuadrature; }}},
       {"ridge", {[](Options& o) { o.ridge = 1.0; }}}},
      [&](const Options& o) {
        return encoder.encode({grid, values}, o);
      });
}

TEST_F(Encoder, ReportsItsHistoryToProgressOnly) {
  const RoundObserver observer([](Index, double) { ADD_FAILURE() << "Not a plane-wave round."; });
  std::vector<double> errors;
  const FunctionEncoder encoder = fit(options, [&](int step, double mse) {
    errors.push_back(mse);
    EXPECT_EQ(step, std::ssize(errors));
  });
  EXPECT_EQ(std::ssize(errors), 5);  // The initial network, three steps, and the final solve.
  EXPECT_EQ(errors, encoder.summary.history);
  EXPECT_TRUE(fit(options) == encoder);
}

TEST_F(Encoder, LogsItsDecisionsWithoutChangingTheResult) {
  for (const bool is_ragged : {false, true}) {
    if (is_ragged) values(0, 0) = std::nan("");
    std::string log;
    EncoderOptions verbose = options;
    verbose.execution.log = [&](std::string_view line) { log.append(line).append("\n"); };
    EXPECT_TRUE(fit(verbose) == fit(options));
    EXPECT_THAT(log, testing::ContainsRegex("try_width: width = 2, .*threshold"));
    EXPECT_THAT(log, testing::HasSubstr("train_network: steps = 3, threshold 3"));
  }
}

}  // namespace
}  // namespace spanfit::internal
