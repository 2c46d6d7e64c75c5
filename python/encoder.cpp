// Bindings for function encoders.
#include "encoder.h"

#include "functions.h"
#include "gil.h"
#include "saved.h"

namespace spanfit::python {
namespace {

SavedEncoder fit_encoder_model(const FunctionArrays& arrays, const nb::dict& option_fields,
                               const nb::dict& label_fields, const SavedEncoder* resume,
                               nb::handle callback) {
  auto options = from_python<EncoderOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  Progress progress;
  if (!callback.is_none()) {
    progress = [callback](int step, double mse) {
      const GilAcquire gil;
      call_python(callback, step, mse);
    };
  }
  const FunctionEncoder* start = resume ? &resume->model : nullptr;
  return {run_without_gil(
              [&] { return fit_encoder(view_functions(arrays), options, start, progress); }),
          resume ? resume->labels : from_python<Labels>(label_fields)};
}

nb::object encode_functions(const SavedEncoder& saved, const FunctionArrays& arrays,
                            const nb::dict& option_fields) {
  auto options = from_python<EncodeOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  return to_numpy(
      run_without_gil([&] { return saved.model.encode(view_functions(arrays), options); }));
}

nb::object decode_functions(const SavedEncoder& saved, const Matrix<double>& coef,
                            const Matrix<double>& x, const OptionalOffsets& offsets,
                            std::optional<int> axis, int threads) {
  return to_numpy(run_without_gil([&] {
    return saved.model.decode(view_as<double>(coef), view_as<double>(x), copy_offsets(offsets),
                              axis, {threads, make_signal_poll()});
  }));
}

nb::object evaluate_basis(const SavedEncoder& saved, const Matrix<double>& x,
                          std::optional<int> axis) {
  return to_numpy(run_without_gil([&] { return saved.model.basis(view_as<double>(x), axis); }));
}

template <auto method>
std::vector<double> measure_pairs(const SavedEncoder& saved, const Matrix<double>& a,
                                  const Matrix<double>& b) {
  return run_without_gil(
      [&] { return (saved.model.*method)(view_as<double>(a), view_as<double>(b)); });
}

template <auto method, class Target>
SavedEncoder trim_encoder(const SavedEncoder& saved, Target target, const std::string& how) {
  return {(saved.model.*method)(target, from_string<Trimming>(how)), saved.labels};
}

nb::dict get_encoder_fields(const SavedEncoder& saved) {
  const FunctionEncoder& model = saved.model;
  nb::dict fields;
  fields["dim"] = model.dim();
  fields["n_outputs"] = model.n_outputs;
  fields["output_axis"] = saved.labels.column_axis;
  fields["has_mean"] = !model.mean.empty();
  fields["volume"] = model.volume;
  fields["gram"] = to_python(model.gram);
  fields["second_moment"] = to_python(model.second_moment);
  fields["summary"] = to_python(model.summary);
  return fields;
}

void bind_recursive_encoder(nb::module_& module) {
  // The Python class holds a lock around each call, which guards the state against other threads.
  nb::class_<RecursiveEncoder>(module, "RecursiveEncoder")
      .def("update",
           [](RecursiveEncoder& state, const FunctionArrays& arrays) {
             const Functions samples = view_functions(arrays);
             run_without_gil([&] {
               state.update(samples.x, samples.values, samples.weight, {1, make_signal_poll()});
             });
           })
      .def("coef", &RecursiveEncoder::coef)
      .def("state", &RecursiveEncoder::state)
      .def("restore", &RecursiveEncoder::restore);
}

}  // namespace

void bind_encoder(nb::module_& module) {
  using Saved = SavedEncoder;
  using ReleaseGil = nb::call_guard<GilRelease>;
  bind_recursive_encoder(module);
  nb::class_<Saved> encoder(module, "EncoderModel");
  encoder.def("fields", get_encoder_fields)
      .def("basis", evaluate_basis, nb::arg("x"), nb::arg("axis").none())
      .def("encode", encode_functions)
      .def("decode", decode_functions, nb::arg("coef"), nb::arg("x"), nb::arg("offsets").none(),
           nb::arg("axis").none(), nb::arg("threads"))
      .def("inner_product", measure_pairs<&FunctionEncoder::inner_product>)
      .def("distance", measure_pairs<&FunctionEncoder::distance>)
      .def("gram_spectrum", [](const Saved& saved) { return saved.model.gram_spectrum(); })
      .def("orthonormalized",
           [](const Saved& saved) {
             return Saved{saved.model.orthonormalized(), saved.labels};
           })
      .def("trim", trim_encoder<&FunctionEncoder::trim, int>, ReleaseGil())
      .def("trim_to_tolerance", trim_encoder<&FunctionEncoder::trim_to_tolerance, double>,
           ReleaseGil())
      .def("recursive", [](const Saved& saved, double forgetting) {
        return RecursiveEncoder(saved.model, forgetting);
      });
  bind_model_file<encoder_from_bytes>(encoder);
  module.def("fit_encoder", fit_encoder_model, nb::arg("functions"), nb::arg("options"),
             nb::arg("labels"), nb::arg("resume").none(), nb::arg("progress").none());
}

}  // namespace spanfit::python
