#include "encoder/training_family.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "core/runtime/exchange.h"
#include "encoder/validation.h"

namespace spanfit::internal {
namespace {

/// Ragged functions may all repeat one grid. Only this many points are examined to detect that.
constexpr Index kMaxGridDetectionPoints = 1 << 12;

/// Gives each function its own copy of the shared grid.
void replicate_grid(TrainingFamily& family) {
  const Index point_count = family.points.rows();
  const Index function_count = family.values.cols();
  std::vector<Index> rows(point_count * function_count);
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = i % point_count;
  family.points = extract_rows(family.points, rows);
  family.point_weight = extract_rows(family.point_weight, rows);
  family.offsets = make_strided_indices(0, function_count + 1, point_count * family.output_count);
}

/// Puts the values of a ragged family in one column, and gives missing ones zero weight.
void mask_missing_values(TrainingFamily& family) {
  family.values.resize(family.values.size(), 1);  // The same size, so the entries are kept.
  for (Index f = 0; f < family.count_functions(); ++f) {
    bool has_samples = false;
    for (Index i = family.offsets[f]; i < family.offsets[f + 1]; ++i) {
      require_not_infinite(family.values(i), f);
      if (std::isnan(family.values(i))) family.values(i) = family.sqrt_weight(i) = 0.0;
      has_samples = has_samples || family.sqrt_weight(i) > 0.0;
    }
    require_function_has_samples(has_samples, f);
  }
}

void normalize_values(TrainingFamily& family) {
  family.values = multiply_rows(std::move(family.values), family.sqrt_weight);
  const double max_magnitude =
      max_over_ranks(family.ranks, family.values.lpNorm<Eigen::Infinity>());
  require(max_magnitude > 0.0, "functions is zero everywhere, so there is no basis to learn");
  // Dividing by the largest magnitude first keeps the squares from overflowing.
  const double scaled_energy =
      sum_over_ranks(family.ranks, (family.values / max_magnitude).squaredNorm());
  family.value_scale = max_magnitude * std::sqrt(scaled_energy) / std::sqrt(family.count_samples());
  family.values /= family.value_scale;
}

}  // namespace

Vector TrainingFamily::compute_mean() const {
  Vector sum = values.rowwise().sum();
  sum_over_ranks(ranks, as_span(sum));
  return sum / static_cast<double>(values.cols() + remote_function_count);
}

void set_encoder_domain(const Functions& functions, FunctionEncoder& encoder) {
  const View<double> x = functions.x;
  encoder.volume = 1.0;
  double grid_point_count = 1.0;
  double cell_correction = 1.0;
  for (Index axis = 0; axis < x.cols; ++axis) {
    std::vector<double> coordinates(x.rows);
    for (Index i = 0; i < x.rows; ++i) coordinates[i] = x(i, axis);
    const auto [low, high] = std::ranges::minmax(coordinates);
    encoder.centre.push_back(0.5 * low + 0.5 * high);
    encoder.half_width.push_back(high > low ? 0.5 * (high - low) : 1.0);
    if (high == low) continue;
    encoder.volume *= high - low;
    if (!functions.is_shared()) coordinates.resize(std::min(x.rows, kMaxGridDetectionPoints));
    std::ranges::sort(coordinates);
    const auto distinct_count = static_cast<double>(
        std::unique(coordinates.begin(), coordinates.end()) - coordinates.begin());
    grid_point_count *= distinct_count;
    cell_correction *= distinct_count / std::max(1.0, distinct_count - 1.0);
  }
  // Each point of a grid represents a full cell, so the domain extends half a cell past each edge.
  if (grid_point_count <= static_cast<double>(x.rows)) encoder.volume *= cell_correction;
}

TrainingFamily make_training_family(const Functions& functions, const FunctionEncoder& encoder,
                                    Ranks* ranks) {
  const View<double> values = functions.values;
  TrainingFamily family;
  family.output_count = functions.outputs();
  family.points = normalize_points(encoder, functions.x, 0, functions.x.rows);
  family.point_weight = Vector::Ones(functions.x.rows);
  if (!functions.weight.empty()) family.point_weight = copy_to_matrix(functions.weight);
  family.point_weight /= family.point_weight.mean();
  family.values =
      copy_to_matrix({values.data, values.cols, values.rows, values.col_stride, values.row_stride});
  for (const Index offset : functions.offsets) {
    family.offsets.push_back(offset * family.output_count);
  }
  if (functions.is_shared() && !family.values.allFinite()) replicate_grid(family);
  family.sqrt_weight.resize(family.points.rows() * family.output_count);
  for (Index i = 0; i < family.sqrt_weight.size(); ++i) {
    family.sqrt_weight(i) = std::sqrt(family.point_weight(i / family.output_count));
  }
  if (!family.is_shared()) mask_missing_values(family);
  require(!ranks || family.is_shared(),
          "on several ranks, the functions must share one grid and have no missing values");
  family.ranks = ranks;
  family.remote_function_count = get_rank_range(ranks, functions.count()).total - functions.count();
  normalize_values(family);
  return family;
}

TrainingFamily select_functions(const TrainingFamily& family, const std::vector<Index>& indices) {
  SPANFIT_ASSERT(!family.ranks);
  if (family.is_shared()) {
    return {family.points,
            family.output_count,
            family.point_weight,
            family.sqrt_weight,
            extract_columns(family.values, indices),
            {},
            family.value_scale};
  }
  TrainingFamily subset;
  subset.output_count = family.output_count;
  subset.value_scale = family.value_scale;
  subset.offsets = {0};
  std::vector<Index> samples;
  std::vector<Index> points;
  for (const Index f : indices) {
    SPANFIT_ASSERT(f >= 0 && f < family.count_functions());
    for (Index i = family.offsets[f]; i < family.offsets[f + 1]; ++i) {
      samples.push_back(i);
      if (i % family.output_count == 0) points.push_back(i / family.output_count);
    }
    subset.offsets.push_back(std::ssize(samples));
  }
  subset.points = extract_rows(family.points, points);
  subset.values = extract_rows(family.values, samples);
  subset.point_weight.resize(std::ssize(points));
  subset.sqrt_weight.resize(std::ssize(samples));
  std::ranges::transform(points, subset.point_weight.data(),
                         [&](Index i) { return family.point_weight(i); });
  std::ranges::transform(samples, subset.sqrt_weight.data(),
                         [&](Index i) { return family.sqrt_weight(i); });
  return subset;
}

std::vector<Index> make_strided_indices(Index first, Index count, Index stride) {
  std::vector<Index> indices(count);
  for (Index i = 0; i < count; ++i) indices[i] = first + i * stride;
  return indices;
}

}  // namespace spanfit::internal
