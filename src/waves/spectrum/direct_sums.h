// Correlates rows with each candidate wave by direct summation, in single precision.
#pragma once

#include "waves/data/samples.h"
#include "waves/data/symbol.h"

namespace spanfit::internal {

/// Rows in single precision, as `correlate` takes them.
struct FloatRows {
  Index rows = 0;
  std::vector<float> points;
  std::vector<float> values;
};

/// Expands one column of values to one per channel of a symbol, given at the same rows.
void expand_to_channels(const Eigen::Ref<const ComplexMatrix>& channels, FloatRows& rows);

/// Σ value · exp(−i k·u) for each wavevector, accumulated over any number of row sets.
class DirectSums {
 public:
  /// `wavevectors` is (dim, count), in the reciprocal of the rows' units. The work is halved if
  /// reversing their order negates them.
  DirectSums(const Matrix& wavevectors, Index columns);
  void add(const FloatRows& rows);
  void add(const DirectSums& other);
  /// Adds the sums of the other ranks, if there are any.
  void add_other_ranks(Ranks* ranks);
  /// The squared magnitude for one wavevector, summed over the columns.
  float compute_power(Index i) const;
  /// The columns' sums for one wavevector, weighted by the conjugates of `channel_weights`.
  Complex combine_channels(Index i, const SymbolTerms& channel_weights) const;

 private:
  std::complex<float> get_sum(Index i, Index column) const;

  Index columns_;
  Index count_;
  Index computed_count_;  ///< The other wavevectors are the negatives of these.
  Eigen::MatrixXf rates_;
  Eigen::MatrixXf sums_;
};

}  // namespace spanfit::internal
