#include "waves/data/measure_geometry.h"

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/linalg/validate.h"
#include "core/runtime/exchange.h"
#include "waves/data/matrix_helpers.h"

namespace spanfit::internal {
namespace {

/// Points are coplanar if their thickness is below this fraction of their extent. It allows for a
/// tilted plane whose coordinates were saved with six digits.
constexpr double kFlatnessTolerance = 1e-5;
/// The allowed deviation from a lattice, in steps. It covers timestamps printed with few digits.
constexpr double kLatticeTolerance = 0.02;
/// A sparser lattice is treated as scattered points with rounded coordinates.
constexpr double kMaxNodesPerSample = 64.0;

/// (2, dim): the maxima of −x and x along each axis. Throws if x is not finite.
Matrix find_coordinate_extremes(const Samples& samples, Index begin, Index end) {
  constexpr Index kBlockRowCount = 256;  // Rows that stay in the cache while each axis is read.
  const View<double> x = samples.x;
  Matrix extremes = Matrix::Constant(2, x.cols, -kInfinity);
  for (; begin < end; begin += kBlockRowCount) {
    for (Index a = 0; a < x.cols; ++a) {
      double minimum = -extremes(0, a);
      double maximum = extremes(1, a);
      for (Index i = begin, last = std::min(end, begin + kBlockRowCount); i < last; ++i) {
        const double value = x(i, a);
        if (value >= minimum && value <= maximum) continue;
        if (!std::isfinite(value)) require_finite(x, "x");
        if (samples.get_weight(i) == 0.0) continue;
        minimum = std::min(minimum, value);
        maximum = std::max(maximum, value);
      }
      extremes(0, a) = -minimum;
      extremes(1, a) = maximum;
    }
  }
  return extremes;
}

/// An orthonormal basis of the directions in which every `stride`-th point varies.
Matrix find_affine_span(const Samples& samples, const Vector& extent, Index stride, Vector& mean) {
  const Index dim = samples.dim();
  Point inverse(dim);
  Index varying_axis_count = 0;
  for (Index a = 0; a < dim; ++a) {
    inverse(a) = extent(a) > 0.0 ? 1.0 / extent(a) : 0.0;
    if (extent(a) > 0.0) ++varying_axis_count;
  }
  Matrix scatter = Matrix::Zero(dim, dim);
  Vector sum = Vector::Zero(dim);
  Point u(dim);
  double count = 0.0;
  for (Index i = (stride - samples.row_offset % stride) % stride; i < samples.rows(); i += stride) {
    if (samples.get_weight(i) == 0.0) continue;
    for (Index a = 0; a < dim; ++a) {
      u(a) = (samples.x(i, a) - samples.centre(a)) * inverse(a);
      sum(a) += u(a);
      for (Index b = 0; b <= a; ++b) scatter(b, a) += u(a) * u(b);
    }
    ++count;
  }
  sum_over_ranks(samples.ranks, as_span(scatter));
  sum_over_ranks(samples.ranks, as_span(sum));
  count = sum_over_ranks(samples.ranks, count);
  if (count == 0.0) return Matrix(dim, 0);
  mean.resize(dim);
  for (Index a = 0; a < dim; ++a) {
    for (Index b = 0; b < dim; ++b) scatter(b, a) -= sum(a) * sum(b) / count;
    mean(a) = samples.centre(a) + extent(a) * sum(a) / count;
  }
  const Decomposition<double> principal = decompose_hermitian(scatter);
  const Index rank =
      count_values_above(principal.values, square(kFlatnessTolerance) * principal.values(0));
  if (rank < varying_axis_count) {
    Matrix unscaled(dim, rank);
    for (Index b = 0; b < rank; ++b) {
      for (Index a = 0; a < dim; ++a) unscaled(a, b) = extent(a) * principal.vectors(a, b);
    }
    return compute_left_singular_vectors<double>(unscaled).vectors;
  }
  Matrix axes = Matrix::Zero(dim, rank);  // Keep the user's axes, on which lattices lie.
  for (Index a = 0, column = 0; a < dim; ++a) {
    if (extent(a) > 0.0) axes(a, column++) = 1.0;
  }
  return axes;
}

/// The number of steps across the lattice that a coordinate lies on, or zero.
double count_lattice_steps(const Samples& samples, Index axis) {
  const double span = 2.0 * samples.half_width(axis);
  const double low = samples.centre(axis) - samples.half_width(axis);
  // To avoid sorting, only gaps between consecutive rows and to both ends are considered.
  const double duplicate_tolerance = 1e-10 * span + 4.0 * kEpsilon * std::abs(samples.centre(axis));
  const auto find_min_gap = [&](Index begin, Index end) {
    double minimum = span;
    double previous = 0.0;
    for (Index i = std::max<Index>(0, begin - 1); i < end; ++i) {
      if (samples.get_weight(i) == 0.0) continue;
      const double u = samples.x(i, axis) - low;
      for (const double distance : {std::abs(u - previous), u, span - u}) {
        if (distance < minimum && distance > duplicate_tolerance) minimum = distance;
      }
      previous = u;
    }
    return minimum;
  };
  const double gap =
      -max_over_ranks(samples.ranks, -std::ranges::min(map_row_ranges(samples, find_min_gap)));
  const auto is_on_lattice = [&](double steps) {
    if (steps > kMaxNodesPerSample * static_cast<double>(samples.active_row_count)) return false;
    const auto has_outlier = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const double position = (samples.x(i, axis) - low) * (steps / span);
        const double deviation = position - std::rint(position);
        if (std::abs(deviation) > kLatticeTolerance && samples.get_weight(i) > 0.0) return 1.0;
      }
      return 0.0;
    };
    return max_over_ranks(samples.ranks, std::ranges::max(map_row_ranges(samples, has_outlier))) ==
           0.0;
  };
  const double steps_from_gap = std::round(span / gap);
  for (const double steps : {steps_from_gap, static_cast<double>(samples.active_row_count - 1),
                             2 * steps_from_gap, 3 * steps_from_gap}) {
    if (is_on_lattice(steps)) return steps;
  }
  return 0.0;
}

}  // namespace

