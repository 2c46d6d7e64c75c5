// Collocation of the equation, the boundary conditions and any samples.
#pragma once

#include "helmholtz/problem/validated_problem.h"
#include "waves/equation_rows.h"

namespace spanfit::internal {

/// Interior rows, then boundary rows, then sample rows. Each block is weighted so that its norm is
/// a root mean square, in units of u.
struct CollocationRows : OperatorRows {
  Index interior_count = 0;
  Index boundary_count = 0;

  Index get_sample_count() const { return x.rows() - interior_count - boundary_count; }
  bool is_real() const { return factors.imag().isZero(0.0) && values.imag().isZero(0.0); }
};

struct CollocationPoints {
  Nodes interior;
  std::vector<int> materials;  ///< At each interior node.
  std::vector<Nodes> facets;   ///< Empty for an interior-only equation.
};

/// Rows whose norm is the root mean square of a field over `nodes`.
OperatorRows make_rms_rows(const Nodes& nodes);

/// Whether the equation is Δu + k²u = source with a constant k in each material, and there are no
/// samples. The Trefftz cells then handle the materials, and all rows use the k of material 0.
bool supports_superposition(const ValidatedProblem& problem);

class Equation {
 public:
  /// Measures the coefficients, and evaluates the data on dense points. Throws Error if the domain
  /// is unbounded, or if a density is unsupported.
  explicit Equation(const ValidatedProblem& problem);
  /// A copy without boundary conditions or samples, which any particular solution satisfies.
  Equation make_interior_only() const;

  /// About `count` quasi-uniform points of the domain.
  CollocationPoints make_interior_points(Index count) const;
  /// The same, plus points on and just inside the boundary that resolve `resolved_wavenumber`.
  CollocationPoints make_points(Index count, double resolved_wavenumber,
                                bool is_validation = false) const;
  /// Moves each point by about 1e-9 of the extent, which changes only the round-off of the data.
  CollocationPoints perturb_points(CollocationPoints points) const;
  CollocationRows assemble_rows(const CollocationPoints& points) const;

  /// Dense points that are never fitted, and their rows. They detect narrow features of the data.
  const CollocationPoints& get_dense_points() const { return dense_->first; }
  const CollocationRows& get_dense_rows() const { return dense_->second; }

  const ValidatedProblem& problem;
  Vector centre;
  Vector half_width;
  /// The highest wavenumber of solutions of the homogeneous equation.
  double wavenumber = 0.0;
  /// The magnitude of the operator on a wave near resonance. Interior rows are divided by it.
  double operator_scale = 1.0;
  bool is_real = false;
  bool is_interior_only = false;

 private:
  ComplexMatrix evaluate_coefficients(const CollocationPoints& points) const;
  void measure_coefficients(const ComplexMatrix& factors);
  void add_boundary_rows(const CollocationPoints& points, CollocationRows& rows) const;
  void add_sample_rows(CollocationRows& rows) const;

  std::shared_ptr<const std::pair<CollocationPoints, CollocationRows>> dense_;
  mutable std::mt19937_64 random_;
};

}  // namespace spanfit::internal
