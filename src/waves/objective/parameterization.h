// Unconstrained real parameters θ for the wavevectors of a field, with θ = 0 at the field itself.
//
// Each parameter is scaled so that a unit step changes the phase by about a radian across the wave.
// On the sphere k·k = const, a step is taken in the tangent plane and then normalised. That
// retraction is analytic, so the imaginary part of a step needs no separate derivative columns.
#pragma once

#include "waves/data/problem.h"
#include "waves/objective/fit.h"

namespace spanfit::internal {

class LocalParameterization {
 public:
  /// Moves each wave's anchor to the centroid of its energy.
  LocalParameterization(const Problem& problem, Field field);
  /// Keeps the anchors and tangents of `point`, so that its derivatives stay valid. Requires that
  /// no wave is on the band edge, and that the speed is not fitted.
  LocalParameterization(const Problem& problem, const Linearization& point);

  Index get_parameter_count() const { return parameter_count_; }
  Linearization linearize_at(const Vector& theta) const;

 private:
  struct WaveParameters {
    std::vector<ComplexPoint> axes;       ///< One for each derivative column.
    std::vector<ComplexPoint> edge_axes;  ///< Tangents of the band edge, for a wave on it.
    Index real_count = 0;
    Index first_index = 0;
  };

  void assign_parameter_indices(const Wave& wave, WaveParameters& parameters);
  void step_on_sphere(Index j, const Vector& theta, Linearization& result) const;
  void step_in_band(Index j, const Vector& theta, Linearization& result) const;

  Field field_;
  bool is_sphere_;
  std::vector<WaveParameters> wave_parameters_;
  Index parameter_count_ = 0;
  double log_scale_step_ = 0.0;  ///< Zero unless the wave speed is the last parameter.
};

/// A basis of the vectors t with t·normal = 0, orthonormal in the Hermitian sense.
std::vector<ComplexPoint> make_tangent_basis(const ComplexPoint& normal);

}  // namespace spanfit::internal
