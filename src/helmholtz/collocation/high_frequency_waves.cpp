#include "helmholtz/collocation/high_frequency_waves.h"

#include <algorithm>

#include "helmholtz/collocation/wave_rows.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

/// Wavenumber margin times half width that a lattice covers cheaply, in 2D and in 3D.
constexpr std::array kMaxLatticePhaseMargin{25.0, 10.0};
/// Wavenumbers times the half width: the initial and minimum spacing in a group, and the maximum
/// step.
constexpr double kInitialSpacing = 0.01;
constexpr double kMinSpacing = 1e-6;
constexpr double kMaxWavevectorStep = 0.5;

}  // namespace

HighFrequencyWaves::HighFrequencyWaves(const Equation& equation, const WaveSum& learned)
    : width_(equation.half_width.maxCoeff()) {
  const ComplexMatrix vectors = to_matrix(learned.wavevectors);
  const Matrix real_vectors = vectors.real();
  const Vector wavenumbers = compute_row_norms(real_vectors);
  const Vector decay_rates = compute_row_norms(Matrix(vectors.imag()));
  const double max_lattice_wavenumber =
      equation.wavenumber + kMaxLatticePhaseMargin.at(equation.centre.size() - 2) / width_;
  std::vector<Index> selected;
  for (Index j = 0; j < vectors.rows(); ++j) {
    if (wavenumbers(j) > max_lattice_wavenumber && decay_rates(j) * width_ < kMaxWavevectorStep) {
      selected.push_back(j);
    }
  }
  vectors_ = gather_rows(real_vectors, selected);
  spacing_.setConstant(size(), kInitialSpacing / width_);
}

WaveSum HighFrequencyWaves::append_to(const WaveSum& lattice) const {
  const Index dim = lattice.wavevectors.cols;
  Matrix vectors(lattice.size() + (dim + 1) * size(), dim);
  vectors.topRows(lattice.size()) = to_matrix(lattice.wavevectors).real();
  for (Index j = 0; j < size(); ++j) {
    for (Index member = 0; member <= dim; ++member) {
      const Index row = lattice.size() + (dim + 1) * j + member;
      for (Index a = 0; a < dim; ++a)
        vectors(row, a) = vectors_(j, a) + (a == member ? spacing_(j) : 0.0);
    }
  }
  return make_fixed_waves(to_vector(lattice.centre), vectors);
}

void HighFrequencyWaves::update_wavevectors(const WaveSum& solved) {
  const Index dim = solved.wavevectors.cols;
  SPANFIT_ASSERT(solved.size() >= (dim + 1) * size());
  for (Index j = 0; j < size(); ++j) {
    const Eigen::Map<const ComplexVector> coef(
        &solved.coef[solved.size() - (dim + 1) * (size() - j)], dim + 1);
    const Vector step = spacing_(j) * (coef.head(dim) / coef.sum()).real();
    if (!(step.norm() * width_ < kMaxWavevectorStep)) continue;
    vectors_.row(j) += step;
    spacing_(j) = std::max(0.1 * step.norm(), kMinSpacing / width_);
  }
}

}  // namespace spanfit::internal
