#include "nn/network.h"

#include <array>

#include "core/runtime/check.h"
#include "nn/activation_kernels.h"
#include "nn/matrix_ops.h"

namespace spanfit::internal {
namespace {

/// With at most this many inputs, loops are faster than BLAS, which spends its time on packing.
constexpr Index kMaxInputsWithoutBlas = 3;
constexpr Index kNoDerivative = -1;

/// (inputs, outputs)
Eigen::Map<const Matrix> map_weights(const Layer& layer) {
  return {layer.weight.data.data(), layer.weight.cols, layer.weight.rows};
}

Index count_layer_parameters(const Layer& layer) {
  return layer.weight.rows * (layer.weight.cols + 1);
}

/// Whether each unit is a product of one-dimensional functions, with no affine map before it.
bool is_tensor_product(const Layer& layer) {
  return layer.activation == Activation::kGaussian || layer.activation == Activation::kLegendre;
}

/// The Legendre polynomial of this degree at t, or its derivative.
double evaluate_legendre(int degree, double t, bool is_derivative) {
  double previous = 0.0;
  double value = 1.0;
  double derivative = 0.0;
  for (int k = 1; k <= degree; ++k) {
    derivative = k * value + t * derivative;
    previous = std::exchange(value, ((2 * k - 1) * t * value - (k - 1) * previous) / k);
  }
  return is_derivative ? derivative : value;
}

/// exp(−rate · offset²), or its derivative.
double evaluate_gaussian(double rate, double offset, bool is_derivative) {
  return std::exp(-rate * square(offset)) * (is_derivative ? -2.0 * rate * offset : 1.0);
}

Matrix evaluate_tensor_product(const Layer& layer, const Matrix& inputs, Index derivative_axis) {
  Matrix outputs = Matrix::Ones(inputs.rows(), layer.weight.rows);
  for (Index unit = 0; unit < outputs.cols(); ++unit) {
    for (Index axis = 0; axis < inputs.cols(); ++axis) {
      const double weight = layer.weight(unit, axis);
      const double rate = square(layer.bias[unit]);
      const bool is_derivative = axis == derivative_axis;
      for (Index i = 0; i < inputs.rows(); ++i) {
        const double t = inputs(i, axis);
        outputs(i, unit) *= layer.activation == Activation::kGaussian
                                ? evaluate_gaussian(rate, t - weight, is_derivative)
                                : evaluate_legendre(static_cast<int>(weight), t, is_derivative);
      }
    }
  }
  return outputs;
}

void apply_affine_map(const Layer& layer, const Matrix& inputs, Matrix& outputs) {
  const auto weights = map_weights(layer);
  outputs.resize(inputs.rows(), weights.cols());
  if (inputs.cols() > kMaxInputsWithoutBlas) {
    for (Index j = 0; j < outputs.cols(); ++j) outputs.col(j).setConstant(layer.bias[j]);
    outputs.noalias() += inputs * weights;
    return;
  }
  for (Index j = 0; j < outputs.cols(); ++j) {
    outputs.col(j) = weights(0, j) * inputs.col(0).array() + layer.bias[j];
    for (Index axis = 1; axis < inputs.cols(); ++axis) {
      outputs.col(j) += weights(axis, j) * inputs.col(axis);
    }
  }
}

/// Also writes the derivatives of the activation function, unless `derivatives` is null.
void apply_layer(const Layer& layer, const Matrix& inputs, Matrix& outputs, Matrix* derivatives) {
  SPANFIT_ASSERT(inputs.cols() == layer.weight.cols);
  SPANFIT_ASSERT(std::ssize(layer.bias) == layer.weight.rows);
  if (is_tensor_product(layer)) {
    outputs = evaluate_tensor_product(layer, inputs, kNoDerivative);
    return;
  }
  apply_affine_map(layer, inputs, outputs);
  if (derivatives) derivatives->resize(outputs.rows(), outputs.cols());
  if (layer.activation == Activation::kRelu) {
    if (derivatives) *derivatives = (outputs.array() > 0.0).cast<double>();
    outputs = outputs.cwiseMax(0.0);
  } else if (layer.activation == Activation::kLinear) {
    if (derivatives) derivatives->setOnes();
  } else {
    apply_activation(layer.activation, outputs.size(), outputs.data(),
                     derivatives ? derivatives->data() : nullptr);
  }
}

}  // namespace

Layer make_random_layer(Index input_count, Index output_count, Activation activation,
                        std::mt19937_64& random) {
  SPANFIT_ASSERT(input_count > 0 && output_count > 0);
  const double bound = 1.0 / std::sqrt(static_cast<double>(input_count));
  std::uniform_real_distribution<double> uniform(-bound, bound);
  Layer layer{activation, Array<double>(output_count, input_count),
              std::vector<double>(output_count)};
  for (double& weight : layer.weight.data) weight = uniform(random);
  for (double& bias : layer.bias) bias = uniform(random);
  return layer;
}

Matrix evaluate_network(const Network& network, const Matrix& inputs) {
  Matrix values = inputs;
  Matrix next_values;
  for (const Layer& layer : network.layers) {
    apply_layer(layer, values, next_values, nullptr);
    values.swap(next_values);
  }
  return values;
}

Matrix differentiate_network(const Network& network, const Matrix& inputs, Index axis) {
  SPANFIT_ASSERT(axis >= 0 && axis < inputs.cols());
  Matrix values = inputs;
  Matrix tangent = Matrix::Zero(inputs.rows(), inputs.cols());
  tangent.col(axis).setOnes();
  Matrix next_values;
  Matrix derivatives;
  for (const Layer& layer : network.layers) {
    apply_layer(layer, values, next_values, &derivatives);
    if (is_tensor_product(layer)) {
      // Such a layer is always the first, so the chain rule is not needed.
      tangent = evaluate_tensor_product(layer, values, axis);
    } else {
      tangent = tangent * map_weights(layer);
      tangent.array() *= derivatives.array();
    }
    values.swap(next_values);
  }
  return tangent;
}

Index count_parameters(const Network& network) {
  Index count = 0;
  for (const Layer& layer : network.layers) count += count_layer_parameters(layer);
  return count;
}

const Matrix& Tape::run_forward(const Network& network, const Matrix& inputs) {
  activations_.resize(network.layers.size() + 1);
  activation_derivatives_.resize(network.layers.size());
  activations_[0] = inputs;
  for (std::size_t l = 0; l < network.layers.size(); ++l) {
    SPANFIT_ASSERT(!is_tensor_product(network.layers[l]));
    apply_layer(network.layers[l], activations_[l], activations_[l + 1],
                &activation_derivatives_[l]);
  }
  return activations_.back();
}

void Tape::run_backward(const Network& network, Matrix output_gradient,
                        double* parameter_gradient) const {
  SPANFIT_ASSERT(activation_derivatives_.size() == network.layers.size());
  SPANFIT_ASSERT(output_gradient.rows() == activations_.back().rows() &&
                 output_gradient.cols() == activations_.back().cols());
  double* layer_gradient = parameter_gradient + count_parameters(network);
  for (std::size_t l = network.layers.size(); l-- > 0;) {
    const Layer& layer = network.layers[l];
    layer_gradient -= count_layer_parameters(layer);
    output_gradient.array() *= activation_derivatives_[l].array();
    Eigen::Map<Matrix>(layer_gradient, layer.weight.cols, layer.weight.rows).noalias() =
        activations_[l].transpose() * output_gradient;
    const Vector bias_gradient = sum_columns(output_gradient);
    std::copy_n(bias_gradient.data(), layer.weight.rows, layer_gradient + layer.weight.data.size());
    if (l > 0) output_gradient = output_gradient * map_weights(layer).transpose();
  }
}

}  // namespace spanfit::internal

namespace spanfit {

const char* to_string(Activation activation) {
  return std::array{"sine", "tanh", "relu", "linear", "gaussian", "legendre"}.at(
      static_cast<std::size_t>(activation));
}

}  // namespace spanfit
