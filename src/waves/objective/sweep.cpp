#include "waves/objective/sweep.h"

#include "core/runtime/check.h"
#include "core/runtime/parallel.h"
#include "waves/cuda/device_samples.h"
#include "waves/data/symbol.h"
#include "waves/objective/grid_gram.h"

namespace spanfit::internal {
namespace {

constexpr Index kPanelTargets = 256;

/// Prefetches the start of the rows [first, last), if the table is too large for the cache.
void prefetch_rows(View<double> table, Index first, Index last) {
  constexpr Index kCachedRows = 32768;
  constexpr Index kCacheLine = 8;
  if (table.rows < kCachedRows || table.row_stride <= 0) return;
  const Index step = std::max<Index>(1, kCacheLine / table.row_stride);
  for (Index i = first; i < std::min(last, table.rows); i += step)
    __builtin_prefetch(&table(i), 0, 2);
}

/// Fills tiles. It copies what it needs from the field, so it can outlive it.
struct TileFiller {
  const Samples* samples;
  Values values;
  std::vector<Form> waves = {};
  std::vector<Index> self_conjugate_waves = {};
  std::vector<std::pair<Index, Form>> derivatives = {};
  bool has_intercept = false;
  /// For the rows of an equation: the monomials of each wave, then their derivative along each
  /// tangent.
  ComplexMatrix monomials = {};

  TileFiller(const Samples& samples, const ColumnGroup& group, const Field& field,
             std::span<const Tangent> tangents)
      : samples(&samples),
        values(samples.y.columns(group.first, group.count)),
        has_intercept(field.intercept.size() > 0) {
    waves.reserve(field.waves.size());
    for (const Wave& wave : field.waves) {
      if (wave.is_self_conjugate) self_conjugate_waves.push_back(std::ssize(waves));
      waves.push_back(make_form(wave.vector, wave.anchor, group.scale * field.wavenumber_scale));
    }
    derivatives.reserve(tangents.size());
    for (const Tangent& tangent : tangents) {
      derivatives.emplace_back(tangent.wave,
                               make_form(tangent.direction, field.waves[tangent.wave].anchor,
                                         group.scale * field.wavenumber_scale));
    }
    if (!samples.symbol) return;
    const Index terms = samples.symbol->get_term_count();
    monomials.resize(terms, field.size() + std::ssize(tangents));
    Index column = 0;
    for (const Wave& wave : field.waves)
      monomials.col(column++) = compute_monomials(wave.vector, terms);
    for (const Tangent& tangent : tangents) {
      monomials.col(column++) =
          compute_monomial_derivatives(field.waves[tangent.wave].vector, tangent.direction, terms);
    }
  }

  Index count_basis_columns() const { return 2 * std::ssize(waves) + (has_intercept ? 1 : 0); }
  Index features() const { return count_basis_columns() + 2 * std::ssize(derivatives); }
  Index targets() const { return samples->get_part_count() * values.cols(); }

  void fill(const Tile& points, Index begin, Tile& tile) const {
    const double* root = points.col(samples->dim());
    for (Index j = 0; j < std::ssize(waves); ++j) {
      fill_wave(points, waves[j].data(), tile.col(2 * j), tile.col(2 * j + 1));
      // Prefetch the next tile's rows, a few with each wave.
      const Index next = begin + tile.rows();
      const Index first = next + tile.rows() * j / std::ssize(waves);
      const Index last = next + tile.rows() * (j + 1) / std::ssize(waves);
      prefetch_rows(samples->x, first, last);
      prefetch_rows(values.real, first, last);
    }
    for (const Index j : self_conjugate_waves) std::fill_n(tile.col(2 * j + 1), tile.rows(), 0.0);
    if (has_intercept) std::copy_n(root, tile.rows(), tile.col(2 * std::ssize(waves)));
    Index column = count_basis_columns();
    for (const auto& [j, form] : derivatives) {
      fill_derivative(points, form.data(), tile.col(2 * j), tile.col(2 * j + 1), tile.col(column),
                      tile.col(column + 1));
      column += 2;
    }
    if (samples->symbol) apply_symbol(begin, tile);
    fill_targets(root, begin, tile, column);
  }

