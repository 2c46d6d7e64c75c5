#include "waves/model/standard_errors.h"

#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "waves/data/matrix_helpers.h"
#include "waves/model/wave_sum.h"

namespace spanfit::internal {
namespace {

/// The weight of each derivative column in one column of y, per unit of each noise source of θ.
ComplexMatrix compute_derivative_weights(const PlaneWaveModel& model,
                                         const ComplexMatrix& tangent_root, Index column) {
  const Uncertainty& uncertainty = model.uncertainty;
  ComplexMatrix result((model.is_real ? 2 : 1) * tangent_root.rows(), tangent_root.cols());
  for (Index l = 0; l < tangent_root.rows(); ++l) {
    const Complex amplitude = uncertainty.amplitudes(uncertainty.owners[l], column);
    for (Index p = 0; p < tangent_root.cols(); ++p) {
      const Complex value = amplitude * tangent_root(l, p);
      if (model.is_real) {
        result(2 * l, p) = value.real();
        result(2 * l + 1, p) = -value.imag();
      } else {
        result(l, p) = value;
      }
    }
  }
  return result;
}

/// The complex amplitude of a wave in one column of a matrix whose rows are basis functions.
Complex get_wave_entry(const PlaneWaveModel& model, const ComplexMatrix& matrix, Index wave_index,
                       Index column) {
  if (!model.is_real) return matrix(wave_index, column);
  return matrix(2 * wave_index, column) - kI * matrix(2 * wave_index + 1, column);
}

/// Returns the basis functions and then the derivatives at `points`, in the fit's parameterization.
/// Writes the remainder's cosines and sines to `remainder_basis`, which must have their shape.
ComplexMatrix evaluate_functions(const PlaneWaveModel& model, const Tile& points, double scale,
                                 Index basis, Matrix& remainder_basis) {
  const Uncertainty& uncertainty = model.uncertainty;
  const Index wave_count = uncertainty.vectors.rows;
  const Index tangent_count = uncertainty.tangents.rows;
  const auto make_anchored_form = [&](const Array<Complex>& vectors, Index row, Index wave_index) {
    Point anchor(model.dim());
    std::copy_n(&uncertainty.anchors(wave_index), model.dim(), anchor.data());
    return make_form(get_row_vector(vectors, row), anchor, scale);
  };
  Tile tile(points.rows(), 2 * (wave_count + tangent_count) + remainder_basis.cols());
  tile.resize(points.rows());
  std::vector<Form> forms(wave_count);
  for (Index j = 0; j < wave_count; ++j) forms[j] = make_anchored_form(uncertainty.vectors, j, j);
  fill_wave_columns(points, forms, tile);
  Index column = 2 * wave_count;
  for (Index l = 0; l < tangent_count; ++l, column += 2) {
    const Index j = uncertainty.owners[l];
    fill_derivative(points, make_anchored_form(uncertainty.tangents, l, j).data(), tile.col(2 * j),
                    tile.col(2 * j + 1), tile.col(column), tile.col(column + 1));
  }
  forms.resize(remainder_basis.cols() / 2);
  for (Index j = 0; j < std::ssize(forms); ++j) {
    forms[j] =
        make_form(get_row_vector(model.remainder.wavevectors, j), Point::Zero(model.dim()), scale);
  }
  fill_wave_columns(points, forms, tile, column);
  remainder_basis = map_columns(tile, column, remainder_basis.cols());
  const ComplexMatrix joined = join_complex_columns(map_columns(tile, 0, column), model.is_real);
  const Index waves = (model.is_real ? 2 : 1) * wave_count;
  ComplexMatrix functions = ComplexMatrix::Ones(points.rows(), joined.cols() + basis - waves);
  functions.leftCols(waves) = joined.leftCols(waves);
  functions.rightCols(joined.cols() - waves) = joined.rightCols(joined.cols() - waves);
  return functions;
}

}  // namespace

void add_standard_errors(const std::vector<Index>& rows, PlaneWaveModel& model) {
  const Uncertainty& uncertainty = model.uncertainty;
  const Index wave_count = model.n_waves();
  const Index dim = model.dim();
  const ComplexMatrix tangent_root = to_matrix(uncertainty.tangent_root);
  SPANFIT_ASSERT(std::ssize(rows) == wave_count);
  // The deviations of each wavevector, and of the logarithm of each wave at the origin.
  ComplexMatrix deviations = ComplexMatrix::Zero(wave_count * dim, tangent_root.cols());
  ComplexMatrix phase_deviations = ComplexMatrix::Zero(wave_count, tangent_root.cols());
  for (Index l = 0; l < tangent_root.rows(); ++l) {
    const Index j = uncertainty.owners[l];
    for (Index a = 0; a < dim; ++a) {
      const Complex component = uncertainty.tangents(l, a);
      const double distance = model.origin[a] - model.centre[a] - uncertainty.anchors(j, a);
      add_scaled_row(component, tangent_root, l, deviations, rows[j] * dim + a);
      add_scaled_row(kI * component * distance, tangent_root, l, phase_deviations, j);
    }
  }
  model.wavevector_stderr = Array<Complex>(wave_count, dim);
  for (Index j = 0; j < wave_count; ++j) {
    bool is_mirrored = false;
    for (Index a = 0; a < dim; ++a) {
      is_mirrored = is_mirrored ||
                    uncertainty.vectors(j, a).real() * model.wavevectors(rows[j], a).real() < 0.0;
    }
    for (Index a = 0; a < dim; ++a) {
      const Index row = rows[j] * dim + a;
      for (Index p = 0; p < deviations.cols() && is_mirrored; ++p)
        deviations(row, p) = -std::conj(deviations(row, p));
      const auto [real_variance, imag_variance] = compute_row_energies(deviations, row);
      model.wavevector_stderr(rows[j], a) = {std::sqrt(real_variance), std::sqrt(imag_variance)};
    }
  }
  model.wavevector_root = to_array(deviations);

  model.amplitude_stderr = model.phase_stderr = Array<double>(wave_count, model.n_columns());
  const std::vector<ColumnGroup> groups = group_columns(model.wavenumber, model.n_columns());
  for (std::size_t g = 0; g < groups.size() && wave_count > 0; ++g) {
    const ComplexMatrix root = to_matrix(uncertainty.blocks[g].root);
    const ComplexMatrix coupling = to_matrix(uncertainty.blocks[g].coupling);
    const double scale = groups[g].scale / groups[0].scale;
    for (Index c = groups[g].first; c < groups[g].first + groups[g].count; ++c) {
      const ComplexMatrix coef_deviations =
          coupling * compute_derivative_weights(model, tangent_root, c);
      for (Index j = 0; j < wave_count; ++j) {
        const Complex amplitude = uncertainty.amplitudes(j, c);
        const Complex inverse = 1.0 / (amplitude == 0.0 ? 1e-150 : amplitude);
        // Relative errors: the real part is that of the amplitude, the imaginary that of the phase.
        double amplitude_variance = 0.0;
        double phase_variance = 0.0;
        for (Index p = 0; p < coef_deviations.cols(); ++p) {
          const Complex error = scale * phase_deviations(j, p) -
                                inverse * get_wave_entry(model, coef_deviations, j, p);
          amplitude_variance += square(error.real());
          phase_variance += square(error.imag());
        }
        for (Index p = 0; p < root.cols(); ++p) {
          const Complex error = inverse * get_wave_entry(model, root, j, p);
          // Complex noise changes the amplitude and the phase equally.
          amplitude_variance += model.is_real ? square(error.real()) : std::norm(error);
          phase_variance += model.is_real ? square(error.imag()) : std::norm(error);
        }
        const double size = amplitude == 0.0 ? 1e-150 : std::abs(model.coef(rows[j], c));
        model.amplitude_stderr(rows[j], c) = size * std::sqrt(amplitude_variance);
        model.phase_stderr(rows[j], c) = std::sqrt(phase_variance);
      }
    }
  }
}

}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

