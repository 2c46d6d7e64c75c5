#include "operator/side_basis.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "encoder/fit_encoder.h"
#include "operator/coefficient_pairs.h"

namespace spanfit::internal {
namespace {

/// For ragged functions the work grows faster than the basis, so the basis starts at this size and
/// doubles only while it has full rank.
constexpr int kInitialRaggedBasisSize = 8;

int compute_numerical_rank(const FunctionEncoder& encoder) {
  Vector energy(encoder.n_basis());
  for (Index i = 0; i < energy.size(); ++i) energy(i) = encoder.second_moment(i, i);
  const Index rank = count_above(energy, square(kEncoderRoundOff) * energy.sum());
  return std::max(1, static_cast<int>(rank));
}

}  // namespace

FunctionEncoder learn_side_basis(const Functions& functions, int max_basis_size,
                                 const OperatorOptions& options) {
  const Index sample_count =
      functions.values.cols * (functions.is_shared() ? 1 : functions.values.rows);
  const auto size_limit = static_cast<int>(std::clamp<Index>(sample_count, 1, max_basis_size));
  EncoderOptions encoder_options;
  encoder_options.seed = options.seed;
  int& size = encoder_options.n_basis;
  size = functions.is_shared() ? size_limit : std::min(size_limit, kInitialRaggedBasisSize);
  for (;; size = std::min(size_limit, 2 * size)) {
    const FunctionEncoder encoder = learn_encoder(functions, encoder_options, nullptr, nullptr);
    const int rank = compute_numerical_rank(encoder);
    const bool is_final = rank < size || size == size_limit;
    log_decision("basis_size", "numerical_rank", rank, size,
                 is_final ? "accepted" : "increasing n_basis");
    if (is_final) return encoder.trim(rank);
  }
}

}  // namespace spanfit::internal