  /// With the symbol σ, a wave w becomes σw, and its derivative σw′ + σ′w.
  void apply_symbol(Index begin, Tile& tile) const {
    const Index rows = tile.rows();
    const Matrix symbols = samples->symbol->evaluate(begin, rows, monomials);
    const auto multiply = [&](Index column, Index j) {
      double* real = tile.col(column);
      double* imag = tile.col(column + 1);
      const double* symbol_real = &symbols(0, 2 * j);
      const double* symbol_imag = &symbols(0, 2 * j + 1);
      for (Index i = 0; i < rows; ++i) {
        const double old_real = real[i];
        real[i] = symbol_real[i] * old_real - symbol_imag[i] * imag[i];
        imag[i] = symbol_real[i] * imag[i] + symbol_imag[i] * old_real;
      }
    };
    for (Index d = 0; d < std::ssize(derivatives); ++d) {
      const Index j = derivatives[d].first;
      const Index column = count_basis_columns() + 2 * d;
      multiply(column, j);
      const double* wave_real = tile.col(2 * j);
      const double* wave_imag = tile.col(2 * j + 1);
      const double* slope_real = &symbols(0, 2 * (std::ssize(waves) + d));
      const double* slope_imag = slope_real + rows;
      double* real = tile.col(column);
      double* imag = tile.col(column + 1);
      for (Index i = 0; i < rows; ++i)
        real[i] += slope_real[i] * wave_real[i] - slope_imag[i] * wave_imag[i];
      for (Index i = 0; i < rows; ++i)
        imag[i] += slope_real[i] * wave_imag[i] + slope_imag[i] * wave_real[i];
    }
    for (Index j = 0; j < std::ssize(waves); ++j) multiply(2 * j, j);
    for (Index i = 0; has_intercept && i < rows; ++i) {
      tile.col(2 * std::ssize(waves))[i] = samples->symbol->factors()(begin + i, 0).real();
    }
  }

  void fill_targets(const double* root, Index begin, Tile& tile, Index column) const {
    load_values(values, begin, tile, column, samples->get_part_count(), samples->value_scale);
    if (samples->weight.empty()) return;
    map_columns(tile, column, targets()).array().colwise() *=
        Eigen::Map<const Eigen::ArrayXd>(root, tile.rows());
  }

  /// A tile of all the targets would not stay in the cache, so they are taken a panel at a time.
  ReducedSystem reduce_by_panels(const RowSource& source, const Matrix& factors) const {
    const Index panels = (targets() + kPanelTargets - 1) / kPanelTargets;
    ReducedSystem system{Matrix(features(), features() + targets())};
    Vector target_energies(panels);
    const auto work = static_cast<double>(source.rows * targets() * (2 * features() + 16));
    parallel_for(panels, source.ranks ? 1 : choose_worker_count(work, panels),
                 [&](int, Index p, Index end) {
                   TileFiller part = *this;
                   for (RowSource rows = source; p < end; ++p) {
                     const Index first = p * kPanelTargets;
                     rows.targets = std::min(kPanelTargets, targets() - first);
                     part.values = values.columns(first / samples->get_part_count(),
                                                  rows.targets / samples->get_part_count());
                     const Matrix panel_factors = factors.middleCols(first, rows.targets);
                     rows.fill = [&](Index begin, Tile& tile) {
                       part.fill(load_points(*samples, begin, tile.rows()), begin, tile);
                       add_product(tile, panel_factors, rows.features);
                     };
                     const ReducedSystem panel_system =
                         reduce(rows, p == 0 ? ReductionKind::kGram : ReductionKind::kTargets);
                     if (p == 0)
                       system.cross.leftCols(features()) = panel_system.cross.leftCols(features());
                     system.cross.middleCols(features() + first, rows.targets) =
                         panel_system.cross.rightCols(rows.targets);
                     target_energies(p) = panel_system.target_energy;
                   }
                 });
    system.target_energy = target_energies.sum();
    return system;
  }

