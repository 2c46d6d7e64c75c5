// With few samples, several waves may be significant together though none is alone.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Adds waves one by one, up to `max_waves` in total, until they are jointly significant. Returns
/// as `try_proposal` does.
bool try_looking_ahead(ScanningContext& context, Fit& fit, Index max_waves);

}  // namespace spanfit::internal
