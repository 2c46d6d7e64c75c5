#include "waves/objective/grid_gram.h"
#include "core/runtime/check.h"

#include <bit>

namespace spanfit::internal {
namespace {

constexpr Index kMinGridPointCount = 512;
/// In steps. Coordinates computed in double precision are this near their lattice.
constexpr double kGridTolerance = 1e-9;

Index count_axis_points(const Samples& samples, Index axis) {
  return std::lround(2.0 * samples.half_width(axis) / samples.lattice_step(axis)) + 1;
}

/// The sums of zᵗ, t zᵗ and t² zᵗ over t < count, by doubling, which unlike the closed form does
/// not cancel near z = 1.
std::array<Complex, 3> compute_power_sums(Complex z, Index count) {
  std::array<Complex, 3> sums{};
  Complex power = 1.0;
  double n = 0.0;
  for (Index bit = std::bit_floor(static_cast<std::size_t>(count)); bit > 0; bit /= 2) {
    sums[2] += power * (sums[2] + n * (2.0 * sums[1] + n * sums[0]));
    sums[1] += power * (sums[1] + n * sums[0]);
    sums[0] += power * sums[0];
    power *= power;
    n *= 2.0;
    if ((count & bit) == 0) continue;
    sums = {sums[0] + power, sums[1] + n * power, sums[2] + n * n * power};
    power *= z;
    ++n;
  }
  return sums;
}

/// Sums of exp(i form(u)) times two affine functions of u. Each axis is counted in steps from the
/// end where the exponential is largest, so that nothing overflows.
class GridSum {
 public:
  GridSum(const Samples& samples, const Form& form) : dim_(samples.dim()) {
    std::array<std::array<Complex, 3>, kMaxDim> sums;
    for (Index a = 0; a < dim_; ++a) {
      step_[a] = std::copysign(samples.lattice_step(a), form[a].imag());
      first_[a] = -std::copysign(samples.half_width(a), step_[a]);
      sums[a] =
          compute_power_sums(std::exp(kI * form[a] * step_[a]), count_axis_points(samples, a));
    }
    const Complex at_first = std::exp(kI * to_grid_coordinates(form)[dim_]);
    for (Index p = 0; p <= dim_; ++p) {
      for (Index q = 0; q <= dim_; ++q) {
        moments_[p][q] = at_first;
        for (Index a = 0; a < dim_; ++a)
          moments_[p][q] *= sums[a][(a == p ? 1 : 0) + (a == q ? 1 : 0)];
      }
    }
  }

  Complex sum_product(const Form& left, const Form& right) const {
    const Form a = to_grid_coordinates(left);
    const Form b = to_grid_coordinates(right);
    Complex sum = 0.0;
    for (Index p = 0; p <= dim_; ++p) {
      for (Index q = 0; q <= dim_; ++q) sum += a[p] * b[q] * moments_[p][q];
    }
    return sum;
  }

 private:
  Form to_grid_coordinates(Form form) const {
    for (Index a = 0; a < dim_; ++a) {
      form[dim_] += form[a] * first_[a];
      form[a] *= step_[a];
    }
    return form;
  }

  Index dim_;
  std::array<double, kMaxDim> first_{};
  std::array<double, kMaxDim> step_{};
  std::array<Form, kMaxDim + 1> moments_;
};

/// A wave, and the affine factors with which it fills pairs of columns.
struct WaveColumns {
  Form form;
  std::vector<std::pair<Index, Form>> factors;

