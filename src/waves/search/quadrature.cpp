#include "waves/search/quadrature.h"

#include <numeric>

namespace spanfit::internal {
namespace {

/// The polynomial degree that approximates a wave over this phase range to about six digits.
double choose_polynomial_degree(double phase) { return phase + 3.0 * std::cbrt(phase) + 2.0; }

/// Calls `use(node, weight)` for the Gauss-Legendre rule of `count` points on [low, high].
template <class Use>
void for_each_gauss_legendre_node(double count, double low, double high, const Use& use) {
  const auto n = static_cast<unsigned>(std::ceil(count));
  for (unsigned i = 0; i < n; ++i) {
    double t = std::cos(kPi * (i + 0.75) / (n + 0.5));
    double derivative = 1.0;
    for (int newton = 0; newton < 4; ++newton) {
      const double value = std::legendre(n, t);
      derivative = n * (t * value - std::legendre(n - 1, t)) / (t * t - 1.0);
      t -= value / derivative;
    }
    use(low + 0.5 * (high - low) * (1.0 + t),
        (high - low) / ((1.0 - t * t) * derivative * derivative));
  }
}

/// Adds nodes on half of the sphere of this radius, with total weight `weight`.
void add_half_sphere(Index dim, double radius, double diameter, double weight, Quadrature& rule) {
  const auto add_arc = [&](double ring, double height, double ring_weight, double arc) {
    const double count = std::ceil(choose_polynomial_degree(ring * diameter) * arc / (2.0 * kPi));
    for (Index i = 0; i < static_cast<Index>(count); ++i) {
      const Complex node = std::polar(ring, arc * (static_cast<double>(i) + 0.5) / count);
      const std::array coordinates{node.real(), node.imag(), height};
      std::copy_n(coordinates.begin(), dim, rule.nodes.emplace_back(dim).data());
      rule.weights.push_back(ring_weight / count);
    }
  };
  if (dim == 1) {
    rule.nodes.emplace_back(Point::Constant(1, radius));
    rule.weights.push_back(weight);
  } else if (dim == 2) {
    add_arc(radius, 0.0, weight, kPi);
  } else {
    const double rings = 2.0 * std::ceil(choose_polynomial_degree(radius * diameter) / 4.0);
    for_each_gauss_legendre_node(rings, -1.0, 1.0, [&](double z, double ring_weight) {
      if (z > 0.0)
        add_arc(radius * std::sqrt(1.0 - z * z), radius * z, weight * ring_weight, 2.0 * kPi);
    });
  }
}

}  // namespace

Quadrature make_diffuse_quadrature(const Problem& problem, double wavenumber_scale,
                                   Index max_node_count) {
  const SearchSpace& space = problem.space;
  const Index dim = problem.samples.dim();
  const double diameter = 2.0 * wavenumber_scale * problem.samples.half_width.norm();
  const double low = problem.options.band ? problem.options.band->first : space.low;
  const double shells =
      space.is_sphere ? 1.0
                      : choose_polynomial_degree(0.5 * (space.high - low) * diameter) / 2.0 + 2.0;
  // A lower bound on the node count, so that an oversized rule is never built.
  const double min_node_count =
      shells * std::pow(0.2 * space.high * diameter, static_cast<double>(dim - 1));
  if (dim > 3 || problem.count_wave_parameters() == 0 ||
      !(min_node_count <= static_cast<double>(max_node_count)))
    return {};
  Quadrature rule;
  const auto radial_exponent = static_cast<double>(dim - 1);
  if (space.is_sphere) {
    add_half_sphere(dim, space.high, diameter, 1.0, rule);
  } else if (problem.has_free_wavevectors()) {
    for_each_gauss_legendre_node(shells, low, space.high, [&](double radius, double weight) {
      add_half_sphere(dim, radius, diameter,
                      weight * std::pow(radius / space.high, radial_exponent), rule);
    });
  } else {
    // The sphere of the larger space, by the angle from the samples' normal.
    const Index space_dim = problem.options.space_dim.value_or(problem.samples.frame.rows());
    const auto normal_exponent = static_cast<double>(space_dim - dim - 1);
    for_each_gauss_legendre_node(1.3 * shells, 0.0, kPi / 2.0, [&](double angle, double weight) {
      weight *=
          std::pow(std::sin(angle), radial_exponent) * std::pow(std::cos(angle), normal_exponent);
      add_half_sphere(dim, space.high * std::sin(angle), diameter, weight, rule);
    });
  }
  if (std::ssize(rule.nodes) > max_node_count) return {};
  const double total = std::reduce(rule.weights.begin(), rule.weights.end());
  for (double& weight : rule.weights) weight /= total;
  for (Point& node : rule.nodes) node *= wavenumber_scale;
  return rule;
}

}  // namespace spanfit::internal
