// Size limits. Free of Eigen, so that the SIMD kernels can include it.
#pragma once

namespace spanfit::internal {

/// The maximum number of coordinates of a point.
inline constexpr int kMaxDim = 8;

/// The Hessian and the work of a sweep grow as the square of the wave count.
inline constexpr int kMaxWaveCount = 2048;

}  // namespace spanfit::internal
