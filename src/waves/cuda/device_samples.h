// Samples in GPU memory, and the sweep over them. This header does not need CUDA's.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>

#include "spanfit/array.h"

namespace spanfit::internal::cuda {

inline constexpr int kMaxCoordinates = 8;

/// An affine function of a point: one factor for each coordinate, and then a constant.
using AffineForm = std::array<Complex, kMaxCoordinates + 1>;

/// The real columns of a sweep. The features are the two parts of each wave exp(i form), any
/// intercept, and the two parts of each derivative i form · wave, all times the root of the weight.
struct Columns {
  std::span<const AffineForm> waves;
  std::span<const Index> self_conjugate_waves;  ///< Waves whose imaginary part is zero.
  bool has_intercept = false;
  std::span<const std::pair<Index, AffineForm>> derivatives;  ///< Each with its wave.
  Index first_target = 0;
  Index targets = 0;
  /// (basis, targets), column after column. The basis times these is added to the targets.
  const double* factors = nullptr;

  Index basis() const { return 2 * std::ssize(waves) + (has_intercept ? 1 : 0); }
  Index features() const { return basis() + 2 * std::ssize(derivatives); }
};

/// A table on the GPU. Its columns are the coordinates, the root of the weight, and the targets.
class DeviceSamples {
 public:
  virtual ~DeviceSamples() = default;
  /// Copies `part`, whose row stride is one, into the table. Several threads may call it at once.
  virtual void store(View<double> part, Index first_row, Index first_column) = 0;
  /// For features A and targets Y, writes Aᵀ[A Y] column after column and returns ‖Y‖².
  virtual double reduce(const Columns& columns, double* cross) = 0;
};

/// Throws Error if the build has no CUDA, or no GPU can hold the table.
std::shared_ptr<DeviceSamples> allocate_device_samples(Index rows, Index dim, Index targets);

}  // namespace spanfit::internal::cuda
