// The box of coordinates that a figure shows.
#pragma once

#include <string>
#include <vector>

#include "report/plot/plot.h"
#include "spanfit/model_file.h"

namespace spanfit::internal::drawing {

struct Region {
  std::vector<Range> ranges;
  std::vector<std::string> names;
  std::vector<Index> shown;  ///< One or two axes. The others are fixed at their midpoints.
  double date_unit_seconds = 0.0;

  /// Whether an axis that is not shown has a nonzero range.
  bool is_slice() const;
  /// ", at z = 0.5" for a slice; otherwise empty.
  std::string describe_slice() const;
};

/// Shows the two axes with the largest nonzero ranges.
Region make_region(std::vector<Range> ranges, const Labels& labels);
/// The bounding box of `x` or, if it is empty, centre ± half_width.
Region make_region(View<double> x, const Numbers& centre, const Numbers& half_width,
                   const Labels& labels);

}  // namespace spanfit::internal::drawing
