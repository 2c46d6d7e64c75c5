// Evaluation and differentiation of one feed-forward network. Each row of an input or output matrix
// is one point.
#pragma once

#include <random>

#include "core/linalg/types.h"
#include "spanfit/network.h"

namespace spanfit::internal {

/// Weights and biases uniform in ±1/√input_count, which is PyTorch's default initialisation.
Layer make_random_layer(Index input_count, Index output_count, Activation activation,
                        std::mt19937_64& random);

Matrix evaluate_network(const Network& network, const Matrix& inputs);

/// ∂outputs / ∂inputs[axis], by forward-mode differentiation.
Matrix differentiate_network(const Network& network, const Matrix& inputs, Index axis);

Index count_parameters(const Network& network);

/// Reverse-mode differentiation with respect to the parameters. Reusing a tape avoids allocations.
/// Gaussian and Legendre layers are not trainable, and are not supported.
class Tape {
 public:
  /// Evaluates the network and records the activations.
  const Matrix& run_forward(const Network& network, const Matrix& inputs);
  /// From ∂loss/∂outputs, writes ∂loss/∂parameters: layer by layer, the weights and then the
  /// biases.
  void run_backward(const Network& network, Matrix output_gradient,
                    double* parameter_gradient) const;

 private:
  std::vector<Matrix> activations_;  ///< The inputs, then each layer's outputs.
  std::vector<Matrix> activation_derivatives_;
};

}  // namespace spanfit::internal
