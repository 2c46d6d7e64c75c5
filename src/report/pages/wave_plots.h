// The figures of a plane-wave model that need no samples.
#pragma once

#include <string>

#include "report/plot/plot.h"
#include "spanfit/model_file.h"

namespace spanfit::internal::drawing {

/// The maximum amplitude of each wave over the samples, as a root mean square over the columns.
Numbers compute_rms_amplitudes(const PlaneWaveModel& model);

/// Draws the directions as a polar plot, or else the spectrum. Empty if the model has no waves.
std::string draw_waves(const SavedPlaneWaves& saved);
/// Draws the residual after each round, with the numbers of waves added and pruned.
std::string draw_rounds(const PlaneWaveSummary& summary);

}  // namespace spanfit::internal::drawing
