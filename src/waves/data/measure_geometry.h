// Passes over the points that set the `SampleGeometry` of samples.
#pragma once

#include "core/runtime/parallel.h"
#include "waves/data/samples.h"

namespace spanfit::internal {

/// Returns `part(begin, end)` for each thread's range of this rank's rows.
template <class Part>
auto map_row_ranges(const Samples& samples, Part part) {
  constexpr double kWorkPerCoordinate = 30.0;  // The time of one read, in multiply-adds.
  const auto work = kWorkPerCoordinate * static_cast<double>(samples.rows() * samples.dim());
  std::vector<decltype(part(0, 0))> results(choose_worker_count(work, samples.rows()));
  parallel_for(samples.rows(), static_cast<int>(results.size()),
               [&](int worker, Index begin, Index end) { results[worker] = part(begin, end); });
  return results;
}

/// Sets `centre` and `half_width`. Throws if x is not finite.
void measure_bounding_box(Samples& samples);

/// Sets `frame` and `offset`, and replaces x by coordinates within the points' affine span if that
/// is not the whole space. Requires the bounding box.
void project_to_affine_span(Samples& samples, double negligible_width);

/// Sets `lattice_step`, which must be zero on entry, for the axes that lie on a lattice.
void detect_lattice(Samples& samples);

}  // namespace spanfit::internal
