#include <gtest/gtest.h>

#include "nn/features.h"
#include "support/random_matrix.h"

namespace spanfit::internal {
namespace {

constexpr double kDifferenceStep = 1e-6;

std::string get_activation_name(const testing::TestParamInfo<Activation>& info) {
  return to_string(info.param);
}

class Backpropagation : public testing::TestWithParam<Activation> {};

// Layers with 2 and with 5 inputs cover both the loop and the BLAS form of the affine map.
TEST_P(Backpropagation, MatchesFiniteDifferences) {
  std::mt19937_64 random(1);
  std::vector<Network> networks{
      {{make_random_layer(2, 5, GetParam(), random), make_random_layer(5, 3, GetParam(), random)}},
      {{make_random_layer(2, 2, GetParam(), random)}}};
  const Matrix inputs = make_random_matrix<double>(11, 2, random);
  const Matrix fixed_features = make_random_matrix<double>(11, 1, random);
  const Matrix feature_gradient = make_random_matrix<double>(11, 6, random);
  Vector parameters = pack_parameters(networks);
  ASSERT_EQ(parameters.size(), 15 + 18 + 6);
  FeatureTape tape;
  EXPECT_TRUE(tape.run_forward(networks, inputs, fixed_features) ==
              compute_features(networks, inputs, fixed_features));
  Vector gradient(parameters.size());
  tape.run_backward(networks, feature_gradient, gradient.data());

  const auto compute_loss = [&](Index p, double step) {
    Vector perturbed = parameters;
    perturbed(p) += step;
    unpack_parameters(perturbed.data(), networks);
    return compute_features(networks, inputs, fixed_features).cwiseProduct(feature_gradient).sum();
  };
  for (Index p = 0; p < parameters.size(); ++p) {
    const double expected = (compute_loss(p, kDifferenceStep) - compute_loss(p, -kDifferenceStep)) /
                            (2.0 * kDifferenceStep);
    EXPECT_NEAR(gradient(p), expected, 1e-8) << "parameter " << p;
  }
}

INSTANTIATE_TEST_SUITE_P(EachActivation, Backpropagation,
                         testing::Values(Activation::kSine, Activation::kTanh, Activation::kRelu,
                                         Activation::kLinear),
                         get_activation_name);

class InputDerivative : public testing::TestWithParam<Activation> {};

TEST_P(InputDerivative, MatchesFiniteDifferences) {
  std::mt19937_64 random(2);
  Network network{{make_random_layer(2, 5, GetParam(), random),
                   make_random_layer(5, 3, Activation::kTanh, random)}};
  if (GetParam() == Activation::kLegendre) {
    network.layers[0].weight.data = {0, 1, 1, 0, 2, 1, 3, 2, 0, 4};
  }
  const Matrix inputs = make_random_matrix<double>(11, 2, random);
  for (Index axis = 0; axis < inputs.cols(); ++axis) {
    const auto evaluate_shifted = [&](double step) {
      Matrix shifted = inputs;
      for (Index i = 0; i < shifted.rows(); ++i) shifted(i, axis) += step;
      return evaluate_network(network, shifted);
    };
    const Matrix expected =
        (evaluate_shifted(kDifferenceStep) - evaluate_shifted(-kDifferenceStep)) /
        (2.0 * kDifferenceStep);
    ASSERT_GT(expected.norm(), 1e-2);
    EXPECT_LT((differentiate_network(network, inputs, axis) - expected).norm(), 1e-8);
  }
}

INSTANTIATE_TEST_SUITE_P(EachActivation, InputDerivative,
                         testing::Values(Activation::kSine, Activation::kTanh, Activation::kRelu,
                                         Activation::kLinear, Activation::kGaussian,
                                         Activation::kLegendre),
                         get_activation_name);

}  // namespace
}  // namespace spanfit::internal
