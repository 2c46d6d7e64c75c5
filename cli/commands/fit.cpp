#include "commands/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "html_report.h"
#include "launcher.h"
#include "output_check.h"
#include "spanfit/mapped_files.h"
#include "spanfit/report.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr std::size_t kMaxDrawnGroups = 24;  // Each may add 0.5 MB to the report.

void append_start_waves(const Strings& waves, bool is_frozen, Index dim,
                        PlaneWaveOptions& options) {
  for (const std::string& wave : waves) {
    bool is_valid = true;
    std::istringstream components(wave);
    for (std::string component; std::getline(components, component, ',');) {
      const auto number = parse_number(component);
      is_valid = is_valid && number;
      if (number) options.start.data.push_back(*number);
    }
    options.start.cols = dim;
    ++options.start.rows;
    options.frozen.push_back(is_frozen);
    if (!is_valid || std::ssize(options.start.data) != options.start.rows * dim) {
      throw Error(fmt::format("{} {}: expected {} number(s), separated by commas",
                              is_frozen ? "--freeze" : "--start", wave, dim));
    }
  }
}

// For a group, `m.spanfit` becomes `m.f_hz=500.spanfit`.
std::string make_model_path(const std::string& output_path, const GroupKey& group) {
  if (output_path.empty() || group.names.empty()) return output_path;
  std::string suffix = to_string(group, ".");
  std::replace(suffix.begin(), suffix.end(), '/', '_');
  std::filesystem::path path = output_path;
  return path.replace_filename(path.stem().string() + "." + suffix + path.extension().string());
}

void check_fit_outputs(const FitArguments& arguments, const Strings& model_paths) {
  const ModelOutputs& flags = arguments.outputs;
  std::vector<Output> outputs;
  for (const std::string& path : model_paths) outputs.push_back({"--output", path});
  outputs.push_back({"--report", flags.report_path});
  outputs.push_back({"the summary", get_summary_path(flags.model_path, flags.report_path)});
  const SampleOptions& options = arguments.sample_options;
  Strings input_paths = {arguments.input_path, options.values_file, options.weight_file,
                         options.positions};
  for (const std::string& path : arguments.shard_paths) input_paths.push_back(path);
  check_outputs(outputs, input_paths);
}

Dataset read_fit_input(const FitArguments& arguments) {
  Strings paths = arguments.shard_paths;
  paths.insert(paths.begin(), arguments.input_path);
  check_distributed_run(paths, arguments.outputs.report_path);
  return read_samples({paths.begin(), paths.end()}, arguments.sample_options, get_ranks());
}

// Prints the notes of the fits, and appends them to those of `dataset`.
std::vector<GroupFit> fit_groups(const FitArguments& arguments, const Strings& model_paths,
                                 Dataset& dataset) {
  const std::vector<SampleData>& groups = dataset.groups;
  ProgressLine progress(arguments.fit_options.execution, "fitting", "relative residual");
  PlaneWaveOptions options = arguments.fit_options;
  options.execution = progress.get_execution();
  append_start_waves(arguments.start, false, groups[0].x.values.cols(), options);
  append_start_waves(arguments.freeze, true, groups[0].x.values.cols(), options);
  std::vector<GroupFit> fits;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const GroupKey& key = groups[i].group;
    if (groups.size() > 1) {
      progress.set_task(fmt::format("fitting group {} of {}", i + 1, groups.size()));
    }
    if (options.execution.log && !key.names.empty()) {
      options.execution.log(fmt::format("== {} ==", to_string(key)));
    }
    const std::size_t printed_note_count = dataset.notes.size();
    fits.push_back(
        {fit_samples(groups[i], options, &dataset.notes, get_ranks()), key, model_paths[i]});
    append_traffic_note(dataset.notes);
    print_notes(dataset.notes, printed_note_count);
  }
  return fits;
}

std::string draw_fits(const std::vector<GroupFit>& fits, const std::vector<SampleData>& groups,
                      const Execution& execution) {
  const ProgressLine progress(execution, "drawing");
  std::string html;
  if (fits.size() > kMaxDrawnGroups) {
    html = draw_note(fmt::format("The first {} of {} groups. --keep selects others.",
                                 kMaxDrawnGroups, fits.size()));
  }
  for (std::size_t i = 0; i < std::min(fits.size(), kMaxDrawnGroups); ++i) {
    if (!fits[i].group.names.empty()) html += draw_heading(to_string(fits[i].group));
    html += draw(fits[i].saved, {groups[i].x.values.real, groups[i].y.values},
                 progress.get_execution());
  }
  return html;
}

std::string format_fit_json(const std::vector<GroupFit>& fits, const Strings& notes) {
  return fits[0].group.names.empty() ? format_json(fits[0].saved, notes) : format_json(fits, notes);
}

}  // namespace

void run_fit(const FitArguments& arguments) {
  const ModelOutputs& outputs = arguments.outputs;
  const bool is_grouped = !arguments.sample_options.group.empty();
  if (is_grouped && !outputs.model_path.empty() && !is_regular_file_path(outputs.model_path)) {
    throw Error("--group saves one model for each group, so --output must name a file");
  }
  // The model paths of groups depend on the data, so they are checked after reading it.
  check_fit_outputs(arguments, is_grouped ? Strings() : Strings{outputs.model_path});
  Dataset dataset = read_fit_input(arguments);
  print_notes(dataset.notes);
  Strings model_paths;
  for (const SampleData& samples : dataset.groups) {
    model_paths.push_back(make_model_path(outputs.model_path, samples.group));
  }
  if (is_grouped) check_fit_outputs(arguments, model_paths);

  const std::vector<GroupFit> fits = fit_groups(arguments, model_paths, dataset);
  require_mapped_files_unchanged();
  if (!is_root_rank()) return;
  const std::string drawings =
      outputs.report_path.empty()
          ? ""
          : draw_fits(fits, dataset.groups, arguments.fit_options.execution);
  for (const GroupFit& fit : fits) {
    if (!fit.model_file.empty()) save(fit.model_file, fit.saved.model, fit.saved.labels);
  }
  write_html_report(outputs.report_path, arguments.input_path, dataset.notes, drawings);
  print_summary(get_summary_path(outputs.model_path, outputs.report_path),
                outputs.json ? format_fit_json(fits, dataset.notes) : format_fit_summary(fits));
}

}  // namespace spanfit::cli
