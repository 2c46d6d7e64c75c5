// Reduces the number of basis functions.
#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"
#include "encoder/principal_axes.h"
#include "nn/matrix_ops.h"

namespace spanfit::internal {
namespace {

/// Whether `row_count` rows from `first_row` on are all zero.
bool are_rows_zero(const Array<double>& weights, Index first_row, Index row_count) {
  const auto first = weights.data.begin() + first_row * weights.cols;
  return std::all_of(first, first + row_count * weights.cols,
                     [](double weight) { return weight == 0.0; });
}

/// Removes the networks whose output weights are all zero.
void remove_unused_networks(FunctionEncoder& encoder) {
  std::vector<Network> networks;
  std::vector<Index> kept_features;
  Index first = 0;
  for (Network& network : encoder.networks) {
    const Index width = network.layers.back().weight.rows;
    if (!are_rows_zero(encoder.output, first, width) ||
        (!encoder.mean.empty() && !are_rows_zero(encoder.mean, first, width)) ||
        encoder.networks.size() == 1) {
      for (Index j = first; j < first + width; ++j) kept_features.push_back(j);
      networks.push_back(std::move(network));
    }
    first += width;
  }
  encoder.summary.n_features = std::ssize(kept_features);
  kept_features.push_back(first);  // The constant.
  encoder.networks = std::move(networks);
  for (Array<double>* weights : {&encoder.output, &encoder.mean}) {
    if (!weights->empty()) *weights = to_array(extract_rows(to_matrix(*weights), kept_features));
  }
}

/// Columns of the identity, in their original order, for the `count` functions with the smallest
/// |Gᵢᵢ − 1| + max over j ≠ i of |Gᵢⱼ|.
Matrix select_most_orthonormal(const Array<double>& gram, Index count) {
  // Deviations are quantised, so that an orthonormal basis keeps its order of importance.
  constexpr double kDeviationQuantum = 1e-6;
  std::vector<std::pair<double, Index>> ranking;
  for (Index i = 0; i < gram.rows; ++i) {
    double max_overlap = 0.0;
    for (Index j = 0; j < gram.cols; ++j) {
      if (j != i) max_overlap = std::max(max_overlap, std::abs(gram(i, j)));
    }
    ranking.emplace_back(std::floor((std::abs(gram(i, i) - 1.0) + max_overlap) / kDeviationQuantum),
                         i);
  }
  std::sort(ranking.begin(), ranking.end());
  std::vector<Index> selected(count);
  for (Index i = 0; i < count; ++i) selected[i] = ranking[i].second;
  std::ranges::sort(selected);
  return extract_columns(make_identity(gram.rows), selected);
}

}  // namespace
}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

FunctionEncoder FunctionEncoder::orthonormalized() const {
  return trim(static_cast<int>(n_basis()));
}

FunctionEncoder FunctionEncoder::trim(int count, Trimming how) const {
  const ExecutionScope scope({});
  require(count >= 1 && count <= n_basis(), "n_basis must be from 1 to the encoder's {}, got {}",
          n_basis(), count);
  if (how == Trimming::kSubspace) {
    const Matrix axes = PrincipalAxes(*this).combinations;
    return change_encoder_basis(*this, axes.leftCols(std::min<Index>(count, axes.cols())));
  }
  FunctionEncoder trimmed = change_encoder_basis(*this, select_most_orthonormal(gram, count));
  remove_unused_networks(trimmed);
  return trimmed;
}

FunctionEncoder FunctionEncoder::trim_to_tolerance(double tolerance, Trimming how) const {
  require(tolerance > 0.0 && std::isfinite(tolerance),
          "tolerance must be positive and finite, got {}", tolerance);
  // Bisection: `lower` functions exceed the tolerance, and `upper` meet it if any number does.
  int lower = 0;
  auto upper = static_cast<int>(n_basis());
  while (upper - lower > 1) {
    const int middle = (lower + upper) / 2;
    (trim(middle, how).summary.relative_error <= tolerance ? upper : lower) = middle;
  }
  FunctionEncoder trimmed = trim(upper, how);
  if (trimmed.summary.relative_error > tolerance) {
    trimmed.summary.notes.push_back(fmt::format(
        "The tolerance {:.3g} was not reached: {} functions leave a relative error of {:.3g}.",
        tolerance, upper, trimmed.summary.relative_error));
  }
  return trimmed;
}

}  // namespace spanfit
