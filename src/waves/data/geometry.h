// The geometry of the sample points, and how well it resolves wavevectors.
#pragma once

#include "waves/data/field.h"

namespace spanfit::internal {

struct SampleGeometry {
  /// The bounding box of the points of positive weight.
  Point centre;
  Point half_width;
  /// The step of each coordinate that lies on a lattice, gaps allowed; else zero.
  Point lattice_step;
  bool is_grid = false;  ///< See `is_full_grid`.
  /// The user's coordinates are offset + frame · x. `frame` has orthonormal columns.
  Matrix frame;
  Vector offset;
  /// The maximum of |centre| / half_width, by which centring amplifies round-off.
  double offset_to_width_ratio = 0.0;
};

/// The number of axes whose coordinates lie on no lattice.
Index count_scattered_axes(const SampleGeometry& geometry);

/// Whether the points lie on a lattice, and `point_count` of them fill over 90% of it.
bool is_lattice_nearly_full(const SampleGeometry& geometry, Index point_count);

/// The shortest wavevector that takes the same values on the lattice.
Point find_lowest_alias(const SampleGeometry& geometry, Point wavevector);

/// Σ |vector| · half_width: a bound on the phase from the centre to a corner of the box.
double compute_corner_phase(const SampleGeometry& geometry, const ComplexPoint& vector);

/// Σ |Im vector| · half_width: the logarithm of the growth from the centre to a corner of the box.
double compute_corner_decay(const SampleGeometry& geometry, const ComplexPoint& vector);

/// The corner of the box at which exp(−decay·u) is largest.
Point find_peak_corner(const SampleGeometry& geometry, const Point& decay);

/// Half the extent, along each axis, of the part of the box where a wave is not negligible.
Point compute_wave_width(const SampleGeometry& geometry, const ComplexPoint& vector);

/// The phase difference of two waves across their width, in radians. They are resolved from about
/// π. For real data, k and −conj(k) are the same wave.
double compute_separation(const SampleGeometry& geometry, bool is_real, const ComplexPoint& a,
                          const ComplexPoint& b);

}  // namespace spanfit::internal