  WaveColumns conjugate() const {
    WaveColumns result = *this;
    for (Complex& z : result.form) z = -std::conj(z);
    for (auto& [column, factor] : result.factors) {
      for (Complex& z : factor) z = std::conj(z);
    }
    return result;
  }
};

/// Adds the part of the products of real columns that comes from Σ f g, or from Σ f̄ g if `a` is a
/// conjugate and `sign` is −1.
void add_pair(const Samples& samples, const WaveColumns& a, const WaveColumns& b, double sign,
              bool is_off_diagonal, Matrix& gram) {
  Form form = a.form;
  for (Index i = 0; i <= samples.dim(); ++i) form[i] += b.form[i];
  const GridSum sum(samples, form);
  for (const auto& [row, left] : a.factors) {
    for (const auto& [column, right] : b.factors) {
      const Complex z = 0.5 * sum.sum_product(left, right);
      const double products[2][2] = {{z.real(), z.imag()}, {sign * z.imag(), -sign * z.real()}};
      for (Index p = 0; p < 2; ++p) {
        for (Index q = 0; q < 2; ++q) {
          gram(row + p, column + q) += products[p][q];
          if (is_off_diagonal) gram(column + q, row + p) += products[p][q];
        }
      }
    }
  }
}

}  // namespace

bool is_full_grid(const Samples& samples) {
  const Index rows = samples.x.rows;
  if (!samples.weight.empty() || rows < kMinGridPointCount || count_scattered_axes(samples) > 0)
    return false;
  std::array<Index, kMaxDim> counts{};
  double points = 1.0;
  for (Index a = 0; a < samples.dim(); ++a)
    points *= static_cast<double>(counts[a] = count_axis_points(samples, a));
  if (points != static_cast<double>(rows)) return false;
  const Point per_unit = samples.lattice_step.cwiseInverse();
  std::vector<bool> is_occupied(rows, false);
  for (Index i = 0; i < rows; ++i) {
    Index node_index = 0;
    for (Index a = 0; a < samples.dim(); ++a) {
      const double position =
          (samples.x(i, a) - samples.centre(a) + samples.half_width(a)) * per_unit(a);
      const auto nearest = static_cast<Index>(position + 0.25);
      if (std::abs(position - static_cast<double>(nearest)) > kGridTolerance) return false;
      node_index = node_index * counts[a] + nearest;
    }
    if (is_occupied[node_index]) return false;
    is_occupied[node_index] = true;
  }
  return true;
}

CachedGram compute_grid_gram(const Samples& samples, const std::vector<Form>& waves,
                             bool has_intercept,
                             const std::vector<std::pair<Index, Form>>& derivatives) {
  SPANFIT_ASSERT(samples.is_grid);
  const Index dim = samples.dim();
  Form one{};
  one[dim] = 1.0;
  std::vector<WaveColumns> wave_columns;
  wave_columns.reserve(waves.size() + 1);
  Index size = 0;
  for (const Form& form : waves)
    wave_columns.push_back({form, {{std::exchange(size, size + 2), one}}});
  const Index features = size + (has_intercept ? 1 : 0) + 2 * std::ssize(derivatives);
  // The intercept's imaginary part is zero, so it adds nothing to the column that follows it.
  if (has_intercept) wave_columns.push_back({Form{}, {{size++, one}}});
  for (auto [wave, factor] : derivatives) {
    for (Complex& z : factor) z *= kI;
    wave_columns[wave].factors.emplace_back(std::exchange(size, size + 2), factor);
  }
  Matrix gram = Matrix::Zero(features + 1, features + 1);
  for (std::size_t i = 0; i < wave_columns.size(); ++i) {
    const WaveColumns conjugate = wave_columns[i].conjugate();
    for (std::size_t j = 0; j <= i; ++j) {
      add_pair(samples, conjugate, wave_columns[j], -1.0, j < i, gram);
      if (samples.is_real()) add_pair(samples, wave_columns[i], wave_columns[j], 1.0, j < i, gram);
    }
  }
  // Each step along an axis adds the round-off of one phase.
  double steps = 0.0;
  for (Index a = 0; a < dim; ++a) steps += 2.0 * samples.half_width(a) / samples.lattice_step(a);
  return {gram.topLeftCorner(features, features), kEpsilon * steps};
}

}  // namespace spanfit::internal
