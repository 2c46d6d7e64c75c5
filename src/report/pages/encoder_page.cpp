// The reports of a function encoder, and of an operator between two.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/runtime/check.h"
#include "report/pages/columns.h"
#include "report/pages/field.h"
#include "report/plot/html.h"

namespace spanfit::internal::drawing {
namespace {

constexpr Index kMaxBasisFigures = 16;
constexpr Index kMaxOperatorBasisFigures = 4;
constexpr Index kMaxOutputsDrawn = 2;
// Maximum number of evenly spaced functions that are ranked to find the best, median and worst.
constexpr Index kMaxRankedFunctions = 200;

// Files of version 0.1.0 lack `summary.input_range`, and used one of two values. With [0, 2π], the
// volume is π times that of centre ± half_width along each axis; with [−1, 1], at most twice.
Range infer_legacy_input_range(const FunctionEncoder& model) {
  constexpr double kVolumeRatioThreshold = 2.5;
  double threshold = 1.0;
  for (const double half_width : model.half_width)
    threshold *= 2 * half_width * kVolumeRatioThreshold;
  return model.volume > threshold ? Range{0.0, 2 * std::numbers::pi} : Range{-1.0, 1.0};
}

// The bounding box of `x` or, if it is empty, of the training points.
Region make_encoder_region(const FunctionEncoder& model, View<double> x, const Labels& labels) {
  const Numbers& recorded = model.summary.input_range;
  const Range inputs =
      recorded.size() == 2 ? Range{recorded[0], recorded[1]} : infer_legacy_input_range(model);
  Numbers centre = model.centre;
  Numbers half_width = model.half_width;
  for (Index a = 0; a < model.dim(); ++a) {
    centre[a] += half_width[a] * inputs.get_midpoint();
    half_width[a] *= 0.5 * inputs.get_span();
  }
  return make_region(x, centre, half_width, labels);
}

std::string get_output_name(const FunctionEncoder& model, const Labels& labels, Index output) {
  if (output < std::ssize(labels.values)) return labels.values[output];
  return model.n_outputs == 1 ? "value" : fmt::format("output {}", output + 1);
}

Numbers decode_output(const FunctionEncoder& model, const Numbers& coef, Index output,
                      View<double> x, const Execution& execution) {
  const Array<double> values =
      model.decode({coef.data(), 1, model.n_basis()}, x, {}, {}, execution);
  return copy_column({values.data.data(), x.rows, model.n_outputs}, output);
}

std::string draw_basis(const FunctionEncoder& model, const Region& region, const Labels& labels,
                       Index max_figures, const Execution& execution) {
  const Index outputs = std::min(model.n_outputs, kMaxOutputsDrawn);
  const Index count = std::min(model.n_basis(), max_figures / outputs);
  std::string html;
  for (Index output = 0; output < outputs; ++output) {
    const std::string suffix =
        model.n_outputs > 1 ? ", " + get_output_name(model, labels, output) : "";
    const auto mean = [&](View<double> x) {
      return decode_output(model, Numbers(model.n_basis()), output, x, execution);
    };
    if (!model.mean.empty()) html += draw_field(region, {"Mean" + suffix, mean}, true);
    Array<double> basis;  // Evaluated once, since all figures share their points.
    for (Index i = 0; i < count; ++i) {
      const auto function = [&](View<double> x) {
        if (basis.empty()) basis = model.basis(x);
        return copy_column({basis.data.data(), x.rows, model.n_outputs * basis.cols},
                           output * basis.cols + i);
      };
      html += draw_field(region, {fmt::format("φ{}{}", i + 1, suffix), function}, true);
    }
  }
  html = make_figure_row(html);
  if (count < model.n_basis())
    html += make_paragraph(fmt::format("The first {} of {} functions.", count, model.n_basis()));
  if (outputs < model.n_outputs)
    html += make_paragraph(fmt::format("The first {} of {} outputs.", outputs, model.n_outputs));
  return html;
}

std::string draw_matrix(const Array<double>& matrix, const std::string& row_label,
                        const std::string& column_label, std::string_view caption) {
  // The y axis increases upwards, so row 0 is drawn at the bottom.
  Array<double> flipped(matrix.rows, matrix.cols);
  for (Index i = 0; i < matrix.rows; ++i) {
    std::copy_n(&matrix(i), matrix.cols, &flipped(matrix.rows - 1 - i));
  }
  const auto make_axis = [](const std::string& label, Index count) {
    return Axis{label, {1.0, static_cast<double>(count)}, Spacing::kCells};
  };
  Plot plot(make_axis(column_label, matrix.cols), make_axis(row_label, matrix.rows),
            {kMap.width, Size().height}, Layout::kMap);
  plot.add_image(flipped, ColourMap(Range().add(matrix.data).make_symmetric()), false);
  return plot.render(caption);
}

View<double> slice_rows(View<double> all, Index begin, Index end) {
  if (all.empty()) return all;
  return {all.data + begin * all.row_stride, end - begin, all.cols, all.row_stride, all.col_stride};
}

Functions select_function(const Functions& all, Index f) {
  if (all.is_shared()) return {all.x, slice_rows(all.values, f, f + 1), {}, all.weight};
  const Index begin = all.offsets[f];
  const Index end = all.offsets[f + 1];
  return {slice_rows(all.x, begin, end),
          slice_rows(all.values, begin, end),
          {0, end - begin},
          slice_rows(all.weight, begin, end)};
}

Numbers get_output_samples(const Functions& function, Index output) {
  if (!function.is_shared()) return copy_column(function.values, output);
  Numbers values(function.x.rows);
  for (Index i = 0; i < function.x.rows; ++i)
    values[i] = function.values(0, i * function.outputs() + output);
  return values;
}

// Draws the best, median and worst functions against their reconstructions from `coef`.
std::string draw_reconstructions(const FunctionEncoder& model, const Region& region,
                                 const Labels& labels, const Functions& functions,
                                 const Array<double>& coef, const Execution& execution) {
  const auto get_coef = [&](Index f) { return Numbers(&coef(f), &coef(f) + coef.cols); };
  const Index count = std::min(functions.count(), kMaxRankedFunctions);
  std::vector<std::pair<double, Index>> ranked;
  for (Index i = 0; i < count; ++i) {
    const Index f = i * functions.count() / count;
    const Functions function = select_function(functions, f);
    if (function.x.empty()) continue;
    const Array<double> fit = model.decode({&coef(f), 1, coef.cols}, function.x, {}, {}, execution);
    double norm = 0.0;
    double sample_count = 0.0;
    for (Index output = 0; output < model.n_outputs; ++output) {
      const Numbers data = get_output_samples(function, output);
      for (Index p = 0; p < function.x.rows; ++p) {
        const double residual = data[p] - fit.data[p * model.n_outputs + output];
        if (!std::isfinite(residual)) continue;
        norm = std::hypot(norm, residual);
        ++sample_count;
      }
    }
    if (sample_count > 0) ranked.emplace_back(norm / std::sqrt(sample_count), f);
  }
  if (ranked.empty()) return "";
  std::ranges::sort(ranked);
  std::string html;
  std::size_t next_rank = 0;
  for (const auto& [rank, rank_name] : {std::pair{std::size_t{0}, "best"},
                                        {ranked.size() / 2, ranked.size() > 2 ? "median" : "worst"},
                                        {ranked.size() - 1, "worst"}}) {
    if (rank < next_rank) continue;
    next_rank = rank + 1;
    const Index f = ranked[rank].second;
    html += make_paragraph(
        fmt::format("Function {} of {}, the {} of {} compared: RMS residual {:.3g}.", f + 1,
                    functions.count(), rank_name, ranked.size(), ranked[rank].first));
    const Functions function = select_function(functions, f);
    for (Index output = 0; output < std::min(model.n_outputs, kMaxOutputsDrawn); ++output) {
      const Field field = {get_output_name(model, labels, output), [&](View<double> x) {
                             return decode_output(model, get_coef(f), output, x, execution);
                           }};
      html += draw_comparison(region, field, function.x, get_output_samples(function, output));
    }
  }
  return html;
}

Array<double> encode_functions(const FunctionEncoder& model, const Functions& functions,
                               const Execution& execution) {
  EncodeOptions options;
  options.execution = execution;
  return model.encode(functions, options);
}

std::string make_summary_section(SummaryEntries entries, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) entries.emplace_back("note", note);
  return make_section("Summary", make_summary_table(entries));
}

std::string format_three_digits(double number) { return fmt::format("{:.3g}", number); }

}  // namespace
}  // namespace spanfit::internal::drawing

