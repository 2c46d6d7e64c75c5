// Collective operations. Every rank must make the same calls in the same order, and all receive
// bit-identical results, so that they take the same branches. With null `ranks`, each call is the
// identity.
#pragma once

#include <span>

#include "spanfit/array.h"
#include "spanfit/execution.h"
#include "spanfit/ranks.h"

namespace spanfit::internal {

/// All-reduce: replaces `values` by the result of merging those of all ranks. Number is double or
/// float.
template <class Number>
void reduce_over_ranks(
    Ranks* ranks, std::span<Number> values,
    const std::function<void(std::span<Number>, std::span<const Number>)>& merge);

void sum_over_ranks(Ranks* ranks, std::span<double> values);
void sum_over_ranks(Ranks* ranks, std::span<float> values);
double sum_over_ranks(Ranks* ranks, double value);
void max_over_ranks(Ranks* ranks, std::span<double> values);
double max_over_ranks(Ranks* ranks, double value);

/// The elements of a plain matrix or vector.
template <class Dense>
auto as_span(Dense& dense) {
  return std::span(dense.data(), static_cast<std::size_t>(dense.size()));
}

/// All-gather: the rows of every rank, in rank order.
Array<double> gather_rows(Ranks* ranks, Array<double> rows);

/// The global index of this rank's first item, and the item count over all ranks.
struct RankRange {
  Index first = 0;
  Index total = 0;
};
RankRange get_rank_range(Ranks* ranks, Index count);

/// Whether `values` has the same length and contents on all ranks.
bool is_equal_over_ranks(Ranks* ranks, std::span<const double> values);

/// Sets the thread count to its minimum over the ranks, so that replicated computations round
/// identically.
Execution equalize_thread_counts(Ranks& ranks, Execution execution);

}  // namespace spanfit::internal
