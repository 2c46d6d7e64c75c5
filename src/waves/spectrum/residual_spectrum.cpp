#include "waves/spectrum/residual_spectrum.h"

#include "core/runtime/exchange.h"
#include "core/runtime/parallel.h"
#include "waves/objective/sweep.h"
#include "waves/spectrum/scan_kernels.h"

namespace spanfit::internal {
namespace {

/// Columns are scanned in sets whose sums take at most this many complex floats.
constexpr double kMaxSumsPerPass = 1 << 22;
/// Smaller sets stay in the cache, but each pass evaluates the fitted waves again.
constexpr double kCachedSums = 1 << 16;
constexpr double kMinColumnsPerPass = 16.0;
constexpr double kMaxColumnsPerPass = 128.0;
constexpr double kMaxFftSize = 1 << 27;

/// Approximate times in nanoseconds, to choose between the two methods.
double estimate_direct_time(double rows, double candidates, double columns) {
  return rows * candidates * (0.04 + 0.03 * columns);
}
double estimate_binned_time(double rows, double cells, double columns) {
  return columns * (2.0 * rows + 0.3 * cells * std::log2(cells));
}

}  // namespace

/// One pass over the residual, which is scaled to unit energy, weighted again and windowed.
class SpectrumEstimator::Pass {
 public:
  Pass(const Samples& samples, const Fit& fit, const Point& decay)
      : samples_(samples), fit_(fit), decay_(decay), total_(samples.dim()) {}

  /// Calls `use(worker, points, rows)` for each tile. The rows have only their values.
  void run(const ColumnGroup& group, int workers,
           const std::function<void(int, const Tile&, FloatRows&)>& use) {
    std::vector<Sums> sums(workers, Sums(samples_.dim()));
    std::vector<FloatRows> buffers(workers);
    sweep_residual(samples_, group, fit_.field, workers,
                   [&](int worker, Index begin, const Tile& points, Tile& tile, Index first) {
                     convert(points, tile, first, group, sums[worker], buffers[worker]);
                     if (samples_.symbol) {
                       expand_to_channels(
                           samples_.symbol->channels().middleRows(begin, tile.rows()),
                           buffers[worker]);
                     }
                     use(worker, points, buffers[worker]);
                   });
    if (samples_.ranks) sums = {sum_all_ranks(sums)};
    window_energy_ = 0.0;
    for (const Sums& part : sums) {
      window_energy_ += part.window;
      total_.energy += part.energy;
      total_.squares += part.squares;
      total_.moment += part.moment;
    }
    if (group.whitener) {  // The mean energy of a whitened wave of the band.
      window_energy_ = group.whitener->compute_noise_fractions().dot(group.whitener->modes->power) /
                       samples_.total_weight;
    }
    // The energy of a row of noise is a chi-square, whose mean square exceeds its squared mean.
    const auto terms = static_cast<double>(group.count * samples_.get_part_count());
    expected_squares_ += (1.0 + 2.0 / terms) / static_cast<double>(samples_.active_row_count) *
                         square(total_.energy - counted_energy_);
    counted_energy_ = total_.energy;
  }

  /// The columns of the rows that `run` gives.
  Index count_output_columns(const ColumnGroup& group) const {
    return samples_.symbol ? samples_.symbol->channels().cols() : group.count;
  }

  /// The channel weights of a candidate's symbol, normalised to unit energy.
  SymbolTerms compute_channel_weights(const Point& candidate) const {
    return samples_.symbol->compute_channel_weights(make_complex_point(candidate, decay_))
        .normalized();
  }

  double get_wavenumber_scale() const { return fit_.field.wavenumber_scale; }

  /// The factor from the power of the last run to a fraction of the cost.
  float get_normalizer() const {
    return static_cast<float>((samples_.is_real() ? 2.0 : 1.0) / std::max(window_energy_, 1e-30));
  }

  EnergyConcentration get_concentration() const {
    if (!(total_.energy > 0.0)) return {0.0, total_.moment};
    return {total_.squares / expected_squares_, total_.moment / total_.energy};
  }

 private:
  struct Sums {
    double window = 0.0;
    double energy = 0.0;
    double squares = 0.0;
    Point moment;
    explicit Sums(Index dim) : moment(Point::Zero(dim)) {}
  };

