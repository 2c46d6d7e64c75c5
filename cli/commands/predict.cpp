// `spanfit predict`.
#include <fmt/core.h>

#include <memory>

#include "commands.h"
#include "flags.h"
#include "output_check.h"
#include "spanfit/mapped_files.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kPredictExamples = R"(Examples:
  spanfit predict m.spanfit points.csv                 CSV on standard output
  spanfit predict m.spanfit points.npy -o field.npy
  spanfit predict m.spanfit points.csv --stderr --gradient
  spanfit predict m.spanfit survey.csv --coords east,north -o field.csv)";

struct PredictArguments {
  std::string model_path;
  std::string points_path;
  PointOptions point_options;
  PredictionOptions prediction_options;
  TableOutput output;
};

template <class Saved>
void write_predictions(const Saved& saved, PredictArguments arguments) {
  arguments.prediction_options.format = arguments.output.get_format();
  // An array has a column for every key, whatever the keys of the points.
  arguments.point_options.match_keys = arguments.prediction_options.format != OutputFormat::kNpy;
  const PointData points = read_points(arguments.points_path, saved, arguments.point_options);
  print_notes(points.notes);
  const ResultTable table = tabulate_predictions(saved, points, arguments.prediction_options);
  require_mapped_files_unchanged();
  print_notes(table.notes);
  write_table(arguments.output.path, table);
}

void run_predict(const PredictArguments& arguments) {
  check_outputs({{"--output", arguments.output.path}},
                {arguments.model_path, arguments.points_path});
  const ModelFile file = read_model_file(arguments.model_path);
  if (file.kind == "encoder") {
    throw Error(
        fmt::format("{} is a function encoder: spanfit encode gives a function's coefficients, and "
                    "spanfit decode evaluates them at points",
                    file.source));
  }
  if (file.kind == kHelmholtzKind) {
    write_predictions(helmholtz_from_bytes(file.bytes, file.source), arguments);
  } else {
    write_predictions(plane_waves_from_bytes(file.bytes, file.source), arguments);
  }
}

}  // namespace

void configure_predict_command(CLI::App& app) {
  const auto arguments = std::make_shared<PredictArguments>();
  PredictionOptions& options = arguments->prediction_options;
  app.footer(kPredictExamples);
  app.add_option("MODEL", arguments->model_path, "A model saved by fit, solve, Python or C++")
      ->required();
  app.add_option("POINTS", arguments->points_path, "A table or .npy array; - for standard input")
      ->required();
  add_table_output_flags(app, arguments->output, options.execution);
  app.add_flag("--stderr", options.standard_errors, "Add the standard errors of the values");
  app.add_flag("--gradient", options.gradient, "Add the derivative along each axis");
  add_column_list(app, "--coords", arguments->point_options.coords,
                  "Coordinate columns, in the model's order");
  add_table_flags(app, arguments->point_options.table);
  app.callback([arguments] { run_predict(*arguments); });
}

}  // namespace spanfit::cli
