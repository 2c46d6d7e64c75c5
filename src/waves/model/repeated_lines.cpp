#include "waves/model/repeated_lines.h"

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// The minimum length and number of lines. Below it, the remaining sines outweigh those saved.
constexpr Index kMinRepeatCount = 16;
/// The limit on the outputs in one matrix product, and on the points of a line segment.
constexpr Index kProductSide = 256;
/// The entries of a line's waves that stay in the first-level cache.
constexpr Index kCachedEntries = 4096;

/// The number of points before a second coordinate changes.
Index measure_first_line(View<double> x) {
  Index varying_axis = 0;
  while (varying_axis + 1 < x.cols && x(1, varying_axis) == x(0, varying_axis)) ++varying_axis;
  for (Index i = 1; i < x.rows && x.cols > 1; ++i) {
    for (Index a = 0; a < x.cols; ++a) {
      if (a != varying_axis && x(i, a) != x(0, a)) return i;
    }
  }
  return x.rows;
}

/// The real (0) or imaginary (1) parts of a tile of waves.
Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> map_wave_parts(const Tile& waves, Index part) {
  return {waves.col(part), waves.rows(), waves.cols() / 2,
          Eigen::OuterStride<>(2 * waves.stride())};
}

}  // namespace

RepeatedLine find_repeated_line(const Samples& points) {
  const View<double> x = points.x;
  if (x.rows < kMinRepeatCount * kMinRepeatCount) return {};
  Index length = measure_first_line(x);
  // Evenly spaced points on one line repeat with any length.
  if (length == x.rows || length == 1) length = std::min(kProductSide, x.rows / kMinRepeatCount);
  if (length < kMinRepeatCount || x.rows < kMinRepeatCount * length) return {};
  Point max_distance = Point::Zero(x.cols);
  for (Index a = 0; a < x.cols; ++a) {
    for (Index i = 0; i < length; ++i) {
      max_distance(a) = std::max({max_distance(a), std::abs(x(i, a) - points.centre(a)),
                                  std::abs(x(x.rows - 1 - i, a) - points.centre(a))});
    }
  }
  // Within the round-off that the phases have anyway.
  const Point tolerance = 8.0 * std::numeric_limits<double>::epsilon() * max_distance;
  for (Index first = length; first < x.rows; first += length) {
    const Index count = std::min(length, x.rows - first);
    for (Index a = 0; a < x.cols; ++a) {
      const double offset = x(first, a) - x(0, a);
      Index mismatch_count = 0;
      for (Index i = 0; i < count; ++i) {
        mismatch_count += !(std::abs(x(first + i, a) - x(i, a) - offset) <= tolerance(a));
      }
      if (mismatch_count > 0) return {};
      max_distance(a) = std::max(max_distance(a), std::abs(x(first, a) - points.centre(a)));
    }
  }
  bool is_symmetric = true;
  for (Index a = 0; a < x.cols; ++a) {
    for (Index i = 0; i < length; ++i) {
      const double from_end = x(length - 1, a) - x(length - 1 - i, a);
      is_symmetric = is_symmetric && std::abs(x(i, a) - x(0, a) - from_end) <= tolerance(a);
    }
  }
  return {length, max_distance, is_symmetric};
}

bool can_sum_by_lines(const KernelWaveSum& sums, const RepeatedLine& line) {
  constexpr double kSafeExponent = 100.0;  // Twice this is still far from the kernels' limits.
  if (line.length == 0) return false;
  const Index dim = line.max_distance.size();
  return std::ranges::all_of(sums.forms, [&](const Form& form) {
    double exponent = std::abs(form[dim].imag());
    for (Index a = 0; a < dim; ++a) exponent += std::abs(form[a].imag()) * line.max_distance(a);
    return exponent < kSafeExponent;
  });
}

