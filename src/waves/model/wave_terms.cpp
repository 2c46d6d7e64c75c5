#include "spanfit/wave_terms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

namespace spanfit {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;
constexpr double kDegreesPerRadian = 180 / std::numbers::pi;
constexpr double kUnknownError = std::numeric_limits<double>::quiet_NaN();
// A direction that is shorter than one by more than round-off leaves the plane of the samples.
constexpr double kInPlaneLength = 1 - 1e-9;

using Wavevector = std::vector<Complex>;

// A function of a wavevector k, whose differential is Re(gradient · δk).
struct Linearised {
  double value;
  Wavevector gradient;
};

Wavevector get_wavevector(const PlaneWaveModel& model, Index wave) {
  const Complex* first = &model.wavevectors(wave);
  return {first, first + model.dim()};
}

double propagate_error(const PlaneWaveModel& model, Index wave, const Wavevector& gradient) {
  const Array<Complex>& root = model.wavevector_root;
  const double wavevector_error = model.wavevector_stderr(wave).real();
  if (std::isinf(wavevector_error)) return wavevector_error;
  if (root.rows != model.n_waves() * model.dim()) return kUnknownError;
  double variance = 0.0;
  for (Index source = 0; source < root.cols; ++source) {
    double change = 0.0;
    for (Index axis = 0; axis < model.dim(); ++axis) {
      change += (gradient[axis] * root(wave * model.dim() + axis, source)).real();
    }
    variance += change * change;
  }
  return std::sqrt(variance);
}

// `term(k, column)` is the Linearised quantity.
template <class Term>
Estimate derive_estimate(const PlaneWaveModel& model, Index columns, Term term) {
  Estimate estimate{{model.n_waves(), columns}, {model.n_waves(), columns}};
  for (Index wave = 0; wave < model.n_waves(); ++wave) {
    const Wavevector k = get_wavevector(model, wave);
    for (Index col = 0; col < columns; ++col) {
      const Linearised local = term(k, col);
      estimate.value(wave, col) = local.value;
      estimate.standard_error(wave, col) = propagate_error(model, wave, local.gradient);
    }
  }
  return estimate;
}

// Re(factor · k[axis]).
Linearised get_component(const Wavevector& k, Index axis, Complex factor) {
  Linearised part{(factor * k[axis]).real(), Wavevector(k.size())};
  part.gradient[axis] = factor;
  return part;
}

Linearised compute_real_norm(const Wavevector& k) {
  Linearised length{0.0, {}};
  for (const Complex part : k) length.value = std::hypot(length.value, part.real());
  for (const Complex part : k) length.gradient.emplace_back(part.real() / length.value);
  return length;
}

// The chain rule, for a function with this value and derivative at `inner`.
Linearised apply_chain_rule(double value, double derivative, Linearised inner) {
  for (Complex& part : inner.gradient) part *= derivative;
  return {value, std::move(inner.gradient)};
}

Linearised compute_period(const Wavevector& k, Index /*column*/) {
  const Linearised length = compute_real_norm(k);
  return apply_chain_rule(kTwoPi / length.value, -kTwoPi / (length.value * length.value), length);
}

Linearised compute_quality(const Wavevector& k, Index /*column*/) {
  const double decay = k[0].imag();
  if (decay == 0.0) return {std::numeric_limits<double>::infinity(), {0.0}};
  const double quality = std::abs(k[0].real()) / (2 * decay);
  return {quality, {Complex(std::copysign(0.5, k[0].real()), quality) / decay}};
}

Linearised compute_azimuth(const Wavevector& k, Index /*column*/) {
  const Complex horizontal(k[0].real(), k[1].real());
  Linearised azimuth{kDegreesPerRadian * std::arg(horizontal), Wavevector(k.size())};
  azimuth.gradient[0] = -kDegreesPerRadian * horizontal.imag() / std::norm(horizontal);
  azimuth.gradient[1] = kDegreesPerRadian * horizontal.real() / std::norm(horizontal);
  return azimuth;
}

Linearised compute_elevation(const Wavevector& k, Index /*column*/) {
  const Linearised horizontal = compute_real_norm({k[0], k[1]});
  const Complex meridional(horizontal.value, k[2].real());
  Linearised elevation =
      apply_chain_rule(kDegreesPerRadian * std::arg(meridional),
                       -kDegreesPerRadian * meridional.imag() / std::norm(meridional), horizontal);
  elevation.gradient.emplace_back(kDegreesPerRadian * meridional.real() / std::norm(meridional));
  return elevation;
}

// The angle whose cosine is `projection` over the wavenumber.
Linearised compute_projected_angle(const Linearised& projection, double wavenumber) {
  const double angle = std::acos(std::clamp(projection.value / wavenumber, -1.0, 1.0));
  // On the axis itself the angle has no derivative; one fixed there by |d| = 1 has no error.
  const double derivative =
      angle == 0.0 ? 0.0 : -kDegreesPerRadian / (wavenumber * std::sin(angle));
  return apply_chain_rule(kDegreesPerRadian * angle, derivative, projection);
}

Linearised compute_direction(const PlaneWaveModel& model, const Wavevector& k, Index axis) {
  const double wavenumber = model.wavenumber[0];
  Linearised direction = get_component(k, axis, 1 / wavenumber);
  // A fitted speed scales k, which leaves the direction unchanged.
  for (Index other = 0; model.speed_stderr > 0 && other < model.dim(); ++other) {
    direction.gradient[other] -= k[axis] * k[other] / std::pow(wavenumber, 3);
  }
  return direction;
}

bool has_out_of_plane_wave(const PlaneWaveModel& model) {
  for (Index wave = 0; wave < model.n_waves(); ++wave) {
    const double length = compute_real_norm(get_wavevector(model, wave)).value;
    if (length < kInPlaneLength * model.wavenumber[0]) return true;
  }
  return false;
}

void add_free_terms(const PlaneWaveModel& model, WaveTerms& terms) {
  terms.frequency = derive_estimate(model, model.dim(), [](const Wavevector& k, Index axis) {
    return get_component(k, axis, 1 / kTwoPi);
  });
  terms.period = derive_estimate(model, 1, compute_period);
  if (model.dim() == 1) terms.quality = derive_estimate(model, 1, compute_quality);
}

void add_direction_terms(const PlaneWaveModel& model, WaveTerms& terms) {
  terms.direction = derive_estimate(model, model.dim(), [&](const Wavevector& k, Index axis) {
    return compute_direction(model, k, axis);
  });
  if (model.dim() == 1) {
    terms.angle_deg = derive_estimate(model, 1, [&](const Wavevector& k, Index) {
      return compute_projected_angle(compute_direction(model, k, 0), 1.0);
    });
  } else if (model.dim() == 2 && has_out_of_plane_wave(model)) {
    terms.elevation_deg = derive_estimate(model, 1, [&](const Wavevector& k, Index) {
      return compute_projected_angle(compute_real_norm(k), model.wavenumber[0]);
    });
  }
}

// `part` of each coefficient, and its error, both times `unit`.
template <class Part>
Estimate estimate_coefficient_part(const Array<Complex>& coef, const Array<double>& error,
                                   double unit, Part part) {
  Estimate estimate{{coef.rows, coef.cols}, {coef.rows, coef.cols}};
  const bool has_errors = error.data.size() == coef.data.size();
  for (std::size_t i = 0; i < coef.data.size(); ++i) {
    estimate.value.data[i] = unit * part(coef.data[i]);
    estimate.standard_error.data[i] = has_errors ? unit * error.data[i] : kUnknownError;
  }
  return estimate;
}

Estimate compute_rms_estimate(const Estimate& per_column) {
  Estimate rms{{per_column.value.rows, 1}, {per_column.value.rows, 1}};
  const double root_count = std::sqrt(per_column.value.cols);
  for (Index wave = 0; wave < per_column.value.rows; ++wave) {
    const double* row = &per_column.value(wave);
    const double norm = std::accumulate(row, row + per_column.value.cols, 0.0,
                                        [](double sum, double v) { return std::hypot(sum, v); });
    double error = 0.0;
    for (Index col = 0; col < per_column.value.cols; ++col) {
      error = std::hypot(error, row[col] / norm * per_column.standard_error(wave, col));
    }
    rms.value(wave) = norm / root_count;
    rms.standard_error(wave) = error / root_count;
  }
  return rms;
}

}  // namespace

