// Colour maps, and indexed-colour PNG images embedded in SVG.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/plot/scale.h"
#include "spanfit/array.h"

namespace spanfit::internal::drawing {

using Colour = std::uint32_t;  ///< 0xRRGGBB
/// Rows from the top. Zero is transparent, and p is the colour palette[p − 1].
using Pixels = Array<std::uint8_t>;

/// A rectangle within a figure, in pixels.
struct Frame {
  double left = 0.0;
  double top = 0.0;
  double width = 0.0;
  double height = 0.0;
};

/// An SVG element that stretches the pixels over the frame.
std::string make_image_element(const Pixels& pixels, const std::vector<Colour>& palette,
                               const Frame& frame, bool smooth);

/// Perceptually uniform: diverging about zero if the range has both signs, else sequential.
class ColourMap {
 public:
  explicit ColourMap(const Range& range);

  /// Zero for NaN. Values outside the range are clamped.
  std::uint8_t to_pixel(double number) const;
  const std::vector<Colour>& get_palette() const { return palette_; }
  const Scale& get_scale() const { return scale_; }

 private:
  Scale scale_;
  std::vector<Colour> palette_;
};

}  // namespace spanfit::internal::drawing
