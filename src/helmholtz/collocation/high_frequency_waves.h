// Learned waves whose wavenumbers are too high for a lattice. They are fitted together with it.
#pragma once

#include "helmholtz/collocation/equation.h"

namespace spanfit::internal {

/// Each wave has a close neighbour along every axis. Their differences approximate its derivatives
/// by the wavevector, so moving it to the centroid of the group's coefficients is a Gauss-Newton
/// step.
class HighFrequencyWaves {
 public:
  HighFrequencyWaves(const Equation& equation, const WaveSum& learned);

  Index size() const { return vectors_.rows(); }
  /// The waves of `lattice`, followed by the dim + 1 waves of each group.
  WaveSum append_to(const WaveSum& lattice) const;
  /// Takes the Gauss-Newton step. `solved` is a result of `append_to`, with fitted coefficients.
  void update_wavevectors(const WaveSum& solved);

 private:
  Matrix vectors_;
  Vector spacing_;
  double width_;
};

}  // namespace spanfit::internal
