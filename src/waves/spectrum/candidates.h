// The real wavevectors that a scan tries.
#pragma once

#include "waves/data/problem.h"

namespace spanfit::internal {

using GridIndex = Eigen::Array<Index, Eigen::Dynamic, 1, Eigen::DontAlign, kMaxDim, 1>;

/// Points on a sphere, or the grid of integer multiples of `step` from `first` on.
struct Candidates {
  Point step;   ///< The distance between neighbours along each axis.
  Matrix list;  ///< (dim, count) on a sphere; empty for a grid.
  GridIndex first;
  GridIndex count;
  /// The periodic grid on which binning and an FFT give their spectrum.
  GridIndex fft_size;
  Point fft_step;

  bool is_grid() const { return count.size() > 0; }
  Index size() const { return is_grid() ? count.prod() : list.cols(); }
  /// The grid position of candidate `i`, and its inverse. The order is row-major.
  GridIndex position(Index i) const;
  Index index(const GridIndex& position) const;
  Point at(Index i) const;

  /// Calls `use(first, count)` for each line of the grid's points within `radius` of `middle`.
  template <class Use>
  void for_each_line_around(const GridIndex& middle, Index radius, const Use& use) const {
    GridIndex low(count.size());
    GridIndex end(count.size());
    for (Index a = 0; a < count.size(); ++a) {
      low(a) = std::max<Index>(middle(a) - radius, 0);
      end(a) = std::min(middle(a) + radius + 1, count(a));
    }
    const Index last = count.size() - 1;
    for (GridIndex cursor = low;;) {
      use(index(cursor), end(last) - low(last));
      Index a = last - 1;
      for (; a >= 0 && ++cursor(a) == end(a); --a) cursor(a) = low(a);
      if (a < 0) return;
    }
  }
};

/// Covers the problem's search space. With no band, scattered points are searched up to
/// `range_factor` times the Nyquist frequency of their mean spacing. Throws above the size limit.
Candidates make_candidates(const Problem& problem, double range_factor = 1.0);

/// A `range_factor` above 1 that is cheap to scan, or 1 if there is none. Irregular points have no
/// aliases, so they determine waves beyond their mean Nyquist frequency.
double find_extended_range_factor(const Problem& problem);

/// (dim, count): points on the sphere of this radius, about `step` apart along each axis. Reversing
/// their order negates them.
Matrix make_sphere_points(double radius, const Point& step);

}  // namespace spanfit::internal
