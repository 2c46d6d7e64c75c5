#include "waves/objective/parameterization.h"
#include <algorithm>
#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

/// The maximum rotation of a direction per unit step, in radians. It binds for long wavelengths.
constexpr double kMaxRotationPerStep = 0.5;

/// The centroid of exp(−2 decay·u) on [−w, w]: Langevin's function, to a few percent.
double compute_energy_centroid(double decay, double half_width) {
  const double z = 2.0 * decay * half_width;
  return -half_width * z * (1.0 + std::abs(z)) / (3.0 + std::abs(z) * (2.0 + std::abs(z)));
}

void move_anchor(const Samples& samples, double wavenumber_scale, Wave& wave) {
  Point anchor(samples.dim());
  for (Index a = 0; a < samples.dim(); ++a) {
    const double half_width = samples.half_width(a);
    const double step = samples.lattice_step(a);
    anchor(a) = compute_energy_centroid(wave.vector(a).imag(), half_width);
    // A wave at the Nyquist frequency is real only if its anchor is a lattice node.
    if (wave.is_self_conjugate && step > 0.0) {
      anchor(a) = step * std::round((anchor(a) + half_width) / step) - half_width;
    }
  }
  if (anchor == wave.anchor) return;
  const Complex exponent = kI * wavenumber_scale * bilinear(wave.vector, anchor - wave.anchor);
  for (const ColumnGroup& group : samples.groups) {
    // Skip zero amplitudes, for which the factor may overflow.
    auto amplitude = wave.amplitude.segment(group.first, group.count);
    if (!amplitude.isZero(0.0)) amplitude *= std::exp(group.scale * exponent);
  }
  wave.anchor = anchor;
}

std::vector<ComplexPoint> make_scaled_tangents(const ComplexPoint& normal, const Point& width) {
  std::vector<ComplexPoint> axes = make_tangent_basis(normal);
  for (ComplexPoint& axis : axes) {
    Point magnitudes(axis.size());
    for (Index a = 0; a < axis.size(); ++a) magnitudes(a) = std::abs(axis(a));
    const double phase = compute_weighted_norm(magnitudes, width);
    axis *= std::min(1.0 / phase, kMaxRotationPerStep * compute_norm(normal));
  }
  return axes;
}

/// A point of the sphere through `base`, reached by a step in its tangent plane.
struct SphereRetraction {
  ComplexPoint point;
  Complex normalization;

  SphereRetraction(const ComplexPoint& base, const ComplexPoint& step) : point(base + step) {
    // Uses step·step / base·base, since point·point cancels badly for a strongly evanescent wave.
    const Complex radius2 = bilinear(base, base);
    normalization = 1.0 / std::sqrt(1.0 + bilinear(step, step) / radius2);
    point *= normalization;
    correction_ = step * (normalization / radius2);
  }
  ComplexPoint differentiate(const ComplexPoint& axis) const {
    return normalization * (axis - point * bilinear(correction_, axis));
  }

 private:
  ComplexPoint correction_;
};

}  // namespace

std::vector<ComplexPoint> make_tangent_basis(const ComplexPoint& normal) {
  // The other columns of the Householder reflection that maps the first axis to conj(normal).
  ComplexPoint reflector = normal.conjugate();
  const double first = std::abs(reflector(0));
  reflector(0) += compute_norm(normal) * (first > 0.0 ? reflector(0) / first : 1.0);
  reflector.normalize();
  std::vector<ComplexPoint> basis;
  for (Index a = 1; a < normal.size(); ++a) {
    basis.emplace_back(-2.0 * std::conj(reflector(a)) * reflector)(a) += 1.0;
  }
  return basis;
}

LocalParameterization::LocalParameterization(const Problem& problem, Field field)
    : field_(std::move(field)), is_sphere_(problem.space.is_sphere) {
  const Samples& samples = problem.samples;
  for (Wave& wave : field_.waves) {
    move_anchor(samples, field_.wavenumber_scale, wave);
    WaveParameters& parameters = wave_parameters_.emplace_back();
    if (wave.frozen) continue;
    const Point width = compute_wave_width(samples, wave.vector);
    if (is_sphere_) {
      parameters.axes = make_scaled_tangents(wave.vector, width);
    } else {
      for (Index a = 0; a < samples.dim(); ++a) {
        parameters.axes.emplace_back(ComplexPoint::Zero(samples.dim()))(a) = 1.0 / width(a);
      }
      if (wave.is_on_band_edge)
        parameters.edge_axes =
            make_scaled_tangents(make_complex_point(get_real_part(wave.vector)), width);
    }
    assign_parameter_indices(wave, parameters);
  }
  if (problem.fits_speed() && field_.size() > 0) {
    constexpr double kMaxLogScaleStep = 0.2;
    log_scale_step_ = std::min(
        kMaxLogScaleStep,
        1.0 / (field_.wavenumber_scale * problem.space.high * samples.half_width.maxCoeff()));
    ++parameter_count_;
  }
}