  Sums sum_all_ranks(const std::vector<Sums>& parts) const {
    std::vector<double> values(3 + samples_.dim());
    for (const Sums& part : parts) {
      values[0] += part.window;
      values[1] += part.energy;
      values[2] += part.squares;
      for (Index a = 0; a < samples_.dim(); ++a) values[3 + a] += part.moment(a);
    }
    sum_over_ranks(samples_.ranks, values);
    Sums total(samples_.dim());
    total.window = values[0];
    total.energy = values[1];
    total.squares = values[2];
    std::copy_n(&values[3], samples_.dim(), total.moment.data());
    return total;
  }

  void convert(const Tile& points, const Tile& tile, Index first, const ColumnGroup& group,
               Sums& sums, FloatRows& out) const {
    const Index n = tile.rows();
    const Index dim = samples_.dim();
    const double* window = points.col(dim);
    std::optional<Tile> envelope;
    if (!is_zero(decay_)) {
      const Point peak = find_peak_corner(samples_, decay_);
      window = envelope.emplace(n, 2).col(0);
      fill_wave(points, make_form(multiply_by_i(decay_), peak, group.scale).data(),
                envelope->col(0), envelope->col(1));
    }
    Eigen::ArrayXd normalised =
        Eigen::ArrayXd::Map(window, n) * (1.0 / std::sqrt(samples_.total_weight));
    sums.window += dot(normalised.data(), normalised.data(), n);
    const double unit = 1.0 / std::sqrt(std::max(fit_.cost(), 1e-290));
    out.rows = n;
    out.values.resize(2 * n * group.count);
    Eigen::ArrayXd energy = Eigen::ArrayXd::Zero(n);
    for (Index c = 0; c < group.count; ++c) {
      const Index real = first + samples_.get_part_count() * c;
      window_column({tile.col(real), samples_.is_real() ? nullptr : tile.col(real + 1), unit},
                    normalised.data(), n, &out.values[2 * n * c], energy.data());
    }
    sums.energy += energy.sum();
    sums.squares += dot(energy.data(), energy.data(), n);
    for (Index a = 0; a < dim; ++a) sums.moment(a) += dot(energy.data(), points.col(a), n);
  }

