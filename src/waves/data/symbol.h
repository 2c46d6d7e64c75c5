// A linear operator multiplies exp(i k·x) by its symbol: factors · (1, ikₐ…, −kₐkᵦ… for a ≤ b).
// Each row of a differential equation has its own factors.
#pragma once

#include "waves/data/field.h"

namespace spanfit::internal {

/// One number for each derivative up to the second, in at most three dimensions.
using SymbolTerms = Eigen::Matrix<Complex, Eigen::Dynamic, 1, Eigen::DontAlign, 10, 1>;

/// The first `count` of (1, ikₐ…, −kₐkᵦ…), and their derivatives as k moves along `direction`.
SymbolTerms compute_monomials(const ComplexPoint& vector, Index count);
SymbolTerms compute_monomial_derivatives(const ComplexPoint& vector, const ComplexPoint& direction,
                                         Index count);

class Symbol {
 public:
  /// `channels` is computed only if `is_scanned`.
  explicit Symbol(ComplexMatrix factors, bool is_scanned = true);

  const ComplexMatrix& factors() const { return factors_; }
  Index get_term_count() const { return factors_.cols(); }

  /// The symbols of the rows [begin, begin + rows), as a real and an imaginary column for each
  /// column of `monomials`.
  Matrix evaluate(Index begin, Index rows, const ComplexMatrix& monomials) const;

  /// Orthogonal columns of unit mean square that span the factors. Few operators need more than
  /// two, and a scan costs one transform for each.
  const ComplexMatrix& channels() const { return channels_; }
  /// The symbol of a wave, as a combination of the channels.
  SymbolTerms compute_channel_weights(const ComplexPoint& vector) const;

 private:
  ComplexMatrix factors_;
  bool is_real_;
  Matrix parts_;  ///< The real parts of the factors, and then any imaginary parts.
  ComplexMatrix channels_;
  ComplexMatrix mixing_;  ///< factors = channels · mixing
};

}  // namespace spanfit::internal
