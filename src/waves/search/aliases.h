// With clustered points or long gaps, waves a fixed offset apart are nearly coherent (grating
// lobes). The scan then has a series of alias peaks, and the highest need not be the true wave.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

class AliasTracker {
 public:
  explicit AliasTracker(const Problem& problem);

  /// Keeps the highest of each set of alias peaks, and records the offsets between them.
  std::vector<SpectralPeak> remove_aliases(std::vector<SpectralPeak> peaks);

  /// Shifts each wave by the recorded offsets while that improves the fit.
  void try_alias_shifts(SearchContext& context, Fit& fit) const;

 private:
  struct AliasOffset {
    double coherence;
    Point offset;
  };

  /// |mean of exp(i offset·u)| over the points: 1 for indistinguishable waves.
  double compute_coherence(const Point& offset) const;
  bool test_alias_offset(const Point& offset);
  void record_offset(Point offset);

  const Problem& problem_;
  Matrix points_;  ///< A centred subsample, one point per row. Empty if aliases are not tracked.
  std::vector<AliasOffset> offsets_;  ///< In descending order of coherence.
};

}  // namespace spanfit::internal
