#include "report/plot/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/runtime/check.h"
#include "report/plot/html.h"

namespace spanfit::internal::drawing {
namespace {

// Pixels around the frame, for ticks, labels, the legend and the colour bar.
constexpr double kLeftMargin = 64;
constexpr double kTopMargin = 16;
constexpr double kBottomMargin = 38;
constexpr double kRightMargin = 18;
constexpr double kColourBarMargin = 72;
constexpr double kCharacterWidth = 6.2;
constexpr double kPixelsPerXTick = 75;
constexpr double kPixelsPerYTick = 42;
// Maximum aspect ratio at which a map keeps equal axis scales.
constexpr double kMaxAspectRatio = 5;
// More dots than this are rasterised, so that the SVG size does not depend on their count.
constexpr std::size_t kMaxVectorDots = 1500;
constexpr Colour kGridColour = 0xe8e8e8;

// Truncates `text` at a UTF-8 character boundary to fit a width of `pixels`.
std::string truncate_text(std::string text, double pixels) {
  auto length = static_cast<std::size_t>(pixels / kCharacterWidth);
  if (text.size() <= length) return text;
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length) + "…";
}

bool is_finite_point(double x, double y) { return std::isfinite(x) && std::isfinite(y); }

}  // namespace

std::string make_svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>", x, y + 4, anchor,
                     escape_html(text));
}

std::string make_svg_line(double x0, double y0, double x1, double y1, Colour colour, double width) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='#{:06x}' stroke-width='{}'/>",
                     x0, y0, x1, y1, colour, width);
}

std::string make_svg_dot(double x, double y, double radius, Colour colour) {
  return fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}' fill='#{:06x}'/>", x, y, radius,
                     colour);
}

Plot::Plot(const Axis& x, const Axis& y, Size size, Layout layout)
    : x_(x), y_(y), size_(size), layout_(layout) {
  const bool is_map = layout == Layout::kMap;
  frame_ = {kLeftMargin, kTopMargin,
            size.width - kLeftMargin - (is_map ? kColourBarMargin : kRightMargin),
            size.height - kTopMargin - kBottomMargin};
  const double aspect = x.range.get_span() / y.range.get_span();
  if (is_map && aspect < kMaxAspectRatio && aspect > 1 / kMaxAspectRatio) {
    frame_.width = std::min(frame_.width, frame_.height * aspect);
    frame_.height = frame_.width / aspect;
    size_.height = static_cast<int>(frame_.height + kTopMargin + kBottomMargin);
  }
}

// Coordinates are clamped to a few frame sizes, to keep the SVG numbers short.
double Plot::to_pixel_x(double x) const {
  return std::clamp(x_.to_fraction(x), -9.0, 9.0) * frame_.width;
}
double Plot::to_pixel_y(double y) const {
  return std::clamp(1 - y_.to_fraction(y), -9.0, 9.0) * frame_.height;
}

void Plot::add_line(const Numbers& x, const Numbers& y, Colour colour, double width) {
  std::string path;
  SPANFIT_ASSERT(x.size() == y.size());
  bool starts_segment = true;
  // Decimates each run of points within one pixel column to its first, last, minimum and maximum.
  for (std::size_t first = 0, end = 0; first < x.size(); first = end) {
    end = first + 1;
    if (!is_finite_point(x[first], y[first])) {
      starts_segment = true;
      continue;
    }
    const double column = std::floor(to_pixel_x(x[first]));
    std::size_t low = first;
    std::size_t high = first;
    for (; end < x.size() && std::isfinite(y[end]) && std::floor(to_pixel_x(x[end])) == column;
         ++end) {
      if (y[end] < y[low]) low = end;
      if (y[end] > y[high]) high = end;
    }
    std::size_t next = first;
    for (const std::size_t i : {first, std::min(low, high), std::max(low, high), end - 1}) {
      if (i < next) continue;
      path += fmt::format("{}{:.1f} {:.1f}", starts_segment ? 'M' : 'L', to_pixel_x(x[i]),
                          to_pixel_y(y[i]));
      starts_segment = false;
      next = i + 1;
    }
  }
  marks_ += fmt::format(
      "<path d='{}' fill='none' stroke='#{:06x}' stroke-width='{}' stroke-linejoin='round'/>", path,
      colour, width);
}

void Plot::rasterize_dots(const Numbers& x, const Numbers& y,
                          const std::vector<std::uint8_t>& colour_indices,
                          const std::vector<Colour>& palette, double radius) {
  Pixels pixels(std::lround(frame_.height), std::lround(frame_.width));
  const auto half_size = static_cast<Index>(radius);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!is_finite_point(x[i], y[i]) || colour_indices[i] == 0) continue;
    const auto col = static_cast<Index>(to_pixel_x(x[i]));
    const auto row = static_cast<Index>(to_pixel_y(y[i]));
    for (Index r = std::max<Index>(row - half_size, 0); r <= row + half_size && r < pixels.rows;
         ++r) {
      for (Index c = std::max<Index>(col - half_size, 0); c <= col + half_size && c < pixels.cols;
           ++c) {
        pixels(r, c) = colour_indices[i];
      }
    }
  }
  marks_ += make_image_element(pixels, palette, {0, 0, frame_.width, frame_.height}, true);
}

void Plot::add_dots(const Numbers& x, const Numbers& y, Colour colour) {
  SPANFIT_ASSERT(x.size() == y.size());
  const double radius = x.size() <= 60 ? 3.0 : x.size() <= 400 ? 2.0 : 1.3;
  if (x.size() > kMaxVectorDots) {
    const double half_size = x.size() > 4 * kMaxVectorDots ? 0.0 : radius;
    return rasterize_dots(x, y, std::vector<std::uint8_t>(x.size(), 1), {colour}, half_size);
  }
  std::string path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (is_finite_point(x[i], y[i]))
      path += fmt::format("M{:.1f} {:.1f}h0", to_pixel_x(x[i]), to_pixel_y(y[i]));
  }
  marks_ += fmt::format("<path d='{}' stroke='#{:06x}' stroke-width='{}' stroke-linecap='round'/>",
                        path, colour, 2 * radius);
}

void Plot::add_marker(double x, double y, double radius, Colour colour, std::string_view text) {
  if (!is_finite_point(x, y)) return;
  marks_ += make_svg_dot(to_pixel_x(x), to_pixel_y(y), radius, colour);
  if (text.empty()) return;
  const bool fits = to_pixel_x(x) + radius + kCharacterWidth * (1.0 + text.size()) < frame_.width;
  marks_ += make_svg_text(to_pixel_x(x) + (fits ? 1 : -1) * (radius + 2),
                          std::max(to_pixel_y(y) - 5, 7.0), fits ? "start" : "end", text);
}

void Plot::add_image(const Array<double>& values, const ColourMap& colours, bool smooth) {
  Pixels pixels(values.rows, values.cols);
  for (std::size_t i = 0; i < values.data.size(); ++i)
    pixels.data[i] = colours.to_pixel(values.data[i]);
  marks_ += make_image_element(pixels, colours.get_palette(), {0, 0, frame_.width, frame_.height},
                               smooth);
  colours_ = colours;
}

void Plot::add_coloured_dots(const Numbers& x, const Numbers& y, const Numbers& values,
                             const ColourMap& colours) {
  colours_ = colours;
  std::vector<std::uint8_t> colour_indices;
  colour_indices.reserve(values.size());
  for (const double value : values) colour_indices.push_back(colours.to_pixel(value));
  // At this radius, uniformly distributed dots approximately cover the frame.
  const double radius = std::min(6.0, 0.6 * std::sqrt(frame_.width * frame_.height / x.size()));
  if (x.size() > kMaxVectorDots)
    return rasterize_dots(x, y, colour_indices, colours.get_palette(), radius + 0.6);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (colour_indices[i] != 0)
      add_marker(x[i], y[i], radius, colours.get_palette()[colour_indices[i] - 1]);
  }
}

void Plot::add_legend_entry(std::string_view name, Colour colour) {
  legend_ += fmt::format("<tspan fill='#{:06x}'>\u2003● {}</tspan>", colour, escape_html(name));
}

std::string Plot::render_axes() const {
  const auto [left, top, width, height] = frame_;
  const double bottom = top + height;
  const bool has_grid = layout_ == Layout::kChart;
  std::string svg;
  for (const Tick& tick : x_.make_ticks(static_cast<int>(std::lround(width / kPixelsPerXTick)))) {
    const double x = left + tick.fraction * width;
    if (has_grid) svg += make_svg_line(x, top, x, bottom, kGridColour);
    svg += make_svg_line(x, bottom, x, bottom + 4, kGrey) +
           make_svg_text(x, bottom + 12, "middle", tick.text);
  }
  for (const Tick& tick : y_.make_ticks(static_cast<int>(std::lround(height / kPixelsPerYTick)))) {
    const double y = bottom - tick.fraction * height;
    if (has_grid) svg += make_svg_line(left, y, left + width, y, kGridColour);
    svg +=
        make_svg_line(left - 4, y, left, y, kGrey) + make_svg_text(left - 6, y, "end", tick.text);
  }
  svg += make_svg_text(left + width / 2, bottom + 28, "middle",
                       truncate_text(x_.format_label(), width + left));
  return svg + fmt::format("<g transform='rotate(-90)'>{}</g>",
                           make_svg_text(-top - height / 2, 8, "middle",
                                         truncate_text(y_.format_label(), height + 2 * top)));
}

std::string Plot::render_colour_bar() const {
  if (!colours_) return "";
  const Frame bar = {frame_.left + frame_.width + 8, frame_.top, 10, frame_.height};
  Pixels colour_indices(std::ssize(colours_->get_palette()), 1);
  std::iota(colour_indices.data.rbegin(), colour_indices.data.rend(), 1);
  std::string svg = make_image_element(colour_indices, colours_->get_palette(), bar, false);
  const double right = bar.left + bar.width;
  for (const Tick& tick :
       colours_->get_scale().make_ticks(static_cast<int>(bar.height / kPixelsPerYTick))) {
    const double y = bar.top + (1 - tick.fraction) * bar.height;
    svg += make_svg_line(right, y, right + 3, y, kGrey) +
           make_svg_text(right + 5, y, "start", tick.text);
  }
  const std::string offset = colours_->get_scale().format_label();
  return offset.empty() ? svg : svg + make_svg_text(size_.width - 2, 5, "end", "value" + offset);
}

std::string Plot::render(std::string_view caption) const {
  const std::string frame_attributes =
      fmt::format("x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}'", frame_.left, frame_.top,
                  frame_.width, frame_.height);
  // The nested svg element clips the marks without a clipPath id.
  return make_figure(size_.width, size_.height, caption,
                     fmt::format("{0}<svg {1}>{2}</svg><rect {1} fill='none' stroke='#888'/>{3}"
                                 "<text x='{4:.1f}' y='11' text-anchor='end'>{5}</text>",
                                 render_axes(), frame_attributes, marks_, render_colour_bar(),
                                 frame_.left + frame_.width, legend_));
}

Numbers make_sequence(Index count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1.0);
  return numbers;
}

Axis make_count_axis(std::string label, Index count) {
  return {std::move(label), {1.0, static_cast<double>(count)}, Spacing::kCount};
}

std::string draw_log_chart(const Numbers& numbers, std::string x_label, std::string y_label,
                           std::string_view caption) {
  if (numbers.empty()) return "";
  const Numbers indices = make_sequence(std::ssize(numbers));
  Plot plot(make_count_axis(std::move(x_label), std::ssize(numbers)),
            make_log_axis(std::move(y_label), numbers));
  plot.add_line(indices, numbers, kBlue, 1);
  plot.add_dots(indices, numbers, kBlue);
  return plot.render(caption);
}

}  // namespace spanfit::internal::drawing
