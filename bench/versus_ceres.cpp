// fit_separable against Ceres optimising all parameters. Run it with versus_ceres.sh.
//
// Both use the same code for the basis and its derivatives, once for each point. Ceres gets the
// best coefficients for the start free of charge, and its best time over solvers and tolerances
// counts.
#include <ceres/ceres.h>

#include <cstdio>
#include <ctime>
#include <random>

#include "spanfit/spanfit.h"

namespace {

using spanfit::Array;
using spanfit::Columns;
using spanfit::Index;
using Numbers = std::vector<double>;

constexpr double kNoise = 1e-3;
/// Ceres must end within about this many standard errors of spanfit's answer, or below its cost.
constexpr double kAllowedDistance = 0.01;

/// Decays exp(−θt), or sinusoids cos θt and sin θt after a constant.
struct Problem {
  bool is_wave;
  Index terms, n, q;
  Numbers t = {}, start = {};
  Array<double> y = {};  // (q, n)

  Index m() const { return is_wave ? 2 * terms + 1 : terms; }
  Index moving() const { return is_wave ? 2 * terms : terms; }
  Index parameter(Index function) const { return function % terms; }
  spanfit::View<double> values() const { return {y.data.data(), n, q, 1, n}; }

  void basis(const double* theta, double* out) const {
    const Index rows = n;
    for (Index j = 0; j < m(); ++j, out += rows) {
      const double k = theta[parameter(j)];
      if (!is_wave) {
        for (Index i = 0; i < rows; ++i) out[i] = std::exp(-k * t[i]);
      } else if (j < terms) {
        for (Index i = 0; i < rows; ++i) out[i] = std::cos(k * t[i]);
      } else if (j < moving()) {
        for (Index i = 0; i < rows; ++i) out[i] = std::sin(k * t[i]);
      } else {
        std::fill_n(out, rows, 1.0);
      }
    }
  }

  void derivatives(const double* values, double* out) const {
    for (Index j = 0; j < moving(); ++j) {
      const double* partner = values + n * (is_wave ? (j + terms) % moving() : j);
      const double sign = j < terms ? -1.0 : 1.0;
      for (Index i = 0; i < n; ++i) out[j * n + i] = sign * t[i] * partner[i];
    }
  }
};

void plant(Problem& p) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> noise(0.0, kNoise);
  Numbers truth, basis(p.n * p.m());
  for (Index k = 0; k < p.terms; ++k) {
    truth.push_back(p.is_wave ? 20.0 * (k + 1 + 0.3 * uniform(random)) : 2.0 * std::pow(4.0, k));
    const double sign = k % 2 == 0 ? 1.0 : -1.0;
    p.start.push_back(truth[k] + sign * (p.is_wave ? 1.5 : 0.4 * truth[k]));
  }
  for (Index i = 0; i < p.n; ++i) p.t.push_back((i + uniform(random)) / p.n);
  p.basis(truth.data(), basis.data());
  p.y = Array<double>(p.q, p.n);
  for (double& value : p.y.data) value = noise(random);
  for (Index column = 0; column < p.q; ++column) {
    for (Index j = 0; j < p.m(); ++j) {
      const double c = 0.5 + uniform(random);
      for (Index i = 0; i < p.n; ++i) p.y(column, i) += c * basis[j * p.n + i];
    }
  }
}

struct Timed {
  double seconds = 1e30;
  double cost = 0.0;
};

/// The least CPU time of the runs that fit in `budget` seconds. `run` returns the cost.
template <class Run>
Timed best_time(double budget, Run run) {
  Timed best;
  for (double spent = 0.0; spent < budget;) {
    const std::clock_t begin = std::clock();
    best.cost = run();
    const double seconds = static_cast<double>(std::clock() - begin) / CLOCKS_PER_SEC;
    best.seconds = std::min(best.seconds, seconds);
    spent += seconds;
  }
  return best;
}

struct SharedBasis : ceres::EvaluationCallback {
  explicit SharedBasis(const Problem& p)
      : p(p), theta(p.start), values(p.n * p.m()), slopes(p.n * p.moving()) {}
  void PrepareForEvaluation(bool with_jacobians, bool is_new) override {
    if (is_new) p.basis(theta.data(), values.data());
    if (with_jacobians) p.derivatives(values.data(), slopes.data());
  }
  const Problem& p;
  Numbers theta, values, slopes;
};

struct ColumnResidual : ceres::CostFunction {
  ColumnResidual(const SharedBasis& at, Index column) : at(at), column(column) {
    set_num_residuals(at.p.n);
    *mutable_parameter_block_sizes() = {static_cast<int>(at.p.terms), static_cast<int>(at.p.m())};
  }
  bool Evaluate(double const* const* blocks, double* residual, double** jacobians) const override {
    const Problem& p = at.p;
    const Index n = p.n, m = p.m(), terms = p.terms;
    const double* c = blocks[1];
    for (Index i = 0; i < n; ++i) residual[i] = -p.y(column, i);
    for (Index j = 0; j < m; ++j) {
      for (Index i = 0; i < n; ++i) residual[i] += c[j] * at.values[j * n + i];
    }
    for (Index i = 0; jacobians && i < n; ++i) {
      for (Index j = 0; j < m; ++j) jacobians[1][i * m + j] = at.values[j * n + i];
      for (Index k = 0; k < terms; ++k) {
        jacobians[0][i * terms + k] =
            c[k] * at.slopes[k * n + i] +
            (p.is_wave ? c[k + terms] * at.slopes[(k + terms) * n + i] : 0.0);
      }
    }
    return true;
  }
  const SharedBasis& at;
  Index column;
};

