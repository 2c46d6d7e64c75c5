// The subcommands, which are defined in commands/. Each function adds the flags of a subcommand,
// and the callback that runs it after parsing.
#pragma once

#include <CLI/CLI.hpp>

namespace spanfit::cli {

enum ExitCode { kSuccess = 0, kInputError = 1, kUsageError = 2, kToleranceNotReached = 3 };

void configure_fit_command(CLI::App& app);
void configure_predict_command(CLI::App& app);
void configure_learn_command(CLI::App& app);
void configure_encode_command(CLI::App& app);
void configure_decode_command(CLI::App& app);
void configure_solve_command(CLI::App& app, ExitCode& exit_code);
void configure_report_command(CLI::App& app);

}  // namespace spanfit::cli
