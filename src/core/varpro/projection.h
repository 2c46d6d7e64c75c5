// Variable projection. For one block of weighted rows [B D y], where the columns of D are the
// derivatives of the basis B, this solves
//
//     Φ = min over c of ‖Bc − y‖² + λ‖c‖²
//
// and keeps the small matrices from which the derivatives of Φ follow. A problem with several
// blocks adds their costs and derivatives.
#pragma once

#include <span>

#include "core/linalg/types.h"
#include "core/varpro/reduction.h"

namespace spanfit::internal {

/// The Gram matrix of the features, available without a pass over the rows.
struct CachedGram {
  Matrix products;
  double error = 0.0;           ///< Relative to the norms of the columns.
  double cost_tolerance = 0.0;  ///< The relative cost error accepted without another pass.
};

struct Block {
  /// The features are B and then D. A complex column is two real ones.
  RowSource source;
  Index n_basis = 0;
  Vector ridge;  ///< λ for each basis function.
  /// If set, replaces the tiled reduction of [B D, y + B·factors], as on a GPU.
  std::function<ReducedSystem(const Matrix& factors)> compute_gram_system = {};
  /// Replaces most of the work of a pass, if it is set and accurate enough for the condition
  /// number.
  CachedGram cached_gram = {};
};

template <class Scalar>
struct Projection {
  double cost = 0.0;
  MatrixOf<Scalar> coef;
  MatrixOf<Scalar> gram;         ///< G = B*B.
  MatrixOf<Scalar> factor;       ///< The upper triangle R with R*R = G + λ.
  MatrixOf<Scalar> coupling;     ///< (G + λ)⁻¹ B*D: the response of c to a change of the basis.
  MatrixOf<Scalar> curvature;    ///< D*D − D*B (G + λ)⁻¹ B*D: the Schur complement.
  MatrixOf<Scalar> correlation;  ///< D*r, for the residual r = y − Bc.
  bool ill_conditioned = false;  ///< The Gram matrix of [B D] is too ill conditioned for Cholesky.
  /// The Gram matrix of the features, if it was computed over enough rows to be worth caching.
  Matrix products = {};
};

/// Takes one pass over the rows if `guess` is near the coefficients. The pass forms the residual of
/// the guess, which avoids cancellation against ‖y‖². A poor or empty guess costs another pass,
/// unless the cost is below `negligible_cost`. Uses Cholesky, or QR if the block is known or found
/// to be ill conditioned.
template <class Scalar>
Projection<Scalar> project(const Block& block, MatrixOf<Scalar> guess = {},
                           double negligible_cost = 0.0, bool ill_conditioned = false);

/// Projects with one step of iterative refinement, which recovers the accuracy that the normal
/// equations lose.
template <class Scalar>
Projection<Scalar> project_accurately(Block block) {
  Projection<Scalar> first = project<Scalar>(block, {}, kInfinity);
  if (first.ill_conditioned || first.coef.size() == 0) return first;
  block.cached_gram = {std::move(first.products), kEpsilon};
  return project(block, std::move(first.coef));
}

inline Projection<Complex> to_complex(const Projection<double>& real) {
  return {real.cost,     real.coef,      real.gram,        real.factor,
          real.coupling, real.curvature, real.correlation, real.ill_conditioned,
          real.products};
}

/// One term of the derivative of the basis: ∂B[basis] / ∂θ[parameter] += factor · D[column].
struct DerivativeTerm {
  Index parameter;
  Index basis;
  Index column;
  Complex factor = 1.0;  ///< Real for a real block.
};

/// The cost with its exact gradient, and its Gauss-Newton Hessian in Kaufman's form, which is
/// exact where the residual vanishes. Objectives with very many parameters leave the Hessian empty.
struct Evaluation {
  double cost = 0.0;
  Vector gradient;
  Matrix hessian;

  static Evaluation zero(Index parameters, bool with_hessian = true) {
    const Index size = with_hessian ? parameters : 0;
    return {0.0, Vector::Zero(parameters), Matrix::Zero(size, size)};
  }
};

/// Adds a block to `total`.
template <class Scalar>
void accumulate(const Projection<Scalar>& projection, std::span<const DerivativeTerm> terms,
                Evaluation& total);

/// To first order, the coefficients after θ moves by `step`.
template <class Scalar>
MatrixOf<Scalar> predict_coef(const Projection<Scalar>& projection,
                              std::span<const DerivativeTerm> terms, const Vector& step);

/// Joins pairs of adjacent real columns into complex ones.
template <class Scalar>
MatrixOf<Scalar> join_columns(Matrix split) {
  if constexpr (kParts<Scalar> == 1) {
    return split;
  } else {
    ComplexMatrix joined(split.rows(), split.cols() / 2);
    for (Index j = 0; j < joined.cols(); ++j) {
      joined.col(j).real() = split.col(2 * j);
      joined.col(j).imag() = split.col(2 * j + 1);
    }
    return joined;
  }
}

/// The real matrix that acts on split columns as `coef` acts on whole ones.
Matrix to_real_factors(const ComplexMatrix& coef);
inline Matrix to_real_factors(const Matrix& coef) { return coef; }

}  // namespace spanfit::internal
