// The decision log and the progress reports of a solve.
#include <gmock/gmock.h>

#include "problems.h"
#include "spanfit/progress.h"

namespace spanfit::internal {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

/// Returns the log of a solve, and checks that logging does not change the solution.
std::vector<std::string> solve_with_log(const HelmholtzProblem& problem, HelmholtzOptions options) {
  const HelmholtzSolution expected = solve_helmholtz(problem, options);
  std::vector<std::string> lines;
  options.execution.log = [&](std::string_view line) { lines.emplace_back(line); };
  EXPECT_EQ(solve_helmholtz(problem, options), expected);
  return lines;
}

auto HasLine(const std::string& start, const std::string& end) {
  return Contains(AllOf(StartsWith(start), EndsWith(end)));
}

TEST(HelmholtzLog, ShowsEachRoundAndRefinementOfCells) {
  const HelmholtzProblem problem = make_dirichlet_problem(
      {.outline = Box{{-2, -0.5}, {2, 0.5}}}, [](double x, double) { return 1 / (0.5 + x * x); });
  const std::vector<std::string> lines = solve_with_log(problem, {.tol = 1e-5});
  EXPECT_THAT(lines.front(), StartsWith("choose_method: Trefftz cells"));
  EXPECT_THAT(lines,
              HasLine("estimate_error: estimated_error = ", "threshold 1e-05: not converged"));
  EXPECT_THAT(lines, HasLine("refine_cell: cell ", "h-refinement"));
  EXPECT_THAT(lines, HasLine("refine_cell: cell ", "p-refinement"));
  EXPECT_THAT(lines.back(), AllOf(StartsWith("stop: "), EndsWith("threshold 1e-05: converged")));
}

TEST(HelmholtzLog, NamesTheLimitThatStopsTheSolve) {
  const std::vector<std::string> lines = solve_with_log(make_singular_problem(), {.max_waves = 12});
  EXPECT_THAT(lines, HasLine("check_size: waves = ", "threshold 12: over the limit"));
  EXPECT_THAT(lines.back(), EndsWith(": limit"));
}

TEST(HelmholtzLog, ShowsLatticeStepsAndThinning) {
  const std::vector<std::string> lines = solve_with_log(make_lattice_problem(), {.tol = 1e-4});
  EXPECT_THAT(lines, Contains("choose_method: Fourier extension"));
  EXPECT_THAT(lines, HasLine("lattice_step: estimated_error = ", "threshold 8e-05: converged"));
  EXPECT_THAT(lines, HasLine("thin_waves: estimated_error = ", "threshold 0.0001: accepted"));
}

TEST(HelmholtzLog, IndentsInnerSolves) {
  const std::vector<std::string> lines = solve_with_log(make_gaussian_problem(), {.tol = 1e-4});
  EXPECT_THAT(lines, Contains(HasSubstr("choose_method: superposition")));
  EXPECT_THAT(lines, Contains("particular_solution: start"));
  EXPECT_THAT(lines, Contains(StartsWith("  choose_particular_solution: ")));
  EXPECT_THAT(lines, Contains(StartsWith("  trefftz_round: ")));
  EXPECT_THAT(lines, Contains(StartsWith("trefftz_round: ")));
}

/// The observer must receive the rounds of the summary, and none of any inner fit or solve.
HelmholtzSummary expect_progress_matches_history(const HelmholtzProblem& problem) {
  std::vector<std::pair<Index, double>> reported;
  const RoundObserver observer(
      [&](Index n_waves, double error) { reported.emplace_back(n_waves, error); });
  HelmholtzSummary summary = solve_helmholtz(problem, {.tol = 1e-4}).summary;
  std::vector<std::pair<Index, double>> expected;
  for (const SolveRound& round : summary.history)
    expected.emplace_back(round.n_waves, round.estimated_error);
  EXPECT_EQ(reported, expected);
  return summary;
}

TEST(HelmholtzProgress, OmitsTheFitsOfLearnedWaves) {
  const HelmholtzProblem problem =
      make_dirichlet_problem({.outline = make_square()}, evaluate_two_waves);
  EXPECT_EQ(expect_progress_matches_history(problem).n_learned, 2);
}

TEST(HelmholtzProgress, OmitsTheSearchForASparseField) {
  expect_progress_matches_history(make_lattice_problem());
}

TEST(HelmholtzProgress, OmitsTheParticularAndCoarseSolves) {
  expect_progress_matches_history(make_gaussian_problem());
}

}  // namespace
}  // namespace spanfit::internal
