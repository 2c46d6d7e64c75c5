#include "core/linalg/validate.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/read_kernels.h"
#include "core/runtime/parallel.h"

namespace spanfit::internal {
namespace {

/// Multiply-adds in the time that reading a number from memory takes.
constexpr double kReadWork = 30.0;

/// The largest magnitude in some rows, or NaN if a value is not finite.
double find_max_in_rows(View<double> values, Index begin, Index end) {
  constexpr Index kBlockRows = 256;  // Rows that stay in the cache while each column is read.
  constexpr Index kMinVectorizedRowLength = 32;
  double max_magnitude = 0.0;
  const auto update_max = [&](double size) {
    if (size > max_magnitude || std::isnan(size)) max_magnitude = size;
  };
  if (values.col_stride == 1 && values.row_stride == values.cols) {
    update_max(find_max_magnitude(&values(begin), (end - begin) * values.cols));
  } else if (values.row_stride == 1) {
    for (Index j = 0; j < values.cols; ++j)
      update_max(find_max_magnitude(&values(begin, j), end - begin));
  } else if (values.col_stride == 1 && values.cols >= kMinVectorizedRowLength) {
    for (Index i = begin; i < end; ++i) update_max(find_max_magnitude(&values(i), values.cols));
  } else {
    Tile tile(kBlockRows, 1);
    for (; begin < end; begin += kBlockRows) {
      tile.resize(std::min(kBlockRows, end - begin));
      for (Index j = 0; j < values.cols; ++j) {
        copy_rows(values.columns(j), begin, 1.0, tile, 0);
        update_max(find_max_magnitude(tile.col(0), tile.rows()));
      }
    }
  }
  return max_magnitude;
}

/// Infinite if a value is not finite.
double find_max_in_view(View<double> values) {
  if (values.empty()) return 0.0;
  const int workers =
      choose_worker_count(kReadWork * static_cast<double>(values.rows * values.cols), values.rows);
  std::vector<double> max_magnitude(workers);
  parallel_for(values.rows, workers, [&](int worker, Index begin, Index end) {
    const double size = find_max_in_rows(values, begin, end);
    max_magnitude[worker] = std::isnan(size) ? HUGE_VAL : size;
  });
  return std::ranges::max(max_magnitude);
}

void require_each_finite(View<double> values, std::string_view name) {
  for (Index i = 0; i < values.rows; ++i) {
    for (Index j = 0; j < values.cols; ++j) {
      if (std::isfinite(values(i, j))) continue;
      throw Error(fmt::format("{} holds {} at row {}{}; every value must be finite", name,
                              std::isnan(values(i, j)) ? "NaN" : "an infinity", i,
                              values.cols > 1 ? fmt::format(", column {}", j) : ""));
    }
  }
}

}  // namespace

double require_finite(const Values& values, std::string_view name) {
  require(!values.is_complex() ||
              (values.imag.rows == values.rows() && values.imag.cols == values.cols()),
          "the real and imaginary parts of {} differ in shape", name);
  const View<double> interleaved = view_interleaved(values);
  const double max_magnitude =
      interleaved.empty() ? std::max(find_max_in_view(values.real), find_max_in_view(values.imag))
                          : find_max_in_view(interleaved);
  if (std::isinf(max_magnitude)) {
    require_each_finite(values.real, name);
    require_each_finite(values.imag, name);
  }
  return max_magnitude;
}

double require_samples(const Values& values, std::string_view name, Index rows,
                       std::string_view reference) {
  require(!values.real.empty(), "{} is empty", name);
  require(values.rows() == rows, "{} has {} rows, but {} has {}", name, values.rows(), reference,
          rows);
  return require_finite(values, name);
}

void require_weights(View<double> weight, std::string_view name, Index rows) {
  if (weight.rows == 0 && weight.cols == 0) return;
  require(weight.rows == rows && weight.cols == 1,
          "{} must hold one number for each of the {} samples, got {}", name, rows,
          weight.rows * weight.cols);
  require(require_finite(weight, name) > 0.0, "{} is zero everywhere", name);
  for (Index i = 0; i < rows; ++i) {
    require(weight(i) >= 0.0, "{} is negative at row {}: {}", name, i, weight(i));
  }
}

void require_ridge(double ridge) {
  require(std::isfinite(ridge) && ridge >= 0.0, "ridge must be finite and not negative, got {}",
          ridge);
}

}  // namespace spanfit::internal
