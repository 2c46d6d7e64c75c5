// Compares the GPU with the CPU: the Gram system of one sweep, and whole fits.
#ifndef SPANFIT_EMULATED_DEVICE
#include <cuda_runtime_api.h>
#endif
#include <gtest/gtest.h>

#include <thread>

#include "spanfit/error.h"
#include "support/planted.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

bool has_gpu() {
#ifdef SPANFIT_EMULATED_DEVICE
  return true;
#else
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#endif
}

class OnGpu : public testing::Test {
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no CUDA device";
  }
};

struct Shape {
  Index rows = 1000;
  Index dim = 2;
  Index waves = 5;
  Index tangents = 1;  ///< For each wave.
  Index columns = 1;
  bool is_real = false;       ///< With an intercept, and every third wave self-conjugate.
  bool is_irregular = false;  ///< With weights, damping, and waves that have no derivative.
};

Field make_random_field(const Shape& shape, std::mt19937_64& random,
                        std::vector<Tangent>& tangents) {
  const auto draw = [&](double real, double imag) -> ComplexPoint {
    return real * to_matrix(uniform(shape.dim, 1, random)).cast<Complex>() +
           kI * imag * to_matrix(uniform(shape.dim, 1, random));
  };
  Field field;
  if (shape.is_real) field.intercept = Vector::Zero(shape.columns);
  for (Index j = 0; j < shape.waves; ++j) {
    Wave wave(draw(30.0, shape.is_irregular && j % 2 == 0 ? 2.0 : 0.0), shape.columns);
    wave.anchor = draw(0.5, 0.0).real();
    wave.is_self_conjugate = shape.is_real && j % 3 == 2;
    field.waves.push_back(wave);
  }
  for (Index l = 0; l < shape.tangents * shape.waves; ++l) {
    const Index j = l % shape.waves;
    if (shape.is_irregular && j % 5 == 3) continue;
    tangents.push_back({j, draw(1.0, shape.is_irregular && j % 3 == 1 ? 1.0 : 0.0)});
  }
  return field;
}

void expect_same_gram_system(const Block& block, const Matrix& factors) {
  RowSource rows = block.source;
  rows.fill = [&](Index begin, Tile& tile) {
    block.source.fill(begin, tile);
    add_product(tile, factors, rows.features);
  };
  const ReducedSystem cpu = reduce(rows, ReductionKind::kGram);
  ASSERT_TRUE(block.compute_gram_system);
  const ReducedSystem gpu = block.compute_gram_system(factors);
  // The tolerance of each product is relative to the norms of its two columns.
  constexpr double kTolerance = 1e-12;
  Vector norms = Vector::Constant(cpu.cross.cols(), std::sqrt(cpu.target_energy));
  norms.head(rows.features) = cpu.cross.diagonal().cwiseSqrt();
  const Matrix allowed = kTolerance * norms.head(rows.features) * norms.transpose();
  EXPECT_TRUE(((gpu.cross - cpu.cross).array().abs() <= allowed.array()).all());
  EXPECT_NEAR(gpu.target_energy, cpu.target_energy, kTolerance * cpu.target_energy);
  EXPECT_TRUE(block.compute_gram_system(factors).cross == gpu.cross)
      << "results must be deterministic";
}

void expect_same_gram_system(const Shape& shape) {
  SCOPED_TRACE(testing::Message() << shape.rows << " rows, dim " << shape.dim << ", " << shape.waves
                                  << " waves, " << shape.columns << " columns, real "
                                  << shape.is_real << ", irregular " << shape.is_irregular);
  std::mt19937_64 random(shape.rows + shape.waves);
  Array<double> x = uniform(shape.rows, shape.dim, random);
  const Array<double> real = uniform(shape.rows, shape.columns + 1, random);
  const Array<double> imag = uniform(shape.is_real ? 0 : shape.rows, shape.columns + 1, random);
  Array<double> weight;
  if (shape.is_irregular) {  // A row of no weight may lie where a damped wave overflows.
    weight = uniform(shape.rows, 1, random, 0.1);
    weight(1) = 0.0;
    x(1, 0) = 1e6;
  }
  Samples samples = make_samples(x, {real, imag}, weight, 0.0, false);
  const auto device_samples = copy_to_device(samples);
  std::vector<Tangent> tangents;
  const Field field = make_random_field(shape, random, tangents);
  const Block block =
      sweep(samples, {1, shape.columns, 0.7}, field, tangents, 0.0, device_samples.get());
  expect_same_gram_system(block, to_matrix(uniform(block.n_basis * samples.get_part_count(),
                                                   block.source.targets, random)));
}

void expect_same_gram_systems_of_each_kind(Shape shape) {
  for (const int kind : {0, 1, 2, 3}) {
    shape.is_real = kind % 2 == 1;
    shape.is_irregular = kind >= 2;
    expect_same_gram_system(shape);
  }
}

TEST_F(OnGpu, GramSystemInEveryDimension) {
  for (Index dim = 1; dim <= kMaxDim; ++dim) {
    for (const Index waves : {3, 45}) {
      expect_same_gram_systems_of_each_kind({.dim = dim, .waves = waves, .tangents = dim});
    }
  }
}

TEST_F(OnGpu, GramSystemForAnyCountOfWaves) {
  for (const Index waves : {1, 7, 8, 9, 16, 17, 24, 32, 33, 40, 41, 64, 65, 300}) {
    expect_same_gram_systems_of_each_kind({.waves = waves});
  }
  expect_same_gram_system({.waves = 0, .is_real = true});
  expect_same_gram_system({.tangents = 0});
}

