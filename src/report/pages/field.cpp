#include "report/pages/field.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/runtime/check.h"
#include "report/pages/columns.h"
#include "report/plot/html.h"

namespace spanfit::internal::drawing {
namespace {

constexpr double kPointsPerCycle = 12;  // Enough for a polyline to look like a sinusoid.
constexpr double kMinCurvePoints = 500;
constexpr double kMaxCurvePoints = 1e5;  // Beyond this, a curve renders as a solid band.
constexpr double kMaxMapPoints = 480;    // Along each axis: two per pixel.
constexpr double kMinPointsPerCycle = 2.5;
// A curve with more than kMaxLegibleCycles also gets a close-up of kCloseUpCycles.
constexpr double kMaxLegibleCycles = 80;
constexpr double kCloseUpCycles = 30;

double count_cycles(const Region& region, const Numbers& frequency, Index axis) {
  const double cycles = frequency.empty() ? 0.0 : frequency[axis] * region.ranges[axis].get_span();
  return std::isfinite(cycles) ? cycles : 0.0;
}

Array<double> repeat_midpoint(const Region& region, Index count) {
  Array<double> points(count, std::ssize(region.ranges));
  for (Index i = 0; i < count; ++i) {
    for (Index a = 0; a < points.cols; ++a) points(i, a) = region.ranges[a].get_midpoint();
  }
  return points;
}

Axis make_region_axis(const Region& region, Index shown_index, Spacing spacing = Spacing::kTight) {
  return {region.names[region.shown[shown_index]], region.ranges[region.shown[shown_index]],
          spacing};
}

// The x axis of a curve. Timestamps are shown as days from the first date.
struct Abscissa {
  Axis axis;
  double origin = 0.0;
  double unit = 1.0;

  explicit Abscissa(const Region& region) : axis(make_region_axis(region, 0)) {
    constexpr double kSecondsPerDay = 86400;
    constexpr double kMaxDay = 3e6;  // Beyond the year 9999.
    const double day = std::floor(axis.range.low * region.date_unit_seconds / kSecondsPerDay);
    if (region.date_unit_seconds <= 0 || region.ranges.size() > 1) return;
    if (!(std::abs(day) < kMaxDay)) return;
    unit = kSecondsPerDay / region.date_unit_seconds;
    origin = day * unit;
    const std::chrono::year_month_day date(
        std::chrono::sys_days(std::chrono::days(static_cast<int>(day))));
    axis.label +=
        fmt::format(", in days from {}-{:02}-{:02} UTC", static_cast<int>(date.year()),
                    static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    axis.range = Range().add(to_axis_units({axis.range.low, axis.range.high}));
  }

  Numbers to_axis_units(Numbers x) const {
    for (double& number : x) number = (number - origin) / unit;
    return x;
  }
};

// Draws the field as a curve, over the samples (`x`, `data`) if there are any.
std::string draw_curve(const Region& region, const Field& field, const Numbers& x,
                       const Numbers& data, Size size, const std::string& caption) {
  const Index axis = region.shown[0];
  const double cycles = count_cycles(region, field.frequency, axis);
  const auto count =
      static_cast<Index>(std::clamp(kPointsPerCycle * cycles, kMinCurvePoints, kMaxCurvePoints));
  Array<double> points = repeat_midpoint(region, count);
  for (Index i = 0; i < count; ++i) {
    points(i, axis) =
        std::lerp(region.ranges[axis].low, region.ranges[axis].high, i / (count - 1.0));
  }
  const Numbers values = field.evaluate(points);
  const Abscissa abscissa(region);
  const bool is_thumbnail = size.width == kThumbnail.width;
  Plot plot(abscissa.axis, {is_thumbnail ? "" : field.name, Range().add(values).add(data)}, size);
  if (!data.empty()) {
    plot.add_dots(abscissa.to_axis_units(x), data, kBlue);
    plot.add_legend_entry("data", kBlue);
    plot.add_legend_entry("fit", kOrange);
  }
  plot.add_line(abscissa.to_axis_units(copy_column(points, axis)), values, kOrange,
                cycles > kMaxLegibleCycles ? 0.4 : 1.3);
  return plot.render(caption);
}

// Centres the close-up on the middle sample, so that it cannot fall in a gap of the record.
std::string draw_close_up(Region region, const Field& field, const Numbers& x,
                          const Numbers& data) {
  const Index axis = region.shown[0];
  const double cycles = count_cycles(region, field.frequency, axis);
  if (cycles <= kMaxLegibleCycles) return "";
  Range& range = region.ranges[axis];
  const double centre = x.empty() ? range.get_midpoint() : x[x.size() / 2];
  const double half_width = 0.5 * range.get_span() * kCloseUpCycles / cycles;
  range = {std::max(range.low, centre - half_width), std::min(range.high, centre + half_width)};
  Numbers window_x;
  Numbers window_data;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x[i] < range.low || x[i] > range.high) continue;
    window_x.push_back(x[i]);
    window_data.push_back(data[i]);
  }
  return draw_curve(region, field, window_x, window_data,
                    {kWide.width + Size().width, kWide.height}, "Close-up");
}

std::string draw_scatter(const Axis& axis, const Numbers& x, const std::string& name,
                         const Numbers& y, const std::string& caption) {
  Plot plot(axis, {name, Range().add(y).make_symmetric()});
  plot.add_line({axis.range.low, axis.range.high}, {0, 0}, kGrey, 1);
  plot.add_dots(x, y, kBlue);
  return plot.render(caption);
}

std::string draw_samples(const Region& region, View<double> x, const Numbers& values,
                         const Range& colours, const std::string& caption) {
  Plot plot(make_region_axis(region, 0, Spacing::kPadded),
            make_region_axis(region, 1, Spacing::kPadded), kMap, Layout::kMap);
  plot.add_coloured_dots(copy_column(x, region.shown[0]), copy_column(x, region.shown[1]), values,
                         ColourMap(colours));
  return plot.render(caption);
}

std::string draw_parity_plot(const Numbers& data, const Numbers& fit, const std::string& name) {
  const Range range = Range().add(data).add(fit);
  Plot plot({"fit", range}, {"data", range});
  plot.add_dots(fit, data, kBlue);
  plot.add_line({range.low, range.high}, {range.low, range.high}, kOrange, 1);
  return plot.render("Data against fit: " + name);
}

}  // namespace

