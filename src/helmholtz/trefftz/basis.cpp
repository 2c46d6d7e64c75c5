#include "helmholtz/trefftz/basis.h"

#include <algorithm>

#include "core/runtime/check.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/trefftz/bessel.h"

namespace spanfit::internal {
namespace {

/// The evanescence ζ of the directions cosh ζ · e + i sinh ζ · f. Propagating waves contain the
/// mode of degree n with a weight of only Jₙ(kρ), which is below round-off once n is well above kρ.
/// Evanescent waves multiply it by exp(nζ − kρ sinh ζ) (Parolin, Huybrechs and Moiola), at the cost
/// of accuracy in the low modes. So ζ is the smallest value that gives the highest mode a weight of
/// `min_weight`.
double choose_evanescence(double degree, double phase, double tol) {
  const double min_weight = std::clamp(1e-4 * tol, 1e-15, 1e-8);
  if (degree <= phase) return 0.0;
  const auto get_log_gain = [&](double zeta) { return degree * zeta - phase * std::sinh(zeta); };
  double high = std::acosh(degree / phase);
  // By Debye's expansion, Jₙ ≈ exp(−get_log_gain(high)).
  const double required_log_gain = get_log_gain(high) + std::log(min_weight);
  if (required_log_gain <= 0.0) return 0.0;
  double low = 0.0;
  for (int iteration = 0; iteration < 20; ++iteration) {
    const double middle = 0.5 * (low + high);
    (get_log_gain(middle) < required_log_gain ? low : high) = middle;
  }
  return high;
}

WaveSum make_cell_waves(const Region& region, double wavenumber, double degree, double tol) {
  const Index dim = region.low.size();
  const auto count = static_cast<Index>(count_plane_waves(dim, degree));
  const double zeta = choose_evanescence(degree, wavenumber * region.radius, tol);
  const double golden_angle = 2.0 * kPi / square(std::numbers::phi);
  ComplexMatrix vectors(count, dim);
  for (Index j = 0; j < count; ++j) {
    const auto index = static_cast<double>(j);
    const double fraction = (index + 0.37) / static_cast<double>(count);
    if (dim == 2) {
      const Complex angle(2.0 * kPi * fraction, j % 2 == 0 ? zeta : -zeta);
      vectors(j, 0) = std::cos(angle);
      vectors(j, 1) = std::sin(angle);
      continue;
    }
    // Directions on a Fibonacci sphere, each decaying along a different tangent.
    const Complex azimuth = std::polar(1.0, golden_angle * index);
    const double height = 1.0 - 2.0 * fraction;
    const double ring_radius = std::sqrt(1.0 - square(height));
    const std::array radial{ring_radius * azimuth.real(), ring_radius * azimuth.imag(), height};
    const std::array east{-azimuth.imag(), azimuth.real(), 0.0};
    const std::array north{-height * azimuth.real(), -height * azimuth.imag(), ring_radius};
    const double tangent_angle = std::numbers::sqrt2 * square(index);
    for (Index a = 0; a < 3; ++a) {
      const double tangent = std::cos(tangent_angle) * east[a] + std::sin(tangent_angle) * north[a];
      vectors(j, a) = {std::cosh(zeta) * radial[a], std::sinh(zeta) * tangent};
    }
  }
  vectors *= wavenumber;
  std::vector<double> peak(count, 0.0);
  for (Index j = 0; j < count; ++j) {
    for (Index a = 0; a < dim; ++a)
      peak[j] += std::abs(vectors(j, a).imag()) * (0.5 * (region.high(a) - region.low(a)));
  }
  return {to_std(region.get_centre()), to_array(vectors), std::move(peak), {}};
}

/// The excess-bandwidth formula of multipole methods. A small cell needs about one degree per
/// digit.
double estimate_required_degree(double phase, double tol) {
  const double digits = -std::log10(std::max(tol, 1e-14));
  const double excess = 1.8 * std::cbrt(square(digits) * phase);
  return std::ceil(phase + std::max(excess, 1.2 * digits + 2.0));
}

/// The order of a disk's outgoing functions, as a fraction of its cell's degree. High orders decay
/// before they reach a distant cell.
double get_disk_degree_fraction(const NearDisk& disk) {
  constexpr double kTouchingFraction = 0.85;
  constexpr double kSeparateFraction = 0.6;
  constexpr double kDecayRate = 1.6;
  return disk.is_touching()
             ? kTouchingFraction
             : kSeparateFraction / (1.0 + kDecayRate * std::log(disk.distance / disk.radius));
}

struct Wedge {
  bool is_separable = true;  ///< Straight sides with Dirichlet or Neumann conditions.
  bool has_interface = false;
  std::array<bool, 2> is_dirichlet = {};

  Wedge(const ValidatedProblem& problem, const Corner& corner) : is_separable(!corner.is_curved) {
    for (int i = 0; i < 2; ++i) {
      const Condition* condition =
          corner.sides[i] < 0 ? nullptr : problem.conditions[corner.sides[i]];
      has_interface = has_interface || !condition;
      is_separable = is_separable && condition && condition->kind != ConditionKind::kImpedance;
      is_dirichlet[i] = condition && condition->kind == ConditionKind::kDirichlet;
    }
  }

