// Evaluates a fitted model.
#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "spanfit/plane_waves.h"
#include "waves/model/repeated_lines.h"

namespace spanfit::internal {
namespace {

Array<Complex> stack_rows(Array<Complex> waves, const Array<Complex>& remainder) {
  waves.data.insert(waves.data.end(), remainder.data.begin(), remainder.data.end());
  waves.rows += remainder.rows;
  return waves;
}

/// `out` has a column for each point.
void sum_by_tiles(const KernelWaveSum& sums, const Samples& points, Eigen::Ref<Matrix> out) {
  const Matrix factors = sums.make_real_factors();
  const auto fill = [&](Index begin, Tile& tile) {
    fill_wave_columns(load_points(points, begin, tile.rows()), sums.forms, tile);
    for (Index c = 0; c < factors.cols(); ++c) {
      std::fill_n(tile.col(factors.rows() + c), tile.rows(), sums.constant(c));
    }
    add_product(tile, factors, factors.rows());
  };
  const RowSource waves{out.cols(), factors.rows(), factors.cols(), fill};
  const auto work = static_cast<double>(factors.rows() * (20 + factors.cols()));
  for_each_tile(waves, choose_row_worker_count(waves, work), [&](int, Index begin, Tile& tile) {
    for (Index c = 0; c < factors.cols(); ++c) {
      out.row(c).segment(begin, tile.rows()) = map_columns(tile, factors.rows() + c, 1).transpose();
    }
  });
}

/// For many waves in 1D: Taylor polynomials on short intervals, whose cost per point is independent
/// of the wave count. Returns false, without writing, where that would be slower.
bool sum_by_taylor_series(const KernelWaveSum& sums, const Samples& points,
                          Eigen::Ref<Matrix> out) {
  // Within half a radian, the first omitted term is 2e-17 of the wave.
  constexpr double kHalfPhase = 0.5;
  constexpr Index kTermCount = 15;
  constexpr Index kWavesPerOutput = 12;           // The cost of one polynomial, in waves.
  constexpr double kMinPointsPerInterval = 16.0;  // Twice the cost of an interval, in points.
  const View<double> x = points.x;
  const Index width = out.rows();
  if (x.cols != 1 || sums.coef.rows() < kWavesPerOutput * width) return false;
  ComplexVector rates(sums.coef.rows());
  for (Index j = 0; j < rates.size(); ++j) rates(j) = kI * sums.forms[j][0];
  double low = kInfinity;
  double high = -kInfinity;
  for (Index i = 0; i < x.rows; ++i) {
    low = std::min(low, x(i) - points.centre(0));
    high = std::max(high, x(i) - points.centre(0));
  }
  const double step = 2.0 * kHalfPhase / rates.cwiseAbs().maxCoeff();
  const double interval_count = (high - low) / step + 2.0;
  if (!std::isfinite(step) ||
      !(kMinPointsPerInterval * interval_count < static_cast<double>(x.rows))) {
    return false;
  }

  const Index columns = sums.coef.cols();
  KernelWaveSum terms{sums.forms, ComplexMatrix(rates.size(), kTermCount * columns), sums.parts,
                      Vector::Zero(kTermCount * width)};
  std::copy_n(sums.constant.data(), width, terms.constant.data());
  std::copy_n(sums.coef.data(), sums.coef.size(), terms.coef.data());
  for (Index c = columns; c < kTermCount * columns; ++c) {
    const Index degree = c / columns;
    for (Index j = 0; j < rates.size(); ++j) {
      terms.coef(j, c) = step / static_cast<double>(degree) * rates(j) * terms.coef(j, c - columns);
    }
  }
  Vector centres(static_cast<Index>(interval_count));
  for (Index i = 0; i < centres.size(); ++i) centres(i) = low + static_cast<double>(i) * step;
  Samples centre_points;
  centre_points.x = View<double>(centres.data(), centres.size());
  centre_points.centre = Point::Zero(1);
  Matrix table = Matrix::Zero(kTermCount * width + 1, centres.size());
  sum_by_tiles(terms, centre_points, table.topRows(kTermCount * width));

  const double per_step = 1.0 / step;
  const int workers =
      choose_worker_count(static_cast<double>(x.rows * table.rows() * kTermCount), x.rows);
  parallel_for(x.rows, workers, [&](int, Index begin, Index end) {
    // Interleave several points, so that their Horner chains overlap.
    constexpr Index kInterleavedPointCount = 8;
    for (; begin < end; begin += kInterleavedPointCount) {
      std::array<const double*, kInterleavedPointCount> coefficients;
      std::array<double, kInterleavedPointCount> t;
      for (Index l = 0; l < kInterleavedPointCount; ++l) {
        const double u = x(std::min(begin + l, end - 1)) - points.centre(0);
        const Index interval = std::lrint((u - low) * per_step);
        coefficients[l] = &table(0, interval);
        t[l] = (u - centres(interval)) * per_step;
      }
      // Two outputs per vector. With an odd count, the last lane is unused.
      for (Index c = 0; c < width; c += 2) {
        std::array<Eigen::Array2d, kInterleavedPointCount> sum;
        sum.fill(Eigen::Array2d::Zero());
        for (Index p = kTermCount - 1; p >= 0; --p) {
#pragma GCC unroll 8
          for (Index l = 0; l < kInterleavedPointCount; ++l)
            sum[l] = sum[l] * t[l] + Eigen::Array2d::Map(coefficients[l] + p * width + c);
        }
        for (Index l = 0; l < std::min(kInterleavedPointCount, end - begin); ++l) {
          out(c, begin + l) = sum[l](0);
          if (c + 1 < width) out(c + 1, begin + l) = sum[l](1);
        }
      }
    }
  });
  return true;
}

/// Writes the field, or its gradient, in row-major order: one number per value if it is real.
void evaluate_model(const PlaneWaveModel& model, View<double> x, bool gradient, double* out) {
  const Samples points = make_evaluation_points(model, x);
  if (x.rows == 0) return;
  const Index dim = model.dim();
  const Array<Complex> vectors = stack_rows(model.wavevectors, model.remainder.wavevectors);
  const Array<Complex> amplitudes = stack_rows(model.local_coef, model.remainder.local_coef);

  const Index parts = model.is_real ? 1 : 2;
  const Index per_column = gradient ? dim : 1;
  const std::vector<ColumnGroup> groups = group_columns(model.wavenumber, model.n_columns());
  // With fewer waves or more outputs, the sines do not dominate the time.
  constexpr Index kMinWavesForLines = 4;
  constexpr Index kMaxOutputsForLines = 16;
  constexpr Index kMaxWavesForLines = 128;  // Above this, prefer the Taylor series.
  const RepeatedLine line =
      vectors.rows >= kMinWavesForLines ? find_repeated_line(points) : RepeatedLine();
  Eigen::Map<Matrix> all_outputs(out, parts * per_column * model.n_columns(), x.rows);
  for (const ColumnGroup& group : groups) {
    const double scale = group.scale / groups[0].scale;
    std::vector<Form> forms;
    for (Index j = 0; j < vectors.rows; ++j) {
      const ComplexPoint vector = get_row_vector(vectors, j);
      forms.push_back(make_form(vector, Point::Zero(dim), scale));
      forms.back()[dim] = kI * scale * compute_log_peak(model, vector);
    }
    ComplexMatrix coef(vectors.rows, group.count * per_column);
    for (Index c = 0; c < coef.cols(); ++c) {
      for (Index j = 0; j < coef.rows(); ++j) {
        coef(j, c) = amplitudes(j, group.first + c / per_column);
        if (gradient) coef(j, c) *= kI * scale * vectors(j, c % dim);
      }
    }
    const Index width = parts * coef.cols();
    KernelWaveSum sums{std::move(forms), std::move(coef), parts, Vector::Zero(width)};
    for (Index c = 0; c < width && model.is_real && !gradient; ++c) {
      sums.constant(c) = model.intercept[group.first + c];
    }
    auto outputs = all_outputs.middleRows(parts * per_column * group.first, width);
    const bool has_lines = width <= kMaxOutputsForLines && can_sum_by_lines(sums, line);
    if ((!has_lines || vectors.rows > kMaxWavesForLines) &&
        sum_by_taylor_series(sums, points, outputs))
      continue;
    if (has_lines) {
      sum_by_lines(sums, points, line, outputs);
    } else {
      sum_by_tiles(sums, points, outputs);
    }
  }
}

Array<Complex> evaluate_complex(const PlaneWaveModel& model, View<double> x, bool gradient,
                                const Execution& execution) {
  const ExecutionScope scope(execution);
  Array<Complex> field(x.rows, model.n_columns() * (gradient ? model.dim() : 1));
  if (!model.is_real) {
    evaluate_model(model, x, gradient, reinterpret_cast<double*>(field.data.data()));
    return field;
  }
  std::vector<double> real(field.data.size());
  evaluate_model(model, x, gradient, real.data());
  std::ranges::copy(real, field.data.begin());
  return field;
}

}  // namespace

}  // namespace spanfit::internal

namespace spanfit {

using namespace internal;

Array<Complex> PlaneWaveModel::directions() const {
  require(!wavenumber.empty(), "directions need a wavenumber; this model has free wavevectors");
  Array<Complex> result = wavevectors;
  for (Complex& component : result.data) component /= wavenumber[0];
  return result;
}

void PlaneWaveModel::predict_into(View<double> x, double* out, const Execution& execution) const {
  const ExecutionScope scope(execution);
  evaluate_model(*this, x, false, out);
}

Array<Complex> PlaneWaveModel::predict(View<double> x, const Execution& execution) const {
  return evaluate_complex(*this, x, false, execution);
}

Array<Complex> PlaneWaveModel::gradient(View<double> x, const Execution& execution) const {
  return evaluate_complex(*this, x, true, execution);
}

}  // namespace spanfit
