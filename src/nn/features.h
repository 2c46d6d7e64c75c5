// The feature matrix of a linear output layer: the outputs of one or more networks that read the
// same inputs, concatenated, followed by fixed features such as a constant or a skip connection.
#pragma once

#include "nn/network.h"

namespace spanfit::internal {

/// The total width of the networks' last layers.
Index count_network_outputs(const std::vector<Network>& networks);

Matrix compute_features(const std::vector<Network>& networks, const Matrix& inputs,
                        const Matrix& fixed_features);

/// ∂features / ∂inputs[axis], given that derivative of the fixed features.
Matrix differentiate_features(const std::vector<Network>& networks, const Matrix& inputs,
                              Index axis, const Matrix& fixed_feature_derivatives);

/// The parameters of all networks, in the order of the gradient that FeatureTape writes.
Vector pack_parameters(const std::vector<Network>& networks);
void unpack_parameters(const double* parameters, std::vector<Network>& networks);

/// A Tape for each network.
class FeatureTape {
 public:
  const Matrix& run_forward(const std::vector<Network>& networks, const Matrix& inputs,
                            const Matrix& fixed_features);
  /// Columns of `feature_gradient` for the fixed features are ignored, and may be absent.
  void run_backward(const std::vector<Network>& networks, const Matrix& feature_gradient,
                    double* parameter_gradient) const;

 private:
  std::vector<Tape> tapes_;
  Matrix features_;
};

}  // namespace spanfit::internal
