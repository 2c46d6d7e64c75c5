#include "report/pages/wave_plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/pages/columns.h"
#include "report/pages/region.h"
#include "report/plot/html.h"
#include "spanfit/wave_terms.h"

namespace spanfit::internal::drawing {
namespace {

constexpr Index kMaxLabelledWaves = 10;  // More labels would overlap.
// Ratio of largest to smallest amplitude above which the axis is logarithmic.
constexpr double kMaxLinearAmplitudeRatio = 50;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

std::string format_wave_label(Index wave) {
  return wave < kMaxLabelledWaves ? std::to_string(wave + 1) : "";
}

// The radius beyond a minimum of 2 pixels is proportional to the square root of the amplitude.
double compute_dot_radius(double amplitude, double max_amplitude) {
  return 2 + (max_amplitude > 0 ? 5 * std::sqrt(std::min(1.0, amplitude / max_amplitude)) : 0.0);
}

std::string draw_stems(const Axis& axis, const Numbers& positions, const Numbers& amplitudes,
                       std::string_view caption) {
  Range range = Range().add(amplitudes);
  const bool is_log = range.high > kMaxLinearAmplitudeRatio * range.low;
  Plot plot(axis,
            is_log ? make_log_axis("amplitude", amplitudes) : Axis{"amplitude", range.add(0.0)});
  for (Index j = std::ssize(positions) - 1; j >= 0; --j) {
    plot.add_line({positions[j], positions[j]}, {0, amplitudes[j]}, kBlue, 1);
    plot.add_marker(positions[j], amplitudes[j], 2.5, kBlue, format_wave_label(j));
  }
  return plot.render(caption);
}

// The radial coordinate is the amplitude in 2D, and the cosine of the elevation in 3D.
std::string draw_polar(const WaveTerms& terms, const Numbers& amplitudes) {
  const Size size;
  const double x = size.width / 2.0;
  const double y = size.height / 2.0;
  const double radius = y - 22;
  const auto to_pixel = [&](double degrees, double distance) {
    const Complex offset = distance * std::polar(1.0, degrees * kRadiansPerDegree);
    return std::pair{x + offset.real(), y - offset.imag()};
  };
  const bool is_3d = terms.elevation_deg.value.cols > 0;
  const double max_amplitude = Range().add(amplitudes).high;
  const Scale amplitude_scale(
      {"", {0, max_amplitude > 0 ? 1.1 * max_amplitude : 1.0}, Spacing::kTight});
  std::vector<Tick> rings = amplitude_scale.make_ticks(3);
  if (is_3d) rings = {{0.5, "60°"}, {std::cos(30 * kRadiansPerDegree), "30°"}};
  rings.push_back({1.0, ""});

  std::string svg;
  for (int degrees = -150; degrees <= 180; degrees += 30) {
    const auto [spoke_x, spoke_y] = to_pixel(degrees, radius);
    const auto [text_x, text_y] = to_pixel(degrees, radius + 12);
    svg += make_svg_line(x, y, spoke_x, spoke_y, 0xe0e0e0) +
           make_svg_text(x + 1.05 * (text_x - x), text_y, "middle", fmt::format("{}°", degrees));
  }
  for (const Tick& ring : rings) {
    if (ring.fraction == 0) continue;
    const auto [text_x, text_y] = to_pixel(-105, ring.fraction * radius);
    svg += fmt::format("<circle cx='{}' cy='{}' r='{:.1f}' fill='none' stroke='#{}'/>", x, y,
                       ring.fraction * radius, ring.text.empty() ? "888" : "ddd");
    svg += fmt::format("<g fill='#888'>{}</g>",
                       make_svg_text(text_x, text_y - 6, "middle", ring.text));
  }
  bool has_negative_elevation = false;
  for (Index j = std::ssize(amplitudes) - 1; j >= 0; --j) {
    const double elevation = is_3d ? terms.elevation_deg.value(j) : 0.0;
    const double radial_fraction = is_3d ? std::cos(elevation * kRadiansPerDegree)
                                         : amplitude_scale.to_fraction(amplitudes[j]);
    const auto [dot_x, dot_y] = to_pixel(terms.azimuth_deg.value(j), radial_fraction * radius);
    if (!std::isfinite(dot_x)) continue;
    const double marker_radius = is_3d ? compute_dot_radius(amplitudes[j], max_amplitude) : 3.5;
    has_negative_elevation |= elevation < 0;
    if (!is_3d) svg += make_svg_line(x, y, dot_x, dot_y, kBlue, 1.5);
    svg += make_svg_dot(dot_x, dot_y, marker_radius, elevation < 0 ? kOrange : kBlue) +
           make_svg_text(dot_x + marker_radius + 2, dot_y - 6, "start", format_wave_label(j));
  }
  if (has_negative_elevation)
    svg += make_svg_dot(8, 12, 3.5, kOrange) + make_svg_text(15, 12, "start", "elevation < 0");
  return make_figure(
      size.width, size.height,
      is_3d ? "Directions: azimuth and elevation" : "Directions: azimuth and amplitude", svg);
}

// Plots the two components of `vectors` with the largest ranges.
std::string draw_components(const SavedPlaneWaves& saved, const Array<double>& vectors,
                            const std::string& quantity, const Numbers& amplitudes) {
  std::vector<Range> ranges;
  for (Index a = 0; a < vectors.cols; ++a) {
    ranges.push_back(Range().add(copy_column(vectors, a)).make_symmetric());
  }
  std::vector<Index> shown = make_region(ranges, {}).shown;
  if (shown.size() == 1) shown = {0, std::max<Index>(shown[0], 1)};
  const auto make_axis = [&](Index a) {
    constexpr double kMarkerMargin = 1.1;
    return Axis{fmt::format("{} along {}", quantity, coordinate_name(saved, a)),
                {kMarkerMargin * ranges[a].low, kMarkerMargin * ranges[a].high}};
  };
  Plot plot(make_axis(shown[0]), make_axis(shown[1]));
  const double max_amplitude = Range().add(amplitudes).high;
  for (Index j = 0; j < vectors.rows; ++j) {
    plot.add_marker(vectors(j, shown[0]), vectors(j, shown[1]),
                    compute_dot_radius(amplitudes[j], max_amplitude), kBlue, format_wave_label(j));
  }
  return plot.render("Spectrum: larger dots are stronger waves");
}

}  // namespace

Numbers compute_rms_amplitudes(const PlaneWaveModel& model) {
  Numbers amplitudes(model.n_waves());
  for (Index j = 0; j < model.n_waves(); ++j) {
    for (Index col = 0; col < model.n_columns(); ++col) {
      amplitudes[j] = std::hypot(amplitudes[j], std::abs(model.local_coef(j, col)));
    }
    amplitudes[j] /= std::sqrt(model.n_columns());
  }
  return amplitudes;
}

std::string draw_waves(const SavedPlaneWaves& saved) {
  const PlaneWaveModel& model = saved.model;
  if (model.n_waves() == 0) return "";
  const WaveTerms terms = wave_terms(model);
  const Numbers amplitudes = compute_rms_amplitudes(model);
  const bool has_free_wavenumber = model.wavenumber.empty();
  if (!has_free_wavenumber && terms.azimuth_deg.value.cols > 0)
    return draw_polar(terms, amplitudes);
  if (!has_free_wavenumber && terms.angle_deg.value.cols > 0) {
    return draw_stems({"angle from the line, in degrees", {0, 180}},
                      copy_column(terms.angle_deg.value), amplitudes, "Directions");
  }
  const Array<double>& vectors = (has_free_wavenumber ? terms.frequency : terms.direction).value;
  if (model.dim() > 1) {
    return draw_components(saved, vectors, has_free_wavenumber ? "frequency" : "direction",
                           amplitudes);
  }
  const std::string unit = saved.labels.date_unit_seconds > 0
                               ? fmt::format("{} s", saved.labels.date_unit_seconds)
                               : "unit of " + coordinate_name(saved, 0);
  return draw_stems({has_free_wavenumber ? "frequency, in cycles per " + unit : "direction",
                     Range().add(vectors.data).add(0.0)},
                    vectors.data, amplitudes, "Spectrum");
}

std::string draw_rounds(const PlaneWaveSummary& summary) {
  const std::vector<Round>& history = summary.history;
  if (history.empty()) return "";
  Numbers residuals;
  for (const Round& round : history) residuals.push_back(round.relative_residual);
  const Index count = std::ssize(history);
  Plot plot(make_count_axis("round", count), make_log_axis("relative residual", residuals));
  plot.add_line(make_sequence(count), residuals, kGrey, 1);
  constexpr Index kMaxLabelledRounds = 16;  // More labels overlap.
  for (Index i = 0; i < count; ++i) {
    const Round& round = history[i];
    std::string change = round.born > 0 ? fmt::format("+{}", round.born) : "";
    if (round.pruned > 0) change += fmt::format("−{}", round.pruned);
    const auto round_number = static_cast<double>(i + 1);
    if (round.pruned > 0) plot.add_marker(round_number, residuals[i], 5, kOrange);
    const Colour marker_colour = round.born > 0 ? kGreen : round.pruned > 0 ? kOrange : kGrey;
    plot.add_marker(round_number, residuals[i], 3, marker_colour,
                    count <= kMaxLabelledRounds ? change : "");
  }
  plot.add_legend_entry(fmt::format("{} added", summary.born), kGreen);
  plot.add_legend_entry(fmt::format("{} pruned", summary.pruned), kOrange);
  return plot.render("Convergence");
}

}  // namespace spanfit::internal::drawing