std::string spanfit::draw(const SavedEncoder& saved, const Functions& functions,
                          const Execution& execution) {
  using namespace internal;
  using namespace drawing;
  const FunctionEncoder& model = saved.model;
  const EncoderSummary& summary = model.summary;
  const bool has_functions = !functions.x.empty() || !functions.values.empty();
  const Array<double> coef =
      has_functions ? encode_functions(model, functions, execution) : Array<double>();
  const Region region = make_encoder_region(model, functions.x, saved.labels);
  Numbers rms_coefficients;
  for (Index i = 0; i < model.n_basis(); ++i)
    rms_coefficients.push_back(std::sqrt(model.second_moment(i, i)));
  return make_model_element(
      format_count(model.n_basis(), "basis function") + " from " +
          format_count(summary.n_functions, "function"),
      make_section("Basis", draw_basis(model, region, saved.labels, kMaxBasisFigures, execution)) +
          make_section(
              "Gram matrix and training",
              make_figure_row(
                  draw_matrix(model.gram, "function", "function", "Gram matrix") +
                  draw_log_chart(model.gram_spectrum(), "index", "eigenvalue", "Gram spectrum") +
                  draw_log_chart(rms_coefficients, "function", "RMS coefficient",
                                 "Use of each function") +
                  (summary.history.size() > 1
                       ? draw_log_chart(summary.history, "step", "mean square error", "Convergence")
                       : ""))) +
          make_section("Reconstructions", has_functions
                                              ? draw_reconstructions(model, region, saved.labels,
                                                                     functions, coef, execution)
                                              : "") +
          make_summary_section({{"features", std::to_string(summary.n_features)},
                                {"gradient steps", std::to_string(summary.steps)},
                                {"mean square error", format_three_digits(summary.mse)},
                                {"relative error", format_three_digits(summary.relative_error)}},
                               summary.notes));
}

