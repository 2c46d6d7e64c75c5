// `spanfit learn`.
#include <fmt/core.h>

#include <cmath>
#include <memory>

#include "commands.h"
#include "flags.h"
#include "html_report.h"
#include "launcher.h"
#include "output_check.h"
#include "spanfit/mapped_files.h"
#include "spanfit/report.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kLearnExamples = R"(Examples:
  spanfit learn spectra.csv -n 8 -o e.spanfit          a table of curve,wavelength,value
  spanfit learn runs.csv --id run --coords x,y --values u,v --tolerance 0.01
  spanfit learn wide.csv --layout columns              a table of t,f1,f2,...
  spanfit learn values.npy --points grid.npy           a row for each function
  spanfit learn spectra.csv --report basis.html        with plots, for a browser
  spanfit learn more.csv --resume e.spanfit -o e.spanfit

Functions in a long table may each have their own points. Ids are numbers.)";

struct LearnArguments {
  std::string input_path;
  Strings shard_paths;  ///< The shards after `input_path`.
  FunctionOptions function_options;
  EncoderOptions encoder_options;
  std::optional<int> n_basis;  ///< Unset: that of the resumed model, or the library's default.
  std::string resume_path;
  ModelOutputs outputs;
};

std::string format_encoder_summary(const FunctionEncoder& model) {
  const EncoderSummary& summary = model.summary;
  const std::vector<double> spectrum = model.gram_spectrum();
  std::string text = fmt::format(
      "{} basis functions{} from {} functions in {}D, with {} features and {} gradient steps.\n"
      "Training error: mean square {:.3e}, relative {:.3e}.\n"
      "Gram eigenvalues from {:.4g} to {:.4g}.\n\nfunction  rms_coefficient\n",
      model.n_basis(), model.mean.empty() ? "" : " and a mean", summary.n_functions, model.dim(),
      summary.n_features, summary.steps, summary.mse, summary.relative_error, spectrum.back(),
      spectrum.front());
  for (Index i = 0; i < model.n_basis(); ++i) {
    text += fmt::format("{:>8}  {:>15.4e}\n", i + 1, std::sqrt(model.second_moment(i, i)));
  }
  for (const std::string& note : summary.notes) text += fmt::format("Note: {}\n", note);
  return text;
}

// `resumed` may be null.
FunctionEncoder train_encoder(const LearnArguments& arguments, const Functions& functions,
                              const FunctionEncoder* resumed) {
  EncoderOptions options = arguments.encoder_options;
  if (resumed) {
    options.n_basis = static_cast<int>(resumed->n_basis());
    options.mean = options.mean || !resumed->mean.empty();
  }
  options.n_basis = arguments.n_basis.value_or(options.n_basis);
  ProgressLine progress(options.execution, "learning");
  options.execution = progress.get_execution();
  if (get_ranks()) return fit_encoder(*get_ranks(), functions, options, resumed);
  return fit_encoder(functions, options, resumed, [&](int step, double mse) {
    progress.set_status(fmt::format("step {}, mean square error {:.3e}", step, mse));
  });
}

std::string draw_encoder(const SavedEncoder& saved, const Functions& functions,
                         const Execution& execution) {
  const ProgressLine progress(execution, "drawing");
  return draw(saved, functions, progress.get_execution());
}

void run_learn(const LearnArguments& arguments) {
  const ModelOutputs& outputs = arguments.outputs;
  const std::string summary_path = get_summary_path(outputs.model_path, outputs.report_path);
  Strings function_paths = arguments.shard_paths;
  function_paths.insert(function_paths.begin(), arguments.input_path);
  Strings input_paths = function_paths;
  input_paths.push_back(arguments.function_options.points);
  input_paths.push_back(arguments.resume_path);
  check_outputs({{"--output", outputs.model_path, arguments.resume_path},
                 {"--report", outputs.report_path},
                 {"the summary", summary_path}},
                input_paths);
  check_distributed_run(function_paths, outputs.report_path);

  std::optional<SavedEncoder> resumed;
  if (!arguments.resume_path.empty()) resumed = load_encoder(arguments.resume_path);
  FunctionData data =
      read_functions({function_paths.begin(), function_paths.end()}, arguments.function_options,
                     resumed ? &*resumed : nullptr, get_ranks());
  print_notes(data.notes);
  const Functions functions = data.get_functions();
  const SavedEncoder saved{train_encoder(arguments, functions, resumed ? &resumed->model : nullptr),
                           data.labels};
  const std::size_t printed_note_count = data.notes.size();
  append_traffic_note(data.notes);
  print_notes(data.notes, printed_note_count);
  require_mapped_files_unchanged();
  if (!is_root_rank()) return;

  const std::string drawings =
      outputs.report_path.empty()
          ? ""
          : draw_encoder(saved, functions, arguments.encoder_options.execution);
  if (!outputs.model_path.empty()) save(outputs.model_path, saved.model, saved.labels);
  write_html_report(outputs.report_path, arguments.input_path, data.notes, drawings);
  print_summary(summary_path, outputs.json ? format_json(saved, data.notes)
                                           : format_encoder_summary(saved.model));
}

void add_basis_flags(CLI::App& app, LearnArguments& arguments) {
  EncoderOptions& options = arguments.encoder_options;
  app.option_defaults()->group("Basis");
  add_optional(app, "-n,--n-basis", arguments.n_basis,
               "The number of basis functions; with --tolerance, the initial one. Default: 8");
  add_optional(app, "--tolerance", options.tolerance,
               "Keep the smallest basis within this relative error");
  add_enumeration<BasisKind>(app, "--basis", options.basis,
                             "network (default), separate, fourier, polynomial or rbf");
  add_list(app, "--hidden", options.hidden, "Layer widths, such as 64,64. Default: from the data");
  add_enumeration<Activation>(app, "--activation", options.activation, "sine, tanh or relu");
  app.add_option("--wave-layer", options.wave_layer,
                 "The number of plane waves before the hidden layers");
  app.add_flag("--mean", options.mean, "Learn a mean function too");
}

void add_training_flags(CLI::App& app, LearnArguments& arguments) {
  EncoderOptions& options = arguments.encoder_options;
  app.option_defaults()->group("Training");
  app.add_option("--resume", arguments.resume_path, "Continue training this saved encoder");
  add_enumeration<Training>(app, "--training", options.training, "solve (default) or adam");
  add_optional(app, "--epochs", options.epochs,
               "The maximum number of gradient steps, or of Adam's epochs");
  app.add_option("--learning-rate", options.learning_rate, "Adam's step size")
      ->capture_default_str();
  add_optional(app, "--batch-size", options.batch_size, "Functions in each of Adam's steps");
  app.add_option("--gram-penalty", options.gram_penalty, "Adam's weight on mean((G - I)^2)");
  add_optional(app, "--penalty-epochs", options.penalty_epochs,
               "The number of epochs with --gram-penalty. Default: all");
  app.add_option("--seed", options.seed,
                 "The random seed of initial weights, validation data and batches");
}

}  // namespace

void configure_learn_command(CLI::App& app) {
  const auto arguments = std::make_shared<LearnArguments>();
  app.footer(kLearnExamples);
  add_model_output_flags(app, arguments->outputs, arguments->encoder_options.execution);
  add_function_flags(app, arguments->input_path, arguments->function_options);
  app.add_option("MORE", arguments->shard_paths, "Further functions on the same grid");
  add_basis_flags(app, *arguments);
  add_training_flags(app, *arguments);
  app.callback([arguments] { run_learn(*arguments); });
}

}  // namespace spanfit::cli