void sum_by_lines(const KernelWaveSum& sums, const Samples& points, const RepeatedLine& line,
                  Eigen::Ref<Matrix> out) {
  SPANFIT_ASSERT(line.length > 0 && out.cols() == points.rows());
  const View<double> x = points.x;
  const Index waves = sums.coef.rows();
  const Index width = out.rows();
  const Index length = line.length;
  const Index lines = (x.rows + length - 1) / length;
  const Index lines_per_batch = std::max<Index>(1, std::min(kProductSide, 4 * waves) / width);
  const Matrix factors = sums.make_real_factors();

  // Phases are measured from the line's midpoint. Undamped waves then have even real parts and odd
  // imaginary parts, so one half of a symmetric line determines both.
  std::vector<Form> centred_forms = sums.forms;
  bool uses_symmetry = line.is_symmetric;
  for (Form& form : centred_forms) {
    form[x.cols] = 0.0;
    for (Index a = 0; a < x.cols; ++a) uses_symmetry = uses_symmetry && form[a].imag() == 0.0;
  }
  const Index computed_length = uses_symmetry ? (length + 1) / 2 : length;
  Samples starts = points;
  starts.x = {x.data, lines, x.cols, x.row_stride * length, x.col_stride};
  Samples first_line = points;
  for (Index a = 0; a < x.cols; ++a) first_line.centre(a) = x(0, a);
  const auto shift_points = [&](Tile tile, double lengths) {
    for (Index a = 0; a < x.cols; ++a) {
      map_columns(tile, a, 1).array() += lengths * (x(length - 1, a) - x(0, a));
    }
    return tile;
  };

  const Index segment_length =
      std::min(computed_length,
               std::clamp<Index>(kCachedEntries / waves / Tile::kRowMultiple * Tile::kRowMultiple,
                                 Tile::kRowMultiple, kProductSide));
  const double work = static_cast<double>(x.rows * width) * static_cast<double>(waves + 8);
  parallel_for(
      lines, choose_worker_count(work, lines / kMinRepeatCount), [&](int, Index begin, Index end) {
        Tile line_waves(segment_length, 2 * waves);
        Tile midpoint_waves(lines_per_batch, 2 * waves);
        // The waves' real or imaginary parts on a segment of the line, followed by their sums.
        std::array halves{Tile(segment_length, waves + lines_per_batch * width),
                          Tile(segment_length, waves + lines_per_batch * width)};
        std::array<Matrix, 2> part_factors;
        Index cached_segment = -1;
        for (; begin < end; begin += lines_per_batch) {
          const Index count = std::min(lines_per_batch, end - begin);
          midpoint_waves.resize(count);
          fill_wave_columns(shift_points(load_points(starts, begin, count), 0.5), sums.forms,
                            midpoint_waves);
          for (Matrix& part : part_factors) part.resize(waves, count * width);
          for (Index k = 0; k < count * width; ++k) {
            for (Index j = 0; j < waves; ++j) {
              const double real = midpoint_waves.col(2 * j)[k / width];
              const double imag = midpoint_waves.col(2 * j + 1)[k / width];
              part_factors[0](j, k) =
                  real * factors(2 * j, k % width) + imag * factors(2 * j + 1, k % width);
              part_factors[1](j, k) =
                  real * factors(2 * j + 1, k % width) - imag * factors(2 * j, k % width);
            }
          }
          for (Index segment_begin = 0; segment_begin < computed_length;
               segment_begin += segment_length) {
            check_cancellation();
            const Index rows = std::min(segment_length, computed_length - segment_begin);
            if (cached_segment != segment_begin) {
              line_waves.resize(rows);
              fill_wave_columns(shift_points(load_points(first_line, segment_begin, rows), -0.5),
                                centred_forms, line_waves);
              for (Index part = 0; part < 2; ++part) {
                halves[part].resize(rows);
                map_columns(halves[part], 0, waves) = map_wave_parts(line_waves, part);
              }
              cached_segment = segment_begin;
            }
            for (Index part = 0; part < 2; ++part) {
              std::fill_n(halves[part].col(waves), halves[part].stride() * count * width, 0.0);
              add_product(halves[part], part_factors[part], waves);
            }
            for (Index k = 0; k < count * width; ++k) {
              const Index first = (begin + k / width) * length;
              const double constant = sums.constant(k % width);
              const double* even = halves[0].col(waves + k);
              const double* odd = halves[1].col(waves + k);
              const Index row_count = std::min(length, x.rows - first);
              double* output = &out(k % width, first);
              const Index step = out.outerStride();
              for (Index i = 0; i < std::min(rows, row_count - segment_begin); ++i)
                output[(segment_begin + i) * step] = constant + even[i] + odd[i];
              for (Index i = std::max<Index>(0, length - row_count - segment_begin);
                   uses_symmetry && i < rows; ++i) {
                output[(length - 1 - segment_begin - i) * step] = constant + even[i] - odd[i];
              }
            }
          }
        }
      });
}

}  // namespace spanfit::internal
