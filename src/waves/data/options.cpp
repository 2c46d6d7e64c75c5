#include "waves/data/options.h"

#include <algorithm>

#include "core/linalg/types.h"
#include "core/linalg/validate.h"
#include "waves/data/size_limits.h"

namespace spanfit::internal {
namespace {

void validate_options(const PlaneWaveOptions& options, Index dim, Index column_count) {
  const auto count = std::ssize(options.wavenumber);
  require(count <= 1 || count == column_count,
          "wavenumber must be one number, or one for each of the {} columns of y; got {}",
          column_count, count);
  for (const double k : options.wavenumber) {
    require(std::isfinite(k) && k > 0.0, "wavenumber must be positive and finite, got {}", k);
  }
  const int n_waves = options.n_waves.value_or(1);
  require(n_waves >= 0 && n_waves <= kMaxWaveCount, "n_waves must be from 0 to {}, got {}",
          kMaxWaveCount, n_waves);
  require(options.max_waves >= 1 && options.max_waves <= kMaxWaveCount,
          "max_waves must be from 1 to {}, got {}", kMaxWaveCount, options.max_waves);
  if (options.band) {
    const auto [low, high] = *options.band;
    require(count == 0, "band applies to free wavevectors; give band or wavenumber, not both");
    require(low >= 0.0 && low < high && std::isfinite(high),
            "band must be finite, with 0 <= low < high; got ({}, {})", low, high);
  }
  require(options.space_dim.value_or(dim) >= dim,
          "space_dim is {}, but the points of x have {} coordinates", options.space_dim.value_or(0),
          dim);
  require(!options.diffuse.value_or(false) || count > 0 || options.band,
          "diffuse needs a wavenumber or a band");
  require_ridge(options.ridge);
  require(options.false_alarm > 0.0 && options.false_alarm < 1.0,
          "false_alarm must be between 0 and 1, got {}", options.false_alarm);
  require(options.model_error.value_or(0.0) >= 0.0 && options.model_error.value_or(0.0) < 1.0,
          "model_error must be at least 0 and below 1, got {}", options.model_error.value_or(0.0));
  require(options.prune_tolerance >= 0.0 && options.prune_tolerance < 1.0,
          "prune_tolerance must be at least 0 and below 1, got {}", options.prune_tolerance);
  require(options.origin.empty() || std::ssize(options.origin) == dim,
          "origin has {} coordinates, but the points of x have {}", options.origin.size(), dim);
  require_finite(options.origin, "origin");
}

void validate_start(const PlaneWaveOptions& options, Index dim) {
  const Array<Complex>& start = options.start;
  require(start.empty() || start.cols == dim,
          "start has {} coordinates in each row, but the points of x have {}", start.cols, dim);
  require_finite(start, "start");
  require(options.frozen.empty() || std::ssize(options.frozen) == start.rows,
          "frozen has {} flags, but start has {} rows", options.frozen.size(), start.rows);
  require(start.rows <= kMaxWaveCount, "start has {} rows, and the limit is {}", start.rows,
          kMaxWaveCount);
  const auto frozen = std::count(options.frozen.begin(), options.frozen.end(), true);
  require(frozen <= options.n_waves.value_or(kMaxWaveCount),
          "n_waves is {}, but {} waves are frozen", options.n_waves.value_or(0), frozen);
  require(options.evanescent.value_or(true) ||
              std::ranges::all_of(start.data, [](Complex z) { return z.imag() == 0.0; }),
          "start is complex, but evanescent is false");
}

PlaneWaveOptions convert_frequencies(PlaneWaveOptions options, Index dim, Index column_count) {
  require(!options.speed || !options.frequency.empty(), "speed needs frequency");
  if (options.frequency.empty()) return options;
  const auto count = std::ssize(options.frequency);
  const double speed = options.speed.value_or(1.0);
  require(options.wavenumber.empty() && !options.band,
          "give only one of frequency, wavenumber and band");
  require(count == 1 || count == column_count,
          "frequency must be one number, or one for each of the {} columns of y; got {}",
          column_count, count);
  require(std::isfinite(speed) && speed > 0.0, "speed must be positive and finite, got {}", speed);
  require(options.speed || options.space_dim.value_or(dim) <= dim,
          "a line or a plane inside a larger space shows only an apparent speed; give speed, or "
          "leave out space_dim");
  for (const double f : options.frequency) {
    require(std::isfinite(f) && f > 0.0, "frequency must be positive and finite, got {}", f);
    options.wavenumber.push_back(2.0 * kPi * f / speed);
  }
  return options;
}

}  // namespace

PlaneWaveOptions resolve_wave_options(const PlaneWaveOptions& options, Index dim,
                                      Index column_count) {
  PlaneWaveOptions resolved = convert_frequencies(options, dim, column_count);
  validate_options(resolved, dim, column_count);
  validate_start(resolved, dim);
  return resolved;
}

}  // namespace spanfit::internal
