// Many independent plane-wave fits in one call, in parallel.
#pragma once

#include <span>

#include "spanfit/plane_waves.h"

#pragma GCC visibility push(default)
namespace spanfit {

struct SampleSet {
  View<double> x;
  Values y;
  View<double> sample_weight = {};
};

/// Returns the result of `fit_plane_waves` for each set. An Error names the index of its set. The
/// decision logs are written in the order of the sets, after all fits have ended.
std::vector<PlaneWaveModel> fit_many(std::span<const SampleSet> sets,
                                     const PlaneWaveOptions& options = {});

}  // namespace spanfit
#pragma GCC visibility pop
