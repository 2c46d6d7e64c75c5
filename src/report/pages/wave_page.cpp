// The report of a plane-wave model.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "report/pages/columns.h"
#include "report/pages/field.h"
#include "report/pages/wave_plots.h"
#include "report/plot/html.h"
#include "spanfit/wave_terms.h"

namespace spanfit::internal::drawing {
namespace {

constexpr Index kMaxFieldRows = 4;  // A real column takes one row, a complex one two.
// Limits on the table of waves. The model file and --json are not truncated.
constexpr Index kMaxTableWaves = 256;
constexpr std::size_t kMaxTableColumns = 24;
// Amplitude, relative to the largest, below which a wave is invisible in a curve or a map.
constexpr double kMinVisibleAmplitude = 0.02;
constexpr Index kMaxBatchValues = 1 << 18;

// A model that predicts only `column`, so that the other columns are not evaluated.
PlaneWaveModel extract_column_model(const PlaneWaveModel& model, Index column) {
  const double scale =
      model.wavenumber.empty() ? 1 : model.wavenumber[column] / model.wavenumber[0];
  const auto scale_vectors = [&](Array<Complex> vectors) {
    for (Complex& component : vectors.data) component *= scale;
    return vectors;
  };
  const auto extract_column = [&](const Array<Complex>& coef) {
    Array<Complex> column_model(coef.rows, 1);
    for (Index j = 0; j < coef.rows; ++j) column_model(j) = coef(j, column);
    return column_model;
  };
  PlaneWaveModel column_model;
  column_model.is_real = model.is_real;
  column_model.wavevectors = scale_vectors(model.wavevectors);
  column_model.coef = extract_column(model.coef);
  column_model.local_coef = extract_column(model.local_coef);
  column_model.intercept = {model.intercept[column]};
  column_model.centre = model.centre;
  column_model.half_width = model.half_width;
  column_model.remainder = {scale_vectors(model.remainder.wavevectors),
                            extract_column(model.remainder.local_coef)};
  return column_model;
}

Numbers find_max_visible_frequencies(const PlaneWaveModel& model) {
  const Numbers amplitudes = compute_rms_amplitudes(model);
  const double min_amplitude = kMinVisibleAmplitude * Range().add(amplitudes).high;
  Numbers max_frequencies(model.dim());
  const auto include_wave = [&](const Array<Complex>& vectors, Index j) {
    for (Index a = 0; a < model.dim(); ++a) {
      max_frequencies[a] =
          std::max(max_frequencies[a], std::abs(vectors(j, a).real()) / (2 * std::numbers::pi));
    }
  };
  for (Index j = 0; j < model.n_waves(); ++j) {
    if (amplitudes[j] >= min_amplitude) include_wave(model.wavevectors, j);
  }
  for (Index j = 0; j < model.remainder.wavevectors.rows; ++j)
    include_wave(model.remainder.wavevectors, j);
  return max_frequencies;
}

std::vector<Index> select_largest_columns(const PlaneWaveModel& model, Index count) {
  std::vector<Index> columns(model.n_columns());
  std::iota(columns.begin(), columns.end(), 0);
  if (model.n_columns() <= count) return columns;
  Numbers amplitudes(model.n_columns());
  for (Index j = 0; j < model.n_waves(); ++j) {
    for (const Index col : columns) {
      amplitudes[col] = std::hypot(amplitudes[col], std::abs(model.local_coef(j, col)));
    }
  }
  std::ranges::stable_sort(columns, std::greater(), [&](Index col) { return amplitudes[col]; });
  columns.resize(count);
  return columns;
}

std::string draw_column_rms(const PlaneWaveModel& model, const ReportSamples& samples,
                            const Execution& execution) {
  const auto& [x, y] = samples;
  Numbers data(y.cols());
  Numbers residual(y.cols());
  const double rms_weight = 1 / std::sqrt(x.rows);
  const Index batch_rows = 1 + kMaxBatchValues / y.cols();
  for (Index first = 0; first < x.rows; first += batch_rows) {
    const Array<Complex> fit = model.predict(
        {&x(first), std::min(batch_rows, x.rows - first), x.cols, x.row_stride, x.col_stride},
        execution);
    for (Index i = 0; i < fit.rows; ++i) {
      for (Index col = 0; col < fit.cols; ++col) {
        const Complex value = y(first + i, col);
        if (!std::isfinite(std::abs(value))) continue;
        data[col] = std::hypot(data[col], rms_weight * std::abs(value));
        residual[col] = std::hypot(residual[col], rms_weight * std::abs(value - fit(i, col)));
      }
    }
  }
  Numbers axis_values = data;
  axis_values.insert(axis_values.end(), residual.begin(), residual.end());
  Plot plot(make_count_axis("column", y.cols()), make_log_axis("root mean square", axis_values),
            kWide);
  plot.add_dots(make_sequence(y.cols()), data, kBlue);
  plot.add_dots(make_sequence(y.cols()), residual, kOrange);
  plot.add_legend_entry("data", kBlue);
  plot.add_legend_entry("residual", kOrange);
  return make_figure_row(plot.render("Every column"));
}

std::string draw_wave_fields(const SavedPlaneWaves& saved, const ReportSamples& samples,
                             const Execution& execution) {
  const PlaneWaveModel& model = saved.model;
  const Region region = make_region(samples.x, model.centre, model.half_width, saved.labels);
  const Index part_count = model.is_real ? 1 : 2;
  const std::vector<Index> columns = select_largest_columns(model, kMaxFieldRows / part_count);
  std::string html;
  for (const Index col : columns) {
    const PlaneWaveModel column_model = extract_column_model(model, col);
    const std::string name = get_value_name(saved.labels, col, model.n_columns());
    for (Index part = 0; part < part_count; ++part) {
      const std::string part_name = part == 0 ? "real part" : "imaginary part";
      const Field field = {model.is_real            ? name
                           : model.n_columns() == 1 ? part_name
                                                    : fmt::format("{}, {}", name, part_name),
                           [&](View<double> x) {
                             return copy_column_part(column_model.predict(x, execution), 0,
                                                     part == 1);
                           },
                           find_max_visible_frequencies(column_model)};
      html += samples.x.empty() ? draw_field(region, field)
                                : draw_comparison(region, field, samples.x,
                                                  copy_column_part(samples.y, col, part == 1));
    }
  }
  if (samples.x.empty()) html = make_figure_row(html);
  if (std::ssize(columns) == model.n_columns()) return html;
  return make_paragraph(
             fmt::format("The {} strongest of {} columns.", columns.size(), model.n_columns())) +
         html + (samples.x.empty() ? "" : draw_column_rms(model, samples, execution));
}

std::string make_wave_table_html(const SavedPlaneWaves& saved) {
  const Index count = std::min(saved.model.n_waves(), kMaxTableWaves);
  if (count == 0) return "";
  std::vector<WaveColumn> table = wave_table(saved);
  const bool is_truncated = table.size() > kMaxTableColumns || count < saved.model.n_waves();
  table.resize(std::min(table.size(), kMaxTableColumns));
  std::string html = "<div class='sf-table'><table class='sf-numbers'><tr><th>wave</th>";
  for (const WaveColumn& column : table) {
    html += fmt::format("<th>{}</th>{}", escape_html(column.name),
                        column.shows_error ? "<th>±</th>" : "");
  }
  for (Index j = 0; j < count; ++j) {
    html += fmt::format("</tr>\n<tr><td>{}</td>", j + 1);
    for (const WaveColumn& column : table) {
      html += fmt::format("<td>{:#.{}g}</td>", column.numbers[j], column.digits);
      if (column.shows_error)
        html += fmt::format("<td>{:#.{}g}</td>", column.errors[j], kErrorDigits);
    }
  }
  return html + "</tr></table></div>\n" +
         make_paragraph(
             sign_convention(saved.model) + " ± is the standard error." +
             (is_truncated ? " The table is truncated; the model contains every value." : ""));
}

}  // namespace
}  // namespace spanfit::internal::drawing

std::string spanfit::draw(const SavedPlaneWaves& saved, const ReportSamples& samples,
                          const Execution& execution) {
  using namespace internal;
  using namespace drawing;
  const PlaneWaveModel& model = saved.model;
  validate_samples(samples, model.dim(), model.n_columns(), model.is_real);
  return make_model_element(
      format_count(model.n_waves(), "plane wave") + " in " +
          format_count(model.summary.n_samples, "sample"),
      make_section(samples.x.empty() ? "Fitted field" : "Data, fit and residual",
                   draw_wave_fields(saved, samples, execution)) +
          make_section("Waves", make_figure_row(draw_waves(saved) + draw_rounds(model.summary) +
                                                draw_log_chart(model.summary.gram_spectrum, "index",
                                                               "eigenvalue", "Gram spectrum")) +
                                    make_wave_table_html(saved)) +
          make_section("Summary", make_summary_table(describe_summary(saved))));
}
