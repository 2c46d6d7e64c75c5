// A tanh network from input to output coefficients. Unless the mapping is Mapping::kNetwork, it
// corrects a linear map.
#pragma once

#include "operator/ridge_regression.h"
#include "spanfit/operator.h"

namespace spanfit::internal {

/// The ridge is chosen again after each round of this many steps. One round suffices to compare two
/// initialisations.
inline constexpr int kStepsPerRound = 50;

struct HiddenLayerFit {
  Network network;           ///< Without the output layer.
  Vector validation_errors;  ///< Squared, for each validation pair.
  int step_count = 0;
};

/// Trains until the validation loss stalls. `linear_map` is that of the training pairs.
HiddenLayerFit train_map_network(const PairSplit& split, const RidgeRegression& linear_map,
                                 const OperatorOptions& options);

/// Completes the map by solving its output layer. `linear_map` is that of `pairs`.
CoefficientMap solve_map_output_layer(Network network, const CoefficientPairs& pairs,
                                      const RidgeRegression& linear_map, Mapping mapping);

}  // namespace spanfit::internal
