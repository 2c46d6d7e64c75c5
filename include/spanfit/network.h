// The feed-forward networks of learned bases and operators.
#pragma once

#include <vector>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

enum class Activation {
  kSine,
  kTanh,
  kRelu,
  kLinear,
  kGaussian,  ///< exp(−bias²·|x − weight|²): fixed radial basis functions.
  kLegendre,  ///< The product of Legendre polynomials whose degrees are the weights. Fixed.
};

/// "sine", "tanh", "relu", "linear", "gaussian" or "legendre".
const char* to_string(Activation activation);

/// activation(weight · x + bias)
struct Layer {
  Activation activation = Activation::kLinear;
  Array<double> weight;      ///< (outputs, inputs)
  std::vector<double> bias;  ///< (outputs)

  bool operator==(const Layer&) const = default;
};

struct Network {
  std::vector<Layer> layers;

  bool operator==(const Network&) const = default;
};

}  // namespace spanfit
#pragma GCC visibility pop
