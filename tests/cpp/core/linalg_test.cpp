// These also run on the guard page allocator, where any over-read by BLAS or LAPACK is a crash.
#include <gtest/gtest.h>

#include "core/linalg/factorize.h"
#include "spanfit/error.h"
#include "spanfit/ridge.h"
#include "support/random_matrix.h"

namespace spanfit::internal {
namespace {

template <class Scalar>
class LinearAlgebra : public testing::Test {
 protected:
  /// Every remainder modulo 4, on both sides of LAPACK's switches to blocked algorithms.
  static constexpr std::array<Index, 12> kSizes{1, 2, 3, 6, 7, 33, 34, 35, 36, 70, 134, 163};

  MatrixOf<Scalar> draw(Index rows, Index cols) {
    return make_random_matrix<Scalar>(rows, cols, random_);
  }

  static double compute_error(const MatrixOf<Scalar>& actual, const MatrixOf<Scalar>& expected) {
    return (actual - expected).norm() / expected.norm();
  }

 private:
  std::mt19937_64 random_{1};
};

using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(LinearAlgebra, Scalars, );

TYPED_TEST(LinearAlgebra, ProductsMatchCoefficientwiseProducts) {
  using Dense = MatrixOf<TypeParam>;
  const auto expect_product = [](const Dense& actual, const Dense& left, const Dense& right) {
    EXPECT_LT(TestFixture::compute_error(actual, left.lazyProduct(right)), 1e-13);
  };
  for (const Index rows : {1, 2, 7, 34}) {
    for (const Index depth : {1, 3, 70}) {
      for (const Index cols : {1, 6, 35}) {
        const Dense a = this->draw(rows, depth);
        const Dense b = this->draw(depth, cols);
        const Dense a_adjoint = a.adjoint();
        const Dense b_transpose = b.transpose();
        expect_product(a * b, a, b);
        expect_product(2.0 * a_adjoint.adjoint() * b_transpose.transpose(), a + a, b);
        expect_product(a.conjugate() * b, a.conjugate(), b);
        // Strided, conjugated vectors as a factor and as the result.
        expect_product(a * b_transpose.row(0).adjoint(), a, b.col(0).conjugate());
        Dense result = Dense::Zero(3, cols);
        result.row(1).noalias() -= a.row(0) * b;
        expect_product(-result.row(1), a.row(0), b);
        const Eigen::Matrix<TypeParam, -1, -1, Eigen::RowMajor> row_major = a * b;
        expect_product(row_major, a, b);
      }
    }
  }
}

TYPED_TEST(LinearAlgebra, CholeskyAndTriangularSolvesInvertTheGramMatrix) {
  using Dense = MatrixOf<TypeParam>;
  for (const Index n : TestFixture::kSizes) {
    const Dense a = this->draw(2 * n, n);
    Dense factor = Dense::Zero(n, n);
    add_gram(factor, a, 1.0);
    ASSERT_TRUE(factorize_cholesky(factor));
    const Dense x = this->draw(n, 1);
    const Dense right = a.adjoint() * Dense(a * x);
    EXPECT_LT(this->compute_error(solve_upper(factor, solve_upper_adjoint(factor, right)), x),
              1e-11);
    EXPECT_LT(this->compute_error(solve_upper_from_right(factor, a) * factor, a), 1e-13);
    factor = -Dense::Identity(n, n);
    EXPECT_FALSE(factorize_cholesky(factor));
  }
}

TYPED_TEST(LinearAlgebra, QrPreservesInnerProducts) {
  using Dense = MatrixOf<TypeParam>;
  for (const Index n : TestFixture::kSizes) {
    const Dense a = this->draw(2 * n + 1, n);
    const Dense x = this->draw(n, 2);
    EXPECT_LT(this->compute_error(solve_least_squares<TypeParam>(a, a * x), x), 1e-12);
    Dense triangle = Dense::Zero(n, n);
    update_qr(triangle, a);
    EXPECT_LT(this->compute_error(triangle.adjoint() * triangle, a.adjoint() * a), 1e-13);
  }
}

TYPED_TEST(LinearAlgebra, DecompositionsReconstructTheMatrix) {
  using Dense = MatrixOf<TypeParam>;
  const auto reconstruct = [](const Dense& vectors, const Vector& values) -> Dense {
    EXPECT_TRUE(std::is_sorted(values.data(), values.data() + values.size(), std::greater()));
    return Dense(vectors * values.asDiagonal()) * vectors.adjoint();
  };
  for (const Index n : TestFixture::kSizes) {
    for (const Index cols : {n / 2 + 1, n + 3, 2 * n + 2}) {
      const Dense a = this->draw(n, cols);
      const Dense gram = a * a.adjoint();
      const Decomposition<TypeParam> eigen = decompose_hermitian(gram);
      EXPECT_LT(this->compute_error(reconstruct(eigen.vectors, eigen.values), gram), 1e-13);
      const Decomposition<TypeParam> svd = compute_left_singular_vectors(a);
      EXPECT_LT(this->compute_error(reconstruct(svd.vectors, svd.values.cwiseAbs2()), gram), 1e-13);
    }
  }
}

TYPED_TEST(LinearAlgebra, DecompositionsRefuseNan) {
  MatrixOf<TypeParam> matrix = this->draw(5, 5);
  matrix(1, 3) = std::nan("");
  EXPECT_THROW(decompose_hermitian(matrix), Error);
  EXPECT_THROW(compute_left_singular_vectors(matrix), Error);
}

TEST(Eigenvectors, DiagonalizeTheMatrix) {
  std::mt19937_64 random(2);
  for (const Index n : {1, 6, 35, 134}) {
    const ComplexMatrix matrix = make_random_matrix<Complex>(n, n, random);
    const ComplexMatrix vectors = compute_eigenvectors(matrix);
    ComplexMatrix diagonalized = solve_least_squares<Complex>(vectors, matrix * vectors);
    diagonalized.diagonal().setZero();
    EXPECT_LT(diagonalized.norm(), 1e-9);
  }
}

TEST(PivotedQr, RevealsTheRank) {
  std::mt19937_64 random(4);
  for (const Index n : {6, 35, 163}) {
    const Vector pivots = compute_qr_pivots(make_random_matrix<Complex>(n, 5, random) *
                                            make_random_matrix<Complex>(5, n, random));
    EXPECT_GT(pivots(4), 1e-3 * pivots(0));
    EXPECT_LT(pivots(5), 1e-13 * pivots(0));
  }
  const ComplexMatrix full = make_random_matrix<Complex>(12, 12, random);
  EXPECT_NEAR(compute_qr_pivots(full).prod() / compute_left_singular_vectors(full).values.prod(),
              1.0, 1e-12);
  EXPECT_EQ(compute_qr_pivots(ComplexMatrix::Zero(3, 3)).norm(), 0.0);
}

TEST(GramSpectrum, SumsToTheWidthOfAComplexBasis) {
  std::mt19937_64 random(3);
  for (const Index width : {34, 246, 248}) {
    const std::vector<double> spectrum =
        gram_spectrum(to_array(make_random_matrix<Complex>(420, width, random)));
    EXPECT_NEAR(to_vector(spectrum).sum(), width, 1e-9);
  }
}

}  // namespace
}  // namespace spanfit::internal
