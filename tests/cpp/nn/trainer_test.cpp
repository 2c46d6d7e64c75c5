#include "nn/trainer.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "nn/validation_split.h"
#include "support/random_matrix.h"

namespace spanfit::internal {
namespace {

/// Samples of tanh(2x − y) + 0.5, with a constant as the fixed feature.
TrainingExamples make_examples(Index count, std::mt19937_64& random) {
  TrainingExamples examples{make_random_matrix<double>(count, 2, random), Matrix::Ones(count, 1),
                            Matrix(count, 1)};
  for (Index i = 0; i < count; ++i) {
    examples.targets(i) = std::tanh(2.0 * examples.inputs(i, 0) - examples.inputs(i, 1)) + 0.5;
  }
  return examples;
}

class Trainer : public testing::TestWithParam<OutputSolver> {
 protected:
  std::mt19937_64 random{3};
  std::vector<Network> networks{{{make_random_layer(2, 3, Activation::kTanh, random)}}};
  TrainingExamples training = make_examples(40, random);
  TrainingExamples validation = make_examples(10, random);
};

TEST_P(Trainer, GradientMatchesFiniteDifferences) {
  if (GetParam() == OutputSolver::kProjection) {
    training.sqrt_weight = Vector::LinSpaced(training.inputs.rows(), 0.5, 2.0);
  }
  NetworkTrainer trainer(networks, training, validation);
  trainer.train({.max_steps = 0, .ridge = 1e-2, .solver = GetParam()});
  const Vector parameters = pack_parameters(networks);
  const Vector gradient = trainer.evaluate(parameters).gradient;
  const auto compute_loss = [&](Index p, double step) {
    Vector perturbed = parameters;
    perturbed(p) += step;
    return trainer.evaluate(perturbed).cost;
  };
  for (Index p = 0; p < parameters.size(); ++p) {
    EXPECT_NEAR(gradient(p), (compute_loss(p, 1e-5) - compute_loss(p, -1e-5)) / 2e-5,
                1e-6 * gradient.norm());
  }
}

TEST_P(Trainer, LearnsARepresentableFunctionAndKeepsTheBestIterate) {
  NetworkTrainer trainer(networks, training, validation);
  std::vector<double> losses;
  trainer.train({.max_steps = 40, .ridge = 1e-8, .solver = GetParam()},
                [&](const TrainingStep& step) {
                  EXPECT_EQ(step.index, std::ssize(losses));
                  losses.push_back(step.validation_loss);
                });
  EXPECT_LT(trainer.get_best_validation_loss(), 1e-3 * losses.front());
  EXPECT_EQ(trainer.get_best_validation_loss(), std::ranges::min(losses));
  NetworkTrainer resumed(trainer.get_best_networks(), training, validation);
  resumed.train({.max_steps = 0, .ridge = 1e-8, .solver = GetParam()});
  EXPECT_NEAR(resumed.get_best_validation_loss(), trainer.get_best_validation_loss(),
              1e-3 * trainer.get_best_validation_loss());
}

TEST_P(Trainer, StopsEarlyWhenTheValidationLossStalls) {
  validation.targets = make_random_matrix<double>(validation.targets.rows(), 1, random);
  NetworkTrainer trainer(networks, training, validation);
  std::vector<double> losses;
  trainer.train({.max_steps = 100, .ridge = 1e-8, .solver = GetParam(), .max_stalled_steps = 3},
                [&](const TrainingStep& step) { losses.push_back(step.validation_loss); });
  EXPECT_EQ(losses.end() - std::ranges::min_element(losses) - 1, 3);
}

INSTANTIATE_TEST_SUITE_P(EachSolver, Trainer,
                         testing::Values(OutputSolver::kProjection,
                                         OutputSolver::kCenteredCholesky));

ValidationSplit split_with_seed(Index count, const ValidationOptions& options, int seed) {
  std::mt19937_64 random(seed);
  return split_for_validation(count, options, &random);
}

TEST(SplitForValidation, PartitionsTheExamplesAccordingToTheSeed) {
  const ValidationSplit split = split_with_seed(43, {.fraction = 0.25}, 1);
  EXPECT_EQ(std::ssize(split.validation), 10);
  std::vector<int> use_counts(43);
  for (const Index i : split.training) ++use_counts.at(i);
  for (const Index i : split.validation) ++use_counts.at(i);
  EXPECT_EQ(use_counts, std::vector<int>(43, 1));
  EXPECT_EQ(split_with_seed(43, {.fraction = 0.25}, 1).validation, split.validation);
  EXPECT_NE(split_with_seed(43, {.fraction = 0.25}, 2).validation, split.validation);
}

TEST(SplitForValidation, AppliesTheSizeLimits) {
  const ValidationOptions with_minimum{.fraction = 0.1, .min_validation_count = 6};
  EXPECT_EQ(std::ssize(split_with_seed(30, with_minimum, 1).validation), 6);
  EXPECT_EQ(std::ssize(split_with_seed(10, with_minimum, 1).validation), 3);
  const ValidationSplit split = split_with_seed(99, {.fraction = 0.25, .max_example_count = 20}, 1);
  EXPECT_EQ(std::ssize(split.training), 15);
  EXPECT_EQ(std::ssize(split.validation), 5);
}

TEST(SplitForValidation, IsSystematicWithoutAGenerator) {
  EXPECT_EQ(split_for_validation(14, {.fraction = 1.0 / 6}, nullptr).validation,
            std::vector<Index>({5, 11}));
}

}  // namespace
}  // namespace spanfit::internal
