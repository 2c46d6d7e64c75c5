// The report of a solved equation.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/pages/columns.h"
#include "report/pages/field.h"
#include "report/plot/html.h"

namespace spanfit::internal::drawing {
namespace {

constexpr int kArcSegments = 12;  // Per quadrant, for an error below 0.2 pixels.

// Margin drawn around the obstacles of an unbounded domain, relative to their extent.
constexpr double kExteriorMargin = 1.0;

Region make_solution_region(const SavedHelmholtz& saved) {
  const HelmholtzSolution& solution = saved.model;
  const bool is_unbounded = std::ranges::any_of(
      solution.cells, [](const Cell& cell) { return cell.outgoing.radius > 0; });
  double margin = 0.0;
  for (Index a = 0; a < solution.dim && is_unbounded; ++a) {
    margin = std::max(margin, kExteriorMargin * (solution.high[a] - solution.low[a]));
  }
  std::vector<Range> box(solution.dim);
  for (Index a = 0; a < solution.dim; ++a)
    box[a] = {solution.low[a] - margin, solution.high[a] + margin};
  return make_region(box, saved.labels);
}

Numbers get_solution_frequencies(const HelmholtzSolution& solution) {
  double wavenumber = 0.0;
  for (const Cell& cell : solution.cells) wavenumber = std::max(wavenumber, cell.wavenumber);
  return Numbers(solution.dim, wavenumber / (2 * std::numbers::pi));
}

std::string draw_solution_maps(const HelmholtzSolution& solution, Region region,
                               const Execution& execution) {
  std::vector<std::vector<Index>> planes = {{0, 1}};
  if (solution.dim == 3) planes = {{0, 1}, {0, 2}, {1, 2}};
  std::string html;
  for (const std::vector<Index>& plane : planes) {
    region.shown = plane;
    const MapGrid grid = make_map_grid(region, get_solution_frequencies(solution), kMap);
    const auto add_maps = [&](const Array<Complex>& field, const std::string& name) {
      if (solution.is_real) {
        html += draw_map(region, grid, copy_column_part(field, 0, false), name);
        return;
      }
      Numbers magnitude;
      for (const Complex value : field.data) magnitude.push_back(std::abs(value));
      html += draw_map(region, grid, copy_column_part(field, 0, false), name + ", real part");
      html += draw_map(region, grid, copy_column_part(field, 0, true), name + ", imaginary part");
      html += draw_map(region, grid, magnitude, name + ", magnitude", kMap,
                       Range().add(magnitude).add(0.0));
    };
    add_maps(solution.predict(grid.points, execution),
             solution.incident.empty() ? "u" : "Total field");
    if (!solution.incident.empty())
      add_maps(solution.scattered(grid.points, execution), "Scattered field");
  }
  return make_figure_row(html);
}

void draw_cell_outline(const Cell& cell, Plot& plot) {
  Numbers x;
  Numbers y;
  const auto add_point = [&](Complex point) {
    x.push_back(point.real());
    y.push_back(point.imag());
  };
  for (Index i = 0; i < cell.outline.rows; ++i) {
    const double* curve = &cell.outline(i);
    const Complex start(curve[0], curve[1]);
    const Complex end(curve[2], curve[3]);
    const Complex centre(curve[4], curve[5]);
    add_point(start);
    for (int step = 1; curve[6] > 0 && step < kArcSegments; ++step) {
      const double turning_angle = std::arg((end - centre) / (start - centre));
      add_point(centre + (start - centre) * std::polar(1.0, turning_angle * step / kArcSegments));
    }
    add_point(end);
    add_point(NAN);
  }
  for (int step = 0; cell.outgoing.radius > 0 && step <= 4 * kArcSegments; ++step) {
    add_point(cell.outgoing.centre +
              std::polar(cell.outgoing.radius, step * std::numbers::pi / (2 * kArcSegments)));
  }
  if (cell.outline.empty() && !cell.low.empty()) {
    x = {cell.low[0], cell.high[0], cell.high[0], cell.low[0], cell.low[0]};
    y = {cell.low[1], cell.low[1], cell.high[1], cell.high[1], cell.low[1]};
  }
  plot.add_line(x, y, cell.material == 0 ? kBlue : kOrange, 1);
}

std::string draw_cells(const HelmholtzSolution& solution, const Region& region) {
  std::vector<Range> ranges = region.ranges;
  for (const Cell& cell : solution.cells) {
    for (std::size_t a = 0; a < cell.low.size(); ++a) ranges[a].add(cell.low[a]).add(cell.high[a]);
  }
  Plot plot({region.names[0], ranges[0]}, {region.names[1], ranges[1]}, kMap, Layout::kMap);
  bool has_materials = false;
  for (const bool is_material : {false, true}) {
    for (const Cell& cell : solution.cells) {
      if ((cell.material != 0) != is_material) continue;
      draw_cell_outline(cell, plot);
      has_materials = is_material;
    }
  }
  if (has_materials) plot.add_legend_entry("material", kOrange);
  return plot.render(solution.dim == 2 ? "Cells" : "Cells, seen along " + region.names[2]);
}

std::string draw_solve_rounds(const HelmholtzSummary& summary) {
  if (summary.history.empty()) return "";
  Numbers errors;
  Numbers wave_counts;
  for (const SolveRound& round : summary.history) {
    errors.push_back(round.estimated_error);
    wave_counts.push_back(round.n_waves);
  }
  const Index count = std::ssize(errors);
  Numbers axis_values = errors;
  axis_values.push_back(summary.tol);
  Plot error_plot(make_count_axis("round", count), make_log_axis("estimated error", axis_values));
  error_plot.add_line({-1.0 * count, 2.0 * count}, {summary.tol, summary.tol}, kOrange, 1);
  error_plot.add_legend_entry("tolerance", kOrange);
  Plot size_plot(make_count_axis("round", count),
                 {"waves", Range().add(wave_counts).add(0.0), Spacing::kCount});
  for (const auto& [plot, numbers] :
       {std::pair{&error_plot, &errors}, std::pair{&size_plot, &wave_counts}}) {
    plot->add_line(make_sequence(count), *numbers, kBlue, 1);
    plot->add_dots(make_sequence(count), *numbers, kBlue);
  }
  return error_plot.render("Convergence") + size_plot.render("Size of the basis");
}

}  // namespace
}  // namespace spanfit::internal::drawing

