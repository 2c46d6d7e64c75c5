#include "spanfit/separable.h"

#include <gmock/gmock.h>

#include <cmath>

#include "support/option_effects.h"

namespace spanfit::internal {
namespace {

/// 2 exp(−t) + 3 exp(−5t), and a model of it with no derivatives.
class Separable : public testing::Test {
 protected:
  Separable() {
    for (int i = 0; i < 700; ++i) {
      t.push_back(0.005 * i);
      y.push_back(2.0 * std::exp(-t.back()) + 3.0 * std::exp(-5.0 * t.back()));
    }
    model.basis = [](const BasisPoint& at, Columns<double> basis) {
      for (Index j = 0; j < basis.cols; ++j) {
        for (Index i = 0; i < basis.rows; ++i) basis(i, j) = std::exp(-at.theta[j] * at.x(i));
      }
    };
  }

  void expect_true_parameters() const {
    const SeparableFit fit = fit_separable(model, {0.5, 8.0}, t, y);
    EXPECT_TRUE(fit.summary.converged);
    EXPECT_NEAR(fit.theta[0], 1.0, 1e-10);
    EXPECT_NEAR(fit.theta[1], 5.0, 1e-10);
    EXPECT_NEAR(fit.data_sets[0].coef(1).real(), 3.0, 1e-10);
  }

  std::vector<double> t;
  std::vector<double> y;
  SeparableModel<> model{.n_basis = 2};
};

TEST_F(Separable, ConvergesWithFiniteDifferences) { expect_true_parameters(); }

TEST_F(Separable, AcceptsASparseJacobian) {
  model.nonzero = {{0, 0}, {1, 1}};
  model.jacobian = [](const BasisPoint& at, Columns<const double> basis, Columns<double> out) {
    for (Index j = 0; j < out.cols; ++j) {
      for (Index i = 0; i < out.rows; ++i) out(i, j) = -at.x(i) * basis(i, j);
    }
  };
  expect_true_parameters();
  model.nonzero = {{0, 0}, {1, 2}};
  EXPECT_THROW(fit_separable(model, {0.5, 8.0}, t, y), Error);
}

TEST_F(Separable, RejectsAnUnwrittenBasis) {
  model.basis = [](const BasisPoint&, Columns<double>) {};
  EXPECT_THROW(fit_separable(model, {0.5, 8.0}, t, y), Error);
}

TEST_F(Separable, EveryOptionHasAnEffect) {
  using Options = SeparableOptions;
  t.resize(100);
  y.resize(100);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += i % 2 == 0 ? 1e-3 : -1e-3;
  expect_every_option_has_effect<Options>(
      {.restarts = 0},
      {{"lower", {[](Options& o) {
          o.lower = {0.0, 6.0};
        }}},
       {"upper", {[](Options& o) {
          o.upper = {0.7, 9.0};
        }}},
       {"fixed", {[](Options& o) {
          o.fixed = {true, false};
        }}},
       {"ridge", {[](Options& o) { o.ridge = 0.1; }}},
       {"absolute_sigma", {[](Options& o) { o.absolute_sigma = true; }}},
       {"tolerance", {[](Options& o) { o.tolerance = 1.0; }}},
       {"max_iterations", {[](Options& o) { o.max_iterations = 1; }}},
       {"restarts", {[](Options& o) { o.restarts = 1; }}}},
      [&](const Options& o) {
        const SeparableFit fit = fit_separable(model, {0.5, 8.0}, t, y, o);
        return std::tuple(fit.theta, fit.theta_stderr, fit.summary.iterations);
      });
}

TEST_F(Separable, LogsRestartsAndTheStop) {
  std::string log;
  SeparableOptions options{.max_iterations = 1, .restarts = 1};
  options.execution.log = [&](std::string_view line) { log.append(line).append("\n"); };
  fit_separable(model, {0.5, 8.0}, t, y, options);
  for (const char* text : {"threshold 1: max_iterations", "restart: cost = ",
                           "restart: restarts = 1, threshold 1: reached the limit"}) {
    EXPECT_THAT(log, testing::HasSubstr(text));
  }
}

}  // namespace
}  // namespace spanfit::internal
