// The move that replaces one wave by an unresolved pair.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Splits the wave whose amplitude slopes most across the samples, as that of two close waves of
/// different phase does. Returns as `try_proposal` does.
bool try_splitting(SearchContext& context, Fit& fit);

}  // namespace spanfit::internal
