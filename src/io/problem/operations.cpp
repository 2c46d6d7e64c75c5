#include "io/problem/operations.h"

#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "spanfit/error.h"

namespace spanfit::internal::formats {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
constexpr double kMaxBesselOrder = 1e4;  // Evaluation time is proportional to the order.

bool are_real(Complex a, Complex b) { return a.imag() == 0 && b.imag() == 0; }
bool is_integer(double value) { return value == std::trunc(value); }

// Applies `Function` to doubles where the result is defined, and otherwise to complex numbers.
template <class Function>
Complex apply_analytic(Complex a, Complex b) {
  const double real = are_real(a, b) ? Function()(a.real(), b.real()) : kUndefined;
  return std::isnan(real) ? Function()(a, b) : Complex(real);
}

template <class Function>
Complex apply_real(Complex a, Complex b) {
  const bool is_defined = are_real(a, b) && !std::isnan(a.real()) && !std::isnan(b.real());
  return is_defined ? Function()(a.real(), b.real()) : kUndefined;
}

template <class Compare>
Complex apply_ordering(Complex a, Complex b) {
  if (!are_real(a, b)) throw Error("complex numbers have no order; compare real() or abs()");
  return Complex(Compare()(a.real(), b.real()));
}

template <class Function>
constexpr Operation make_analytic(const char* name, int arity, Function) {
  return {name, arity, apply_analytic<Function>};
}

template <class Function>
constexpr Operation make_real(const char* name, int arity, Function) {
  return {name, arity, apply_real<Function>};
}

// An integer power is computed by repeated multiplication, so that i^2 is exactly -1.
Complex compute_power(Complex base, Complex exponent) {
  constexpr double kMaxFactorCount = 100;
  const double power = exponent.real();
  if (exponent.imag() != 0) return std::pow(base, exponent);
  if (base.imag() == 0 && (base.real() >= 0 || is_integer(power))) {
    return std::pow(base.real(), power);
  }
  if (!is_integer(power) || std::abs(power) > kMaxFactorCount) return std::pow(base, exponent);
  Complex product = 1;
  for (int factor = 0; factor < std::abs(power); ++factor) product *= base;
  return power < 0 ? 1.0 / product : product;
}

double evaluate_bessel(bool is_second_kind, double order, double x) {
  if (!(std::abs(order) <= kMaxBesselOrder) || !std::isfinite(x)) return kUndefined;
  if (is_integer(order)) return (is_second_kind ? yn : jn)(static_cast<int>(order), x);
  if (order < 0) {  // The reflection formulas, DLMF 10.4.7 and 10.4.8.
    const double angle = -order * std::numbers::pi;
    const double sign = is_second_kind ? 1 : -1;
    return std::cos(angle) * evaluate_bessel(is_second_kind, -order, x) +
           sign * std::sin(angle) * evaluate_bessel(!is_second_kind, -order, x);
  }
  try {
    return is_second_kind ? std::cyl_neumann(order, x) : std::cyl_bessel_j(order, x);
  } catch (const std::exception&) {
    return kUndefined;
  }
}

// J + iY for the first kind, and J - iY for the second.
template <int kSign>
Complex evaluate_hankel(Complex order, Complex x) {
  if (!are_real(order, x)) return kUndefined;
  return {evaluate_bessel(false, order.real(), x.real()),
          kSign * evaluate_bessel(true, order.real(), x.real())};
}

constexpr Operation kBinaryOperators[] = {
    {"+", 2, [](Complex a, Complex b) { return a + b; }},
    {"-", 2, [](Complex a, Complex b) { return a - b; }},
    {"*", 2, apply_analytic<std::multiplies<>>},
    {"/", 2, apply_analytic<std::divides<>>},
    {"^", 2, compute_power},
    {"**", 2, compute_power},
    {"<", 2, apply_ordering<std::less<>>, OperationKind::kOrdering},
    {"<=", 2, apply_ordering<std::less_equal<>>, OperationKind::kOrdering},
    {">", 2, apply_ordering<std::greater<>>, OperationKind::kOrdering},
    {">=", 2, apply_ordering<std::greater_equal<>>, OperationKind::kOrdering},
    {"==", 2, [](Complex a, Complex b) { return Complex(a == b); }, OperationKind::kLogical},
    {"!=", 2, [](Complex a, Complex b) { return Complex(a != b); }, OperationKind::kLogical},
    {"&&", 2, [](Complex a, Complex b) { return Complex(a != 0.0 && b != 0.0); },
     OperationKind::kLogical},
    {"||", 2, [](Complex a, Complex b) { return Complex(a != 0.0 || b != 0.0); },
     OperationKind::kLogical}};

constexpr Operation kUnaryOperators[] = {{"+", 1, [](Complex a, Complex) { return a; }},
                                         {"-", 1, [](Complex a, Complex) { return 0.0 - a; }}};

constexpr Operation kNamedFunctions[] = {
    {"abs", 1, [](Complex a, Complex) { return Complex(std::abs(a)); }},
    make_analytic("acos", 1, [](auto a, auto) { return std::acos(a); }),
    make_analytic("acosh", 1, [](auto a, auto) { return std::acosh(a); }),
    {"arg", 1, [](Complex a, Complex) { return Complex(std::arg(a)); }},
    make_analytic("asin", 1, [](auto a, auto) { return std::asin(a); }),
    make_analytic("asinh", 1, [](auto a, auto) { return std::asinh(a); }),
    make_analytic("atan", 1, [](auto a, auto) { return std::atan(a); }),
    make_real("atan2", 2, [](double a, double b) { return std::atan2(a, b); }),
    make_analytic("atanh", 1, [](auto a, auto) { return std::atanh(a); }),
    make_real("besselj", 2,
              [](double order, double x) { return evaluate_bessel(false, order, x); }),
    make_real("bessely", 2, [](double order, double x) { return evaluate_bessel(true, order, x); }),
    {"conj", 1, [](Complex a, Complex) { return std::conj(a); }},
    make_analytic("cos", 1, [](auto a, auto) { return std::cos(a); }),
    make_analytic("cosh", 1, [](auto a, auto) { return std::cosh(a); }),
    make_real("erf", 1, [](double a, double) { return std::erf(a); }),
    make_analytic("exp", 1, [](auto a, auto) { return std::exp(a); }),
    make_real("floor", 1, [](double a, double) { return std::floor(a); }),
    {"hankel1", 2, evaluate_hankel<1>},
    {"hankel2", 2, evaluate_hankel<-1>},
    make_real("hypot", 2, [](double a, double b) { return std::hypot(a, b); }),
    {"imag", 1, [](Complex a, Complex) { return Complex(a.imag()); }},
    make_analytic("log", 1, [](auto a, auto) { return std::log(a); }),
    make_analytic("log10", 1, [](auto a, auto) { return std::log10(a); }),
    make_real("max", 2, [](double a, double b) { return std::fmax(a, b); }),
    make_real("min", 2, [](double a, double b) { return std::fmin(a, b); }),
    make_real("mod", 2, [](double a, double b) { return a - b * std::floor(a / b); }),
    {"pow", 2, compute_power},
    {"real", 1, [](Complex a, Complex) { return Complex(a.real()); }},
    make_real("sign", 1, [](double a, double) { return a == 0 ? 0 : std::copysign(1.0, a); }),
    make_analytic("sin", 1, [](auto a, auto) { return std::sin(a); }),
    make_analytic("sinh", 1, [](auto a, auto) { return std::sinh(a); }),
    make_analytic("sqrt", 1, [](auto a, auto) { return std::sqrt(a); }),
    make_analytic("tan", 1, [](auto a, auto) { return std::tan(a); }),
    make_analytic("tanh", 1, [](auto a, auto) { return std::tanh(a); })};

}  // namespace

std::span<const Operation> get_binary_operators() { return kBinaryOperators; }
std::span<const Operation> get_unary_operators() { return kUnaryOperators; }
std::span<const Operation> get_named_functions() { return kNamedFunctions; }

}  // namespace spanfit::internal::formats