std::string spanfit::draw(const SavedOperator& saved, const Functions& inputs,
                          const Functions& outputs, const Execution& execution) {
  using namespace internal;
  using namespace drawing;
  const Operator& model = saved.model;
  const OperatorSummary& summary = model.summary;
  require(inputs.count() == outputs.count(), "there are {} inputs, but {} outputs", inputs.count(),
          outputs.count());
  Array<double> predicted_coef;
  if (inputs.count() > 0) {
    predicted_coef = model.map.apply(encode_functions(model.input, inputs, execution));
    encode_functions(model.output, outputs, execution);  // Validates the shape of outputs.
  }
  const Region domain = make_encoder_region(model.input, inputs.x, {});
  const Region range = make_encoder_region(model.output, outputs.x, saved.labels);
  return make_model_element(
      fmt::format("An operator from {} to {} coefficients, from {}", model.input.n_basis(),
                  model.output.n_basis(), format_count(summary.n_functions, "pair")),
      make_section("Map", make_figure_row(draw_matrix(model.map.linear, "output coefficient",
                                                      "input coefficient", "Linear part") +
                                          draw_log_chart(summary.singular_values, "index",
                                                         "singular value", "Singular values"))) +
          make_section("Input basis",
                       draw_basis(model.input, domain, {}, kMaxOperatorBasisFigures, execution)) +
          make_section("Output basis", draw_basis(model.output, range, saved.labels,
                                                  kMaxOperatorBasisFigures, execution)) +
          make_section("Outputs and their predictions",
                       predicted_coef.empty()
                           ? ""
                           : draw_reconstructions(model.output, range, saved.labels, outputs,
                                                  predicted_coef, execution)) +
          make_summary_section(
              {{"network", summary.has_network ? "yes" : "no"},
               {"training error", format_three_digits(summary.training_error)},
               {"held-out error", format_three_digits(summary.held_out_error)},
               {"linear map's error", format_three_digits(summary.linear_error)},
               {"input basis's error", format_three_digits(model.input.summary.relative_error)},
               {"output basis's error", format_three_digits(model.output.summary.relative_error)}},
              summary.notes));
}