std::string spanfit::draw(const SavedHelmholtz& saved, const ReportSamples& samples,
                          const Execution& execution) {
  using namespace internal;
  using namespace drawing;
  const HelmholtzSolution& solution = saved.model;
  validate_samples(samples, solution.dim, 1, false);
  const Region region = make_solution_region(saved);
  std::string comparison_html;
  for (const bool imaginary : {false, true}) {
    if (samples.x.empty() || (imaginary && solution.is_real && !samples.y.is_complex())) break;
    const Field field = {imaginary ? "imaginary part" : "real part",
                         [&](View<double> x) {
                           return copy_column_part(solution.predict(x, execution), 0, imaginary);
                         },
                         get_solution_frequencies(solution)};
    comparison_html +=
        draw_comparison(make_region(samples.x, solution.low, solution.low, saved.labels), field,
                        samples.x, copy_column_part(samples.y, 0, imaginary));
  }
  const HelmholtzSummary& summary = solution.summary;
  return make_model_element(
      "A solution with " + format_count(summary.n_waves, "wave") + " in " +
          format_count(summary.n_cells, "cell"),
      make_paragraph("Status: " + describe_status(summary) + ".") +
          make_section("Field", draw_solution_maps(solution, region, execution)) +
          make_section("Data, fit and residual", comparison_html) +
          make_section("Cells and convergence",
                       make_figure_row(draw_cells(solution, region) + draw_solve_rounds(summary))) +
          make_section("Summary", make_summary_table(describe_summary(summary))));
}
