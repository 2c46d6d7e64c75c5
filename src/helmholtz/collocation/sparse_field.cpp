#include "helmholtz/collocation/sparse_field.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

/// The root mean square wavenumber of the interior or the boundary residual of `sum`, whichever is
/// larger, from finite differences between perturbed points.
double estimate_residual_wavenumber(const Equation& equation, const WaveSum& sum) {
  constexpr Index kPoints = 512;
  // Below this relative residual, the differences are round-off.
  constexpr double kMinRelativeResidual = 1e-6;
  const CollocationPoints points = equation.make_points(kPoints, equation.wavenumber);
  const CollocationRows rows = equation.assemble_rows(points);
  const CollocationRows perturbed_rows = equation.assemble_rows(equation.perturb_points(points));
  const ComplexVector residual = compute_row_residual(rows, sum, equation.is_real);
  const ComplexVector change =
      compute_row_residual(perturbed_rows, sum, equation.is_real) - residual;
  const Vector distance = compute_row_norms(Matrix(perturbed_rows.x - rows.x));
  const auto estimate_for_block = [&](Index first, Index count, Index dim) {
    const double norm = compute_segment_norm(residual, first, count);
    if (!(norm > kMinRelativeResidual * compute_segment_norm(rows.values, first, count)))
      return 0.0;
    return std::sqrt(static_cast<double>(dim * count)) *
           compute_segment_norm(change, first, count) /
           (norm * distance.segment(first, count).norm());
  };
  const Index dim = rows.x.cols();
  return std::max(estimate_for_block(0, rows.interior_count, dim),
                  estimate_for_block(rows.interior_count, rows.boundary_count, dim - 1));
}

/// Sets `selected` to enough rows for `wave_count` waves, with the interior rows scaled to match
/// the others at the wavenumber `band`. Returns that scale.
double select_search_rows(const Equation& equation, Index wave_count, double band,
                          OperatorRows& selected) {
  constexpr Index kMinRows = 256;
  constexpr Index kRowsPerWave = 24;
  const Index count = kMinRows + kRowsPerWave * wave_count;
  CollocationRows rows = equation.assemble_rows(equation.make_points(count, band));
  const Index dim = rows.x.cols();
  const double symbol =
      square(band) * rows.factors.topRightCorner(rows.interior_count, dim * (dim + 1) / 2).norm();
  const double scale = 1.0 / std::max(1.0, 0.25 * symbol);
  rows.factors.topRows(rows.interior_count) *= scale;
  rows.values.head(rows.interior_count) *= scale;
  std::mt19937_64 random(count);
  std::vector<Index> kept;
  Index first = 0;
  for (const auto& [size, max_size] : {std::pair(rows.interior_count, rows.interior_count),
                                       {rows.boundary_count, count / 2},
                                       {rows.get_sample_count(), 4 * count}}) {
    const Index selected_count = std::min(size, max_size);
    for (Index i = 0; i < selected_count; ++i) {
      const Index begin = size * i / selected_count;
      kept.push_back(first + begin +
                     static_cast<Index>(random() % (size * (i + 1) / selected_count - begin)));
    }
    const double weight = std::sqrt(static_cast<double>(size) /
                                    static_cast<double>(std::max<Index>(1, selected_count)));
    rows.factors.middleRows(first, size) *= weight;
    rows.values.segment(first, size) *= weight;
    first += size;
  }
  selected = {gather_rows(rows.x, kept), gather_rows(rows.factors, kept),
              gather_rows(rows.values, kept)};
  return scale;
}

/// Waves that approximate a smooth field cluster or decay. Those of a sparse field mostly do
/// neither.
bool appears_sparse(const Equation& equation, const WaveSum& sum) {
  const Array<Complex>& vectors = sum.wavevectors;
  const auto get_phase_distance = [&](Index i, Index j, bool is_mirrored) {
    double total = 0.0;
    for (Index a = 0; a < vectors.cols; ++a) {
      const Complex other = is_mirrored ? -std::conj(vectors(j, a)) : vectors(j, a);
      total += std::norm((vectors(i, a) - other) * equation.half_width(a));
    }
    return std::sqrt(total);
  };
  constexpr double kMinPhaseDistance = 1.5 * kPi;
  Index atypical_count = 0;
  for (Index j = 0; j < sum.size(); ++j) {
    bool is_atypical = false;
    for (Index a = 0; a < vectors.cols; ++a)
      is_atypical = is_atypical || vectors(j, a).imag() != 0.0;
    for (Index i = 0; i < sum.size() && !is_atypical; ++i) {
      is_atypical =
          i != j && (get_phase_distance(i, j, false) < kMinPhaseDistance ||
                     (equation.is_real && get_phase_distance(i, j, true) < kMinPhaseDistance));
    }
    if (is_atypical) ++atypical_count;
  }
  const bool is_sparse = 2 * atypical_count <= sum.size();
  log_decision("sparse_search", "clustered_or_decaying_waves", static_cast<double>(atypical_count),
               0.5 * static_cast<double>(sum.size()), is_sparse ? "may be sparse" : "not sparse");
  return is_sparse;
}

