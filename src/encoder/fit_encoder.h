// fit_encoder, for callers inside the library.
#pragma once

#include "spanfit/encoder.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

/// Runs in the caller's ExecutionScope and ProgressScope. `resume` and `ranks` may be null.
FunctionEncoder learn_encoder(const Functions& functions, const EncoderOptions& options,
                              const FunctionEncoder* resume, Ranks* ranks);

}  // namespace spanfit::internal
