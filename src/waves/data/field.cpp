#include "waves/data/field.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {

Point get_real_part(const ComplexPoint& vector) {
  Point real(vector.size());
  for (Index a = 0; a < vector.size(); ++a) real(a) = vector(a).real();
  return real;
}

Point get_imag_part(const ComplexPoint& vector) {
  Point imag(vector.size());
  for (Index a = 0; a < vector.size(); ++a) imag(a) = vector(a).imag();
  return imag;
}

ComplexPoint make_complex_point(const Point& real, const Point& imag) {
  SPANFIT_ASSERT(real.size() == imag.size());
  ComplexPoint vector(real.size());
  for (Index a = 0; a < real.size(); ++a) vector(a) = Complex(real(a), imag(a));
  return vector;
}

ComplexPoint make_complex_point(const Point& real) {
  ComplexPoint vector(real.size());
  for (Index a = 0; a < real.size(); ++a) vector(a) = real(a);
  return vector;
}

ComplexPoint multiply_by_i(const Point& imag) {
  return make_complex_point(Point::Zero(imag.size()), imag);
}

double compute_norm(const Point& vector) {
  double sum = 0.0;
  for (Index a = 0; a < vector.size(); ++a) sum += square(vector(a));
  return std::sqrt(sum);
}

double compute_norm(const ComplexPoint& vector) {
  double sum = 0.0;
  for (Index a = 0; a < vector.size(); ++a)
    sum += square(vector(a).real()) + square(vector(a).imag());
  return std::sqrt(sum);
}

double compute_weighted_norm(const Point& vector, const Point& weights) {
  SPANFIT_ASSERT(vector.size() == weights.size());
  double sum = 0.0;
  for (Index a = 0; a < vector.size(); ++a) sum += square(vector(a) * weights(a));
  return std::sqrt(sum);
}

bool is_zero(const Point& vector) {
  return std::all_of(vector.data(), vector.data() + vector.size(),
                     [](double x) { return x == 0.0; });
}

bool has_imag_part(const ComplexPoint& vector) { return !is_zero(get_imag_part(vector)); }

std::string format_wavevector(const ComplexPoint& vector) {
  std::string text = "k = (";
  for (Index a = 0; a < vector.size(); ++a) {
    text += fmt::format("{}{:.6g}", a > 0 ? ", " : "", vector(a).real());
    if (vector(a).imag() != 0.0) text += fmt::format("{:+.3g}i", vector(a).imag());
  }
  return text + ")";
}

Wave::Wave(ComplexPoint vector, Index column_count)
    : vector(std::move(vector)),
      anchor(Point::Zero(this->vector.size())),
      amplitude(ComplexVector::Zero(column_count)) {}

}  // namespace spanfit::internal
