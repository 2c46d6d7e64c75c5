// The phase reference point of the reported coefficients.
#pragma once

#include "spanfit/plane_waves.h"

namespace spanfit::internal {

/// Sets `origin`, and `coef` from `local_coef`. Without `options.origin`, the origin is zero unless
/// a coefficient would overflow there.
void set_origin(const PlaneWaveOptions& options, PlaneWaveModel& model);

}  // namespace spanfit::internal
