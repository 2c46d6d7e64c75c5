// Chooses between a linear map and a network, and fits it.
#pragma once

#include "operator/coefficient_pairs.h"
#include "spanfit/operator.h"

namespace spanfit::internal {

struct CoefficientMapFit {
  CoefficientMap map;
  OperatorSummary summary;
};

CoefficientMapFit fit_coefficient_map(const CoefficientPairs& pairs,
                                      const OperatorOptions& options);

/// The squared error of each pair.
Vector compute_map_errors(const CoefficientMap& map, const CoefficientPairs& pairs);

}  // namespace spanfit::internal
