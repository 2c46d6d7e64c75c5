#include "nn/validation_split.h"

#include <algorithm>
#include <numeric>

#include "core/runtime/check.h"

namespace spanfit::internal {

ValidationSplit split_for_validation(Index example_count, const ValidationOptions& options,
                                     std::mt19937_64* random) {
  SPANFIT_ASSERT(example_count >= 0 && options.fraction > 0.0 && options.fraction <= 1.0 / 3.0);
  SPANFIT_ASSERT(random || options.min_validation_count == 0);
  std::vector<Index> order(example_count);
  std::iota(order.begin(), order.end(), 0);
  if (random) std::ranges::shuffle(order, *random);
  const Index used_count = std::min(example_count, options.max_example_count);
  const auto proportional_count =
      static_cast<Index>(options.fraction * static_cast<double>(used_count));
  const Index validation_count =
      std::min(std::max(proportional_count, options.min_validation_count), used_count / 3);
  const auto period = static_cast<Index>(1.0 / options.fraction);
  ValidationSplit split;
  for (Index i = 0; i < used_count; ++i) {
    const bool is_validation = random ? i < validation_count : i % period == period - 1;
    (is_validation ? split.validation : split.training).push_back(order[i]);
  }
  return split;
}

}  // namespace spanfit::internal
