// Checks on the caller's functions, points and options. Each throws Error.
#pragma once

#include "spanfit/encoder.h"

namespace spanfit::internal {

/// Checks shapes, points and weights. The values are checked as they are read.
void validate_function_layout(const Functions& functions);

/// NaN is accepted, since it marks a missing value.
void require_not_infinite(double value, Index function_index);
void require_function_has_samples(bool has_samples, Index function_index);

/// Checks that the encoder can be evaluated at x, and differentiated along any `derivative_axis`.
void validate_encoder_points(const FunctionEncoder& encoder, View<double> x,
                             std::optional<int> derivative_axis = {});

/// Checks the layout, and that the numbers of coordinates and outputs are the encoder's.
void validate_encoder_functions(const FunctionEncoder& encoder, const Functions& functions);

void validate_encoder_options(const EncoderOptions& options);

}  // namespace spanfit::internal