MapGrid make_map_grid(const Region& region, const Numbers& frequency, Size size) {
  MapGrid grid;
  const auto count_grid_points = [&](Index axis) {
    const double cycles = count_cycles(region, frequency, axis);
    grid.is_aliased |= kMinPointsPerCycle * cycles > kMaxMapPoints;
    return static_cast<Index>(std::clamp(kPointsPerCycle * cycles,
                                         size.height * (size.height < kMap.height ? 0.4 : 0.8),
                                         kMaxMapPoints));
  };
  const Index x_axis = region.shown[0];
  const Index y_axis = region.shown[1];
  grid.cols = count_grid_points(x_axis);
  grid.rows = count_grid_points(y_axis);
  grid.points = repeat_midpoint(region, grid.rows * grid.cols);
  for (Index i = 0; i < grid.points.rows; ++i) {
    const Index row = i / grid.cols;
    const Index col = i % grid.cols;
    grid.points(i, x_axis) =
        std::lerp(region.ranges[x_axis].low, region.ranges[x_axis].high, (col + 0.5) / grid.cols);
    grid.points(i, y_axis) =
        std::lerp(region.ranges[y_axis].high, region.ranges[y_axis].low, (row + 0.5) / grid.rows);
  }
  return grid;
}

std::string draw_map(const Region& region, const MapGrid& grid, Numbers values,
                     const std::string& name, Size size, Range colours) {
  SPANFIT_ASSERT(std::ssize(values) == grid.rows * grid.cols);
  if (colours.empty()) colours.add(values);
  Array<double> image(grid.rows, grid.cols);
  image.data = std::move(values);
  Plot plot(make_region_axis(region, 0), make_region_axis(region, 1), size, Layout::kMap);
  plot.add_image(image, ColourMap(colours), true);
  return plot.render(name + region.describe_slice() +
                     (grid.is_aliased ? " (aliased: the waves are shorter than a pixel)" : ""));
}

std::string draw_field(const Region& region, const Field& field, bool is_thumbnail) {
  if (region.shown.size() == 1) {
    if (is_thumbnail) return draw_curve(region, field, {}, {}, kThumbnail, field.name);
    return draw_curve(region, field, {}, {}, kWide, field.name) +
           draw_close_up(region, field, {}, {});
  }
  const Size size = is_thumbnail ? kThumbnailMap : kMap;
  const MapGrid grid = make_map_grid(region, field.frequency, size);
  return draw_map(region, grid, field.evaluate(grid.points), field.name, size);
}

std::string draw_comparison(const Region& region, const Field& field, View<double> x,
                            const Numbers& data) {
  SPANFIT_ASSERT(std::ssize(data) == x.rows);
  const Numbers fit = field.evaluate(x);
  Numbers residual(data.size());
  std::ranges::transform(data, fit, residual.begin(), std::minus());
  const std::string residual_caption = "Residual: data − fit";
  if (region.shown.size() == 1) {
    const Numbers coordinates = copy_column(x, region.shown[0]);
    const Abscissa abscissa(region);
    return make_figure_row(
        draw_curve(region, field, coordinates, data, kWide, "Data and fit: " + field.name) +
        draw_scatter(abscissa.axis, abscissa.to_axis_units(coordinates), "residual", residual,
                     residual_caption) +
        draw_close_up(region, field, coordinates, data));
  }
  const Range colours = Range().add(data);
  const MapGrid grid = make_map_grid(region, field.frequency, kMap);
  const std::string map = draw_map(region, grid, field.evaluate(grid.points), "Fit: " + field.name,
                                   kMap, region.is_slice() ? Range() : colours);
  if (region.is_slice()) {  // Too few samples lie in a slice to map them.
    return make_figure_row(draw_parity_plot(data, fit, field.name) + map +
                           draw_scatter(make_count_axis("sample", x.rows), make_sequence(x.rows),
                                        "residual", residual, residual_caption));
  }
  return make_figure_row(
      draw_samples(region, x, data, colours, "Data: " + field.name) + map +
      draw_samples(region, x, residual, Range().add(residual).make_symmetric(), residual_caption));
}

}  // namespace spanfit::internal::drawing