void measure_bounding_box(Samples& samples) {
  Matrix extremes = Matrix::Constant(2, samples.dim(), -kInfinity);
  for (const Matrix& part :
       map_row_ranges(samples, std::bind_front(find_coordinate_extremes, std::cref(samples)))) {
    for (Index i = 0; i < part.size(); ++i) extremes(i) = std::max(extremes(i), part(i));
  }
  max_over_ranks(samples.ranks, as_span(extremes));
  samples.centre.resize(samples.dim());
  samples.half_width.resize(samples.dim());
  for (Index a = 0; a < samples.dim(); ++a) {
    samples.centre(a) = 0.5 * extremes(1, a) - 0.5 * extremes(0, a);
    samples.half_width(a) = 0.5 * extremes(1, a) + 0.5 * extremes(0, a);
  }
}

void project_to_affine_span(Samples& samples, double negligible_width) {
  const Index dim = samples.dim();
  Vector extent = samples.half_width;
  for (Index a = 0; a < dim; ++a) {
    const double round_off = 4.0 * kEpsilon * std::abs(samples.centre(a));
    if (extent(a) <= std::max(negligible_width, round_off)) extent(a) = 0.0;
  }
  require(extent.maxCoeff() > 0.0,
          "x holds a single distinct point; waves need samples at several");
  constexpr Index kPreviewRowCount = 64;
  Vector mean;
  samples.frame = find_affine_span(samples, extent,
                                   1 + samples.get_global_row_count() / kPreviewRowCount, mean);
  samples.offset = Vector::Zero(dim);
  if (samples.frame.cols() < dim) samples.frame = find_affine_span(samples, extent, 1, mean);
  if (samples.frame.cols() == dim) return;

  samples.offset = mean;
  Array<double> reduced(samples.rows(), samples.frame.cols());
  for (Index i = 0; i < reduced.rows; ++i) {
    for (Index b = 0; b < reduced.cols; ++b) {
      for (Index a = 0; a < dim; ++a) {
        reduced(i, b) += samples.frame(a, b) * (samples.x(i, a) - mean(a));
      }
    }
  }
  samples.x = samples.retain_array(std::move(reduced));
  measure_bounding_box(samples);
}

void detect_lattice(Samples& samples) {
  double node_count = 1.0;
  for (Index a = 0; a < samples.dim(); ++a) {
    const double steps = count_lattice_steps(samples, a);
    if (steps > 0.0) samples.lattice_step(a) = 2.0 * samples.half_width(a) / steps;
    node_count *= steps + 1.0;
  }
  if (node_count > kMaxNodesPerSample * static_cast<double>(samples.active_row_count))
    samples.lattice_step.setZero();
}

}  // namespace spanfit::internal
