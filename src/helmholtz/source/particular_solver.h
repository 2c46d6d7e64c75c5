// Finds a particular solution of Δu + k²u = source, ignoring the boundary conditions.
#pragma once

#include <optional>

#include "helmholtz/collocation/fourier_extension.h"
#include "helmholtz/collocation/sparse_field.h"

namespace spanfit::internal {

/// Tries the methods in order of cost: the Fourier series of a compact source, a few learned waves,
/// a small lattice, the Fourier series of a windowed source, and a large lattice.
class ParticularSolver {
 public:
  /// `equation` is interior-only.
  explicit ParticularSolver(const Equation& equation) : equation_(equation) {}

  /// The first solution whose relative residual is at most `tol`, or else the best. A later call
  /// with a smaller `tol` reuses the learned waves and the lattice.
  FreeWaveFit solve(double tol);

 private:
  FreeWaveFit improve_with_lattice(FreeWaveFit best, double tol);

  const Equation& equation_;
  std::optional<SparseField> sparse_;
  std::optional<AdaptiveFourierExtension> extension_;
};

}  // namespace spanfit::internal