  ReducedSystem reduce_on_device(cuda::DeviceSamples& device_samples, Index first_target,
                                 const Matrix& factors) const {
    check_cancellation();
    ReducedSystem system{Matrix(features(), features() + targets())};
    system.target_energy =
        device_samples.reduce({waves, self_conjugate_waves, has_intercept, derivatives,
                               first_target, targets(), factors.data()},
                              system.cross.data());
    return system;
  }
};

}  // namespace

Form make_form(const ComplexPoint& vector, const Point& anchor, double scale) {
  Form form;
  for (Index a = 0; a < vector.size(); ++a) form[a] = scale * vector(a);
  form[vector.size()] = -scale * bilinear(vector, anchor);
  return form;
}

void fill_wave_columns(const Tile& points, std::span<const Form> forms, Tile& tile, Index first) {
  SPANFIT_ASSERT(first + 2 * std::ssize(forms) <= tile.cols());
  for (const Form& form : forms) {
    fill_wave(points, form.data(), tile.col(first), tile.col(first + 1));
    first += 2;
  }
}

Tile load_points(const Samples& samples, Index begin, Index rows) {
  SPANFIT_ASSERT(begin >= 0 && begin + rows <= samples.rows() &&
                 samples.centre.size() == samples.dim());
  const Index dim = samples.dim();
  Tile points(rows, dim + 1, 0);
  points.resize(rows);
  load_values(samples.x, begin, points, 0, 1);
  const auto column = [&](Index a) {
    return Eigen::Map<Vector, Eigen::Aligned64>(points.col(a), rows);
  };
  for (Index a = 0; a < dim; ++a) column(a).array() -= samples.centre(a);
  auto root = column(dim);
  if (samples.weight.empty()) {
    root.setOnes();
  } else {
    load_values(samples.weight, begin, points, dim, 1);
    root = root.cwiseSqrt();
  }
  return points;
}

Block sweep(const Samples& samples, const ColumnGroup& group, const Field& field,
            std::span<const Tangent> tangents, double ridge, cuda::DeviceSamples* device_samples) {
  SPANFIT_ASSERT(group.first >= 0 && group.first + group.count <= samples.columns());
  TileFiller filler(samples, group, field, tangents);
  Block block;
  block.source.rows = samples.rows();
  block.source.ranks = samples.ranks;
  block.source.remote_row_count = samples.remote_row_count;
  block.source.features = filler.features();
  block.source.targets = filler.targets();
  block.n_basis = filler.count_basis_columns() / samples.get_part_count();
  block.ridge.setConstant(block.n_basis, ridge);
  if (filler.has_intercept) block.ridge(block.n_basis - 1) = 0.0;
  block.source.single_tile = group.whitener.has_value();
  if (device_samples && !samples.symbol && !group.whitener && filler.features() > 0) {
    block.compute_gram_system = [filler, device_samples,
                                 first = samples.get_part_count() *
                                         group.first](const Matrix& factors) {
      return filler.reduce_on_device(*device_samples, first, factors);
    };
  } else if (filler.targets() > 2 * kPanelTargets && !group.whitener) {
    block.compute_gram_system = [filler, source = block.source](const Matrix& factors) {
      return filler.reduce_by_panels(source, factors);
    };
  } else if (samples.is_grid && !group.whitener && filler.self_conjugate_waves.empty() &&
             field.size() > 0) {
    block.cached_gram =
        compute_grid_gram(samples, filler.waves, filler.has_intercept, filler.derivatives);
  }
  block.source.fill = [filler = std::move(filler), whitener = group.whitener](Index begin,
                                                                              Tile& tile) {
    filler.fill(load_points(*filler.samples, begin, tile.rows()), begin, tile);
    if (whitener) whitener->apply(tile, 0, tile.cols(), 0.5);
  };
  return block;
}

std::shared_ptr<cuda::DeviceSamples> copy_to_device(const Samples& samples) {
  constexpr Index kDoublesPerCopy = 1 << 18;  // Amortises the latency of a copy.
  constexpr double kCopyWork = 30.0;          // The time to copy a number, in multiply-adds.
  const TileFiller filler(samples, {0, samples.columns()}, {}, {});
  const Index point_columns = samples.dim() + 1;
  const Index width = point_columns + filler.targets();
  const Index capacity = std::max(Tile::kRowMultiple, kDoublesPerCopy / width);
  auto device_samples =
      cuda::allocate_device_samples(samples.rows(), samples.dim(), filler.targets());
  const int workers = choose_worker_count(kCopyWork * static_cast<double>(samples.rows() * width),
                                          samples.rows() / capacity);
  parallel_for(samples.rows(), workers, [&](int, Index begin, Index end) {
    Tile values(std::min(capacity, end - begin), filler.targets());
    for (; begin < end; begin += capacity) {
      check_cancellation();
      values.resize(std::min(capacity, end - begin));
      const Tile points = load_points(samples, begin, values.rows());
      filler.fill_targets(points.col(samples.dim()), begin, values, 0);
      const auto store = [&](const Tile& tile, Index column) {
        device_samples->store({tile.col(0), tile.rows(), tile.cols(), 1, tile.stride()}, begin,
                              column);
      };
      store(points, 0);
      store(values, point_columns);
    }
  });
  return device_samples;
}

Projection<Complex> project_group(const Samples& samples, const Block& block,
                                  const ComplexMatrix& guess, double negligible,
                                  bool ill_conditioned) {
  return samples.is_real()
             ? to_complex(project<double>(block, guess.real(), negligible, ill_conditioned))
             : project<Complex>(block, guess, negligible, ill_conditioned);
}

void sweep_residual(const Samples& samples, const ColumnGroup& group, const Field& field,
                    int workers, const ResidualReader& use, double whitening) {
  const TileFiller filler(samples, group, field, {});
  const ComplexMatrix coef = pack_coefficients(samples, group, field);
  const Matrix negated = samples.is_real() ? Matrix(-coef.real()) : Matrix(-to_real_factors(coef));
  const RowSource unfilled{samples.rows(), filler.features(), filler.targets(), [](Index, Tile&) {},
                           group.whitener.has_value()};
  for_each_tile(unfilled, unfilled.single_tile ? 1 : workers,
                [&](int worker, Index begin, Tile& tile) {
                  const Tile points = load_points(samples, begin, tile.rows());
                  filler.fill(points, begin, tile);
                  add_product(tile, negated, filler.features());
                  if (group.whitener)
                    group.whitener->apply(tile, filler.features(), filler.targets(), whitening);
                  use(worker, begin, points, tile, filler.features());
                });
}

Matrix compute_residual(const Samples& samples, const ColumnGroup& group, const Field& field,
                        double whitening) {
  Matrix residual(samples.rows(), group.count * samples.get_part_count());
  sweep_residual(
      samples, group, field, 1,
      [&](int, Index begin, const Tile&, Tile& tile, Index first) {
        residual.middleRows(begin, tile.rows()) = map_columns(tile, first, residual.cols());
      },
      whitening);
  return residual;
}

ComplexMatrix pack_coefficients(const Samples& samples, const ColumnGroup& group,
                                const Field& field) {
  const Index functions_per_wave = samples.get_functions_per_wave();
  const bool has_intercept = field.intercept.size() > 0;
  ComplexMatrix coef(functions_per_wave * field.size() + (has_intercept ? 1 : 0), group.count);
  for (Index c = 0; c < group.count; ++c) {
    for (Index j = 0; j < field.size(); ++j) {
      const Complex amplitude = field.waves[j].amplitude(group.first + c);
      if (samples.is_real()) {
        coef(2 * j, c) = amplitude.real();
        coef(2 * j + 1, c) = field.waves[j].is_self_conjugate ? 0.0 : -amplitude.imag();
      } else {
        coef(j, c) = amplitude;
      }
    }
    if (has_intercept) coef(coef.rows() - 1, c) = field.intercept(group.first + c);
  }
  return coef;
}

void set_amplitudes(const Samples& samples, const ColumnGroup& group, const ComplexMatrix& coef,
                    Field& field) {
  SPANFIT_ASSERT(coef.cols() == group.count &&
                 coef.rows() >= samples.get_functions_per_wave() * field.size());
  for (Index c = 0; c < group.count; ++c) {
    for (Index j = 0; j < field.size(); ++j) {
      field.waves[j].amplitude(group.first + c) =
          samples.is_real() ? coef(2 * j, c) - kI * coef(2 * j + 1, c) : coef(j, c);
    }
    if (field.intercept.size() > 0) {
      field.intercept(group.first + c) = coef(coef.rows() - 1, c).real();
    }
  }
}

ComplexMatrix join_complex_columns(const Matrix& parts, bool is_real) {
  if (is_real) return parts;
  return join_columns<Complex>(parts);
}

std::vector<DerivativeTerm> expand_derivative_terms(bool is_real,
                                                    std::span<const DerivativeTerm> wave_terms) {
  if (!is_real) return {wave_terms.begin(), wave_terms.end()};
  std::vector<DerivativeTerm> terms;
  for (const auto& [parameter, wave, column, factor] : wave_terms) {
    if (factor.real() != 0.0) {
      terms.push_back({parameter, 2 * wave, 2 * column, factor.real()});
      terms.push_back({parameter, 2 * wave + 1, 2 * column + 1, factor.real()});
    }
    if (factor.imag() != 0.0) {
      terms.push_back({parameter, 2 * wave, 2 * column + 1, -factor.imag()});
      terms.push_back({parameter, 2 * wave + 1, 2 * column, factor.imag()});
    }
  }
  return terms;
}

}  // namespace spanfit::internal
