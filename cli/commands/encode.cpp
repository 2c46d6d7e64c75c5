// `spanfit encode`.
#include <memory>

#include "commands.h"
#include "flags.h"
#include "output_check.h"
#include "spanfit/mapped_files.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kEncodeExamples = R"(Examples:
  spanfit encode e.spanfit spectra.csv                 CSV of curve,a1,a2,... on standard output
  spanfit encode e.spanfit values.npy --points grid.npy -o coef.npy
  spanfit encode e.spanfit spectra.csv --method quadrature --json)";

struct EncodeArguments {
  std::string model_path;
  std::string input_path;
  FunctionOptions function_options;
  EncodeOptions encode_options;
  TableOutput output;
};

void run_encode(const EncodeArguments& arguments) {
  check_outputs({{"--output", arguments.output.path}},
                {arguments.model_path, arguments.input_path, arguments.function_options.points});
  const SavedEncoder saved = load_encoder(arguments.model_path);
  const FunctionData data =
      read_functions({arguments.input_path}, arguments.function_options, &saved);
  print_notes(data.notes);
  const Array<double> coef = saved.model.encode(data.get_functions(), arguments.encode_options);
  require_mapped_files_unchanged();
  write_coefficients(arguments.output.path, data, coef, arguments.output.get_format());
}

}  // namespace

void configure_encode_command(CLI::App& app) {
  const auto arguments = std::make_shared<EncodeArguments>();
  EncodeOptions& options = arguments->encode_options;
  app.footer(kEncodeExamples);
  app.add_option("MODEL", arguments->model_path, "An encoder saved by learn -o, Python or C++")
      ->required();
  add_table_output_flags(app, arguments->output, options.execution);
  add_enumeration<Encoding>(app, "--method", options.method,
                            "least_squares (default), monte_carlo or quadrature");
  add_optional(app, "--ridge", options.ridge, "Penalty on squared coefficients");
  add_function_flags(app, arguments->input_path, arguments->function_options);
  app.callback([arguments] { run_encode(*arguments); });
}

}  // namespace spanfit::cli
