// Text and tables that describe a model, shared by the command's output and the reports.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "spanfit/helmholtz.h"
#include "spanfit/model_file.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Significant digits of a standard error.
inline constexpr int kErrorDigits = 2;

/// One quantity for each wave, with its standard error.
struct WaveColumn {
  std::string name;
  int digits = 0;           ///< Significant digits to display.
  bool shows_error = true;  ///< Whether to display the standard error.
  std::vector<double> numbers;
  std::vector<double> errors;
};

/// The parameters of each wave: frequency or direction, decay, amplitudes and phases.
std::vector<WaveColumn> wave_table(const SavedPlaneWaves& saved);
/// The same as aligned text, with a header line.
std::string format_wave_table(const SavedPlaneWaves& saved);

/// Names and values. The summary's notes come last, each named "note".
using SummaryEntries = std::vector<std::pair<std::string, std::string>>;

SummaryEntries describe_summary(const SavedPlaneWaves& saved);
SummaryEntries describe_summary(const HelmholtzSummary& summary);

/// The coordinate names in `labels`, or else x, y and z.
std::vector<std::string> coordinate_names(const Labels& labels, Index dim);

/// The name of coordinate `axis`, and the suffix that identifies `column` of y in a quantity's
/// name.
std::string coordinate_name(const SavedPlaneWaves& saved, Index axis);
std::string column_suffix(const SavedPlaneWaves& saved, Index column);

}  // namespace spanfit
#pragma GCC visibility pop
