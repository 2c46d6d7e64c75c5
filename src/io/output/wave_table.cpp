#include <fmt/core.h>

#include <algorithm>

#include "spanfit/describe.h"
#include "spanfit/wave_terms.h"

namespace spanfit {
namespace {

// Significant digits. A long record determines frequencies and angles much more precisely than
// amplitudes.
constexpr int kFrequencyDigits = 10;
constexpr int kAmplitudeDigits = 6;

// `lines` has the header, and then a line for each of `numbers`.
void append_text_column(const std::string& name, const std::vector<double>& numbers, int digits,
                        std::vector<std::string>& lines) {
  std::vector<std::string> cells = {name};
  for (const double number : numbers) cells.push_back(fmt::format("{:#.{}g}", number, digits));
  std::size_t width = 0;
  for (const std::string& cell : cells) width = std::max(width, cell.size());
  for (std::size_t i = 0; i < lines.size(); ++i)
    lines[i] += fmt::format("  {:>{}}", cells[i], width);
}

}  // namespace

std::vector<WaveColumn> wave_table(const SavedPlaneWaves& saved) {
  const PlaneWaveModel& model = saved.model;
  const WaveTerms terms = wave_terms(model);
  std::vector<WaveColumn> table;
  const auto add_column = [&](const std::string& name, const Estimate& term, int digits,
                              Index col = 0, bool shows_error = true) {
    if (term.value.cols == 0) return;
    table.push_back({name, digits, shows_error, {}, {}});
    for (Index wave = 0; wave < model.n_waves(); ++wave) {
      table.back().numbers.push_back(term.value(wave, col));
      table.back().errors.push_back(term.standard_error(wave, col));
    }
  };
  const auto add_axis_columns = [&](const std::string& name, const Estimate& term, int digits,
                                    bool shows_error = true) {
    for (Index axis = 0; axis < model.dim(); ++axis) {
      add_column(model.dim() == 1 ? name : name + "_" + coordinate_name(saved, axis), term, digits,
                 axis, shows_error);
    }
  };

  add_axis_columns("frequency", terms.frequency, kFrequencyDigits);
  add_column("period", terms.period, kFrequencyDigits);
  // The angle columns give the direction at full precision, with standard errors.
  add_axis_columns("direction", terms.direction, kAmplitudeDigits, false);
  add_column("angle_deg", terms.angle_deg, kFrequencyDigits);
  add_column("azimuth_deg", terms.azimuth_deg, kFrequencyDigits);
  add_column("elevation_deg", terms.elevation_deg, kFrequencyDigits);
  if (model.evanescent) {
    add_axis_columns("decay", terms.decay, kAmplitudeDigits);
    add_column("quality", terms.quality, kAmplitudeDigits);
  }
  if (!saved.labels.keys.empty() && model.n_columns() > 1) {
    add_column("rms_amplitude", terms.rms_amplitude, kAmplitudeDigits);
    return table;
  }
  for (Index col = 0; col < model.n_columns(); ++col) {
    add_column("amplitude" + column_suffix(saved, col), terms.amplitude, kAmplitudeDigits, col);
    add_column("phase_deg" + column_suffix(saved, col), terms.phase_deg, kAmplitudeDigits, col);
  }
  return table;
}

std::string format_wave_table(const SavedPlaneWaves& saved) {
  std::vector<std::string> lines = {"wave"};
  for (Index wave = 1; wave <= saved.model.n_waves(); ++wave) {
    lines.push_back(fmt::format("{:>4}", wave));
  }
  for (const WaveColumn& column : wave_table(saved)) {
    append_text_column(column.name, column.numbers, column.digits, lines);
    if (column.shows_error) append_text_column("+-", column.errors, kErrorDigits, lines);
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

std::vector<std::string> coordinate_names(const Labels& labels, Index dim) {
  constexpr std::string_view kAxes = "xyz";
  std::vector<std::string> names = labels.coordinates;
  for (Index axis = std::ssize(names); axis < dim; ++axis) {
    names.push_back(dim <= std::ssize(kAxes) ? std::string(1, kAxes[axis])
                                             : fmt::format("x{}", axis + 1));
  }
  return names;
}

std::string coordinate_name(const SavedPlaneWaves& saved, Index axis) {
  return coordinate_names(saved.labels, saved.model.dim())[axis];
}

std::string column_suffix(const SavedPlaneWaves& saved, Index column) {
  if (saved.model.n_columns() == 1) return "";
  const std::vector<std::string>& names = saved.labels.values;
  return "_" + (names.empty() ? std::to_string(column + 1) : names[column]);
}

}  // namespace spanfit
