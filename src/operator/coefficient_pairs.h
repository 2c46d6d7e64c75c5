// The coefficients of input and output functions, and model comparison on a validation set.
#pragma once

#include <cstdint>
#include <string_view>

#include "nn/matrix_ops.h"

namespace spanfit::internal {

/// A smaller relative error is the round-off of the encoders.
inline constexpr double kEncoderRoundOff = 1e-7;
/// With fewer pairs the validation set is too small to compare two maps.
inline constexpr Index kMinPairsForComparison = 20;

/// One function in each row.
struct CoefficientPairs {
  Matrix inputs;
  Matrix outputs;

  Index count_pairs() const { return inputs.rows(); }
};

struct PairSplit {
  CoefficientPairs training;
  CoefficientPairs validation;
};

/// The split depends only on the number of pairs and the seed.
PairSplit split_pairs(const CoefficientPairs& pairs, std::uint64_t seed);

/// Whether the squared errors of one map are significantly below those of a baseline on the same
/// functions. Logs the test under `step`.
bool is_significant_improvement(const Vector& errors, const Vector& baseline_errors,
                                std::string_view step);

/// The root mean square of the row norms, or 1 if all rows are zero.
double compute_rms_row_norm(const Matrix& rows);

}  // namespace spanfit::internal
