// Selects the reader for an input, and fits the samples that it returns.
#include "spanfit/dataset.h"

#include <cmath>

#include "core/runtime/check.h"
#include "io/dataset/function_table.h"
#include "io/dataset/sample_readers.h"
#include "io/dataset/shards.h"
#include "spanfit/column_name.h"

namespace spanfit::internal::formats {
namespace {

// Rejects options that the selected reader would ignore.
void validate_sample_options(const SampleOptions& options) {
  const bool has_arrays = !options.values_file.empty();
  const bool has_recording = !options.positions.empty();
  const auto check_option = [&](const Strings& value, const char* name, bool applies_to_positions) {
    if (value.empty()) return;
    require(!has_arrays, "{} cannot be combined with values_file", name);
    require(!has_recording || applies_to_positions, "{} cannot be combined with --positions", name);
  };
  check_option(options.coords, "--coords", true);
  check_option(options.ignore, "--ignore", true);
  check_option(options.keep, "--keep", true);
  check_option(options.drop, "--drop", true);
  check_option(options.values, "--values", false);
  check_option(options.imag, "--imag", false);
  check_option(options.weight, "--weight", false);
  check_option(options.sigma, "--sigma", false);
  check_option(options.frequency_column, "--frequency-column", false);
  check_option(options.snapshot_column, "--snapshot-column", false);
  check_option(options.group, "--group", false);
  require(!has_arrays || !has_recording, "--positions cannot be combined with values_file");
  require(has_arrays || options.weight_file.empty(), "--weight-file needs values_file");
  const RecordingOptions defaults;
  const RecordingOptions& recording = options.recording;
  require(has_recording || (!recording.frequency_range && !recording.frame_length &&
                            recording.max_bins == defaults.max_bins &&
                            recording.max_frames == defaults.max_frames),
          "--frequency-range, --frame-length, --max-bins and --max-frames need --positions");
  require(options.time_unit > 0 && std::isfinite(options.time_unit),
          "--time-unit must be positive and finite, got {}", options.time_unit);
}

Dataset dispatch_sample_reader(const std::vector<std::filesystem::path>& paths,
                               const SampleOptions& options, Ranks* ranks) {
  if (paths.size() > 1 || ranks) return read_sample_shards(paths, options, ranks);
  if (!options.positions.empty()) return read_recording_samples(paths[0], options);
  if (!options.values_file.empty()) return read_array_samples(paths[0], options);
  return read_table_samples(paths[0], options);
}

void apply_frequencies(const SampleData& samples, PlaneWaveOptions& options, Strings& notes) {
  if (samples.frequency.empty()) {
    require(!options.speed || !options.frequency.empty(),
            "--speed needs frequencies: a column f_hz, --frequency-column or --frequency");
    return;
  }
  const bool is_single_frequency = samples.frequency.front() == samples.frequency.back();
  require(options.frequency.empty() && (is_single_frequency || options.wavenumber.empty()),
          "the input has its own frequencies; give --speed, or nothing to fit the speed");
  // At a single frequency each wave may have its own wavelength, as the modes of a beam do.
  if (options.speed || samples.is_recording || !is_single_frequency) {
    options.frequency = samples.frequency;
  } else if (options.wavenumber.empty()) {
    append_if_absent("with one frequency and no --speed, wavevectors are free", notes);
  }
}

void add_speed_unit_note(const Labels& labels, Strings& notes) {
  if (labels.coordinates.empty()) return;
  const std::string unit = interpret_column_name(labels.coordinates[0]).unit;
  if (unit.empty() || unit == "m" || unit == "metres" || unit == "meters") return;
  append_if_absent(fmt::format("the speed is in {} per second, as the coordinates are", unit),
                   notes);
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal;
using namespace internal::formats;

std::string to_string(const GroupKey& key, std::string_view separator) {
  require(key.names.size() == key.values.size(), "the group key has {} names but {} values",
          key.names.size(), key.values.size());
  return format_row(key.names, {key.values.data(), 1, std::ssize(key.values)}, 0, separator);
}

Dataset read_samples(const std::vector<std::filesystem::path>& paths, const SampleOptions& options,
                     Ranks* ranks) {
  require(!paths.empty(), "paths must name at least one file");
  validate_sample_options(options);
  Dataset dataset = dispatch_sample_reader(paths, options, ranks);
  for (SampleData& samples : dataset.groups) samples.speed = options.speed;
  return dataset;
}

SavedPlaneWaves fit_samples(const SampleData& samples, PlaneWaveOptions options,
                            std::vector<std::string>* notes, Ranks* ranks) {
  Strings discarded_notes;
  if (!notes) notes = &discarded_notes;
  if (!options.speed) options.speed = samples.speed;
  if (!options.model_error && samples.is_recording) options.model_error = kFramingError;
  const auto fit_model = [&] {
    apply_frequencies(samples, options, *notes);
    if (!options.frequency.empty()) add_speed_unit_note(samples.labels, *notes);
    const View<double> x = samples.x.values.real;
    const View<double> weight = samples.weight.values.real;
    return ranks ? fit_plane_waves(*ranks, x, samples.y.values, options, weight)
                 : fit_plane_waves(x, samples.y.values, options, weight);
  };
  return {with_group_context(samples.group, fit_model), samples.labels};
}

FunctionData read_functions(const std::vector<std::filesystem::path>& paths,
                            const FunctionOptions& options, const SavedEncoder* encoder,
                            Ranks* ranks) {
  require(!paths.empty(), "paths must name at least one file");
  if (paths.size() > 1 || ranks) return read_function_shards(paths, options, encoder, ranks);
  return read_function_table(paths[0], options, encoder);
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return same_column_name(path.extension().native(), extension);
}

}  // namespace spanfit
