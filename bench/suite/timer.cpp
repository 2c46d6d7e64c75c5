// The C++ column of bench/all.sh. Prints the least CPU time of a job in seconds, then its results.
//
//     timer fit X.npy Y.npy [WAVENUMBER]     timer predict MODEL X.npy     timer learn X.npy F.npy
//     timer scan X.npy Y.npy                 timer read TABLE OUT.npy      timer sweep ROWS WAVES
#include <fmt/format.h>

#include <ctime>
#include <map>

#include "core/runtime/parallel.h"
#include "spanfit/spanfit.h"
#include "waves/objective/make_problem.h"
#include "waves/objective/sweep.h"
#include "waves/search/refine.h"
#include "waves/spectrum/residual_spectrum.h"

namespace spanfit::internal {
namespace {

using Arguments = std::vector<std::string>;

/// The budget is that of the peers' `cpu_time`, in row.py.
double least_time(const std::function<void()>& call) {
  constexpr double kBudget = 0.3;
  double least = kInfinity;
  for (double spent = 0.0; spent < kBudget;) {
    const std::clock_t start = std::clock();
    call();
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    least = std::min(least, seconds);
    spent += seconds;
  }
  return least;
}

void time_fit(const Arguments& given) {
  const SharedValues x = read_npy(given.at(0));
  const SharedValues y = read_npy(given.at(1));
  PlaneWaveOptions options;
  if (given.size() > 2) options.wavenumber = {std::stod(given[2])};
  fmt::print("{}", least_time([&] { fit_plane_waves(x.values.real, y.values, options); }));
}

void time_predict(const Arguments& given) {
  const PlaneWaveModel model = load_plane_waves(given.at(0)).model;
  const SharedValues x = read_npy(given.at(1));
  fmt::print("{}", least_time([&] { static_cast<void>(model.predict(x.values.real)); }));
}

void time_read(const Arguments& given) {
  fmt::print("{}", least_time([&] { read_table(given.at(0)); }));
  write_npy(given.at(1), read_table(given[0]).cells.values);
}

void time_learn(const Arguments& given) {
  const SharedValues x = read_npy(given.at(0));
  const SharedValues values = read_npy(given.at(1));
  const Functions functions{x.values.real, values.values.real};
  fmt::print("{}", least_time([&] { fit_encoder(functions); }));
}

/// Also prints the strongest candidate, and the number of candidates along each axis.
void time_scan(const Arguments& given) {
  const ExecutionScope scope({});
  const SharedValues x = read_npy(given.at(0));
  const SharedValues y = read_npy(given.at(1));
  const Problem problem = make_problem(x.values.real, y.values, {}, {});
  SearchState state(0);
  const Fit empty = solve_coefficients(problem, state, make_initial_field(problem));
  const Candidates candidates = make_candidates(problem, 1.0);
  SpectrumEstimator estimator(problem.samples, candidates);
  PowerFractions share;
  const Point no_decay = Point::Zero(problem.samples.dim());
  const double seconds = least_time([&] { share = estimator.estimate(empty, no_decay).power; });
  const Point peak = candidates.at(std::ranges::max_element(share) - share.begin());
  fmt::print("{} {} {}", seconds, fmt::join(peak, " "), fmt::join(candidates.count, " "));
}

/// One cost, gradient and Hessian on scattered points in 2D, and then its limit: the sines and
/// cosines on a tile that stays in the cache, plus the multiply-adds at the rate of a large dgemm.
void time_sweep(const Arguments& given) {
  const ExecutionScope scope({});
  const Index rows = std::stol(given.at(0));
  const Index waves = std::stol(given.at(1));
  const Matrix x = Matrix::Random(2, rows);
  const ComplexVector y = ComplexVector::Random(rows);
  PlaneWaveOptions options;
  options.wavenumber = {8.0 * static_cast<double>(waves)};
  const Samples samples =
      make_problem(View<double>(x.data(), rows, 2), View<Complex>(y.data(), rows), {}, options)
          .samples;
  Field field;
  std::vector<Tangent> tangents;
  for (Index j = 0; j < waves; ++j) {
    const Complex k = std::polar(options.wavenumber[0],
                                 2.0 * kPi * static_cast<double>(j) / static_cast<double>(waves));
    tangents.push_back({j, Eigen::Vector2cd(-k.imag(), k.real()).normalized()});
    field.waves.emplace_back(Eigen::Vector2cd(k.real(), k.imag()), 1);
  }
  const auto step = [&](const ComplexMatrix& guess) {
    return project_group(samples, sweep(samples, {0, 1}, field, tangents), guess).coef;
  };
  const ComplexMatrix coef = step({});
  const double seconds = least_time([&] { step(coef); });

  constexpr Index kSide = 512;
  const Tile points = load_points(samples, 0, kSide);
  Tile tile(kSide, 2);
  const Form form = make_form(field.waves[0].vector, field.waves[0].anchor, 1.0);
  const double sines = least_time([&] {
    for (Index i = 0; i < kSide; ++i) fill_wave(points, form.data(), tile.col(0), tile.col(1));
  });
  const Matrix a = Matrix::Random(kSide, kSide);
  Matrix product(kSide, kSide);
  const double products = least_time([&] { product.noalias() = a * a.reverse().eval(); });
  // For each row: half the Gram matrix of waves and derivatives, their product with the residual,
  // and the residual itself.
  const double features = 4.0 * static_cast<double>(waves);
  const double multiply_adds = features * (features + 1.0) / 2.0 + 2.0 * features + features;
  const double per_row = static_cast<double>(waves) * sines + multiply_adds * products / kSide;
  fmt::print("{} {}", seconds, static_cast<double>(rows) * per_row / (kSide * kSide));
}

}  // namespace
}  // namespace spanfit::internal

int main(int argc, char** argv) try {
  using namespace spanfit::internal;
  const std::map<std::string, void (*)(const Arguments&)> jobs{
      {"fit", time_fit},   {"predict", time_predict}, {"learn", time_learn},
      {"scan", time_scan}, {"read", time_read},       {"sweep", time_sweep}};
  if (argc < 2 || !jobs.contains(argv[1])) throw std::invalid_argument("timer: name a job");
  jobs.at(argv[1])({argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
