#include "waves/data/symbol.h"

#include "core/linalg/factorize.h"
#include "core/runtime/check.h"
#include "waves/data/matrix_helpers.h"

namespace spanfit::internal {

SymbolTerms compute_monomials(const ComplexPoint& vector, Index count) {
  SPANFIT_ASSERT(count >= 1 && count <= (vector.size() + 1) * (vector.size() + 2) / 2);
  SymbolTerms terms(count);
  Index t = 0;
  terms(t++) = 1.0;
  for (Index a = 0; a < vector.size() && t < count; ++a) terms(t++) = kI * vector(a);
  for (Index a = 0; a < vector.size(); ++a) {
    for (Index b = a; b < vector.size() && t < count; ++b) terms(t++) = -vector(a) * vector(b);
  }
  return terms;
}

SymbolTerms compute_monomial_derivatives(const ComplexPoint& vector, const ComplexPoint& direction,
                                         Index count) {
  SPANFIT_ASSERT(count >= 1 && count <= (vector.size() + 1) * (vector.size() + 2) / 2);
  SymbolTerms terms(count);
  Index t = 0;
  terms(t++) = 0.0;
  for (Index a = 0; a < vector.size() && t < count; ++a) terms(t++) = kI * direction(a);
  for (Index a = 0; a < vector.size(); ++a) {
    for (Index b = a; b < vector.size() && t < count; ++b) {
      terms(t++) = -vector(a) * direction(b) - direction(a) * vector(b);
    }
  }
  return terms;
}

Symbol::Symbol(ComplexMatrix factors, bool is_scanned)
    : factors_(std::move(factors)), is_real_(factors_.imag().isZero(0.0)) {
  parts_.resize(factors_.rows(), (is_real_ ? 1 : 2) * get_term_count());
  parts_.leftCols(get_term_count()) = factors_.real();
  if (!is_real_) parts_.rightCols(get_term_count()) = factors_.imag();
  if (!is_scanned) return;

  constexpr double kNegligibleChannel = 1e-10;  // Far below the precision of the float scan.
  ComplexMatrix normalized = factors_;
  for (Index t = 0; t < get_term_count(); ++t) {
    const double norm = factors_.col(t).norm();
    normalized.col(t) *= norm > 0.0 ? 1.0 / norm : 0.0;
  }
  const Decomposition<Complex> range = compute_left_singular_vectors<Complex>(normalized);
  const Index rank =
      std::max<Index>(1, count_values_above(range.values, kNegligibleChannel * range.values(0)));
  const auto rows = static_cast<double>(factors_.rows());
  channels_ = std::sqrt(rows) * range.vectors.leftCols(rank);
  mixing_ = compute_adjoint(channels_) * factors_ / rows;
}

Matrix Symbol::evaluate(Index begin, Index rows, const ComplexMatrix& monomials) const {
  const Index term_count = get_term_count();
  SPANFIT_ASSERT(monomials.rows() == term_count && begin + rows <= parts_.rows());
  Matrix right(parts_.cols(), 2 * monomials.cols());
  for (Index j = 0; j < monomials.cols(); ++j) {
    for (Index t = 0; t < term_count; ++t) {
      right(t, 2 * j) = monomials(t, j).real();
      right(t, 2 * j + 1) = monomials(t, j).imag();
      if (is_real_) continue;
      right(term_count + t, 2 * j) = -monomials(t, j).imag();
      right(term_count + t, 2 * j + 1) = monomials(t, j).real();
    }
  }
  return parts_.middleRows(begin, rows) * right;
}

SymbolTerms Symbol::compute_channel_weights(const ComplexPoint& vector) const {
  const SymbolTerms monomials = compute_monomials(vector, get_term_count());
  SymbolTerms weights(mixing_.rows());
  for (Index c = 0; c < weights.size(); ++c) {
    Complex sum = 0.0;
    for (Index t = 0; t < monomials.size(); ++t) sum += mixing_(c, t) * monomials(t);
    weights(c) = sum;
  }
  return weights;
}

}  // namespace spanfit::internal
