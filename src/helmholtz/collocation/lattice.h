// Fourier extension, for a field that is not sparse: a Fourier series on a box larger than the
// domain (Boyd 2002; Huybrechs 2010). A small extension ratio resolves detail with the fewest
// waves. A large one converges fastest on a smooth field that does not decay towards the boundary.
#pragma once

#include "helmholtz/collocation/equation.h"
#include "helmholtz/collocation/wave_rows.h"

namespace spanfit::internal {

struct Lattice {
  WaveSum sum;
  /// The wavenumber that collocation points must resolve. It exceeds that of any wave, since sums
  /// with large, cancelling coefficients superoscillate.
  double resolved_wavenumber = 0.0;
};

/// The number of basis functions: two real ones for each wave, or one complex one.
inline Index count_basis_functions(const Equation& equation, const WaveSum& sum) {
  return sum.size() * (equation.is_real ? 2 : 1);
}

/// The largest number of basis functions of a dense solve.
Index get_max_lattice_functions(const Equation& equation);

/// A lattice of about `basis_size` functions, periodic on the domain's bounding box scaled by
/// `extension_ratio`. Empty if so few do not extend beyond the equation's wavenumber.
Lattice make_lattice(const Equation& equation, double extension_ratio, Index basis_size);

/// The fields that the collocation rows constrain least.
struct WeakModes {
  WaveSum waves;
  ComplexMatrix coef;  ///< (waves, modes)
  /// The ratio of each mode's norm to that of its rows, in descending order. The last one bounds
  /// that of any field orthogonal to the modes.
  Vector amplifications;
  bool is_singular = false;  ///< The rows do not constrain the first mode at all.
};

struct LatticeFit {
  WaveSum sum;
  WeakModes modes;
};

/// Solves for the coefficients and, unless the equation is interior-only, for the weak modes.
LatticeFit fit_lattice(const Equation& equation, const Lattice& lattice, double tol);

}  // namespace spanfit::internal
