// A peak of the residual spectrum: a candidate for a new wave.
#pragma once

#include "waves/data/field.h"

namespace spanfit::internal {

struct SpectralPeak {
  ComplexPoint vector;
  double cost_reduction = 0.0;       ///< If it were added alone, with all wavevectors fixed.
  double noise_ratio = 1.0;          ///< As `Wave::noise_ratio`.
  bool is_above_side_lobes = false;  ///< It exceeds the leakage from all higher peaks.
};

}  // namespace spanfit::internal
