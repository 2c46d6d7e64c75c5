// spanfit._core. The Python package passes it two-dimensional arrays of the right dtype.
#include <nanobind/stl/tuple.h>

#include "adapt.h"
#include "convert.h"
#include "encoder.h"
#include "formats.h"
#include "gil.h"
#include "helmholtz.h"
#include "operator.h"
#include "report.h"
#include "saved.h"
#include "separable.h"
#include "spanfit/spanfit.h"

namespace spanfit::python {
namespace {

SavedPlaneWaves fit_samples(const Matrix<double>& x, const AnyMatrix& y,
                            const OptionalMatrix& weight, const nb::dict& option_fields,
                            const nb::dict& label_fields) {
  auto options = from_python<PlaneWaveOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  const Values values = to_values(y);
  return {run_without_gil([&] {
            return fit_plane_waves(view_as<double>(x), values, options, to_view(weight));
          }),
          from_python<Labels>(label_fields)};
}

/// x, y, the weights, and whether y had two axes.
using SampleArrays = std::tuple<Matrix<double>, AnyMatrix, OptionalMatrix, bool>;

nb::list fit_sample_sets(const std::vector<SampleArrays>& sample_arrays,
                         const nb::dict& option_fields) {
  auto options = from_python<PlaneWaveOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  std::vector<SampleSet> sets;
  sets.reserve(sample_arrays.size());
  for (const auto& [x, y, weight, column_axis] : sample_arrays)
    sets.push_back({view_as<double>(x), to_values(y), to_view(weight)});
  std::vector<PlaneWaveModel> models = run_without_gil([&] { return fit_many(sets, options); });
  nb::list saved;
  for (std::size_t i = 0; i < models.size(); ++i) {
    Labels labels;
    labels.column_axis = std::get<bool>(sample_arrays[i]);
    saved.append(SavedPlaneWaves{std::move(models[i]), labels});
  }
  return saved;
}

// (n, columns) for a real model, else (n, 2·columns): interleaved real and imaginary parts.
nb::object predict_parts(const SavedPlaneWaves& saved, const Matrix<double>& x, int threads) {
  const PlaneWaveModel& model = saved.model;
  const View<double> points = view_as<double>(x);
  // numpy.empty does not zero its memory, and requests huge pages.
  nb::object field =
      call_python(nb::getattr(nb::module_::import_("numpy"), "empty"),
                  nb::make_tuple(points.rows, model.n_columns() * (model.is_real ? 1 : 2)));
  double* out = nb::cast<nb::ndarray<double>>(field).data();
  run_without_gil([&] { model.predict_into(points, out, {threads, make_signal_poll()}); });
  return field;
}

template <auto method>
nb::object evaluate_at(const SavedPlaneWaves& saved, const Matrix<double>& x, int threads) {
  return to_numpy(run_without_gil([&] {
    return (saved.model.*method)(view_as<double>(x), {threads, make_signal_poll()});
  }));
}

nb::dict get_result_fields(const SavedPlaneWaves& saved) {
  nb::dict fields;
  for_each_field(saved.model, [&](const char* name, const auto& field) {
    if (!is_working_array(name)) fields[name] = to_python(field);
  });
  return fields;
}

void bind_plane_waves(nb::module_& module) {
  using Saved = SavedPlaneWaves;
  nb::class_<Saved> model(module, "PlaneWaveModel");
  model.def("fields", get_result_fields)
      .def("terms", [](const Saved& saved) { return to_python(wave_terms(saved.model)); })
      .def("convention", [](const Saved& saved) { return sign_convention(saved.model); })
      .def("labels", [](const Saved& saved) { return to_python(saved.labels); })
      .def("directions", [](const Saved& saved) { return to_numpy(saved.model.directions()); })
      .def("predict_parts", predict_parts)
      .def("predict_stderr", evaluate_at<&PlaneWaveModel::predict_stderr>)
      .def("gradient", evaluate_at<&PlaneWaveModel::gradient>);
  bind_model_file<plane_waves_from_bytes>(model);
  module.def("fit_plane_waves", fit_samples, nb::arg("x"), nb::arg("y"), nb::arg("weight").none(),
             nb::arg("options"), nb::arg("labels"));
  module.def("fit_many", fit_sample_sets);
}

void bind_reading(nb::module_& module) {
  nb::class_<ModelFile>(module, "ModelFile").def_prop_ro("kind", [](const ModelFile& file) {
    return to_python(file.kind);
  });
  module.def("read_model_file", read_model_file, nb::call_guard<GilRelease>());
}

void bind_linear(nb::module_& module) {
  module.def(
      "ridge_solve",
      [](const AnyMatrix& basis, const AnyMatrix& y, const OptionalMatrix& weight, double ridge) {
        return to_numpy(run_without_gil([&] {
          return ridge_solve(to_values(basis), to_values(y), to_view(weight), ridge).coef;
        }));
      },
      nb::arg("basis"), nb::arg("y"), nb::arg("weight").none(), nb::arg("ridge"));
  module.def(
      "gram_spectrum",
      [](const AnyMatrix& basis, const OptionalMatrix& weight) {
        return run_without_gil([&] { return gram_spectrum(to_values(basis), to_view(weight)); });
      },
      nb::arg("basis"), nb::arg("weight").none());
}

}  // namespace
}  // namespace spanfit::python

NB_MODULE(_core, module) {
  spanfit::python::install_exit_handlers();
  module.attr("__version__") = SPANFIT_VERSION;
  const nanobind::exception<spanfit::Error> error(module, "Error", PyExc_ValueError);
  error.attr("__module__") = "spanfit";
  error.attr("__doc__") = "Invalid input. The message names the argument or file, and the cause.";
  spanfit::python::bind_reading(module);
  spanfit::python::bind_plane_waves(module);
  spanfit::python::bind_encoder(module);
  spanfit::python::bind_operator(module);
  spanfit::python::bind_helmholtz(module);
  spanfit::python::bind_report(module);
  spanfit::python::bind_adapt(module);
  spanfit::python::bind_linear(module);
  spanfit::python::bind_separable(module);
  spanfit::python::bind_formats(module);
}
