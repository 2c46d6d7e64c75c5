// Initial networks for training, and the fixed bases.
#pragma once

#include "encoder/training_family.h"

namespace spanfit::internal {

/// Up to this input dimension, sine features start on a frequency lattice; above it, at random.
inline constexpr Index kMaxSineLatticeDim = 4;

/// The period of the sine features divided by the width of the domain. With this Fourier extension
/// they approximate any smooth function, periodic or not, at a spectral rate.
double get_period_ratio(Index dim);

/// Whether the options leave one hidden layer whose width is chosen from the data.
bool has_adaptive_width(const EncoderOptions& options);

/// `adaptive_width` is read only if `has_adaptive_width(options)`.
std::vector<Network> make_initial_networks(const EncoderOptions& options, const Matrix& points,
                                           Index adaptive_width, std::mt19937_64& random);

/// Sets the networks and the output weights of a Fourier, polynomial or RBF basis.
void set_fixed_basis(const EncoderOptions& options, const Matrix& points, FunctionEncoder& encoder);

}  // namespace spanfit::internal