double run_ceres(const Problem& p, Array<double> coef, ceres::Solver::Options options) {
  SharedBasis at(p);
  ceres::Problem::Options setup;
  setup.evaluation_callback = &at;
  setup.disable_all_safety_checks = true;
  ceres::Problem problem(setup);
  options.linear_solver_ordering = std::make_shared<ceres::ParameterBlockOrdering>();
  for (Index j = 0; j < p.q; ++j) {
    problem.AddResidualBlock(new ColumnResidual(at, j), nullptr, at.theta.data(), &coef(j));
    options.linear_solver_ordering->AddElementToGroup(&coef(j), 0);
  }
  options.linear_solver_ordering->AddElementToGroup(at.theta.data(), 1);
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return summary.IsSolutionUsable() ? 2.0 * summary.final_cost : 1e30;
}

std::pair<Timed, std::string> find_best_ceres_run(const Problem& p, double target, double budget) {
  Numbers basis(p.n * p.m());
  p.basis(p.start.data(), basis.data());
  const auto solved =
      spanfit::ridge_solve(spanfit::View<double>(basis.data(), p.n, p.m(), 1, p.n), p.values());
  Array<double> coef(p.q, p.m());
  for (Index k = 0; k < p.q * p.m(); ++k) coef.data[k] = solved.coef(k % p.m(), k / p.m()).real();
  std::pair<Timed, std::string> best;
  ceres::Solver::Options options, chosen;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = spanfit::SeparableOptions().max_iterations;
  options.parameter_tolerance = options.gradient_tolerance = 0.0;
  for (const auto solver :
       {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR, ceres::ITERATIVE_SCHUR,
        ceres::SPARSE_NORMAL_CHOLESKY, ceres::DENSE_NORMAL_CHOLESKY, ceres::DENSE_QR}) {
    // A dense Jacobian grows as the square of the number of columns.
    if (p.q > 1 && (solver == ceres::DENSE_QR || solver == ceres::DENSE_NORMAL_CHOLESKY)) continue;
    options.linear_solver_type = solver;
    for (const double radius : {1e4, 1e10}) {
      options.initial_trust_region_radius = radius;
      for (const double tolerance : {1e-6, 1e-10}) {
        options.function_tolerance = tolerance;
        const Timed timed = best_time(budget / 10, [&] { return run_ceres(p, coef, options); });
        if (timed.cost > target) continue;
        if (timed.seconds < best.first.seconds) {
          best = {timed, ceres::LinearSolverTypeToString(solver)};
          chosen = options;
        }
        break;
      }
    }
  }
  if (best.second.empty()) return best;
  const Timed again = best_time(budget, [&] { return run_ceres(p, coef, chosen); });
  best.first.seconds = std::min(best.first.seconds, again.seconds);
  return best;
}

void compare(Problem p) {
  constexpr double kBudget = 0.1;
  plant(p);
  spanfit::SeparableModel<> model{.n_basis = p.m()};
  model.basis = [&](const auto& at, Columns<double> out) { p.basis(at.theta.data(), out.data); };
  model.jacobian = [&](const auto&, auto basis, auto out) { p.derivatives(basis.data, out.data); };
  for (Index j = 0; j < p.moving(); ++j) model.nonzero.push_back({j, p.parameter(j)});
  const Timed ours = best_time(kBudget, [&] {
    return spanfit::fit_separable(model, p.start, p.t, p.values()).summary.cost;
  });
  const double target = ours.cost + std::pow(kAllowedDistance * kNoise, 2);
  const auto [theirs, solver] = find_best_ceres_run(p, target, kBudget);
  const auto print = [&, &theirs = theirs, &solver = solver](const char* name, Timed timed) {
    std::printf("| %td %s | %td | %td | %.3f ", p.terms, name, p.n, p.q, 1e3 * timed.seconds);
    if (solver.empty()) {
      std::puts("| | No setting reached our cost | | |");
      return;
    }
    std::printf("| %.3f | %s | %.1f | %.0e |\n", 1e3 * theirs.seconds, solver.c_str(),
                theirs.seconds / timed.seconds, timed.cost / theirs.cost - 1.0);
    std::fflush(stdout);
  };
  print(p.is_wave ? "sinusoids" : "decays", ours);
  if (!p.is_wave) return;
  spanfit::PlaneWaveOptions options;
  options.n_waves = p.terms;
  options.evanescent = false;
  options.start = Array<spanfit::Complex>(p.terms, 1);
  std::copy(p.start.begin(), p.start.end(), options.start.data.begin());
  print("sinusoids, `fit_plane_waves`", best_time(kBudget, [&] {
          return spanfit::fit_plane_waves(p.t, p.values(), options).summary.cost;
        }));
}

}  // namespace

int main() {
  std::puts(
      "| Model | n | Columns | spanfit, ms | Ceres, ms | Its solver | Ratio | Cost ratio − 1 |");
  std::puts("|---|---|---|---|---|---|---|---|");
  for (const bool is_wave : {false, true}) {
    for (const auto& [n, q] : {std::pair{100, 1}, {2000, 1}, {100000, 1}, {256, 30}, {256, 500}}) {
      compare({is_wave, is_wave ? 5 : 3, n, q});
    }
  }
}
