// Every field of HelmholtzOptions has an effect.
#include <gtest/gtest.h>

#include "core/runtime/parallel.h"
#include "problems.h"
#include "spanfit/helmholtz_fields.h"

namespace spanfit::internal {
namespace {

static_assert(std::tuple_size_v<decltype(kFields<HelmholtzOptions>)> == 5, "test the new option");

HelmholtzProblem make_distant_source_problem() {
  return make_dirichlet_problem({.outline = make_square()}, make_point_source_field(3.0, 0.3));
}

TEST(HelmholtzOptions, TolSetsTheAccuracy) {
  const HelmholtzSummary coarse =
      solve_helmholtz(make_distant_source_problem(), {.tol = 1e-2}).summary;
  const HelmholtzSummary fine =
      solve_helmholtz(make_distant_source_problem(), {.tol = 1e-9}).summary;
  EXPECT_GT(coarse.estimated_error, 1e-9);
  EXPECT_LE(fine.estimated_error, 1e-9);
  EXPECT_LT(coarse.n_waves, fine.n_waves);
}

TEST(HelmholtzOptions, FewestWavesLearnsAFieldThatIsNotSparse) {
  const HelmholtzProblem problem = make_distant_source_problem();
  const HelmholtzSummary fixed = solve_helmholtz(problem, {.tol = 1e-2}).summary;
  const HelmholtzSummary learned =
      solve_helmholtz(problem, {.tol = 1e-2, .fewest_waves = true}).summary;
  EXPECT_EQ(fixed.n_learned, 0);
  EXPECT_TRUE(learned.converged);
  EXPECT_EQ(learned.n_learned, learned.n_waves);
  EXPECT_LT(learned.n_waves, fixed.n_waves);
}

TEST(HelmholtzOptions, MaxWavesLimitsCellsAndLattices) {
  for (const HelmholtzProblem& problem : {make_distant_source_problem(), make_lattice_problem()}) {
    const HelmholtzSummary summary = solve_helmholtz(problem, {.max_waves = 12}).summary;
    EXPECT_EQ(summary.status, SolveStatus::kLimit);
    EXPECT_LE(summary.n_waves, 12);
  }
}

TEST(HelmholtzOptions, MaxCellsLimitsTheMesh) {
  const HelmholtzProblem problem = make_dirichlet_problem(
      {.outline = make_square(), .holes = {make_square(0.3)}}, make_point_source_field(0.0, 0.0));
  const HelmholtzSummary unlimited = solve_helmholtz(problem, {.tol = 1e-3}).summary;
  const HelmholtzSummary limited = solve_helmholtz(problem, {.tol = 1e-3, .max_cells = 1}).summary;
  EXPECT_TRUE(unlimited.converged);
  EXPECT_GT(unlimited.n_cells, 1);
  EXPECT_EQ(limited.status, SolveStatus::kLimit);
  EXPECT_EQ(limited.n_cells, 1);
}

TEST(HelmholtzOptions, ThreadsIsInForceDuringTheSolve) {
  for (const int threads : {1, 3}) {
    int observed = 0;
    const auto record_threads = [&](double x, double y) {
      observed = ExecutionScope::get_current()->threads;
      return evaluate_two_waves(x, y);
    };
    solve_helmholtz(make_dirichlet_problem({.outline = make_square()}, record_threads),
                    {.execution = {.threads = threads}});
    EXPECT_EQ(observed, threads);
  }
}

TEST(HelmholtzOptions, PollCanCancelTheSolve) {
  struct Cancelled {};
  const HelmholtzOptions options{.execution = {.poll = [] { throw Cancelled(); }}};
  EXPECT_THROW(solve_helmholtz(make_singular_problem(), options), Cancelled);
}

}  // namespace
}  // namespace spanfit::internal
