#include "waves/model/origin.h"

#include <fmt/ranges.h>
#include <algorithm>

#include "core/runtime/check.h"
#include "waves/model/wave_sum.h"

namespace spanfit::internal {
namespace {

using OriginPoint = std::vector<double>;

/// The logarithm of coef over local_coef, at the first column's wavenumber.
Complex compute_origin_exponent(const PlaneWaveModel& model, Index wave_index,
                                const OriginPoint& origin) {
  const ComplexPoint vector = get_row_vector(model.wavevectors, wave_index);
  Complex phase = 0.0;
  for (Index a = 0; a < vector.size(); ++a) phase += vector(a) * (origin[a] - model.centre[a]);
  return kI * phase - compute_log_peak(model, vector);
}

double get_column_scale(const PlaneWaveModel& model, Index column) {
  return model.wavenumber.empty() ? 1.0 : model.wavenumber[column] / model.wavenumber[0];
}

/// Two opposite corners and the centre of the box, then the point at which each wave is largest.
std::vector<OriginPoint> list_origin_candidates(const PlaneWaveModel& model) {
  std::vector<OriginPoint> points(3 + model.n_waves(), model.centre);
  for (Index a = 0; a < model.dim(); ++a) {
    points[0][a] -= model.half_width[a];
    points[2][a] += model.half_width[a];
    for (Index j = 0; j < model.n_waves(); ++j) {
      const double decay = model.wavevectors(j, a).imag();
      if (decay != 0.0) points[3 + j][a] -= std::copysign(model.half_width[a], decay);
    }
  }
  return points;
}

OriginPoint choose_origin(PlaneWaveModel& model) {
  // A coefficient may differ from its wave's maximum by up to e^600.
  constexpr double kMaxOriginExponent = 600.0;
  double max_scale = 1.0;
  for (Index c = 0; c < model.local_coef.cols; ++c)
    max_scale = std::max(max_scale, get_column_scale(model, c));
  const auto compute_max_exponent = [&](const OriginPoint& origin) {
    double exponent = kMaxOriginExponent;
    for (Index j = 0; j < model.n_waves(); ++j) {
      exponent = std::max(exponent,
                          max_scale * std::abs(compute_origin_exponent(model, j, origin).real()));
    }
    return exponent;
  };
  OriginPoint origin(model.dim(), 0.0);
  if (compute_max_exponent(origin) <= kMaxOriginExponent) return origin;
  origin = std::ranges::min(list_origin_candidates(model), {}, compute_max_exponent);
  model.summary.notes.push_back(
      fmt::format("Coefficients refer to the origin ({}), since they would overflow at zero.",
                  fmt::join(origin, ", ")));
  return origin;
}

}  // namespace

void set_origin(const PlaneWaveOptions& options, PlaneWaveModel& model) {
  model.origin = options.origin.empty() ? choose_origin(model) : options.origin;
  model.coef = model.local_coef;
  for (Index j = 0; j < model.n_waves(); ++j) {
    const Complex exponent = compute_origin_exponent(model, j, model.origin);
    for (Index c = 0; c < model.coef.cols; ++c) {
      model.coef(j, c) *= std::exp(get_column_scale(model, c) * exponent);
      require(std::isfinite(std::abs(model.coef(j, c))),
              "a coefficient overflows at the origin; choose an origin nearer the samples");
    }
  }
}

}  // namespace spanfit::internal
