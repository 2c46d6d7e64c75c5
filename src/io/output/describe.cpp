#include "spanfit/describe.h"

#include <fmt/format.h>

#include <algorithm>

namespace spanfit {
namespace {

// Formats the range of a column, or its one value if it is constant.
std::string format_range(View<double> column) {
  double low = column(0);
  double high = low;
  for (Index row = 1; row < column.rows; ++row) {
    low = std::min(low, column(row));
    high = std::max(high, column(row));
  }
  return low == high ? fmt::format("{:.10g}", low) : fmt::format("{:.6g} to {:.6g}", low, high);
}

}  // namespace

SummaryEntries describe_summary(const SavedPlaneWaves& saved) {
  const PlaneWaveModel& model = saved.model;
  const PlaneWaveSummary& summary = model.summary;
  SummaryEntries entries;
  const auto add_entry = [&](std::string_view name, const std::string& value) {
    entries.emplace_back(name, value);
  };
  if (model.is_real && model.wavenumber.empty()) {
    add_entry("intercept", fmt::format("{:.8g}", fmt::join(model.intercept, ", ")));
  }
  for (Index key = 0; key < std::ssize(saved.labels.keys); ++key) {
    add_entry(saved.labels.keys[key],
              format_range(View<double>(saved.labels.key_values).columns(key)));
  }
  if (!model.wavenumber.empty()) add_entry("wavenumber", format_range(model.wavenumber));
  if (model.speed > 0) {
    add_entry("speed", model.speed_stderr > 0
                           ? fmt::format("{:.8g} +- {:.{}g} (fitted)", model.speed,
                                         model.speed_stderr, kErrorDigits)
                           : fmt::format("{:.8g}", model.speed));
  }
  add_entry("energy", fmt::format("{:.2f}% waves, {:.2f}% diffuse remainder, {:.2f}% noise",
                                  100 * summary.wave_energy, 100 * summary.remainder_energy,
                                  100 * summary.noise_energy));
  add_entry("noise level", fmt::format("{:.3g}", summary.noise_level));
  add_entry("stop reason",
            fmt::format("{}{}", to_string(summary.stop_reason),
                        summary.converged ? "" : " (the last refinement did not converge)"));
  add_entry("relative residual", fmt::format("{:.3g}", summary.relative_residual));
  add_entry("explained variance", fmt::format("{:.4f}%", 100 * summary.explained_variance));
  add_entry("waves", fmt::format("{} added, {} pruned, {} significant", summary.born,
                                 summary.pruned, summary.n_supported));
  if (!summary.gram_spectrum.empty()) {
    add_entry("Gram spectrum", fmt::format("{:.3g} down to {:.3g}", summary.gram_spectrum.front(),
                                           summary.gram_spectrum.back()));
  }
  add_entry("curvature", fmt::format("{:.3g}", summary.curvature));
  for (const std::string& note : summary.notes) add_entry("note", note);
  return entries;
}

SummaryEntries describe_summary(const HelmholtzSummary& summary) {
  SummaryEntries entries;
  const auto add_entry = [&](std::string_view name, const std::string& value) {
    entries.emplace_back(name, value);
  };
  std::vector<std::string> parts;
  for (const auto& [name, residual] : {std::pair{"boundary", summary.boundary_residual},
                                       std::pair{"interfaces", summary.interface_residual},
                                       std::pair{"interior", summary.interior_residual}}) {
    if (residual != 0) parts.push_back(fmt::format("{} {:.2g}", name, residual));
  }
  add_entry("status", to_string(summary.status));
  add_entry("estimated error",
            fmt::format("{:.2g} (tolerance {:g})", summary.estimated_error, summary.tol));
  add_entry("residual", parts.empty() ? "0" : fmt::format("{}", fmt::join(parts, ", ")));
  add_entry("stability", fmt::format("{:.3g}", summary.stability));
  add_entry("waves", fmt::format("{} ({} learned)", summary.n_waves, summary.n_learned));
  add_entry("cells", fmt::format("{}", summary.n_cells));
  for (const std::string& note : summary.notes) add_entry("note", note);
  return entries;
}

}  // namespace spanfit
