// Figures of a model, as HTML with inline SVG. They contain no script, external reference or id, so
// any number of them can share a page or a notebook.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "spanfit/helmholtz_file.h"
#include "spanfit/model_file.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Samples to compare a model with: x (n, dim) and y (n, columns). Both may be empty.
struct ReportSamples {
  View<double> x = {};
  Values y = {};
};

/// Each returns one HTML element, whose size does not grow with the number of samples. They throw
/// Error if the shape of the samples or functions does not match the model.
std::string draw(const SavedPlaneWaves& saved, const ReportSamples& samples = {},
                 const Execution& execution = {});
std::string draw(const SavedHelmholtz& saved, const ReportSamples& samples = {},
                 const Execution& execution = {});
std::string draw(const SavedEncoder& saved, const Functions& functions = {},
                 const Execution& execution = {});
std::string draw(const SavedOperator& saved, const Functions& inputs = {},
                 const Functions& outputs = {}, const Execution& execution = {});
/// A model of any kind, with no samples.
std::string draw(const ModelFile& file, const Execution& execution = {});

/// Elements of escaped plain text, to insert between drawings.
std::string draw_heading(std::string_view text);
std::string draw_note(std::string_view text);

/// Atomically writes an HTML page that contains `drawings`. On failure, `path` is unchanged.
void write_report(const std::filesystem::path& path, std::string_view title,
                  std::string_view drawings);

}  // namespace spanfit
#pragma GCC visibility pop
