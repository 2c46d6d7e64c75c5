// The matrix pencil method, for waves too close to be found one peak at a time.
//
// For a sum of r waves f, the matrix H(s, t) = f(s + t) has rank r, and the derivative of f along
// an axis acts on its range with the wavevectors' components as eigenvalues (ESPRIT). This holds
// for any points s and t, in any dimension. On a regular line, H is read from the data. Elsewhere
// it is evaluated from an interpolant of f.
#pragma once

#include <optional>

#include "waves/search/context.h"

namespace spanfit::internal {

enum class PencilSource {
  kSamples,  ///< Only on a regular line.
  kInterpolant,
};

bool is_regular_line(const Samples& samples);

/// Estimates all waves at once, and adds the frozen waves of `fit`. Empty if the method does not
/// apply.
std::optional<Field> estimate_by_matrix_pencil(const Problem& problem, SearchState& state,
                                               const Fit& fit, PencilSource source);

/// The work of `estimate_by_matrix_pencil`, in sweeps of the fit.
int estimate_pencil_sweeps(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal
