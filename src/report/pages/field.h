// Draws a real function of position, with or without samples of it, as a curve, a map or a slice.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/pages/region.h"
#include "report/plot/plot.h"

namespace spanfit::internal::drawing {

struct Field {
  std::string name;
  std::function<Numbers(View<double>)> evaluate;
  /// Highest visible frequency along each axis, in cycles per unit. Empty for a smooth field.
  Numbers frequency = {};
};

/// The points at which a map is evaluated, in row-major order from the top.
struct MapGrid {
  Array<double> points;
  Index rows = 0;
  Index cols = 0;
  bool is_aliased = false;  ///< The grid undersamples the highest frequency.
};

MapGrid make_map_grid(const Region& region, const Numbers& frequency, Size size);
/// If `colours` is empty, the colour range is that of `values`.
std::string draw_map(const Region& region, const MapGrid& grid, Numbers values,
                     const std::string& name, Size size = kMap, Range colours = {});

/// Draws the field alone, as a thumbnail if `is_thumbnail`.
std::string draw_field(const Region& region, const Field& field, bool is_thumbnail = false);
/// Draws the data, the field and the residual. NaN data are skipped.
std::string draw_comparison(const Region& region, const Field& field, View<double> x,
                            const Numbers& data);

}  // namespace spanfit::internal::drawing
