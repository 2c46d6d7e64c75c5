// Corner and outgoing functions against SciPy. The library uses its own series and the C library's
// j0, y0, j1 and y1, so the reference is independent.
#include "helmholtz/trefftz/bessel.h"

#include <gtest/gtest.h>

#include "bessel_reference.h"

namespace spanfit::internal {
namespace {

constexpr Complex kExpansionCentre{0.25, -0.5};

/// Compares `evaluate(functional)` with the value and the gradient of `reference`.
void expect_matches_reference(const BesselReference& reference, double tolerance,
                              const std::function<Complex(const PointFunctional&)>& evaluate) {
  const Complex point = kExpansionCentre + std::polar(reference.radius, reference.angle);
  const Matrix x{{point.real(), point.imag()}};
  const PointFunctional functionals[] = {
      {x}, {x, 0.0, Matrix{{1.0, 0.0}}}, {x, 0.0, Matrix{{0.0, 1.0}}}};
  const double gradient_norm =
      std::hypot(std::abs(reference.expected[1]), std::abs(reference.expected[2]));
  for (int i = 0; i < 3; ++i) {
    const double scale = i == 0 ? std::abs(reference.expected[0]) : gradient_norm;
    EXPECT_LE(std::abs(evaluate(functionals[i]) - reference.expected[i]), tolerance * scale)
        << "order " << reference.order << ", radius " << reference.radius << ", component " << i;
  }
}

void expect_corner_matches(const BesselReference& reference, double tolerance) {
  // The two turns select the real and the imaginary part.
  const CornerSum sum{
      kExpansionCentre, kReferenceAxisLength, {reference.order, reference.order}, {1.0, -kI}, {}};
  expect_matches_reference(reference, tolerance, [&](const PointFunctional& functional) {
    const ComplexMatrix basis = evaluate_corner_basis(sum, kReferenceWavenumber, functional);
    return basis(0, 0) + kI * basis(0, 1);
  });
}

TEST(Bessel, CornerFunctionsMatchScipy) {
  for (const BesselReference& reference : kCornerReference) expect_corner_matches(reference, 1e-11);
}

TEST(Bessel, IntegerOrdersMatchTheDerivativeByOrder) {
  for (const BesselReference& reference : kIntegerCornerReference)
    expect_corner_matches(reference, 1e-9);
}

TEST(Bessel, OutgoingFunctionsMatchScipy) {
  constexpr Index kMaxOrder = 60;
  const OutgoingSum sum{kExpansionCentre, kReferenceDiskRadius,
                        std::vector<Complex>(2 * kMaxOrder + 1)};
  for (const BesselReference& reference : kOutgoingReference) {
    expect_matches_reference(reference, 1e-11, [&](const PointFunctional& functional) {
      return evaluate_outgoing_basis(sum, kReferenceWavenumber, functional)(
          0, kMaxOrder + std::lround(reference.order));
    });
  }
}

TEST(Bessel, HankelFunctionMatchesScipy) {
  for (const BesselReference& reference : kOutgoingReference) {
    if (reference.order != 0.0) continue;
    const Complex ratio = hankel0(kReferenceWavenumber * reference.radius) /
                          hankel0(kReferenceWavenumber * kReferenceDiskRadius);
    EXPECT_LT(std::abs(ratio - reference.expected[0]), 1e-13);
  }
  // J₀(1) and Y₀(1) fix the normalisation.
  EXPECT_LT(std::abs(hankel0(1.0) - Complex(0.765197686557967, 0.088256964215677)), 1e-14);
}

TEST(Bessel, OutgoingFunctionsDoNotOverflowAtHighOrder) {
  const OutgoingSum sum{0.0, 1e-3, std::vector<Complex>(801)};
  const Matrix x{{1e-3, 0.0}};
  const ComplexMatrix basis = evaluate_outgoing_basis(sum, 1.0, {x});
  for (Index j = 0; j < basis.cols(); ++j) EXPECT_LT(std::abs(basis(0, j) - 1.0), 1e-11) << j;
}

}  // namespace
}  // namespace spanfit::internal
