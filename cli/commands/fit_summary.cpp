// The text that `spanfit fit` prints.
#include <fmt/core.h>

#include "commands/fit.h"
#include "spanfit/describe.h"

namespace spanfit::cli {
namespace {

std::string format_convention(const SavedPlaneWaves& saved) {
  const PlaneWaveModel& model = saved.model;
  std::string text =
      sign_convention(model) + "\n+- is the standard error of the column before it.\n";
  if (model.wavenumber.empty()) {
    text += fmt::format("Frequencies are in cycles per unit of {}.\n",
                        model.dim() == 1 ? coordinate_name(saved, 0) : "each coordinate");
  }
  if (saved.labels.date_unit_seconds > 0) {
    text += fmt::format("Dates count from 1970-01-01 UTC in units of {} s (see --time-unit).\n",
                        saved.labels.date_unit_seconds);
  }
  return text;
}

std::string format_fit(const SavedPlaneWaves& saved, bool include_convention) {
  const Index wave_count = saved.model.n_waves();
  std::string text = fmt::format("{} wave{} in {} samples\n\n", wave_count,
                                 wave_count == 1 ? "" : "s", saved.model.summary.n_samples);
  if (wave_count > 0) text += format_wave_table(saved) + "\n";
  if (wave_count > 0 && include_convention) text += format_convention(saved) + "\n";
  for (const auto& [name, value] : describe_summary(saved))
    text += fmt::format("{:<19} {}\n", name, value);
  return text;
}

}  // namespace

std::string format_fit_summary(const std::vector<GroupFit>& fits) {
  if (fits[0].group.names.empty()) return format_fit(fits[0].saved, true);
  std::string text;
  std::string previous_convention;  // A convention is printed only when it changes.
  for (const GroupFit& fit : fits) {
    const std::string convention = format_convention(fit.saved);
    text += fmt::format("{}== {}{}{} ==\n{}", text.empty() ? "" : "\n", to_string(fit.group),
                        fit.model_file.empty() ? "" : ", saved as ", fit.model_file,
                        format_fit(fit.saved, convention != previous_convention));
    if (fit.saved.model.n_waves() > 0) previous_convention = convention;
  }
  return text;
}

}  // namespace spanfit::cli
