#pragma once

#include "spanfit/network.h"

namespace spanfit::internal {

/// Replaces `values` by their sine or tanh, and writes `derivatives` unless it is null.
void apply_activation(Activation activation, Index count, double* values, double* derivatives);

}  // namespace spanfit::internal