Array<Complex> PlaneWaveModel::predict_stderr(View<double> x, const Execution& execution) const {
  const ExecutionScope scope(execution);
  const Samples points = make_evaluation_points(*this, x);
  const ComplexMatrix tangent_root = to_matrix(uncertainty.tangent_root);
  const std::vector<ColumnGroup> groups = group_columns(wavenumber, n_columns());
  Array<Complex> errors(x.rows, n_columns());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const BlockUncertainty& block = uncertainty.blocks[g];
    const ComplexMatrix root = to_matrix(block.root);
    const ComplexMatrix coupling = to_matrix(block.coupling);
    const Matrix map = to_matrix(block.remainder_map);
    const ComplexMatrix overlap = to_matrix(block.remainder_overlap);
    const auto process_rows = [&](Index begin, Index rows) {
      Matrix remainder_basis(rows, map.rows());
      ComplexMatrix functions =
          evaluate_functions(*this, load_points(points, begin, rows),
                             groups[g].scale / groups[0].scale, root.rows(), remainder_basis);
      Vector variance = Vector::Zero(rows);
      if (map.size() > 0) {
        // The remainder adds its posterior variance, and absorbs part of the waves' errors.
        const Matrix mode_values = remainder_basis * map;
        for (Index c = 0; c < mode_values.cols(); ++c) {
          for (Index i = 0; i < rows; ++i) variance(i) += square(mode_values(i, c));
        }
        for (double& value : variance)
          value = square(block.remainder_level) * std::max(1.0 - value, 0.0);
        functions.noalias() -= ComplexMatrix(mode_values) * overlap;
      }
      const ComplexMatrix basis = functions.leftCols(root.rows());
      ComplexMatrix orthogonal_derivatives = functions.rightCols(coupling.cols());
      orthogonal_derivatives.noalias() -= basis * coupling;
      const ComplexMatrix coef_errors = basis * root;
      for (Index i = 0; i < rows; ++i) variance(i) += compute_row_product(coef_errors, i, i).real();
      for (Index c = groups[g].first; c < groups[g].first + groups[g].count; ++c) {
        const ComplexMatrix deviations =
            orthogonal_derivatives * compute_derivative_weights(*this, tangent_root, c);
        for (Index i = 0; i < rows; ++i) {
          const auto [real_variance, imag_variance] = compute_row_energies(deviations, i);
          errors(begin + i, c) = {std::sqrt(variance(i) + real_variance),
                                  is_real ? 0.0 : std::sqrt(variance(i) + imag_variance)};
        }
      }
    };
    constexpr Index kChunkRowCount = 256;
    const auto work =
        static_cast<double>(x.rows * (map.size() + (root.rows() + coupling.cols()) *
                                                       (50 + coupling.cols() * groups[g].count)));
    parallel_for(x.rows, choose_worker_count(4.0 * work, x.rows / kChunkRowCount),
                 [&](int, Index begin, Index end) {
                   for (; begin < end; begin += kChunkRowCount) {
                     check_cancellation();
                     process_rows(begin, std::min(kChunkRowCount, end - begin));
                   }
                 });
  }
  return errors;
}

}  // namespace spanfit
