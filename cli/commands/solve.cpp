// `spanfit solve`.
#include <fmt/core.h>

#include <memory>

#include "commands.h"
#include "flags.h"
#include "html_report.h"
#include "output_check.h"
#include "spanfit/describe.h"
#include "spanfit/problem_file.h"
#include "spanfit/report.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kSolveExamples = R"toml(Examples:
  spanfit solve problem.toml -o u.spanfit              a model for spanfit predict
  spanfit solve problem.toml --grid u.vtk --grid-size 400
  spanfit solve problem.toml --report u.html           with plots, for a browser

A problem file:
  wavenumber = 16
  [domain]
  shape = "box"
  low = [-1, -1]
  high = [1, 1]
  [boundary]
  impedance = 0
  xmin = { dirichlet = "cos(pi*y/2)^2" }

The exit code is 3 if the tolerance was not reached. The outputs are still written.)toml";

struct SolveArguments {
  std::string problem_path;
  std::string grid_path;
  std::vector<Index> grid_size;
  std::optional<double> tol;
  Execution execution;
  ModelOutputs outputs;
};

std::string format_solve_summary(const HelmholtzSummary& summary) {
  std::string text;
  for (const auto& [name, value] : describe_summary(summary)) {
    text += fmt::format("{:<17}{}\n", name, value);
  }
  return text;
}

bool has_grid_extension(const std::string& path) {
  return has_extension(path, ".npy") || has_extension(path, ".vtk");
}

void check_solve_outputs(const SolveArguments& arguments) {
  const ModelOutputs& outputs = arguments.outputs;
  if (!arguments.grid_path.empty() && !has_grid_extension(arguments.grid_path)) {
    throw Error(fmt::format("--grid {}: the name must end in .npy or .vtk", arguments.grid_path));
  }
  if (has_grid_extension(outputs.model_path)) {
    throw Error(
        fmt::format("--output saves the model; for a grid, use --grid {}", outputs.model_path));
  }
  check_outputs({{"--grid", arguments.grid_path},
                 {"--output", outputs.model_path},
                 {"--report", outputs.report_path},
                 {"the summary", get_summary_path(outputs.model_path, outputs.report_path)}},
                {arguments.problem_path});
}

ExitCode run_solve(const SolveArguments& arguments) {
  check_solve_outputs(arguments);
  const ModelOutputs& outputs = arguments.outputs;
  ProblemFile file = read_problem(arguments.problem_path);
  if (!arguments.grid_size.empty()) {
    file.grid.size = resolve_grid_size(arguments.grid_size, file.dim, "--grid-size");
  }
  file.options.tol = arguments.tol.value_or(file.options.tol);
  SavedHelmholtz saved;
  std::string drawings;
  {
    ProgressLine progress(arguments.execution, "solving", "estimated error");
    const Execution& execution = file.options.execution = progress.get_execution();
    saved.model = solve_problem(file);
    progress.set_task("evaluating");
    if (!outputs.report_path.empty()) drawings = draw(saved, {}, execution);
    // The grid is the last slow step. It is written first, so that Ctrl-C leaves no output file.
    if (!arguments.grid_path.empty()) {
      write_grid(arguments.grid_path, saved.model, file.grid, execution);
    }
  }
  if (!outputs.model_path.empty()) save(outputs.model_path, saved.model);
  write_html_report(outputs.report_path, arguments.problem_path, {}, drawings);
  const HelmholtzSummary& summary = saved.model.summary;
  print_summary(get_summary_path(outputs.model_path, outputs.report_path),
                outputs.json ? format_json(saved.model) : format_solve_summary(summary));
  if (summary.converged) return kSuccess;
  fmt::print(stderr, "spanfit: {}\n", describe_status(summary));
  return kToleranceNotReached;
}

}  // namespace

void configure_solve_command(CLI::App& app, ExitCode& exit_code) {
  const auto arguments = std::make_shared<SolveArguments>();
  app.footer(kSolveExamples);
  app.add_option("FILE", arguments->problem_path, "A problem in TOML; - for standard input")
      ->required();
  add_model_output_flags(app, arguments->outputs, arguments->execution);
  CLI::Option* grid =
      app.add_option("--grid", arguments->grid_path, "Write the field to a .npy or .vtk file");
  add_list(app, "--grid-size", arguments->grid_size, "Points along each axis, such as 400,200")
      ->needs(grid);
  add_optional(app, "--tol", arguments->tol, "Overrides the file's tolerance");
  app.callback([arguments, &exit_code] { exit_code = run_solve(*arguments); });
}

}  // namespace spanfit::cli
