// Bindings for the HTML report of each kind of model.
#include "report.h"

#include <nanobind/stl/filesystem.h>

#include "functions.h"
#include "gil.h"
#include "spanfit/report.h"

namespace spanfit::python {
namespace {

using OptionalSamples = std::optional<std::tuple<Matrix<double>, AnyMatrix>>;
using OptionalFunctions = std::optional<FunctionArrays>;

ReportSamples view_report_data(const OptionalSamples& data) {
  if (!data) return {};
  return {view_as<double>(std::get<0>(*data)), to_values(std::get<1>(*data))};
}

Functions view_report_data(const OptionalFunctions& data) {
  return data ? view_functions(*data) : Functions();
}

template <class Saved, class... Data>
std::string draw_model(const Saved& saved, int threads, const Data&... data) {
  return run_without_gil([&] {
    return draw(saved, view_report_data(data)..., {threads, make_signal_poll()});
  });
}

}  // namespace

void bind_report(nb::module_& module) {
  const auto model = nb::arg("model");
  const auto threads = nb::arg("threads");
  const auto data = nb::arg("data").none();
  module.def("draw_samples", draw_model<SavedPlaneWaves, OptionalSamples>, model, threads, data);
  module.def("draw_samples", draw_model<SavedHelmholtz, OptionalSamples>, model, threads, data);
  module.def("draw_encoder", draw_model<SavedEncoder, OptionalFunctions>, model, threads, data);
  module.def("draw_operator", draw_model<SavedOperator, OptionalFunctions, OptionalFunctions>,
             model, threads, data, nb::arg("outputs").none());
  module.def("write_report", [](const std::filesystem::path& path, const std::string& html) {
    run_without_gil([&] { write_report(path, path.stem().string(), html); });
  });
}

}  // namespace spanfit::python
