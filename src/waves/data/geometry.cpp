#include "waves/data/geometry.h"

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

double compute_axis_width(double half_width, double decay) {
  return half_width / std::sqrt(1.0 + square(decay * half_width));
}

}  // namespace

Index count_scattered_axes(const SampleGeometry& geometry) {
  Index count = 0;
  for (Index a = 0; a < geometry.lattice_step.size(); ++a) {
    if (geometry.lattice_step(a) == 0.0) ++count;
  }
  return count;
}

bool is_lattice_nearly_full(const SampleGeometry& geometry, Index point_count) {
  if (count_scattered_axes(geometry) > 0) return false;
  double node_count = 1.0;
  for (Index a = 0; a < geometry.half_width.size(); ++a) {
    node_count *= 2.0 * geometry.half_width(a) / geometry.lattice_step(a) + 1.0;
  }
  return node_count < 1.1 * static_cast<double>(point_count);
}

Point find_lowest_alias(const SampleGeometry& geometry, Point wavevector) {
  SPANFIT_ASSERT(wavevector.size() == geometry.lattice_step.size());
  for (Index a = 0; a < wavevector.size(); ++a) {
    const double step = geometry.lattice_step(a);
    if (step > 0.0) wavevector(a) = std::remainder(wavevector(a), 2.0 * kPi / step);
  }
  return wavevector;
}

double compute_corner_phase(const SampleGeometry& geometry, const ComplexPoint& vector) {
  SPANFIT_ASSERT(vector.size() == geometry.half_width.size());
  double phase = 0.0;
  for (Index a = 0; a < vector.size(); ++a) phase += std::abs(vector(a)) * geometry.half_width(a);
  return phase;
}

double compute_corner_decay(const SampleGeometry& geometry, const ComplexPoint& vector) {
  SPANFIT_ASSERT(vector.size() == geometry.half_width.size());
  double decay = 0.0;
  for (Index a = 0; a < vector.size(); ++a)
    decay += std::abs(vector(a).imag()) * geometry.half_width(a);
  return decay;
}

Point find_peak_corner(const SampleGeometry& geometry, const Point& decay) {
  Point corner(decay.size());
  for (Index a = 0; a < decay.size(); ++a) {
    corner(a) = decay(a) == 0.0 ? 0.0 : -std::copysign(geometry.half_width(a), decay(a));
  }
  return corner;
}

Point compute_wave_width(const SampleGeometry& geometry, const ComplexPoint& vector) {
  SPANFIT_ASSERT(vector.size() == geometry.half_width.size());
  Point width(vector.size());
  for (Index a = 0; a < vector.size(); ++a) {
    width(a) = compute_axis_width(geometry.half_width(a), vector(a).imag());
  }
  return width;
}

double compute_separation(const SampleGeometry& geometry, bool is_real, const ComplexPoint& a,
                          const ComplexPoint& b) {
  SPANFIT_ASSERT(a.size() == geometry.half_width.size() && b.size() == a.size());
  double direct = 0.0;
  double mirrored = 0.0;
  for (Index i = 0; i < a.size(); ++i) {
    const double width =
        compute_axis_width(geometry.half_width(i), 0.5 * (a(i).imag() + b(i).imag()));
    const double imag_term = square((a(i).imag() - b(i).imag()) * width);
    direct += square((a(i).real() - b(i).real()) * width) + imag_term;
    mirrored += square((a(i).real() + b(i).real()) * width) + imag_term;
  }
  return std::sqrt(is_real ? std::min(direct, mirrored) : direct);
}

}  // namespace spanfit::internal
