#include "waves/spectrum/evanescent_scan.h"

#include "core/runtime/check.h"
#include "waves/data/matrix_helpers.h"
#include "waves/objective/parameterization.h"
#include "waves/objective/sweep.h"
#include "waves/spectrum/candidates.h"
#include "waves/spectrum/direct_sums.h"

namespace spanfit::internal {
namespace {

/// Decays across the half width. Refinement reaches smaller ones from real candidates.
constexpr std::array kScannedDecays{2.0, 4.0, 8.0, 16.0, 32.0};
/// Rows where the envelope is below this fraction of its peak add little to a correlation.
constexpr double kEnvelopeTail = 0.03;
constexpr Index kEvanescentScanRowCount = 2048;

/// Unit vectors about `angle` apart.
Matrix make_unit_directions(Index dim, double angle) {
  constexpr double kMaxDirectionCount = 400.0;
  if (dim > 1) {
    angle = std::max(angle, 2.0 * std::pow(2.0 * static_cast<double>(dim) / kMaxDirectionCount,
                                           1.0 / static_cast<double>(dim - 1)));
  }
  return make_sphere_points(1.0, Point::Constant(dim, std::min(angle, 0.25)));
}

/// The rows within the envelope exp(−decay·u), with the residual multiplied by the normalised
/// envelope. With a symbol, also sets `gram` to that of its channels under the envelope.
FloatRows apply_envelope(const Tile& points, const Matrix& residual, const Samples& samples,
                         const Point& decay, ComplexMatrix& gram) {
  const Index dim = samples.dim();
  const Point peak = find_peak_corner(samples, decay);
  Tile envelope(points.rows(), 2);
  fill_wave(points, make_form(multiply_by_i(decay), peak, 1.0).data(), envelope.col(0),
            envelope.col(1));
  const Eigen::Map<const Vector> height(envelope.col(0), points.rows());
  const double min_height = kEnvelopeTail * height.maxCoeff();
  const double norm = height.norm();
  std::vector<Index> row_indices;
  for (Index i = 0; i < points.rows(); ++i) {
    if (height(i) > min_height) row_indices.push_back(i);
  }
  FloatRows rows{std::ssize(row_indices), {}, {}};
  for (const Index i : row_indices) {
    for (Index a = 0; a < dim; ++a) {
      rows.points.push_back(static_cast<float>(points.col(a)[i] / samples.half_width(a)));
    }
  }
  for (Index c = 0; c < residual.cols(); c += samples.get_part_count()) {
    for (const Index i : row_indices) {
      const double imag = samples.is_real() ? 0.0 : residual(i, c + 1);
      rows.values.push_back(static_cast<float>(residual(i, c) * height(i) / norm));
      rows.values.push_back(static_cast<float>(imag * height(i) / norm));
    }
  }
  if (samples.symbol) {
    ComplexMatrix weighted = select_matrix_rows(samples.symbol->channels(), row_indices);
    expand_to_channels(weighted, rows);
    for (Index c = 0; c < weighted.cols(); ++c) {
      for (Index i = 0; i < weighted.rows(); ++i) weighted(i, c) *= height(row_indices[i]) / norm;
    }
    gram = compute_adjoint(weighted) * weighted;
  }
  return rows;
}

}  // namespace

SpectralPeak scan_evanescent(const Problem& problem, const Fit& fit, std::mt19937_64& random) {
  SPANFIT_ASSERT(problem.space.is_sphere && problem.samples.dim() > 1);
  const Samples samples = problem.samples.get_global_row_count() > kEvanescentScanRowCount
                              ? draw_subsample(problem.samples, kEvanescentScanRowCount, random)
                              : problem.samples;
  const Index dim = samples.dim();
  const double k = problem.space.high;
  const double width = samples.half_width.maxCoeff();
  // Only the columns of the largest wavenumber are scanned, where the decay is strongest.
  const ColumnGroup& group = find_max_wavenumber_group(samples);
  const Matrix residual = compute_residual(samples, group, fit.field).normalized();
  const Tile points = load_points(samples, 0, samples.rows());

  SpectralPeak best{ComplexPoint::Zero(dim)};
  for (const double corner_decay : kScannedDecays) {
    const double rate = corner_decay / width;
    const double real_wavenumber = std::hypot(k, rate);
    const double angle = 1.5 / (real_wavenumber * width);
    const Matrix decay_directions = make_unit_directions(dim, angle);
    const Matrix tangent_directions = make_unit_directions(dim - 1, angle);
    for (Index f = 0; f < decay_directions.cols(); ++f) {
      const Point direction = decay_directions.col(f);
      const Point decay = rate * direction;
      const std::vector<ComplexPoint> tangents = make_tangent_basis(make_complex_point(direction));
      Matrix real_parts = Matrix::Zero(dim, tangent_directions.cols());
      for (Index e = 0; e < real_parts.cols(); ++e) {
        for (Index t = 0; t + 1 < dim; ++t) {
          for (Index a = 0; a < dim; ++a)
            real_parts(a, e) += real_wavenumber * tangents[t](a).real() * tangent_directions(t, e);
        }
      }
      const auto get_vector = [&](Index e) { return make_complex_point(real_parts.col(e), decay); };
      DirectSums sums(scale_matrix_rows(samples.half_width, real_parts),
                      samples.symbol ? samples.symbol->channels().cols() : group.count);
      ComplexMatrix gram;
      sums.add(apply_envelope(points, residual, samples, decay, gram));
      for (Index e = 0; e < real_parts.cols(); ++e) {
        double power = sums.compute_power(e);
        if (samples.symbol) {
          const SymbolTerms channel_weights =
              samples.symbol->compute_channel_weights(get_vector(e));
          double energy = 0.0;
          for (Index c = 0; c < gram.cols(); ++c) {
            for (Index r = 0; r < gram.rows(); ++r)
              energy += (std::conj(channel_weights(r)) * gram(r, c) * channel_weights(c)).real();
          }
          power =
              energy > 0.0 ? std::norm(sums.combine_channels(e, channel_weights)) / energy : 0.0;
        }
        const double cost_reduction = (samples.is_real() ? 2.0 : 1.0) * power * fit.cost();
        if (cost_reduction > best.cost_reduction) best = {get_vector(e), cost_reduction};
      }
    }
  }
  return best;
}

}  // namespace spanfit::internal