TEST_F(OnGpu, GramSystemForAnyCountOfColumns) {
  for (const Index columns : {2, 3, 4, 5, 8, 9, 40, 300}) {
    for (const Index waves : {2, 50}) {
      expect_same_gram_systems_of_each_kind({.waves = waves, .columns = columns});
    }
  }
}

TEST_F(OnGpu, GramSystemForAnyCountOfRows) {
  for (const Index rows : {5, 255, 256, 257, 200'003}) {
    for (const Index waves : {4, 20, 42}) {
      expect_same_gram_system({.rows = rows, .waves = waves, .is_irregular = true});
    }
  }
}

/// Noisy samples of the waves in the rows of `vectors`, scaled by each column's wavenumber.
struct NoisySamples {
  static constexpr Index kRows = 20'000;  // Enough that the fit starts on a subsample.
  std::mt19937_64 random{3};
  Array<double> x;
  Array<Complex> y;
  Array<double> weight = uniform(kRows, 1, random, 0.2);

  NoisySamples(const Array<Complex>& vectors, const std::vector<double>& scales)
      : x(uniform(kRows, vectors.cols, random)) {
    const ComplexMatrix phases = to_matrix(x) * to_matrix(vectors).transpose();
    ComplexMatrix values(kRows, std::ssize(scales));
    std::normal_distribution<double> noise(0.0, 0.01);
    for (Index c = 0; c < values.cols(); ++c) {
      values.col(c) = (kI * scales[c] * phases).array().exp().rowwise().sum();
    }
    y = to_array(values);
    for (Complex& value : y.data) value += Complex(noise(random), noise(random));
  }
};

void expect_same_fit(const Array<Complex>& vectors, PlaneWaveOptions options, bool is_real) {
  const NoisySamples data(vectors,
                          options.wavenumber.empty() ? std::vector{1.0} : options.wavenumber);
  const Values y = is_real ? Values(Values(data.y).real) : Values(data.y);
  const PlaneWaveModel cpu = fit_plane_waves(data.x, y, options, data.weight);
  options.device = Device::kCuda;
  const PlaneWaveModel gpu = fit_plane_waves(data.x, y, options, data.weight);
  ASSERT_EQ(cpu.n_waves(), vectors.rows);
  ASSERT_EQ(gpu.n_waves(), vectors.rows);
  EXPECT_NEAR(gpu.summary.cost, cpu.summary.cost, 1e-9 * cpu.summary.cost);
  EXPECT_LT((to_matrix(gpu.wavevectors) - to_matrix(cpu.wavevectors)).norm(), 1e-8);
  EXPECT_LT((to_matrix(gpu.coef) - to_matrix(cpu.coef)).norm(), 1e-8);
}

TEST_F(OnGpu, FitsDirections) {
  PlaneWaveOptions options;
  options.wavenumber = {20.0};
  expect_same_fit(on_circle({0.3, 1.4, 2.9, {4.0, 0.1}}), options, false);
  options.wavenumber = {12.0, 12.0, 20.0};
  options.ridge = 1e-3;
  expect_same_fit(on_circle({0.3, 1.4, 2.9}), options, false);
}

TEST_F(OnGpu, FitsFreeWavevectors) {
  expect_same_fit(rows_of({{{40.0, 1.0}}, {95.0}, {{0.0, 2.0}}}), {}, true);
  expect_same_fit(rows_of({{5.0, -9.0, 2.0}, {-7.0, 1.0, 8.0}}), {}, false);
}

TEST_F(OnGpu, FitsTheValuesFromWhichInterferenceWasSubtracted) {
  const NoisySamples data(rows_of({{40.0}, {95.0}}), {1.0});
  PlaneWaveOptions options;
  options.band = {80.0, 120.0};
  const PlaneWaveModel cpu = fit_plane_waves(data.x, data.y, options);
  options.device = Device::kCuda;
  const PlaneWaveModel gpu = fit_plane_waves(data.x, data.y, options);
  ASSERT_EQ(cpu.n_waves(), 1);
  ASSERT_EQ(gpu.n_waves(), 1);
  EXPECT_NEAR(gpu.summary.cost, cpu.summary.cost, 1e-6 * cpu.summary.cost);
}

TEST_F(OnGpu, IsThreadSafe) {
  const std::jthread other([] { expect_same_gram_systems_of_each_kind({.waves = 40}); });
  expect_same_gram_systems_of_each_kind({.waves = 3});
}

TEST_F(OnGpu, LeavesSubsamplesToTheCpu) {
  NoisySamples data(on_circle({0.3}), {5.0});
  PlaneWaveOptions options;
  options.device = Device::kCuda;
  const Problem problem = make_problem(data.x, data.y, {}, options);
  EXPECT_TRUE(problem.device_samples);
  EXPECT_FALSE(make_subproblem(problem, 100, data.random).device_samples);
}

TEST(WithoutGpu, ReportsTheMissingDevice) {
  if (has_gpu()) GTEST_SKIP() << "a GPU is present";
  const NoisySamples data(on_circle({0.3}), {5.0});
  PlaneWaveOptions options;
  options.device = Device::kCuda;
  try {
    fit_plane_waves(data.x, data.y, options);
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("no CUDA device"), std::string::npos) << error.what();
  }
}

}  // namespace
}  // namespace spanfit::internal