/// Whether the source's kurtosis is too high for a sum of a few waves, which has about 3.
bool is_source_localised(const Equation& equation) {
  constexpr double kMaxKurtosis = 12.0;
  const CollocationRows& rows = equation.get_dense_rows();
  const Vector energy = compute_energy_fractions(rows.values.head(rows.interior_count));
  const double kurtosis = static_cast<double>(rows.interior_count) * energy.squaredNorm();
  log_decision("sparse_search", "source_kurtosis", kurtosis, kMaxKurtosis,
               kurtosis > kMaxKurtosis ? "not sparse" : "may be sparse");
  return kurtosis > kMaxKurtosis;
}

LearnedWaves learn_waves_as_subtask(const OperatorRows& rows, const WaveSearch& search) {
  const Subtask subtask("fit_waves_to_equation");
  return learn_waves(rows, search);
}

}  // namespace

SparseField find_sparse_field(const Equation& equation, double tol, bool exhaustive_search) {
  const double width = equation.half_width.maxCoeff();
  const double max_band = kMaxBandPhase.at(equation.centre.size() - 2) / width;
  // Add a margin, since the root mean square is uncertain and some waves lie above it.
  const auto choose_band = [&](double wavenumber) {
    return std::min(max_band, 1.25 * wavenumber + 10.0 / width);
  };
  // A real field may also get a constant term.
  const Index max_waves = std::clamp<Index>(
      equation.problem.options.max_waves - (equation.is_real ? 1 : 0), 1, kMaxSparseWaves);
  SparseField field;
  WaveSum sum;
  Index wave_limit = std::min(kInitialSparseWaves, max_waves);
  field.band =
      choose_band(std::max(equation.wavenumber, estimate_residual_wavenumber(equation, sum)));
  constexpr double kRoundOff = 30.0 * kEpsilon;
  const double max_coordinate = width + equation.centre.cwiseAbs().maxCoeff();
  const auto get_round_off = [&] { return kRoundOff * (1.0 + field.band * max_coordinate); };
  for (;;) {
    OperatorRows rows;
    // A sparse field can be fitted to round-off. This margin allows for the amplification of a
    // resonance.
    constexpr double kToleranceMargin = 1e-3;
    const double tolerance =
        kToleranceMargin * tol * select_search_rows(equation, wave_limit, field.band, rows);
    const LearnedWaves learned =
        learn_waves_as_subtask(rows, {.band = field.band,
                                      .tolerance = tolerance,
                                      .max_waves = wave_limit,
                                      .is_real = equation.is_real,
                                      .start = to_matrix(sum.wavevectors)});
    sum = learned.sum;
    const double max_residual = std::max(tolerance / kToleranceMargin, get_round_off());
    field.is_complete = learned.relative_residual <= max_residual;
    log_step("sparse_search", "max_waves = {}, band = {:.4g}: found {} waves", wave_limit,
             field.band, sum.size());
    log_decision("sparse_search", "residual", learned.relative_residual, max_residual,
                 field.is_complete ? "complete" : "incomplete");
    if (field.is_complete || !((exhaustive_search && wave_limit < kExhaustiveSearchWaves) ||
                               appears_sparse(equation, sum)))
      break;
    if (!exhaustive_search && is_source_localised(equation)) break;
    const double band = choose_band(estimate_residual_wavenumber(equation, sum));
    // With many waves of similar amplitude, none may be significant on so few rows.
    constexpr double kLargeResidual = 0.1;
    const bool needs_more_waves =
        sum.size() >= wave_limit ||
        (wave_limit <= kExhaustiveSearchWaves && learned.relative_residual > kLargeResidual);
    constexpr double kMinBandGrowth = 1.1;
    if (band > kMinBandGrowth * field.band) {
      field.band = band;
    } else if (!needs_more_waves || wave_limit == max_waves) {
      log_step("sparse_search", "stopped, since {}",
               needs_more_waves ? "the wave limit is reached"
                                : "neither more waves nor a wider band would help");
      break;
    }
    if (needs_more_waves) wave_limit = std::min(max_waves, 2 * wave_limit);
  }
  field.fit = validate_free_waves(equation, std::move(sum), field.band);
  field.is_exact =
      field.is_complete && field.fit.estimate.get_relative_residual() <= get_round_off();
  if (field.is_exact) {
    add_dense_residual(equation, field.fit);
    field.is_exact = field.fit.estimate.get_relative_residual() <= get_round_off();
  }
  return field;
}

}  // namespace spanfit::internal
