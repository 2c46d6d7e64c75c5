#include "encoder/initialization.h"

#include <algorithm>

#include "core/runtime/check.h"

namespace spanfit::internal {
namespace {

using MultiIndex = std::vector<int>;

enum class MultiIndexOrder {
  kTotalDegree,    ///< Non-negative entries, by their sum.
  kEuclideanNorm,  ///< One of each pair ±k, by length.
};

/// The first `count` non-zero integer vectors in this order.
std::vector<MultiIndex> enumerate_multi_indices(Index dim, Index count, MultiIndexOrder order) {
  const bool is_degree = order == MultiIndexOrder::kTotalDegree;
  std::vector<MultiIndex> indices;
  MultiIndex index(dim);
  // `remainder` is the degree or squared norm that the entries from `axis` on must add up to.
  const auto visit = [&](const auto& self, Index axis, int remainder, bool is_zero_prefix) -> void {
    if (std::ssize(indices) >= count) return;
    if (axis == dim) {
      if (remainder == 0) indices.push_back(index);
      return;
    }
    const int bound = is_degree ? remainder : static_cast<int>(std::sqrt(remainder));
    for (int k = bound; k >= (is_degree || is_zero_prefix ? 0 : -bound); --k) {
      index[axis] = k;
      self(self, axis + 1, remainder - (is_degree ? k : k * k), is_zero_prefix && k == 0);
    }
  };
  for (int level = 1; std::ssize(indices) < count; ++level) {
    visit(visit, 0, dim == 1 && !is_degree ? level * level : level, true);
  }
  return indices;
}

Layer make_zero_layer(Activation activation, Index width, Index dim) {
  return {activation, Array<double>(width, dim), std::vector<double>(width)};
}

/// Alternating cosines and sines with this period, lowest frequency first.
Layer make_fourier_layer(Index dim, Index width, double period) {
  Layer layer = make_zero_layer(Activation::kSine, width, dim);
  const std::vector<MultiIndex> harmonics =
      enumerate_multi_indices(dim, (width + 1) / 2, MultiIndexOrder::kEuclideanNorm);
  for (Index j = 0; j < width; ++j) {
    for (Index axis = 0; axis < dim; ++axis) {
      layer.weight(j, axis) = 2.0 * kPi / period * harmonics[j / 2][axis];
    }
    layer.bias[j] = j % 2 == 0 ? kPi / 2.0 : 0.0;
  }
  return layer;
}

Layer make_legendre_layer(Index dim, Index width) {
  Layer layer = make_zero_layer(Activation::kLegendre, width, dim);
  auto destination = layer.weight.data.begin();
  for (const MultiIndex& degrees :
       enumerate_multi_indices(dim, width, MultiIndexOrder::kTotalDegree)) {
    destination = std::copy(degrees.begin(), degrees.end(), destination);
  }
  return layer;
}

/// In one dimension: units centred on evenly spaced quantiles of the points, from −5% to 105%, with
/// slopes in inverse proportion to the local spacing.
Layer make_quantile_layer(Activation activation, const Matrix& points, Index width) {
  SPANFIT_ASSERT(points.cols() == 1);
  std::vector<double> knots(points.data(), points.data() + points.size());
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  if (knots.size() == 1) knots.push_back(knots[0] + 1.0);
  const auto get_quantile = [&, last = static_cast<double>(knots.size() - 1)](double fraction) {
    const double position = fraction * last;
    const auto i = static_cast<Index>(std::clamp(position, 0.0, last - 1.0));
    return knots[i] + (position - static_cast<double>(i)) * (knots[i + 1] - knots[i]);
  };
  Layer layer = make_zero_layer(activation, width, 1);
  const double step = 1.1 / static_cast<double>(width);
  for (Index j = 0; j < width; ++j) {
    const double fraction = step * (static_cast<double>(j) + 0.5) - 0.05;
    // A unit saturates about three spacings from its centre. Signs alternate, which ReLU needs.
    const double slope =
        0.7 + 2.0 / (get_quantile(fraction + 3.0 * step) - get_quantile(fraction - 3.0 * step));
    layer.weight(j) = j % 2 == 0 ? slope : -slope;
    layer.bias[j] = -layer.weight(j) * get_quantile(fraction);
  }
  return layer;
}

/// Ridge functions with random directions, each centred on a random point. The slope grows as
/// width^(1/dim), which is the resolution that this number of units allows.
Layer make_random_ridge_layer(Activation activation, const Matrix& points, Index width,
                              std::mt19937_64& random) {
  const Index dim = points.cols();
  Layer layer = make_zero_layer(activation, width, dim);
  const double slope =
      0.7 + 0.3 * std::pow(static_cast<double>(width), 1.0 / static_cast<double>(dim));
  std::normal_distribution<double> normal;
  Vector direction(dim);
  for (Index j = 0; j < width; ++j) {
    for (Index axis = 0; axis < dim; ++axis) direction(axis) = normal(random);
    direction /= direction.norm();
    const auto row = static_cast<Index>(random() % static_cast<std::uint64_t>(points.rows()));
    double center = 0.0;
    for (Index axis = 0; axis < dim; ++axis) {
      center += points(row, axis) * direction(axis);
      layer.weight(j, axis) = slope * direction(axis);
    }
    layer.bias[j] = (activation == Activation::kSine ? kPi * normal(random) : 0.0) - slope * center;
  }
  return layer;
}

/// A first layer whose features approximate well without gradient steps.
Layer make_input_layer(Activation activation, const Matrix& points, Index width,
                       std::mt19937_64& random) {
  const Index dim = points.cols();
  if (activation == Activation::kSine && dim <= kMaxSineLatticeDim) {
    return make_fourier_layer(dim, width, 2.0 * get_period_ratio(dim));
  }
  if (dim == 1) return make_quantile_layer(activation, points, width);
  return make_random_ridge_layer(activation, points, width, random);
}

/// Gaussians whose standard deviation is their spacing. The centres are evenly spaced in one
/// dimension, and chosen by farthest-point sampling in more.
Layer make_gaussian_layer(const Matrix& points, Index width) {
  Layer layer = make_zero_layer(Activation::kGaussian, width, points.cols());
  Vector squared_distance = compute_squared_row_norms(points);
  double spacing = 2.0 / static_cast<double>(std::max<Index>(1, width - 1));
  for (Index j = 0; j < width; ++j) {
    if (points.cols() == 1) {
      layer.weight(j) = width > 1 ? spacing * static_cast<double>(j) - 1.0 : 0.0;
      continue;
    }
    const double* distances = squared_distance.data();
    const Index farthest = std::max_element(distances, distances + points.rows()) - distances;
    if (distances[farthest] > 0.0) spacing = std::sqrt(distances[farthest]);
    Vector offset(points.cols());
    for (Index axis = 0; axis < points.cols(); ++axis) {
      layer.weight(j, axis) = points(farthest, axis);
      offset(axis) = -points(farthest, axis);
    }
    const Vector to_center = compute_squared_row_norms(shift_columns(points, offset));
    for (Index i = 0; i < points.rows(); ++i) {
      squared_distance(i) = j == 0 ? to_center(i) : std::min(squared_distance(i), to_center(i));
    }
  }
  std::ranges::fill(layer.bias, 1.0 / (std::numbers::sqrt2 * spacing));
  return layer;
}

std::vector<int> choose_hidden_widths(const EncoderOptions& options, Index adaptive_width) {
  if (!options.hidden.empty()) return options.hidden;
  if (has_adaptive_width(options)) return {static_cast<int>(adaptive_width)};
  const int width = options.basis == BasisKind::kSeparate ? 32 : 64;
  return {width, width};
}

}  // namespace

double get_period_ratio(Index dim) { return dim == 1 ? 2.0 : dim == 2 ? 1.6 : 1.4; }

bool has_adaptive_width(const EncoderOptions& options) {
  return options.hidden.empty() && options.training == Training::kSolve &&
         options.basis != BasisKind::kSeparate;
}

std::vector<Network> make_initial_networks(const EncoderOptions& options, const Matrix& points,
                                           Index adaptive_width, std::mt19937_64& random) {
  SPANFIT_ASSERT(adaptive_width > 0 || !has_adaptive_width(options));
  const bool is_output_solved = options.training == Training::kSolve;
  const Activation activation = options.activation.value_or(
      has_adaptive_width(options) ? Activation::kSine : Activation::kTanh);
  std::vector<Network> networks(options.basis == BasisKind::kSeparate ? options.n_basis : 1);
  for (Network& network : networks) {
    Index input_count = points.cols();
    if (options.wave_layer > 0) {
      Layer& waves = network.layers.emplace_back(
          make_input_layer(Activation::kSine, points, 2 * options.wave_layer, random));
      const double max_coordinate = points.lpNorm<Eigen::Infinity>();
      for (double& weight : waves.weight.data) weight /= max_coordinate;
      input_count = waves.weight.rows;
    }
    for (const int width : choose_hidden_widths(options, adaptive_width)) {
      if (is_output_solved && network.layers.empty()) {
        network.layers.push_back(make_input_layer(activation, points, width, random));
      } else {
        Layer& layer =
            network.layers.emplace_back(make_random_layer(input_count, width, activation, random));
        // LeCun initialisation preserves the variance, which keeps the features independent.
        for (double& weight : layer.weight.data) {
          weight *= is_output_solved ? std::numbers::sqrt3 : 1.0;
        }
      }
      input_count = width;
    }
  }
  return networks;
}

void set_fixed_basis(const EncoderOptions& options, const Matrix& points,
                     FunctionEncoder& encoder) {
  const Index dim = points.cols();
  const Index output_count = encoder.n_outputs;
  // Each scalar function is used once for every output.
  const Index width = (options.n_basis + output_count - 1) / output_count;
  Layer layer;
  if (options.basis == BasisKind::kRbf) {
    layer = make_gaussian_layer(points, width);
  } else if (options.basis == BasisKind::kFourier) {
    double box_volume = 1.0;
    for (const double half_width : encoder.half_width) box_volume *= 2.0 * half_width;
    const double volume_ratio = std::max(1.0, encoder.volume / box_volume);
    layer = make_fourier_layer(dim, width,
                               2.0 * std::pow(volume_ratio, 1.0 / static_cast<double>(dim)));
  } else {
    SPANFIT_ASSERT(options.basis == BasisKind::kPolynomial);
    layer = make_legendre_layer(dim, width);
  }
  encoder.networks = {{{layer}}};
  encoder.output = Array<double>(width + 1, output_count * options.n_basis);
  for (Index i = 0; i < options.n_basis; ++i) {
    // A Fourier or polynomial series starts with the constant, which is the last feature.
    const Index term = i / output_count;
    const Index feature = options.basis == BasisKind::kRbf ? term : (term + width) % (width + 1);
    encoder.output(feature, i % output_count * options.n_basis + i) = 1.0;
  }
}

}  // namespace spanfit::internal
