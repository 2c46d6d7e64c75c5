// A validated problem, with its initial mesh and the condition on each side.
#pragma once

#include <string_view>

#include "helmholtz/geometry/mesh.h"

namespace spanfit::internal {

struct ValidatedProblem {
  const HelmholtzProblem& definition;
  const HelmholtzOptions& options;
  std::unique_ptr<Mesh> mesh;  ///< The initial mesh, before any refinement.
  /// For each side. Null if it has no condition, which is allowed if there are samples.
  std::vector<const Condition*> conditions;

  double get_wavenumber(int material) const {
    return material == 0 ? definition.wavenumber : definition.materials[material - 1].wavenumber;
  }
  double get_density(int material) const {
    return material == 0 ? 1.0 : definition.materials[material - 1].density;
  }
};

/// Throws Error, naming the cause, if `definition` or `options` is invalid.
ValidatedProblem validate_problem(const HelmholtzProblem& definition,
                                  const HelmholtzOptions& options);

/// Evaluates `function` at the rows of `x`; an empty function is zero. Throws Error, with `name`
/// and the point, if a value is not finite.
ComplexVector evaluate_user_function(const PointFunction& function, const Matrix& x,
                                     std::string_view name);

/// The data g at the nodes of each facet of `mesh`; empty for a facet with no condition.
/// Each of the user's functions is called once.
std::vector<ComplexVector> evaluate_boundary_data(const ValidatedProblem& problem, const Mesh& mesh,
                                                  const std::vector<Nodes>& nodes);

/// A boundary operator: value·u + slope·∂ₙu.
struct Trace {
  Complex value;
  double slope = 0.0;
};
Trace make_boundary_trace(const Condition& condition, Complex wavenumber);

}  // namespace spanfit::internal
