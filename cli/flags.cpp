#include "flags.h"

#include <algorithm>
#include <limits>

#include "terminal.h"

namespace spanfit::cli {

CLI::Option* add_keyword(CLI::App& app, const std::string& name, const Strings& words,
                         const std::function<void(std::size_t)>& set_index,
                         const std::string& help) {
  const auto set_word = [words, set_index](const std::string& word) {
    set_index(std::find(words.begin(), words.end(), word) - words.begin());
  };
  return app.add_option_function<std::string>(name, set_word, help)
      ->check(CLI::IsMember(words).description(""))
      ->type_name("WORD");
}

CLI::Option* add_path(CLI::App& app, const std::string& name, std::filesystem::path& target,
                      const std::string& help) {
  return app.add_option_function<std::string>(
      name, [&target](const std::string& path) { target = path; }, help);
}

CLI::Option* add_column_list(CLI::App& app, const std::string& name, Strings& target,
                             const std::string& help) {
  return add_list(app, name, target, help)->type_name("COLUMN");
}

void add_threads_flag(CLI::App& app, Execution& execution) {
  app.add_option("--threads", execution.threads, "Default: every core");
}

void add_table_flags(CLI::App& app, TableOptions& table) {
  app.option_defaults()->group("Table format (detected unless given)");
  add_choice(app, "--delimiter", table.delimiter, {",", ";", "|", "tab", "space"},
             std::array{',', ';', '|', '\t', ' '}, "',', ';', '|', tab or space");
  add_choice(app, "--decimal", table.decimal, {std::string("."), std::string(",")},
             std::array{'.', ','}, "'.' or ','; the other may then separate thousands");
  add_optional(app, "--header-line", table.header_line, "The line of the column names; 0 for none")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
}

void add_function_flags(CLI::App& app, std::string& path, FunctionOptions& options) {
  app.add_option("FILE", path, "A table or .npy array of functions; - for standard input")
      ->required();
  app.option_defaults()->group("Functions");
  add_choice(app, "--layout", options.layout, {"long", "columns", "rows"},
             std::array{FunctionLayout::kLong, FunctionLayout::kColumns, FunctionLayout::kRows},
             "long (default for a table), or a function in each of its columns or rows");
  add_path(app, "--points", options.points, "The grid, if each row is a function");
  add_column_list(app, "--id", options.id, "Identifies the function of each row");
  add_column_list(app, "--coords", options.coords, "Coordinates, such as east,north");
  add_column_list(app, "--values", options.values, "Values; in a long table, the outputs");
  add_column_list(app, "--weight", options.weight, "Weights of the squared residuals");
  add_column_list(app, "--ignore", options.ignore, "Columns to exclude");
  add_table_flags(app, options.table);
}

void add_model_output_flags(CLI::App& app, ModelOutputs& outputs, Execution& execution) {
  app.add_option("-o,--output", outputs.model_path, "Save the model to this file");
  app.add_option("--report", outputs.report_path, "Write plots to this HTML file")
      ->type_name("FILE");
  app.add_flag("--json", outputs.json, "Print the summary as JSON");
  app.add_flag_callback(
      "--verbose", [&execution] { execution.log = print_log_line; },
      "Log each step and decision to standard error");
  add_threads_flag(app, execution);
}

OutputFormat TableOutput::get_format() const {
  if (json) return OutputFormat::kJson;
  return has_extension(path, ".npy") ? OutputFormat::kNpy : OutputFormat::kCsv;
}

void add_table_output_flags(CLI::App& app, TableOutput& output, Execution& execution) {
  app.add_option("-o,--output", output.path, "A .npy or CSV file. Default: standard output");
  app.add_flag("--json", output.json, "Write JSON");
  add_threads_flag(app, execution);
}

}  // namespace spanfit::cli
