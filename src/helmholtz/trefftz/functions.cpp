#include "helmholtz/trefftz/functions.h"

#include "core/varpro/projection.h"
#include "helmholtz/linalg/dense.h"
#include "helmholtz/trefftz/bessel.h"
#include "waves/objective/sweep.h"

namespace spanfit::internal {
namespace {

/// Rows and waves per tile, so that a tile fits in the cache.
constexpr Index kTileRowCount = 256;
constexpr Index kTileWaveCount = 64;

Tile load_centred_points(const WaveSum& sum, const Matrix& x, Index begin) {
  Samples points;
  points.x = {x.data(), x.rows(), x.cols(), 1, x.rows()};
  points.centre = to_vector(sum.centre);
  return load_points(points, begin, std::min(kTileRowCount, x.rows() - begin));
}

void fill_wave_columns(const WaveSum& sum, Index j, const Tile& points, Tile& tile, Index column) {
  Form form;
  std::copy_n(&sum.wavevectors(j), sum.wavevectors.cols, form.begin());
  form[sum.wavevectors.cols] = kI * sum.peak[j];
  fill_wave(points, form.data(), tile.col(column), tile.col(column + 1));
}

void fill_wave_basis(const WaveSum& sum, const PointFunctional& functional,
                     Eigen::Ref<ComplexMatrix> basis) {
  for (Index begin = 0; begin < functional.x.rows() && sum.size() > 0; begin += kTileRowCount) {
    const Tile points = load_centred_points(sum, functional.x, begin);
    Tile wave(points.rows(), 2);
    for (Index j = 0; j < sum.size(); ++j) {
      fill_wave_columns(sum, j, points, wave, 0);
      for (Index i = 0; i < points.rows(); ++i) {
        Complex slope = 0.0;
        for (Index a = 0; a < functional.direction.cols(); ++a) {
          slope += functional.direction(begin + i, a) * sum.wavevectors(j, a);
        }
        const Complex symbol = functional.value + Complex(-slope.imag(), slope.real());
        basis(begin + i, j) = symbol * Complex(wave.col(0)[i], wave.col(1)[i]);
      }
    }
  }
}

}  // namespace

Index count_basis_functions(const Cell& cell) {
  Index count = cell.waves.size() + std::ssize(cell.outgoing.coef);
  for (const CornerSum& corner : cell.corners) count += std::ssize(corner.exponents);
  for (const OutgoingSum& disk : cell.disks) count += std::ssize(disk.coef);
  return count;
}

ComplexMatrix evaluate_basis(const WaveSum& sum, const PointFunctional& functional) {
  ComplexMatrix basis(functional.x.rows(), sum.size());
  fill_wave_basis(sum, functional, basis);
  return basis;
}

ComplexMatrix evaluate_basis(const Cell& cell, const PointFunctional& functional) {
  ComplexMatrix basis(functional.x.rows(), count_basis_functions(cell));
  Index column = cell.waves.size();
  fill_wave_basis(cell.waves, functional, basis.leftCols(column));
  for (const CornerSum& corner : cell.corners) {
    basis.middleCols(column, std::ssize(corner.exponents)) =
        evaluate_corner_basis(corner, cell.wavenumber, functional);
    column += std::ssize(corner.exponents);
  }
  for (const OutgoingSum& disk : cell.disks) {
    basis.middleCols(column, std::ssize(disk.coef)) =
        evaluate_outgoing_basis(disk, cell.wavenumber, functional);
    column += std::ssize(disk.coef);
  }
  basis.rightCols(basis.cols() - column) =
      evaluate_outgoing_basis(cell.outgoing, cell.wavenumber, functional);
  return basis;
}

ComplexVector evaluate_field(const WaveSum& sum, const PointFunctional& functional) {
  ComplexVector field = ComplexVector::Zero(functional.x.rows());
  if (sum.size() == 0) return field;
  SPANFIT_ASSERT(std::ssize(sum.coef) == sum.size() && sum.wavevectors.cols == functional.x.cols());
  // Coefficients of the field and, if the functional has a direction, of its partial derivatives.
  ComplexMatrix coef(sum.size(), 1 + functional.direction.cols());
  for (Index j = 0; j < sum.size(); ++j) {
    coef(j, 0) = sum.coef[j];
    for (Index a = 0; a < functional.direction.cols(); ++a)
      coef(j, 1 + a) = sum.coef[j] * (kI * sum.wavevectors(j, a));
  }
  const Matrix factors = to_real_factors(coef);
  const Index first_output = 2 * std::min(kTileWaveCount, sum.size());
  Tile tile(std::min(kTileRowCount, field.size()), first_output + factors.cols());
  for (Index begin = 0; begin < field.size(); begin += kTileRowCount) {
    const Tile points = load_centred_points(sum, functional.x, begin);
    tile.resize(points.rows());
    map_columns(tile, first_output, factors.cols()).setZero();
    for (Index first_wave = 0; first_wave < sum.size(); first_wave += kTileWaveCount) {
      const Index count = std::min(kTileWaveCount, sum.size() - first_wave);
      for (Index j = 0; j < count; ++j) fill_wave_columns(sum, first_wave + j, points, tile, 2 * j);
      add_product(tile, factors.middleRows(2 * first_wave, 2 * count), first_output);
    }
    const ComplexMatrix derivatives =
        join_columns<Complex>(map_columns(tile, first_output, factors.cols()));
    auto part = field.segment(begin, tile.rows());
    part = functional.value * derivatives.col(0);
    for (Index a = 0; a < functional.direction.cols(); ++a) {
      part += derivatives.col(1 + a).cwiseProduct(
          functional.direction.col(a).segment(begin, tile.rows()));
    }
  }
  return field;
}

ComplexVector evaluate_field(const Cell& cell, const PointFunctional& functional) {
  ComplexVector field = evaluate_field(cell.waves, functional);
  for (const CornerSum& corner : cell.corners) {
    field +=
        evaluate_corner_basis(corner, cell.wavenumber, functional) * to_complex_vector(corner.coef);
  }
  for (const OutgoingSum& disk : cell.disks) {
    field +=
        evaluate_outgoing_basis(disk, cell.wavenumber, functional) * to_complex_vector(disk.coef);
  }
  if (!cell.outgoing.coef.empty()) {
    field += evaluate_outgoing_basis(cell.outgoing, cell.wavenumber, functional) *
             to_complex_vector(cell.outgoing.coef);
  }
  return field;
}

ComplexVector evaluate_field(const std::vector<IncidentWave>& incident, double wavenumber,
                             const PointFunctional& functional) {
  ComplexVector field = ComplexVector::Zero(functional.x.rows());
  for (const IncidentWave& wave : incident) {
    if (wave.position.empty()) {
      const ComplexVector vector = wavenumber * to_vector(wave.direction).normalized();
      field += evaluate_field(
          WaveSum{{0.0, 0.0}, to_array(vector.transpose()), {0.0}, {wave.amplitude}}, functional);
    } else {
      const OutgoingSum source{{wave.position[0], wave.position[1]}, 1.0 / wavenumber, {1.0}};
      field +=
          wave.amplitude * hankel0(1.0) * evaluate_outgoing_basis(source, wavenumber, functional);
    }
  }
  return field;
}

WaveSum rescale_to_wavenumber(WaveSum sum, double from, double to) {
  for (Index j = 0; j < sum.size() && from != to; ++j) {
    Complex wavenumber_squared = 0.0;
    for (Index a = 0; a < sum.wavevectors.cols; ++a)
      wavenumber_squared += std::pow(sum.wavevectors(j, a), 2);
    sum.coef[j] *= (square(from) - wavenumber_squared) / (square(to) - wavenumber_squared);
  }
  return sum;
}

ComplexVector get_cell_coef(const Cell& cell) {
  std::vector<Complex> all = cell.waves.coef;
  for (const CornerSum& corner : cell.corners)
    std::ranges::copy(corner.coef, std::back_inserter(all));
  for (const OutgoingSum& disk : cell.disks) std::ranges::copy(disk.coef, std::back_inserter(all));
  std::ranges::copy(cell.outgoing.coef, std::back_inserter(all));
  return to_complex_vector(all);
}

void set_cell_coef(Cell& cell, const ComplexVector& coef) {
  SPANFIT_ASSERT(coef.size() == count_basis_functions(cell));
  const Complex* next = coef.data();
  const auto assign_next = [&](std::vector<Complex>& part, Index count) {
    part.assign(next, next + count);
    next += count;
  };
  assign_next(cell.waves.coef, cell.waves.size());
  for (CornerSum& corner : cell.corners) assign_next(corner.coef, std::ssize(corner.exponents));
  for (OutgoingSum& disk : cell.disks) assign_next(disk.coef, std::ssize(disk.coef));
  assign_next(cell.outgoing.coef, std::ssize(cell.outgoing.coef));
}

}  // namespace spanfit::internal