  const Samples& samples_;
  const Fit& fit_;
  const Point& decay_;
  Sums total_;
  double window_energy_ = 0.0;
  double expected_squares_ = 0.0;
  double counted_energy_ = 0.0;
};

SpectrumEstimator::SpectrumEstimator(const Samples& samples, Candidates candidates)
    : samples_(samples), candidates_(std::move(candidates)) {}

ResidualSpectrum SpectrumEstimator::estimate(const Fit& fit, const Point& decay) {
  const auto rows = static_cast<double>(samples_.get_global_row_count());
  const auto count = static_cast<double>(candidates_.size());
  const double cells = candidates_.fft_size.cast<double>().prod();
  Pass pass(samples_, fit, decay);
  PowerFractions power(candidates_.size(), 0.0F);
  Point bin_width = Point::Zero(samples_.dim());
  for (const ColumnGroup& group : samples_.groups) {
    const auto columns = static_cast<double>(pass.count_output_columns(group));
    // Whitening amplifies the noise outside the band, and binning would alias it into the band.
    const bool is_binned =
        !group.whitener && cells <= kMaxFftSize &&
        estimate_binned_time(rows, cells, columns) < estimate_direct_time(rows, count, columns);
    const double sums = is_binned ? cells : count;
    const auto max_column_count = static_cast<Index>(
        std::clamp(std::clamp(kCachedSums / sums, kMinColumnsPerPass, kMaxColumnsPerPass), 1.0,
                   std::max(1.0, kMaxSumsPerPass / sums)));
    for (Index a = 0; is_binned && a < samples_.dim(); ++a) {
      if (samples_.lattice_step(a) > 0.0 && candidates_.is_grid()) continue;
      bin_width(a) =
          2.0 * kPi / (candidates_.fft_step(a) * static_cast<double>(candidates_.fft_size(a)));
    }
    for (Index done = 0; done < group.count; done += max_column_count) {
      const ColumnGroup part{group.first + done, std::min(max_column_count, group.count - done),
                             group.scale, group.whitener};
      if (is_binned) {
        add_binned(pass, part, power);
      } else {
        add_direct(pass, part, power);
      }
    }
  }
  return {std::move(power), pass.get_concentration(), bin_width};
}

void SpectrumEstimator::add_direct(Pass& pass, const ColumnGroup& group,
                                   PowerFractions& power) const {
  const Index count = candidates_.size();
  Matrix phases(samples_.dim(), count);
  for (Index i = 0; i < count; ++i) {
    const Point candidate = candidates_.at(i);
    for (Index a = 0; a < samples_.dim(); ++a) {
      phases(a, i) =
          group.scale * pass.get_wavenumber_scale() * (candidate(a) * samples_.half_width(a));
    }
  }
  const double work = 3.0 * static_cast<double>(samples_.rows() * count * (1 + group.count));
  const int workers = choose_worker_count(work, samples_.rows() / Tile::kRowMultiple);
  std::vector<DirectSums> sums(workers, DirectSums(phases, pass.count_output_columns(group)));
  pass.run(group, workers, [&](int worker, const Tile& points, FloatRows& rows) {
    const Index dim = samples_.dim();
    rows.points.resize(rows.rows * dim);
    for (Index a = 0; a < dim; ++a) {
      const double inverse = 1.0 / samples_.half_width(a);
      for (Index i = 0; i < rows.rows; ++i) {
        // Rows of zero weight may lie outside the box.
        rows.points[i * dim + a] =
            std::clamp(static_cast<float>(points.col(a)[i] * inverse), -1.0F, 1.0F);
      }
    }
    sums[worker].add(rows);
  });
  for (int worker = 1; worker < workers; ++worker) sums[0].add(sums[worker]);
  sums[0].add_other_ranks(samples_.ranks);
  for (Index i = 0; i < count; ++i) {
    power[i] += pass.get_normalizer() *
                (samples_.symbol ? static_cast<float>(std::norm(sums[0].combine_channels(
                                       i, pass.compute_channel_weights(candidates_.at(i)))))
                                 : sums[0].compute_power(i));
  }
}

void SpectrumEstimator::add_binned(Pass& pass, const ColumnGroup& group, PowerFractions& power) {
  using Cell = std::complex<float>;
  const Index dim = samples_.dim();
  const GridIndex& size = candidates_.fft_size;
  const Index width = pass.count_output_columns(group);
  const Index cells = size.prod();
  const Point bins_per_unit = size.cast<double>() * candidates_.fft_step.array() / (2.0 * kPi);
  // Each worker has its own grid, which must be small compared with its rows.
  const double work = static_cast<double>(samples_.rows()) * 400.0;
  const int workers = choose_worker_count(work, samples_.rows() / (cells * width));
  grids_.resize(workers);
  for (FftCells& grid : grids_) grid.assign(cells * width, 0.0F);
  pass.run(group, workers, [&](int worker, const Tile& points, const FloatRows& rows) {
    std::vector<int> bin(points.padded_rows(), 0);
    for (Index a = 0; a < dim; ++a) {
      extend_bins(points.col(a), bins_per_unit(a), samples_.half_width(a) * bins_per_unit(a) + 0.5,
                  static_cast<int>(size(a)), points.padded_rows(), bin.data());
    }
    for (Index c = 0; c < width; ++c) {
      Cell* grid = grids_[worker].data() + c * cells;
      const float* values = rows.values.data() + 2 * c * rows.rows;
      for (Index i = 0; i < rows.rows; ++i) grid[bin[i]] += Cell(values[2 * i], values[2 * i + 1]);
    }
  });
  FftCells& grid = grids_[0];
  for (int worker = 1; worker < workers; ++worker) {
    std::ranges::transform(grid, grids_[worker], grid.begin(), std::plus());
  }
  std::vector<FftAxis> axes;
  for (Index a = 0; a < dim; ++a) {
    // Rows of no weight, which may lie outside the box, add nothing.
    const auto nonzero_count =
        static_cast<Index>(2.0 * samples_.half_width(a) * bins_per_unit(a)) + 2;
    const double max_wavenumber =
        candidates_.is_grid()
            ? static_cast<double>(candidates_.first(a) + candidates_.count(a)) * candidates_.step(a)
            : candidates_.list.row(a).maxCoeff();
    axes.push_back({size(a), std::min(size(a), nonzero_count),
                    std::lround(group.scale * pass.get_wavenumber_scale() * max_wavenumber /
                                candidates_.fft_step(a)) +
                        1});
  }
  transform_grids(grid.data(), width, axes, fft_scratch_);
  const auto get_bin = [&](double wavenumber, Index a) {
    const Index i = std::lround(group.scale * pass.get_wavenumber_scale() * wavenumber /
                                candidates_.fft_step(a)) %
                    size(a);
    return i < 0 ? i + size(a) : i;
  };
  // Every line of a grid has the same bins along the last axis.
  const Index line = candidates_.is_grid() ? candidates_.count(dim - 1) : 1;
  // Without rescaling those cells are consecutive, modulo the size.
  const bool is_contiguous =
      candidates_.is_grid() && !samples_.symbol && group.scale * pass.get_wavenumber_scale() == 1.0;
  std::vector<Index> last_axis_bins(is_contiguous ? 0 : line);
  const auto get_line_offset = [&](const Point& start) {
    Index offset = 0;
    for (Index a = 0; a + 1 < dim; ++a) offset = (offset + get_bin(start(a), a)) * size(a + 1);
    return offset;
  };
  const auto get_last_axis_bin = [&](const Point& start, Index i) {
    if (is_contiguous) return (get_bin(start(dim - 1), dim - 1) + i) % size(dim - 1);
    return get_bin(start(dim - 1) + static_cast<double>(i) * candidates_.step(dim - 1), dim - 1);
  };
  if (samples_.ranks) {  // The transform is linear, so ranks add up just the candidates' cells.
    std::vector<Index> cell_indices(candidates_.size());
    for (Index first = 0; first < candidates_.size(); first += line) {
      const Point start = candidates_.at(first);
      const Index offset = get_line_offset(start);
      for (Index i = 0; i < line; ++i)
        cell_indices[first + i] = offset + get_last_axis_bin(start, i);
    }
    std::vector<Cell> sums;
    sums.reserve(width * cell_indices.size());
    for (Index c = 0; c < width; ++c) {
      for (const Index index : cell_indices) sums.push_back(grid[c * cells + index]);
    }
    sum_over_ranks(samples_.ranks,
                   std::span(reinterpret_cast<float*>(sums.data()), 2 * sums.size()));
    for (Index c = 0, next = 0; c < width; ++c) {
      for (const Index index : cell_indices) grid[c * cells + index] = sums[next++];
    }
  }
  const float normalizer = pass.get_normalizer();
  for (Index first = 0; first < candidates_.size(); first += line) {
    const Point start = candidates_.at(first);
    const Index offset = get_line_offset(start);
    if (is_contiguous) {
      for (Index i = 0, at = get_bin(start(dim - 1), dim - 1); i < line; at = 0) {
        const Index count = std::min(line - i, size(dim - 1) - at);
        for (Index c = 0; c < width; ++c) {
          add_power(&grid[c * cells + offset + at], normalizer, count, &power[first + i]);
        }
        i += count;
      }
      continue;
    }
    for (Index i = 0; i < line && (first == 0 || line == 1); ++i)
      last_axis_bins[i] = get_last_axis_bin(start, i);
    if (samples_.symbol) {
      for (Index i = 0; i < line; ++i) {
        const SymbolTerms channel_weights = pass.compute_channel_weights(candidates_.at(first + i));
        Cell z = 0.0F;
        for (Index c = 0; c < width; ++c) {
          z += Cell(std::conj(channel_weights(c))) * grid[c * cells + offset + last_axis_bins[i]];
        }
        power[first + i] += normalizer * std::norm(z);
      }
      continue;
    }
    for (Index c = 0; c < width; ++c) {
      const Cell* cell = grid.data() + c * cells + offset;
      for (Index i = 0; i < line; ++i) {
        const Cell z = cell[last_axis_bins[i]];
        power[first + i] += normalizer * (z.real() * z.real() + z.imag() * z.imag());
      }
    }
  }
}

}  // namespace spanfit::internal
