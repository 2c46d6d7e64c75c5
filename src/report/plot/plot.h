// A figure with two axes. The size of its SVG is bounded, whatever the number of points.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/plot/raster.h"
#include "report/plot/scale.h"

namespace spanfit::internal::drawing {

using Numbers = std::vector<double>;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
inline constexpr Colour kBlue = 0x0072b2;
inline constexpr Colour kOrange = 0xd55e00;
inline constexpr Colour kGreen = 0x009e73;
inline constexpr Colour kGrey = 0x666666;

/// Size of a whole figure, in pixels. A page is three default figures wide.
struct Size {
  int width = 370;
  int height = 250;
};
inline constexpr Size kWide = {740, 250};
inline constexpr Size kThumbnail = {277, 160};
inline constexpr Size kMap = {370, 285};
inline constexpr Size kThumbnailMap = {277, 195};

enum class Layout {
  kChart,
  kMap,  ///< Equal axis scales up to kMaxAspectRatio, and a margin for a colour bar.
};

class Plot {
 public:
  Plot(const Axis& x, const Axis& y, Size size = {}, Layout layout = Layout::kChart);

  /// Non-finite points are skipped, and break the line.
  void add_line(const Numbers& x, const Numbers& y, Colour colour, double width = 1.5);
  void add_dots(const Numbers& x, const Numbers& y, Colour colour);
  /// Draws one marker, labelled with `text` unless that is empty.
  void add_marker(double x, double y, double radius, Colour colour, std::string_view text = {});
  /// Fills the frame, with row 0 of `values` at the top.
  void add_image(const Array<double>& values, const ColourMap& colours, bool smooth);
  void add_coloured_dots(const Numbers& x, const Numbers& y, const Numbers& values,
                         const ColourMap& colours);
  void add_legend_entry(std::string_view name, Colour colour);

  std::string render(std::string_view caption) const;

 private:
  /// Pixel offsets from the top left corner of the frame.
  double to_pixel_x(double x) const;
  double to_pixel_y(double y) const;
  /// Draws each point as a square of pixels, in one image that covers the frame.
  void rasterize_dots(const Numbers& x, const Numbers& y,
                      const std::vector<std::uint8_t>& colour_indices,
                      const std::vector<Colour>& palette, double radius);
  std::string render_axes() const;
  std::string render_colour_bar() const;

  Scale x_;
  Scale y_;
  Size size_;
  Layout layout_;
  Frame frame_;
  std::string marks_;
  std::string legend_;
  std::optional<ColourMap> colours_;
};

/// SVG elements, with coordinates in pixels. `anchor` is "start", "middle" or "end".
std::string make_svg_text(double x, double y, std::string_view anchor, std::string_view text);
std::string make_svg_line(double x0, double y0, double x1, double y1, Colour colour,
                          double width = 1);
std::string make_svg_dot(double x, double y, double radius, Colour colour);

/// The sequence 1, …, count, and an axis for it.
Numbers make_sequence(Index count);
Axis make_count_axis(std::string label, Index count);
/// Plots `numbers` against their index on a logarithmic axis. Empty if `numbers` is empty.
std::string draw_log_chart(const Numbers& numbers, std::string x_label, std::string y_label,
                           std::string_view caption);

}  // namespace spanfit::internal::drawing