WaveTerms wave_terms(const PlaneWaveModel& model) {
  WaveTerms terms;
  if (model.wavenumber.empty()) {
    add_free_terms(model, terms);
  } else {
    add_direction_terms(model, terms);
  }
  if (model.dim() == 2 || model.dim() == 3)
    terms.azimuth_deg = derive_estimate(model, 1, compute_azimuth);
  if (model.dim() == 3) terms.elevation_deg = derive_estimate(model, 1, compute_elevation);
  terms.decay = derive_estimate(model, model.dim(), [](const Wavevector& k, Index axis) {
    return get_component(k, axis, Complex(0, -1));
  });
  terms.amplitude = estimate_coefficient_part(model.coef, model.amplitude_stderr, 1.0,
                                              [](Complex c) { return std::abs(c); });
  terms.phase_deg = estimate_coefficient_part(model.coef, model.phase_stderr, kDegreesPerRadian,
                                              [](Complex c) { return std::arg(c); });
  terms.rms_amplitude = compute_rms_estimate(terms.amplitude);
  return terms;
}

std::string sign_convention(const PlaneWaveModel& model) {
  const bool has_free_wavevectors = model.wavenumber.empty();
  std::string text =
      fmt::format("A wave is amplitude * {}({} + phase){}{}, with x measured from ({}).",
                  model.is_real ? "cos" : "exp(i ",
                  has_free_wavevectors ? "2 pi frequency.x" : "wavenumber direction.x",
                  model.is_real ? "" : ")", model.evanescent ? " * exp(-decay.x)" : "",
                  fmt::join(model.origin, ", "));
  if (!has_free_wavevectors && !model.is_real) {
    text +=
        "\nIf time goes as exp(+i w t), as in the output of a forward FFT, a direction points "
        "towards\nthe source. If it goes as exp(-i w t), it is the way that the wave travels.";
  }
  if (model.dim() == 2 || model.dim() == 3) {
    text += fmt::format("\nAzimuth turns from the first axis to the second{}.",
                        model.dim() == 3 ? ", and elevation rises towards the third" : "");
  }
  return text;
}

}  // namespace spanfit
