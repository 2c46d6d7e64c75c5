// `spanfit decode`.
#include <memory>

#include "commands.h"
#include "flags.h"
#include "output_check.h"
#include "spanfit/mapped_files.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kDecodeExamples = R"(Examples:
  spanfit decode e.spanfit coef.csv grid.csv           every function at every point
  spanfit decode e.spanfit coef.csv spectra.csv        each row for the function that it names
  spanfit decode e.spanfit coef.npy grid.npy --derivative 1 -o slopes.npy)";

struct DecodeArguments {
  std::string model_path;
  std::string coefficients_path;
  std::string points_path;
  PointOptions point_options;
  DecodeOptions decode_options;
  TableOutput output;
};

void run_decode(const DecodeArguments& arguments) {
  check_outputs({{"--output", arguments.output.path}},
                {arguments.model_path, arguments.coefficients_path, arguments.points_path});
  const SavedEncoder saved = load_encoder(arguments.model_path);
  const CoefficientData coefficients = read_coefficients(arguments.coefficients_path, saved);
  const PointData points = read_points(arguments.points_path, saved, arguments.point_options);
  print_notes(points.notes);
  DecodeOptions options = arguments.decode_options;
  options.format = arguments.output.get_format();
  const ResultTable table = tabulate_functions(saved, coefficients, points, options);
  require_mapped_files_unchanged();
  write_table(arguments.output.path, table);
}

}  // namespace

void configure_decode_command(CLI::App& app) {
  const auto arguments = std::make_shared<DecodeArguments>();
  app.footer(kDecodeExamples);
  app.add_option("MODEL", arguments->model_path, "An encoder saved by learn -o, Python or C++")
      ->required();
  app.add_option("COEF", arguments->coefficients_path, "The output of encode; - for standard input")
      ->required();
  app.add_option("POINTS", arguments->points_path, "A table or .npy array")->required();
  add_table_output_flags(app, arguments->output, arguments->decode_options.execution);
  app.add_option("--derivative", arguments->decode_options.derivative,
                 "Write the derivative along this coordinate instead of the values");
  add_column_list(app, "--coords", arguments->point_options.coords,
                  "Columns of POINTS, in the model's order");
  add_table_flags(app, arguments->point_options.table);
  app.callback([arguments] { run_decode(*arguments); });
}

}  // namespace spanfit::cli
