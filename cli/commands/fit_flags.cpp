// The flags of `spanfit fit`.
#include <cctype>
#include <memory>

#include "commands.h"
#include "commands/fit.h"
#include "launcher.h"

namespace spanfit::cli {
namespace {

constexpr const char* kFitExamples = R"(Examples:
  spanfit fit tide.csv                                 frequencies in a table of t,value
  spanfit fit field.csv --wavenumber 20 -o m.spanfit   directions in a table of x,y,re,im
  spanfit fit log.csv --coords seconds --values volts --band 300 400 --json
  spanfit fit tide.csv --report tide.html              with plots, for a browser
  spanfit fit points.npy values.npy --waves 8
  mpirun -n 4 spanfit fit shard*.npy -k 20             one table in several files
  spanfit fit field.csv --wavenumber 20 --freeze 1,0 --start 0.6,-0.8
  spanfit fit array.csv --speed 343                    directions in a table of f_hz,x,y,z,re,im
  spanfit fit array.csv --group trial --drop x=0,y=0   a fit for each trial, without one sensor
  spanfit fit take.wav --positions mics.csv            directions and speed in a recording

Columns named t, x, y, z, value, re, im, weight, sigma, f_hz or snapshot need no flags, with or
without a unit (t_hours, x [mm]). Flags take a column's name, or its number counted from 1.)";

// Adds --NAME and --no-NAME. With neither, `target` stays unset.
void add_negatable_flag(CLI::App& app, const std::string& name, std::optional<bool>& target,
                        const std::string& help_if_true, const std::string& help_if_false) {
  CLI::Option* positive = app.add_flag_callback(
      "--" + name, [&target] { target = true; }, help_if_true);
  app.add_flag_callback(
         "--no-" + name, [&target] { target = false; }, help_if_false)
      ->excludes(positive);
}

void add_column_flags(CLI::App& app, SampleOptions& options, CLI::Option* values_file) {
  app.option_defaults()->group("Columns");
  const auto add_columns = [&](const char* name, Strings& target, const char* help) {
    add_column_list(app, name, target, help)->excludes(values_file);
  };
  add_columns("--coords", options.coords, "Coordinates, such as east,north");
  add_columns("--values", options.values, "Values; several columns share their waves");
  add_columns("--imag", options.imag, "The imaginary part of each of --values");
  add_columns("--weight", options.weight, "Weights of the squared residuals");
  add_columns("--sigma", options.sigma, "Standard deviations: the weight is 1/sigma^2");
  add_columns("--frequency-column", options.frequency_column, "Each row's frequency, if not f_hz");
  add_columns("--snapshot-column", options.snapshot_column, "Identifies fields that share waves");
  add_columns("--group", options.group, "Fit each group of rows separately. May be repeated");
  add_columns("--ignore", options.ignore, "Columns to exclude");
  add_path(app, "--weight-file", options.weight_file, "Weights as .npy")->needs(values_file);
  add_choice(app, "--time-unit", options.time_unit, {"s", "min", "h", "d"},
             std::array{1.0, 60.0, 3600.0, 86400.0},
             "The unit that dates are counted in: s (default), min, h or d");
}

void add_row_flags(CLI::App& app, SampleOptions& options, CLI::Option* values_file) {
  app.option_defaults()->group("Rows");
  for (CLI::Option* option :
       {app.add_option("--keep", options.keep, "Keep rows such as f_hz=500:2000. May be repeated"),
        app.add_option("--drop", options.drop, "Drop rows such as x=0,y=0. May be repeated")}) {
    option->type_name("COLUMN=VALUE")->allow_extra_args(false)->excludes(values_file);
  }
}

void add_recording_flags(CLI::App& app, SampleOptions& options, CLI::Option* values_file) {
  app.option_defaults()->group("Recordings");
  CLI::Option* positions = add_path(app, "--positions", options.positions,
                                    "A table of x, y, z with a row for each channel of FILE");
  positions->excludes(values_file);
  for (const char* name : {"--values", "--imag", "--weight", "--sigma", "--frequency-column",
                           "--snapshot-column", "--group", "--wavenumber", "--frequency"}) {
    positions->excludes(name);
  }
  RecordingOptions& recording = options.recording;
  for (CLI::Option* option :
       {add_optional(app, "--frequency-range", recording.frequency_range,
                     "In Hz. Default: the range that the array resolves")
            ->delimiter(',')
            ->type_name("LOW HIGH"),
        add_optional(app, "--frame-length", recording.frame_length,
                     "In samples. Default: 2048 or more"),
        app.add_option("--max-bins", recording.max_bins, "The number of spectral peaks to fit")
            ->capture_default_str(),
        app.add_option("--max-frames", recording.max_frames, "The number of frames to fit")
            ->capture_default_str()}) {
    option->needs(positions);
  }
}

void add_wave_flags(CLI::App& app, FitArguments& arguments) {
  PlaneWaveOptions& options = arguments.fit_options;
  app.option_defaults()->group("Model");
  add_list(app, "-k,--wavenumber", options.wavenumber,
           "Radians per unit, or one for each value column. Default: free");
  add_list(app, "--frequency", options.frequency, "In Hz, for each value column")
      ->excludes("--wavenumber");
  add_optional(app, "-c,--speed", arguments.sample_options.speed,
               "The wave speed, in units of the coordinates per second. Default: fitted")
      ->excludes("--wavenumber");
  add_optional(app, "-n,--waves", options.n_waves,
               "The number of waves. Default: all that are significant");
  app.add_option("--max-waves", options.max_waves, "An upper bound on the number of waves")
      ->capture_default_str();
  add_negatable_flag(app, "evanescent", options.evanescent,
                     "Let every wave decay. Default: chosen for each wave", "Let no wave decay");
  add_negatable_flag(app, "diffuse", options.diffuse,
                     "Also fit a diffuse field. Default: if the data support it, and no --waves",
                     "Fit no diffuse field");
  add_optional(app, "--band", options.band, "The range of |wavevector|, in radians per unit")
      ->delimiter(',')
      ->type_name("LOW HIGH");
  add_optional(app, "--space-dim", options.space_dim,
               "The dimension of the space around a line or plane of samples");
  app.add_option("--ridge", options.ridge, "Penalty on squared coefficients")
      ->capture_default_str();
  add_list(app, "--origin", options.origin, "The point that phases refer to");
  app.add_option("--start", arguments.start,
                 "An initial direction, or wavevector if free: 0.6,0.8. May be repeated")
      ->allow_extra_args(false);
  app.add_option("--freeze", arguments.freeze, "Like --start, for a wave that stays fixed")
      ->allow_extra_args(false);
}

void add_search_flags(CLI::App& app, PlaneWaveOptions& options) {
  app.option_defaults()->group("Search");
  app.add_option("--false-alarm", options.false_alarm, "The probability that noise yields a wave")
      ->capture_default_str();
  app.add_option("--model-error", options.model_error,
                 "Relative misfit of plane waves; weaker waves need stronger evidence. Default: 0, "
                 "or 0.01 for a recording");
  app.add_option("--prune-tolerance", options.prune_tolerance,
                 "Merge waves below this relative Gram eigenvalue")
      ->capture_default_str();
  add_enumeration<Optimizer>(app, "--optimizer", options.optimizer, "lm (default), lbfgs or adam");
  app.add_option("--seed", options.seed, "The random seed of subsamples and minibatches");
  add_enumeration<Device>(app, "--device", options.device, "cpu (default) or cuda");
}

std::string remove_digits(std::string text) {
  std::erase_if(text, [](unsigned char character) { return std::isdigit(character) != 0; });
  return text;
}

// Two files are otherwise points and values.
bool are_shards(const std::string& first_path, const Strings& other_paths) {
  if (other_paths.size() > 1 || get_ranks()) return true;
  const std::string& second_path = other_paths.at(0);
  return first_path != second_path && remove_digits(first_path) == remove_digits(second_path);
}

// The returned option counts as given only for a file of values, which excludes the column flags.
CLI::Option* add_extra_files(CLI::App& app, FitArguments& arguments) {
  const auto set_files = [&app, &arguments](const Strings& paths) {
    if (app.count("--shards") > 0 || are_shards(arguments.input_path, paths)) {
      arguments.shard_paths = paths;
      app.get_option("VALUES")->clear();
    } else {
      arguments.sample_options.values_file = paths.at(0);
    }
  };
  CLI::Option* option = app.add_option_function<Strings>(
      "VALUES", set_files,
      "Values as .npy, if FILE holds only points; or more shards of its table");
  app.add_flag("--shards")
      ->description("Two files are shards, even if their names differ in more than digits");
  return option;
}

}  // namespace

void configure_fit_command(CLI::App& app) {
  const auto arguments = std::make_shared<FitArguments>();
  app.footer(kFitExamples);
  app.add_option("FILE", arguments->input_path,
                 "A table, .npy array or WAV file; - for standard input")
      ->required();
  CLI::Option* values_file = add_extra_files(app, *arguments);
  add_model_output_flags(app, arguments->outputs, arguments->fit_options.execution);
  add_wave_flags(app, *arguments);
  add_search_flags(app, arguments->fit_options);
  add_column_flags(app, arguments->sample_options, values_file);
  add_row_flags(app, arguments->sample_options, values_file);
  add_recording_flags(app, arguments->sample_options, values_file);
  add_table_flags(app, arguments->sample_options.table);
  app.callback([arguments] { run_fit(*arguments); });
}

}  // namespace spanfit::cli
