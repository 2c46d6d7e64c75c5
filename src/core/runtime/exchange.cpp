#include "core/runtime/exchange.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <numeric>

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

using Bytes = Ranks::Bytes;

/// The last byte of a message. Every collective has the same communication pattern, so a rank that
/// has failed or finished can join the next one, and no rank blocks.
enum MessageKind : char { kPartMessage, kFinishedMessage, kFailedMessage };

constexpr const char* kDesynchronizedMessage =
    "the ranks took different steps; they need the same options, build and kind of processor";

/// An error that has already been sent to every rank.
struct BroadcastError : Error {
  using Error::Error;
};

Bytes make_failure_message(const std::exception& error) {
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return Bytes(is_memory ? "out of memory" : error.what()) + static_cast<char>(kFailedMessage);
}

void merge_messages(Bytes& earlier, Bytes later, const Ranks::Merge& merge) {
  const char kind = earlier.back();
  if (kind == kFailedMessage) return;
  if (later.back() == kFailedMessage) return earlier.swap(later);
  try {
    require(later.back() == kind, kDesynchronizedMessage);
    if (kind == kFinishedMessage) return;
    earlier.pop_back();
    later.pop_back();
    merge(earlier, later);
    earlier.push_back(kind);
  } catch (const std::exception& error) {
    earlier = make_failure_message(error);
  }
}

/// Reduces up a binomial tree to rank 0, then broadcasts down it.
Bytes exchange_messages(Ranks& ranks, Bytes message, const Ranks::Merge& merge) {
  const int rank = ranks.rank();
  int step = 1;
  for (; step < ranks.size() && rank % (2 * step) == 0; step *= 2) {
    if (rank + step < ranks.size()) merge_messages(message, ranks.receive(rank + step), merge);
  }
  if (rank > 0) {
    ranks.send(rank - step, message);
    message = ranks.receive(rank - step);
  }
  while ((step /= 2) > 0) {
    if (rank + step < ranks.size()) ranks.send(rank + step, message);
  }
  const char kind = message.back();
  message.pop_back();
  if (kind == kFailedMessage) throw BroadcastError(message);
  return message;
}

template <class Number>
Bytes to_message(std::span<Number> values) {
  Bytes bytes;
  bytes.reserve(values.size_bytes() + 1);  // One more byte for the MessageKind.
  return bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

template <class Number>
void copy_bytes(const Bytes& bytes, std::span<Number> values) {
  require(bytes.size() == values.size_bytes(), kDesynchronizedMessage);
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
}

template <class Number, class Operation>
void reduce_elementwise(Ranks* ranks, std::span<Number> values, Operation operation) {
  if (!ranks) return;
  reduce_over_ranks<Number>(ranks, values,
                            [&](std::span<Number> earlier, std::span<const Number> later) {
                              std::ranges::transform(earlier, later, earlier.begin(), operation);
                            });
}

}  // namespace

template <class Number>
void reduce_over_ranks(
    Ranks* ranks, std::span<Number> values,
    const std::function<void(std::span<Number>, std::span<const Number>)>& merge) {
  if (!ranks) return;
  const auto merge_bytes = [&](Bytes& earlier, const Bytes& later) {
    std::vector<Number> other(values.size());
    copy_bytes(later, std::span(other));
    merge(values, other);
    earlier = to_message(values);
  };
  copy_bytes(ranks->combine(to_message(values), merge_bytes), values);
}

template void reduce_over_ranks(
    Ranks*, std::span<double>,
    const std::function<void(std::span<double>, std::span<const double>)>&);

void sum_over_ranks(Ranks* ranks, std::span<double> values) {
  reduce_elementwise(ranks, values, std::plus());
}
void sum_over_ranks(Ranks* ranks, std::span<float> values) {
  reduce_elementwise(ranks, values, std::plus());
}
void max_over_ranks(Ranks* ranks, std::span<double> values) {
  reduce_elementwise(ranks, values, [](double a, double b) { return std::max(a, b); });
}

double sum_over_ranks(Ranks* ranks, double value) {
  sum_over_ranks(ranks, std::span(&value, 1));
  return value;
}

double max_over_ranks(Ranks* ranks, double value) {
  max_over_ranks(ranks, std::span(&value, 1));
  return value;
}

Array<double> gather_rows(Ranks* ranks, Array<double> rows) {
  if (!ranks) return rows;
  const Bytes all = ranks->combine(to_message(std::span(rows.data)),
                                   [](Bytes& earlier, const Bytes& later) { earlier += later; });
  Array<double> stacked(static_cast<Index>(all.size() / sizeof(double)) / rows.cols, rows.cols);
  copy_bytes(all, std::span(stacked.data));
  return stacked;
}

RankRange get_rank_range(Ranks* ranks, Index count) {
  if (!ranks) return {0, count};
  std::vector<double> counts(ranks->size());
  counts[ranks->rank()] = static_cast<double>(count);
  sum_over_ranks(ranks, as_span(counts));
  const auto sum_until = [&](int rank) {
    return static_cast<Index>(std::accumulate(counts.begin(), counts.begin() + rank, 0.0));
  };
  return {sum_until(ranks->rank()), sum_until(ranks->size())};
}

bool is_equal_over_ranks(Ranks* ranks, std::span<const double> values) {
  if (!ranks) return true;
  const Bytes local_bytes = to_message(values);
  const Bytes first = ranks->combine(local_bytes, [](Bytes&, const Bytes&) {});
  return max_over_ranks(ranks, first == local_bytes ? 0.0 : 1.0) == 0.0;
}

Execution equalize_thread_counts(Ranks& ranks, Execution execution) {
  const ExecutionScope scope(execution);
  const int threads = choose_worker_count(HUGE_VAL, std::numeric_limits<int>::max());
  execution.threads = -static_cast<int>(max_over_ranks(&ranks, -threads));
  return execution;
}

}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

Bytes Ranks::combine(Bytes part, const Merge& merge) {
  part.push_back(kPartMessage);
  return exchange_messages(*this, std::move(part), merge);
}

void Ranks::together(const std::function<void()>& work) {
  Bytes outcome(1, kFinishedMessage);
  try {
    work();
  } catch (const BroadcastError&) {
    throw;
  } catch (const std::exception& error) {
    outcome = make_failure_message(error);
  }
  exchange_messages(*this, std::move(outcome), {});
}

}  // namespace spanfit
