// The entry point of the `spanfit` command.
#include <cstdio>
#include <functional>
#include <new>

#include "commands.h"
#include "launcher.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kDescription =
    "Find the few plane waves that make up a sampled field, learn a basis for a family of "
    "functions, or solve a Helmholtz problem.";

constexpr const char* kMainExamples = R"(Examples:
  spanfit fit samples.csv -o m.spanfit
  spanfit predict m.spanfit points.csv
  spanfit learn spectra.csv -o e.spanfit
  spanfit encode e.spanfit spectra.csv
  spanfit solve problem.toml --grid u.vtk
  spanfit fit --help)";

// `configure` is called only if the subcommand is selected, which shortens start-up.
void add_subcommand(CLI::App& parent, const char* name, const char* description,
                    const std::function<void(CLI::App&)>& configure) {
  CLI::App* subcommand = parent.add_subcommand(name, description);
  subcommand->preparse_callback([subcommand, configure](std::size_t) { configure(*subcommand); });
}

ExitCode run_command_line(int argc, char** argv) {
  CLI::App app(kDescription, "spanfit");
  app.set_version_flag("--version", "spanfit " SPANFIT_VERSION);
  app.footer(kMainExamples);
  app.require_subcommand(0, 1);
  ExitCode exit_code = kSuccess;
  add_subcommand(app, "fit", "Find the plane waves in a table of samples", configure_fit_command);
  add_subcommand(app, "predict", "Evaluate a saved model at new points", configure_predict_command);
  add_subcommand(app, "learn", "Learn a basis for a family of functions", configure_learn_command);
  add_subcommand(app, "encode", "Compute the coefficients of functions", configure_encode_command);
  add_subcommand(app, "decode", "Evaluate encoded functions at any points",
                 configure_decode_command);
  add_subcommand(app, "solve", "Solve a Helmholtz problem",
                 [&exit_code](CLI::App& solve) { configure_solve_command(solve, exit_code); });
  add_subcommand(app, "report", "Plot a saved model on one HTML page", configure_report_command);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kUsageError;
  }
  if (!app.get_subcommands().empty()) return exit_code;
  std::fputs(app.help().c_str(), stderr);
  return kUsageError;
}

}  // namespace
}  // namespace spanfit::cli

int main(int argc, char** argv) {
  using namespace spanfit::cli;
  install_signal_handlers();
  const MpiSession session(argc, argv);
  try {
    ExitCode exit_code = kSuccess;
    session.run_on_all_ranks([&] { exit_code = run_command_line(argc, argv); });
    return exit_code;
  } catch (const std::bad_alloc&) {
    std::fputs("spanfit: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spanfit: error: %s\n", error.what());
  }
  return kInputError;
}