  /// The exponents below `limit`, in ascending order. Zero represents a jump in Dirichlet data.
  std::vector<double> list_exponents(double angle, double limit) const {
    const double step = has_interface ? 1.0 : kPi / angle;
    const double first = has_interface || !(is_dirichlet[0] || is_dirichlet[1]) ? 1.0
                         : is_dirichlet[0] != is_dirichlet[1]                   ? 0.5
                                                                                : 0.0;
    constexpr double kExponentTolerance = 1e-7;
    std::vector<double> exponents;
    for (int n = 0; (first + n) * step < limit; ++n) {
      // Impedance and curvature couple each exponent ν to ν + 1, ν + 2 and so on.
      for (int shift = 0; shift == 0 || (!is_separable && (first + n) * step + shift < limit);
           ++shift) {
        const double nu = (first + n) * step + shift;
        exponents.push_back(std::abs(nu - std::round(nu)) < kExponentTolerance ? std::round(nu)
                                                                               : nu);
      }
    }
    std::ranges::sort(exponents);
    const auto are_equal = [](double a, double b) { return b - a < kExponentTolerance; };
    exponents.erase(std::unique(exponents.begin(), exponents.end(), are_equal), exponents.end());
    return exponents;
  }
};

CornerSum make_corner_functions(const Wedge& wedge, const Corner& corner, double max_distance,
                                double degree) {
  CornerSum sum{corner.vertex, max_distance * corner.bisector, {}, {}, {}};
  for (const double nu : wedge.list_exponents(corner.angle, degree)) {
    // The angle is measured from the first side, where a sine vanishes and a cosine has zero slope.
    const Complex cosine = std::polar(1.0, 0.5 * nu * corner.angle);
    for (const bool is_sine : {true, false}) {
      const bool is_included =
          wedge.is_separable || nu == 0.0 ? is_sine == wedge.is_dirichlet[0] : true;
      if (!is_included || sum.exponents.size() == kMaxTermsPerCorner) continue;
      sum.exponents.push_back(nu);
      sum.turns.push_back(is_sine ? -kI * cosine : cosine);
    }
  }
  return sum;
}

}  // namespace

Resolution choose_initial_resolution(const ValidatedProblem& problem, const Mesh& mesh, Index cell,
                                     double tol) {
  const Region& region = mesh.cells[cell];
  Resolution resolution{
      estimate_required_degree(problem.get_wavenumber(region.material) * region.radius, tol)};
  for (const Corner& corner : mesh.find_near_corners(cell)) {
    const std::vector<double> singular_exponents =
        Wedge(problem, corner).list_exponents(corner.angle, 0.99);
    if (!singular_exponents.empty() && singular_exponents.back() > 0.0) {
      resolution.corner_degree = choose_initial_corner_degree(tol);
    }
  }
  return resolution;
}

bool is_too_evanescent(const ValidatedProblem& problem, const Region& region, double degree,
                       double tol) {
  // Every tolerance must allow some evanescence.
  constexpr double kMinAllowedLogLoss = 6.0;
  const double phase = problem.get_wavenumber(region.material) * region.radius;
  return !region.is_outer && phase * std::sinh(choose_evanescence(degree, phase, tol)) >
                                 std::max(kMinAllowedLogLoss, std::log(0.01 * tol / kEpsilon));
}

double choose_initial_corner_degree(double tol) { return 1.1 - 0.5 * std::log10(tol); }

double count_plane_waves(Index dim, double degree) {
  return dim == 2 ? 2.0 * std::ceil(degree) : std::ceil(square(degree + 1.0));
}

Cell make_cell_basis(const ValidatedProblem& problem, const Mesh& mesh, Index cell,
                     const Resolution& resolution, double tol) {
  SPANFIT_ASSERT(resolution.degree >= 1.0 && tol > 0.0);
  const Region& region = mesh.cells[cell];
  Cell basis = mesh.make_solution_cell(cell);
  basis.wavenumber = problem.get_wavenumber(region.material);
  if (region.is_outer) {
    basis.outgoing.coef.resize(static_cast<std::size_t>(count_plane_waves(2, resolution.degree)) +
                               1);
    return basis;
  }
  basis.waves = make_cell_waves(region, basis.wavenumber, resolution.degree, tol);
  for (const NearDisk& disk :
       mesh.find_near_disks(cell, resolution.disk_degree_factor > 0.0 ? kRefinedDiskSearchRadius
                                                                      : kInitialDiskSearchRadius)) {
    // A disk's order grows with its cell's degree. A cell smaller than the disk borders only part
    // of it, and needs a lower order.
    const auto get_required_degree = [&](double radius) {
      return estimate_required_degree(basis.wavenumber * radius, tol);
    };
    const double growth = std::max(resolution.disk_degree_factor,
                                   resolution.degree / get_required_degree(region.radius));
    const double degree = growth * get_required_degree(std::min(disk.radius, region.radius)) *
                          get_disk_degree_fraction(disk);
    basis.disks.push_back(
        {disk.centre, disk.radius,
         std::vector<Complex>(static_cast<std::size_t>(count_plane_waves(2, degree)) + 1)});
  }
  if (resolution.corner_degree == 0.0) return basis;
  const std::vector<Corner> corners = mesh.find_near_corners(cell);
  if (corners.size() > kMaxCornersPerCell) return basis;
  for (const Corner& corner : corners) {
    const Complex centre(region.get_centre()(0), region.get_centre()(1));
    const double max_distance = std::abs(corner.vertex - centre) + region.radius;
    CornerSum sum = make_corner_functions(Wedge(problem, corner), corner, max_distance,
                                          resolution.corner_degree);
    if (basis.wavenumber * max_distance <= kMaxCornerPhase && !sum.exponents.empty()) {
      basis.corners.push_back(std::move(sum));
    }
  }
  return basis;
}

}  // namespace spanfit::internal