LocalParameterization::LocalParameterization(const Problem& problem, const Linearization& point)
    : field_(point.field),
      is_sphere_(problem.space.is_sphere),
      wave_parameters_(point.field.size()) {
  SPANFIT_ASSERT(!problem.fits_speed() &&
                 std::ranges::none_of(field_.waves, &Wave::is_on_band_edge));
  for (const Tangent& tangent : point.tangents)
    wave_parameters_[tangent.wave].axes.push_back(tangent.direction);
  for (Index j = 0; j < field_.size(); ++j)
    assign_parameter_indices(field_.waves[j], wave_parameters_[j]);
}

void LocalParameterization::assign_parameter_indices(const Wave& wave, WaveParameters& parameters) {
  parameters.first_index = parameter_count_;
  parameters.real_count =
      wave.is_self_conjugate
          ? 0
          : std::ssize(wave.is_on_band_edge ? parameters.edge_axes : parameters.axes);
  parameter_count_ += parameters.real_count + (wave.damped ? std::ssize(parameters.axes) : 0);
}

Linearization LocalParameterization::linearize_at(const Vector& theta) const {
  SPANFIT_ASSERT(theta.size() == parameter_count_);
  Linearization result{field_, {}, {}, log_scale_step_};
  if (log_scale_step_ > 0.0)
    result.field.wavenumber_scale *= std::exp(log_scale_step_ * theta(parameter_count_ - 1));
  result.terms.reserve(parameter_count_);
  for (Index j = 0; j < field_.size(); ++j) {
    const WaveParameters& parameters = wave_parameters_[j];
    const Index first_column = std::ssize(result.tangents);
    if (is_sphere_) {
      step_on_sphere(j, theta, result);
    } else {
      step_in_band(j, theta, result);
    }
    for (Index a = 0; a < std::ssize(parameters.axes); ++a) {
      const Index parameter = parameters.first_index + a;
      if (a < parameters.real_count && !field_.waves[j].is_on_band_edge) {
        result.terms.push_back({parameter, j, first_column + a, 1.0});
      }
      if (field_.waves[j].damped) {
        result.terms.push_back({parameter + parameters.real_count, j, first_column + a, kI});
      }
    }
    if (log_scale_step_ > 0.0) {
      result.terms.push_back({parameter_count_ - 1, j, std::ssize(result.tangents), 1.0});
      result.tangents.push_back({j, result.field.waves[j].vector * log_scale_step_, true});
    }
  }
  return result;
}

void LocalParameterization::step_on_sphere(Index j, const Vector& theta,
                                           Linearization& result) const {
  const WaveParameters& parameters = wave_parameters_[j];
  Wave& wave = result.field.waves[j];
  if (parameters.axes.empty()) return;
  ComplexPoint step = ComplexPoint::Zero(wave.vector.size());
  for (Index a = 0; a < parameters.real_count; ++a) {
    const Index parameter = parameters.first_index + a;
    const double imag = wave.damped ? theta(parameter + parameters.real_count) : 0.0;
    step += Complex(theta(parameter), imag) * parameters.axes[a];
  }
  const SphereRetraction retraction(wave.vector, step);
  wave.vector = retraction.point;
  for (const ComplexPoint& axis : parameters.axes)
    result.tangents.push_back({j, retraction.differentiate(axis)});
}

void LocalParameterization::step_in_band(Index j, const Vector& theta,
                                         Linearization& result) const {
  const WaveParameters& parameters = wave_parameters_[j];
  Wave& wave = result.field.waves[j];
  const std::vector<ComplexPoint>& real_axes =
      wave.is_on_band_edge ? parameters.edge_axes : parameters.axes;
  ComplexPoint step = ComplexPoint::Zero(wave.vector.size());
  for (Index a = 0; a < parameters.real_count; ++a) {
    step += theta(parameters.first_index + a) * real_axes[a];
  }
  if (wave.is_on_band_edge) {
    const SphereRetraction retraction(make_complex_point(get_real_part(wave.vector)), step);
    wave.vector = make_complex_point(get_real_part(retraction.point), get_imag_part(wave.vector));
    for (Index a = 0; a < parameters.real_count; ++a) {
      const ComplexPoint derivative = retraction.differentiate(real_axes[a]);
      for (Index b = 0; b < derivative.size(); ++b) {
        result.terms.push_back({parameters.first_index + a, j, std::ssize(result.tangents) + b,
                                derivative(b).real() / parameters.axes[b](b).real()});
      }
    }
  } else {
    wave.vector += step;
  }
  for (Index a = 0; a < std::ssize(parameters.axes); ++a) {
    if (wave.damped) {
      wave.vector +=
          kI * theta(parameters.first_index + parameters.real_count + a) * parameters.axes[a];
    }
    result.tangents.push_back({j, parameters.axes[a]});
  }
}

}  // namespace spanfit::internal
