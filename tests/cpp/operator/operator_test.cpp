#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "operator/ridge_regression.h"
#include "support/option_effects.h"

namespace spanfit::internal {
namespace {

/// Maps u(x) = a + b·x to u², for 40 random (a, b).
class SquaringOperator : public testing::Test {
 protected:
  SquaringOperator() {
    std::mt19937_64 random(5);
    std::uniform_real_distribution<double> uniform(-1.0, 1.0);
    for (Index i = 0; i < inputs.cols; ++i) grid.push_back(static_cast<double>(i) / 7.0);
    for (Index f = 0; f < inputs.rows; ++f) {
      const double a = uniform(random);
      const double b = uniform(random);
      for (Index i = 0; i < inputs.cols; ++i) {
        inputs(f, i) = a + b * grid[i];
        outputs(f, i) = square(inputs(f, i));
      }
    }
    options.n_basis_in = 2;
    options.n_basis_out = 3;
    options.hidden = {8};
    options.max_steps = 3;
  }

  Operator fit(const OperatorOptions& fit_options) const {
    return fit_operator({grid, inputs}, {grid, outputs}, fit_options);
  }

  std::vector<double> grid;
  Array<double> inputs{40, 8};
  Array<double> outputs{40, 8};
  OperatorOptions options;
};

TEST_F(SquaringOperator, EveryOptionHasAnEffect) {
  using Options = OperatorOptions;
  const auto use_linear = [](Options& o) { o.mapping = Mapping::kLinear; };
  expect_every_option_has_effect<Options>(
      options,
      {{"n_basis_in", {[](Options& o) { o.n_basis_in = 1; }, use_linear}},
       {"n_basis_out", {[](Options& o) { o.n_basis_out = 2; }, use_linear}},
       {"mapping", {use_linear}},
       {"hidden", {[](Options& o) { o.hidden = {6}; }}},
       {"max_steps", {[](Options& o) { o.max_steps = 0; }}},
       {"ridge", {[](Options& o) { o.ridge = 0.123; }, use_linear}},
       {"seed", {[](Options& o) { o.seed = 1; }}}},
      [&](const Options& o) { return fit(o).map; });
}

TEST_F(SquaringOperator, LogsItsDecisionsWithoutChangingTheResult) {
  std::string log;
  OperatorOptions verbose = options;
  verbose.execution.log = [&](std::string_view line) { log.append(line).append("\n"); };
  EXPECT_TRUE(fit(verbose) == fit(options));
  for (const char* text : {"inputs: start\n  fit_encoder:", "linear_map: 40 pairs, ridge = ",
                           "add_network: t_statistic = ", "train_map: steps = 3, threshold 3"}) {
    EXPECT_THAT(log, testing::HasSubstr(text));
  }
}

TEST_F(SquaringOperator, LeaveOneOutErrorsMatchRefitting) {
  const CoefficientPairs pairs{copy_to_matrix(inputs), copy_to_matrix(outputs)};
  for (const bool has_intercept : {false, true}) {
    const Vector errors = fit_ridge_regression(pairs, has_intercept, 0.5).leave_one_out_errors;
    for (const Index omitted : {0, 17}) {
      std::vector<Index> rows;
      for (Index i = 0; i < pairs.count_pairs(); ++i) {
        if (i != omitted) rows.push_back(i);
      }
      const RidgeRegression refitted = fit_ridge_regression(
          {extract_rows(pairs.inputs, rows), extract_rows(pairs.outputs, rows)}, has_intercept,
          0.5);
      const Matrix residual = refitted.predict(pairs.inputs) - pairs.outputs;
      EXPECT_NEAR(errors(omitted), compute_squared_row_norms(residual)(omitted), 1e-10);
    }
  }
}

}  // namespace
}  // namespace spanfit::internal
