#include "report/plot/raster.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <new>

namespace spanfit::internal::drawing {
namespace {

// Odd, so that zero has its own colour. More levels are indistinguishable, and compress less.
constexpr int kColourLevels = 127;
// Equally spaced samples of viridis (van der Walt and Smith, CC0) and Moreland's cool-to-warm map.
using Stops = std::array<Colour, 9>;
constexpr Stops kSequential = {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                               0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
constexpr Stops kDiverging = {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd,
                              0xf5c4ad, 0xf49a7b, 0xde604d, 0xb40426};

bool needs_diverging_map(const Range& range) {
  // Fraction of the range needed on each side of zero, so that noise does not count.
  constexpr double kMinSignFraction = 0.1;
  return std::min(-range.low, range.high) >= kMinSignFraction * range.get_span();
}

std::string encode_big_endian(std::uint32_t number, int bytes = 4) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

std::string encode_png_chunk(const std::string& type, const std::string& contents) {
  const std::string body = type + contents;
  return encode_big_endian(contents.size()) + body +
         encode_big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string encode_png(const Pixels& pixels, const std::vector<Colour>& palette) {
  std::vector<Bytef> scanlines;
  for (Index row = 0; row < pixels.rows; ++row) {
    scanlines.push_back(0);  // No filter.
    scanlines.insert(scanlines.end(), &pixels(row), &pixels(row) + pixels.cols);
  }
  uLongf size = compressBound(scanlines.size());
  std::string compressed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(compressed.data()), &size, scanlines.data(),
               scanlines.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  compressed.resize(size);
  std::string colours = encode_big_endian(0xffffff, 3);
  for (const Colour colour : palette) colours += encode_big_endian(colour, 3);
  const std::string indexed_bytes("\x08\x03\0\0\0", 5);
  return "\x89PNG\r\n\x1a\n" +
         encode_png_chunk("IHDR", encode_big_endian(pixels.cols) + encode_big_endian(pixels.rows) +
                                      indexed_bytes) +
         encode_png_chunk("PLTE", colours) + encode_png_chunk("tRNS", encode_big_endian(0, 1)) +
         encode_png_chunk("IDAT", compressed) + encode_png_chunk("IEND", "");
}

std::string encode_base64(const std::string& bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < count; ++i) {
      bits |= static_cast<std::uint8_t>(bytes[first + i]) << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i)
      text += i > count ? '=' : kDigits[bits >> (18 - 6 * i) & 63];
  }
  return text;
}

}  // namespace

std::string make_image_element(const Pixels& pixels, const std::vector<Colour>& palette,
                               const Frame& frame, bool smooth) {
  return fmt::format(
      "<image x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' preserveAspectRatio='none'{} "
      "href='data:image/png;base64,{}'/>",
      frame.left, frame.top, frame.width, frame.height,
      smooth ? "" : " style='image-rendering:pixelated'",
      encode_base64(encode_png(pixels, palette)));
}

ColourMap::ColourMap(const Range& range)
    : scale_({"", needs_diverging_map(range) ? range.make_symmetric() : range, Spacing::kTight}) {
  const Stops& stops = needs_diverging_map(range) ? kDiverging : kSequential;
  for (int level = 0; level < kColourLevels; ++level) {
    const double position = level * (stops.size() - 1.0) / (kColourLevels - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    Colour colour = 0;
    for (const int shift : {0, 8, 16}) {
      const double from = stops[stop] >> shift & 255;
      const double to = stops[stop + 1] >> shift & 255;
      colour |= std::lround(std::lerp(from, to, position - static_cast<double>(stop))) << shift;
    }
    palette_.push_back(colour);
  }
}

std::uint8_t ColourMap::to_pixel(double number) const {
  if (std::isnan(number)) return 0;
  return 1 + std::lround(std::clamp(scale_.to_fraction(number), 0.0, 1.0) * (kColourLevels - 1));
}

}  // namespace spanfit::internal::drawing
