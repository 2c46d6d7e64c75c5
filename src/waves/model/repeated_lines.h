// Evaluates waves on points that repeat one line at many offsets, as those of any grid do. A wave
// there is its value on the first line times a factor for the offset, so the sum over the waves is
// a matrix product and needs few sines.
#pragma once

#include "waves/model/wave_sum.h"

namespace spanfit::internal {

struct RepeatedLine {
  Index length = 0;           ///< Zero if the points do not repeat. The last copy may be truncated.
  Point max_distance;         ///< From the centre, along each axis.
  bool is_symmetric = false;  ///< The line is symmetric about its midpoint.
};

RepeatedLine find_repeated_line(const Samples& points);

/// False if the points do not repeat, or if a factor for an offset could overflow.
bool can_sum_by_lines(const KernelWaveSum& sums, const RepeatedLine& line);

/// `out` has a column for each point.
void sum_by_lines(const KernelWaveSum& sums, const Samples& points, const RepeatedLine& line,
                  Eigen::Ref<Matrix> out);

}  // namespace spanfit::internal
