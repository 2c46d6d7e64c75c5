// Validation of PlaneWaveOptions.
#pragma once

#include "spanfit/plane_waves.h"

namespace spanfit::internal {

/// Validates `options` for points of `dim` coordinates and `column_count` columns of y. Returns
/// them with `frequency` converted to `wavenumber`, at unit speed if `speed` is unset.
PlaneWaveOptions resolve_wave_options(const PlaneWaveOptions& options, Index dim,
                                      Index column_count);

}  // namespace spanfit::internal
