// The diffuse remainder: a Gaussian process added to the waves, as in kernel ridge regression.
#pragma once

#include <optional>

#include "waves/search/loop.h"
#include "waves/search/quadrature.h"

namespace spanfit::internal {

/// A problem whose groups of columns have whiteners, and its fit.
struct DiffuseFit {
  Problem problem;
  SearchResult result;
  Quadrature rule;
};

/// Fits waves plus a remainder, if the options and the data favour that over `sparse`, the fit of
/// waves alone that `context` scanned last.
std::optional<DiffuseFit> fit_with_remainder(ScanningContext& context, const Fit& sparse);

}  // namespace spanfit::internal
