// Flags that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spanfit/fields.h"
#include "spanfit/output.h"

namespace spanfit::cli {

using Strings = std::vector<std::string>;

template <class T>
CLI::Option* add_optional(CLI::App& app, const std::string& name, std::optional<T>& target,
                          const std::string& help) {
  return app.add_option_function<T>(
      name, [&target](const T& value) { target = value; }, help);
}

/// Items are separated by commas, not spaces, so that a list never consumes a positional argument.
template <class T>
CLI::Option* add_list(CLI::App& app, const std::string& name, std::vector<T>& target,
                      const std::string& help) {
  return app.add_option(name, target, help)->delimiter(',')->allow_extra_args(false);
}

/// Accepts one of `words`, and passes its index to `set_index`.
CLI::Option* add_keyword(CLI::App& app, const std::string& name, const Strings& words,
                         const std::function<void(std::size_t)>& set_index,
                         const std::string& help);

/// `values` has an entry for each of `words`.
template <class T, std::size_t kCount, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Target& target,
                        const Strings& words, const std::array<T, kCount>& values,
                        const std::string& help) {
  return add_keyword(
      app, name, words, [&target, values](std::size_t index) { target = values.at(index); }, help);
}

template <class Enum, class Target>
CLI::Option* add_enumeration(CLI::App& app, const std::string& name, Target& target,
                             const std::string& help) {
  Strings words;
  for (const Enum choice : kChoices<Enum>) words.emplace_back(to_string(choice));
  return add_choice(app, name, target, words, kChoices<Enum>, help);
}

CLI::Option* add_path(CLI::App& app, const std::string& name, std::filesystem::path& target,
                      const std::string& help);
CLI::Option* add_column_list(CLI::App& app, const std::string& name, Strings& target,
                             const std::string& help);
void add_threads_flag(CLI::App& app, Execution& execution);
void add_table_flags(CLI::App& app, TableOptions& table);
/// Adds FILE, and the flags that select its functions.
void add_function_flags(CLI::App& app, std::string& path, FunctionOptions& options);

/// The outputs of `fit`, `learn` and `solve`.
struct ModelOutputs {
  std::string model_path;
  std::string report_path;
  bool json = false;
};

/// Also adds --verbose, which sets `execution.log`, and --threads.
void add_model_output_flags(CLI::App& app, ModelOutputs& outputs, Execution& execution);

/// The output of `predict`, `encode` and `decode`.
struct TableOutput {
  std::string path = "-";
  bool json = false;

  OutputFormat get_format() const;
};

/// Also adds --threads.
void add_table_output_flags(CLI::App& app, TableOutput& output, Execution& execution);

}  // namespace spanfit::cli
