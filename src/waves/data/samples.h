// The user's samples, which are read without copying.
#pragma once

#include <memory>
#include <optional>
#include <random>

#include "spanfit/ranks.h"
#include "waves/data/geometry.h"
#include "waves/data/whitener.h"

namespace spanfit::internal {

class Symbol;

/// Consecutive columns of y that have one wavenumber, and so one basis: a block of the problem.
struct ColumnGroup {
  Index first = 0;
  Index count = 0;
  double scale = 1.0;                     ///< Its wavenumber over the largest.
  std::optional<Whitener> whitener = {};  ///< Set while a diffuse remainder is fitted.
};

std::vector<ColumnGroup> group_columns(const std::vector<double>& wavenumber, Index column_count);

/// The rows of data.
struct SampleRows {
  View<double> x;  ///< Coordinates within the line, plane or space that the points span.
  Values y;
  View<double> weight;
  std::vector<ColumnGroup> groups;
  /// Set for the rows of an equation, which have one column and no weights.
  std::shared_ptr<const Symbol> symbol;
  double value_scale = 1.0;  ///< A power of two that scales y to about 1. Costs are in these units.
  Index active_row_count = 0;  ///< Rows of positive weight, on all ranks.
  double total_weight = 0.0;
  /// Owns the memory of the views that do not refer to the caller's.
  std::vector<std::shared_ptr<const Array<double>>> storage;

  /// Set if the views hold only this rank's rows.
  Ranks* ranks = nullptr;
  Index row_offset = 0;  ///< The number of rows on lower ranks.
  Index remote_row_count = 0;

  /// The rows in the views. Branch only on `get_global_row_count`, which is equal on all ranks.
  Index rows() const { return x.rows; }
  Index get_global_row_count() const { return x.rows + remote_row_count; }
  Index dim() const { return x.cols; }
  Index columns() const { return y.cols(); }
  bool is_real() const { return !y.is_complex(); }
  /// Real numbers per value.
  Index get_part_count() const { return y.is_complex() ? 2 : 1; }
  /// A real wave has two basis functions, its cosine and sine.
  Index get_functions_per_wave() const { return is_real() ? 2 : 1; }
  /// The number of real numbers measured.
  Index count_measurements() const { return active_row_count * columns() * get_part_count(); }
  double get_weight(Index row) const { return weight.empty() ? 1.0 : weight(row); }

  /// Moves `array` into `storage`, and returns a view of it.
  View<double> retain_array(Array<double> array);

  /// Replaces y by `table`, whose real and imaginary columns alternate if y is complex.
  void replace_values(Array<double> table);
};

/// Rows, with the geometry of the points of all ranks. A subsample keeps that of its source.
struct Samples : SampleRows, SampleGeometry {};

/// Validates the arguments and measures the geometry. A coordinate that varies by less than
/// `negligible_width` counts as constant. Lattices are detected only if `find_lattice`.
Samples make_samples(View<double> x, Values y, View<double> weight, double negligible_width,
                     bool find_lattice, Ranks* ranks = nullptr);

/// The rows of an equation. Keeps every axis, since derivatives act across a plane of points too.
Samples make_samples(View<double> x, Values y, std::shared_ptr<const Symbol> symbol);

inline double compute_separation(const Samples& samples, const ComplexPoint& a,
                                 const ComplexPoint& b) {
  return compute_separation(samples, samples.is_real(), a, b);
}

/// The root mean square of `ColumnGroup::scale` over the columns.
double compute_rms_wavenumber_scale(const SampleRows& samples);

/// The first group with the largest wavenumber.
const ColumnGroup& find_max_wavenumber_group(const SampleRows& samples);

/// Copies the rows of all ranks to this one.
Samples gather_samples(const Samples& samples);

/// Draws a stratified random sample of `row_count` rows. Every rank receives all of them.
Samples draw_subsample(const Samples& samples, Index row_count, std::mt19937_64& random);

}  // namespace spanfit::internal
