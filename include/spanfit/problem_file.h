// The TOML problem files of `spanfit solve`. docs/helmholtz.md lists their keys.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "spanfit/helmholtz.h"
#include "spanfit/output.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct ProblemFile {
  HelmholtzProblem problem;
  HelmholtzOptions options;
  GridOptions grid;
  Index dim = 2;
  std::string source;  ///< The file's name, for messages.
};

/// The path "-" is standard input. An Error names the file, the line and the key.
ProblemFile read_problem(const std::filesystem::path& path);
ProblemFile parse_problem(std::string_view text, const std::string& source = "problem");

/// Calls `solve_helmholtz` with the file's problem and options, and names the file in any Error.
HelmholtzSolution solve_problem(const ProblemFile& file);

}  // namespace spanfit
#pragma GCC visibility pop
