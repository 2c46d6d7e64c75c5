#include "waves/search/matrix_pencil.h"

#include <algorithm>

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "waves/data/matrix_helpers.h"
#include "waves/search/interpolant.h"

namespace spanfit::internal {
namespace {

/// The limit on the rows and columns of a pencil, whose decomposition takes cubic time.
constexpr Index kMaxPencilSize = 256;
/// The limit on the columns of y that a pencil uses.
constexpr Index kMaxPencilColumnCount = 4;
/// A smaller decay across the half width is treated as estimation error.
constexpr double kMinEstimatedDecay = 1e-4;

/// H, and H with the operator of each axis applied.
struct Pencil {
  ComplexMatrix base;
  std::vector<ComplexMatrix> shifted;
};

/// (rank, axes): the operators' joint eigenvalues, on the singular vectors of H above
/// `noise_level(singular values)`.
ComplexMatrix compute_joint_eigenvalues(const Pencil& pencil, Index max_rank,
                                        const std::function<double(const Vector&)>& noise_level) {
  const Decomposition<Complex> range = compute_left_singular_vectors(pencil.base);
  const double min_singular_value =
      std::max(noise_level(range.values), 30.0 * kEpsilon * range.values(0));
  const Index rank = std::min(max_rank, count_values_above(range.values, min_singular_value));
  const Index axes = std::ssize(pencil.shifted);
  ComplexMatrix values(rank, axes);
  if (rank == 0) return values;
  // With H = UΣV*, an operator is U* H' H⁺ U. V is solved for: forming it as H*U/Σ would lose the
  // weak directions in the round-off of the strong ones.
  const ComplexMatrix left = compute_adjoint(range.vectors.leftCols(rank));
  const ComplexMatrix projected = compute_adjoint(left * pencil.base);
  std::vector<ComplexMatrix> operators;
  ComplexMatrix mixture = ComplexMatrix::Zero(rank, rank);
  for (const ComplexMatrix& shifted : pencil.shifted) {
    operators.push_back(
        compute_adjoint(solve_least_squares<Complex>(projected, compute_adjoint(left * shifted))));
    // Waves with an equal component on one axis still have distinct eigenvalues in a generic
    // combination of all axes.
    mixture += std::polar(1.0, 1.3 * static_cast<double>(operators.size())) * operators.back();
  }
  const ComplexMatrix vectors = compute_eigenvectors(mixture);
  for (Index a = 0; a < axes; ++a) {
    values.col(a) = solve_least_squares<Complex>(vectors, operators[a] * vectors).diagonal();
  }
  return values;
}

/// The row index of each node of a complete 1D lattice. Empty for other points, and for rows that
/// are distributed over ranks.
std::vector<Index> order_rows_on_line(const Samples& samples) {
  const double step = samples.lattice_step(0);
  if (samples.dim() > 1 || step == 0.0 || samples.groups.size() > 1 || samples.ranks) return {};
  const Index size = std::lround(2.0 * samples.half_width(0) / step) + 1;
  if (size > samples.active_row_count) return {};
  std::vector<Index> rows(size, -1);
  for (Index i = 0; i < samples.rows(); ++i) {
    if (samples.get_weight(i) == 0.0) continue;
    rows[std::lround((samples.x(i) - samples.centre(0) + samples.half_width(0)) / step)] = i;
  }
  if (std::ranges::min(rows) < 0) rows.clear();
  return rows;
}

/// `count` lags below `limit`: the first third consecutive, to capture fast decays, and the rest a
/// stratified random sample.
std::vector<Index> choose_lags(Index count, Index limit, std::mt19937_64& random) {
  SPANFIT_ASSERT(count <= limit);
  std::vector<Index> lags;
  const Index leading = count / 3;
  for (Index i = 0; i < leading; ++i) lags.push_back(i);
  for (Index i = 0; i < count - leading; ++i) {
    const Index begin = (limit - leading) * i / (count - leading);
    const Index end = (limit - leading) * (i + 1) / (count - leading);
    lags.push_back(leading + begin +
                   static_cast<Index>(random() % static_cast<std::uint64_t>(end - begin)));
  }
  return lags;
}

ComplexMatrix estimate_from_samples(const Problem& problem, const std::vector<Index>& rows,
                                    Index expected_rank, std::mt19937_64& random) {
  const Samples& samples = problem.samples;
  const Index half = std::ssize(rows) / 2;
  const Index size = std::min({half, kMaxPencilSize, std::max<Index>(64, 32 + 3 * expected_rank)});
  const std::vector<Index> row_lags = choose_lags(size, half, random);
  const std::vector<Index> column_lags = choose_lags(size, half, random);
  const Index columns = std::min(samples.columns(), kMaxPencilColumnCount);
  Pencil pencil{ComplexMatrix(size, size * columns), {ComplexMatrix(size, size * columns)}};
  for (Index j = 0; j < size * columns; ++j) {
    const Index column = j / size * samples.columns() / columns;
    for (Index i = 0; i < size; ++i) {
      const Index lag = row_lags[i] + column_lags[j % size];
      pencil.base(i, j) = samples.value_scale * samples.y(rows[lag], column);
      pencil.shifted[0](i, j) = samples.value_scale * samples.y(rows[lag + 1], column);
    }
  }
  // The singular values of noise stay within about five times their lower quartile.
  const auto noise_level = [&](const Vector& values) { return 5.0 * values(3 * size / 4); };
  ComplexMatrix vectors = compute_joint_eigenvalues(pencil, size, noise_level);
  for (Index j = 0; j < vectors.rows(); ++j)
    vectors(j) = std::log(vectors(j)) / (kI * samples.lattice_step(0));
  return vectors;
}

/// Sample points times 1/2, so that the sum of any two is inside the sampled region. They alternate
/// between farthest-point sampling, which reaches the edges, and random choice, which prevents
/// aliasing.
Matrix choose_pencil_points(const Problem& problem, Index count, std::mt19937_64& random) {
  const Samples& samples = problem.samples;
  const Samples subsample = samples.get_global_row_count() > 6 * count
                                ? draw_subsample(samples, 6 * count, random)
                                : gather_samples(samples);
  Matrix pool(subsample.rows(), subsample.dim());
  Index size = 0;
  for (Index i = 0; i < subsample.rows(); ++i) {
    for (Index a = 0; a < subsample.dim(); ++a)
      pool(size, a) = (subsample.x(i, a) - subsample.centre(a)) / subsample.half_width(a);
    if (subsample.get_weight(i) > 0.0) ++size;
  }
  Matrix points(std::min(count, size), subsample.dim());
  // The squared distance to the nearest chosen point; at first, to the centre.
  std::vector<double> distances(size);
  for (Index p = 0; p < size; ++p) {
    for (Index a = 0; a < pool.cols(); ++a) distances[p] += square(pool(p, a));
  }
  for (Index i = 0; i < points.rows(); ++i) {
    auto next = static_cast<Index>(random() % static_cast<std::uint64_t>(size));
    if (i % 2 == 0 || distances[next] == 0.0)
      next = std::ranges::max_element(distances) - distances.begin();
    for (Index a = 0; a < pool.cols(); ++a)
      points(i, a) = 0.5 * (pool(next, a) * subsample.half_width(a));
    for (Index p = 0; p < size; ++p) {
      double distance = 0.0;
      for (Index a = 0; a < pool.cols(); ++a) distance += square(pool(p, a) - pool(next, a));
      distances[p] = i == 0 ? distance : std::min(distances[p], distance);
    }
  }
  return points;
}

ComplexMatrix estimate_from_interpolant(const Problem& problem, SearchState& state, const Fit& fit,
                                        Index expected_rank) {
  const Samples& samples = problem.samples;
  FieldInterpolant interpolant = fit_interpolant(problem, state, fit);
  Field& field = interpolant.field;
  if (samples.is_real()) {  // A real wave is the mean of a complex wave and its conjugate.
    for (Index j = 0, size = field.size(); j < size; ++j) {
      field.waves[j].amplitude *= 0.5;
      Wave conjugate = field.waves[j];
      for (Complex& component : conjugate.vector) component = -std::conj(component);
      for (Complex& amplitude : conjugate.amplitude) amplitude = std::conj(amplitude);
      field.waves.push_back(std::move(conjugate));
    }
    if (problem.has_intercept) {
      field.waves.emplace_back(ComplexPoint::Zero(samples.dim()), 0).amplitude = field.intercept;
    }
  }
  const Matrix points =
      choose_pencil_points(problem, std::min(kMaxPencilSize, 2 * expected_rank + 24), state.random);
  const Index width = std::min(points.rows(), 3 * expected_rank / 2 + 12);
  ComplexMatrix basis(points.rows(), field.size());

  for (Index j = 0; j < field.size(); ++j) {
    const Wave& wave = field.waves[j];
    const Complex offset = 0.5 * bilinear(wave.vector, wave.anchor);
    for (Index i = 0; i < points.rows(); ++i) {
      basis(i, j) = std::exp(kI * (bilinear(wave.vector, points.row(i)) - offset));
    }
  }
  const ColumnGroup& group = find_max_wavenumber_group(samples);
  const Index columns = std::min(group.count, kMaxPencilColumnCount);
  ComplexMatrix right(field.size(), width * columns);
  for (Index j = 0; j < field.size(); ++j) {
    for (Index c = 0; c < columns; ++c) {
      const Complex amplitude = field.waves[j].amplitude(group.first + c * group.count / columns);
      for (Index i = 0; i < width; ++i) right(j, c * width + i) = amplitude * basis(i, j);
    }
  }
  Pencil pencil{basis * right, {}};
  for (Index a = 0; a < samples.dim(); ++a) {
    ComplexMatrix derivative = ComplexMatrix::Zero(right.rows(), right.cols());
    for (Index j = 0; j < field.size(); ++j) {
      add_scaled_row(field.waves[j].vector(a) * samples.half_width(a), right, j, derivative, j);
    }
    pencil.shifted.emplace_back(basis * derivative);
  }
  const double noise_level =
      2.0 * interpolant.rms_error * std::sqrt(static_cast<double>(points.rows() * columns));
  ComplexMatrix vectors =
      compute_joint_eigenvalues(pencil, width - 2, [&](const Vector&) { return noise_level; });
  for (Index a = 0; a < vectors.cols(); ++a) {
    for (Index j = 0; j < vectors.rows(); ++j) vectors(j, a) *= 1.0 / samples.half_width(a);
  }
  return vectors;
}

/// Projects an estimate into the search space. Empty if it is too far outside.
std::optional<Wave> make_admissible_wave(const Problem& problem, ComplexPoint vector) {
  const Samples& samples = problem.samples;
  const SearchSpace& space = problem.space;
  if (!std::isfinite(compute_norm(vector))) return {};
  if (space.is_sphere) {
    const Complex length = std::sqrt(bilinear(vector, vector));
    if (std::abs(length - space.high) > 0.5 * compute_norm(vector)) return {};
    vector *= space.high / length;
  }
  const double decay = compute_corner_decay(samples, vector);
  // A wave that decays within one sample spacing fits only a single value.
  if (decay > std::pow(samples.active_row_count, 1.0 / static_cast<double>(samples.dim())))
    return {};
  if (!problem.options.evanescent.value_or(decay > kMinEstimatedDecay)) {
    vector = make_complex_point(get_real_part(vector));
    if (space.is_sphere) vector *= space.high / compute_norm(vector);
  }
  Wave wave = problem.make_wave(vector);
  if (space.is_sphere) return wave;
  const double tolerance = kPi / samples.half_width.maxCoeff();
  const Point real = get_real_part(vector);
  if (compute_norm(real) > space.high + tolerance || compute_norm(real) < space.low - tolerance)
    return {};
  const std::optional<Point> point = find_self_conjugate_point(problem, vector);
  if (point &&
      compute_separation(samples, make_complex_point(real), make_complex_point(*point)) < 1e-6) {
    wave.is_self_conjugate = true;
    wave.vector = make_complex_point(*point, get_imag_part(vector));
    if (problem.has_intercept && is_zero(*point) && !has_imag_part(vector)) return {};
  }
  return wave;
}

}  // namespace

int estimate_pencil_sweeps(const Problem& problem, const Fit& fit) {
  constexpr double kInterpolantRowCount = 1024.0;
  constexpr double kPencilSweeps = 3.0;
  const auto dense = static_cast<double>(choose_interpolant_wavevectors(problem, fit).size());
  const double columns = static_cast<double>(fit.size() + std::ssize(fit.tangents));
  const double row_fraction = std::min(
      1.0, kInterpolantRowCount / static_cast<double>(problem.samples.get_global_row_count()));
  return static_cast<int>(kPencilSweeps + 1.5 * row_fraction * square(dense / (columns + 8.0)));
}

bool is_regular_line(const Samples& samples) { return order_rows_on_line(samples).size() >= 4; }

std::optional<Field> estimate_by_matrix_pencil(const Problem& problem, SearchState& state,
                                               const Fit& fit, PencilSource source) {
  const Samples& samples = problem.samples;
  const Index expected_rank = (fit.size() + 2) * samples.get_functions_per_wave();
  if (problem.count_wave_parameters() == 0 || problem.has_remainder() ||
      2 * expected_rank > kMaxPencilSize)
    return {};
  if (source == PencilSource::kInterpolant && fit.size() == 0) return {};
  const ComplexMatrix vectors =
      source == PencilSource::kSamples
          ? estimate_from_samples(problem, order_rows_on_line(samples), expected_rank, state.random)
          : estimate_from_interpolant(problem, state, fit, expected_rank);
  Field field = fit.field.copy_without_waves();
  std::ranges::copy_if(fit.field.waves, std::back_inserter(field.waves), &Wave::frozen);
  for (Index j = 0; j < vectors.rows() && field.size() < problem.count_identifiable_waves(); ++j) {
    std::optional<Wave> wave = make_admissible_wave(problem, vectors.row(j).transpose());
    // For real data, each wave is estimated twice, once as its conjugate.
    constexpr double kDuplicateSeparation = 1e-2;
    if (wave && std::ranges::none_of(field.waves, [&](const Wave& other) {
          return compute_separation(samples, other.vector, wave->vector) < kDuplicateSeparation;
        })) {
      field.waves.push_back(std::move(*wave));
    }
  }
  if (field.waves.empty()) return {};
  return field;
}

}  // namespace spanfit::internal
