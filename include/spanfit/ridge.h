// The linear half of variable projection, for a basis that the caller has evaluated.
#pragma once

#include <vector>

#include "spanfit/array.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct RidgeSolution {
  Array<Complex> coef;  ///< (functions, columns); real if the basis and y are.
  double cost = 0.0;    ///< ‖W^½ (Bc − y)‖² + λ‖c‖².
};

/// Minimises ‖W^½ (Bc − y)‖² + λ‖c‖² for a basis (n, functions) and values y (n, columns).
RidgeSolution ridge_solve(Values basis, Values y, View<double> weight = {}, double ridge = 0.0);

/// Eigenvalues, largest first, of B*WB after each function is scaled to unit norm.
std::vector<double> gram_spectrum(Values basis, View<double> weight = {});

}  // namespace spanfit
#pragma GCC visibility pop
