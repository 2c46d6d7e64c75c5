#include "nn/features.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// Fills `features` with `get_outputs(n)` for each network n, and then with `fixed_features`.
template <class GetOutputs>
void assemble_features(const std::vector<Network>& networks, const GetOutputs& get_outputs,
                       const Matrix& fixed_features, Matrix& features) {
  features.resize(fixed_features.rows(), count_network_outputs(networks) + fixed_features.cols());
  double* destination = features.data();
  for (std::size_t n = 0; n < networks.size(); ++n) {
    const Matrix& outputs = get_outputs(n);
    SPANFIT_ASSERT(outputs.rows() == features.rows());
    destination = std::copy_n(outputs.data(), outputs.size(), destination);
  }
  std::copy_n(fixed_features.data(), fixed_features.size(), destination);
}

}  // namespace

Index count_network_outputs(const std::vector<Network>& networks) {
  Index count = 0;
  for (const Network& network : networks) count += network.layers.back().weight.rows;
  return count;
}

Matrix compute_features(const std::vector<Network>& networks, const Matrix& inputs,
                        const Matrix& fixed_features) {
  Matrix features;
  const auto evaluate = [&](std::size_t n) { return evaluate_network(networks[n], inputs); };
  assemble_features(networks, evaluate, fixed_features, features);
  return features;
}

Matrix differentiate_features(const std::vector<Network>& networks, const Matrix& inputs,
                              Index axis, const Matrix& fixed_feature_derivatives) {
  Matrix derivatives;
  const auto differentiate = [&](std::size_t n) {
    return differentiate_network(networks[n], inputs, axis);
  };
  assemble_features(networks, differentiate, fixed_feature_derivatives, derivatives);
  return derivatives;
}

Vector pack_parameters(const std::vector<Network>& networks) {
  Index count = 0;
  for (const Network& network : networks) count += count_parameters(network);
  Vector parameters(count);
  double* destination = parameters.data();
  for (const Network& network : networks) {
    for (const Layer& layer : network.layers) {
      destination = std::copy(layer.weight.data.begin(), layer.weight.data.end(), destination);
      destination = std::copy(layer.bias.begin(), layer.bias.end(), destination);
    }
  }
  return parameters;
}

void unpack_parameters(const double* parameters, std::vector<Network>& networks) {
  for (Network& network : networks) {
    for (Layer& layer : network.layers) {
      for (std::vector<double>* values : {&layer.weight.data, &layer.bias}) {
        std::copy_n(parameters, values->size(), values->begin());
        parameters += values->size();
      }
    }
  }
}

const Matrix& FeatureTape::run_forward(const std::vector<Network>& networks, const Matrix& inputs,
                                       const Matrix& fixed_features) {
  tapes_.resize(networks.size());
  const auto record = [&](std::size_t n) -> const Matrix& {
    return tapes_[n].run_forward(networks[n], inputs);
  };
  assemble_features(networks, record, fixed_features, features_);
  return features_;
}

void FeatureTape::run_backward(const std::vector<Network>& networks, const Matrix& feature_gradient,
                               double* parameter_gradient) const {
  SPANFIT_ASSERT(tapes_.size() == networks.size());
  Index first_column = 0;
  for (std::size_t n = 0; n < networks.size(); ++n) {
    const Index width = networks[n].layers.back().weight.rows;
    tapes_[n].run_backward(networks[n], feature_gradient.middleCols(first_column, width),
                           parameter_gradient);
    parameter_gradient += count_parameters(networks[n]);
    first_column += width;
  }
}

}  // namespace spanfit::internal
