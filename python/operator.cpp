// Bindings for basis-to-basis operators.
#include "operator.h"

#include "functions.h"
#include "gil.h"
#include "saved.h"

namespace spanfit::python {
namespace {

SavedOperator fit_operator_model(const FunctionArrays& inputs, const FunctionArrays& outputs,
                                 const nb::dict& option_fields, const nb::dict& label_fields,
                                 const SavedEncoder* input_basis, const SavedEncoder* output_basis,
                                 nb::handle callback) {
  auto options = from_python<OperatorOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  OperatorProgress progress;
  if (!callback.is_none()) {
    progress = [callback](const char* stage, int step, double mse) {
      const GilAcquire gil;
      call_python(callback, stage, step, mse);
    };
  }
  const GivenBases bases{input_basis ? &input_basis->model : nullptr,
                         output_basis ? &output_basis->model : nullptr};
  return {run_without_gil([&] {
            return fit_operator(view_functions(inputs), view_functions(outputs), options, bases,
                                progress);
          }),
          from_python<Labels>(label_fields)};
}

nb::object predict_outputs(const SavedOperator& saved, const FunctionArrays& inputs,
                           const Matrix<double>& x, const OptionalOffsets& offsets, int threads) {
  return to_numpy(run_without_gil([&] {
    return saved.model.predict(view_functions(inputs), view_as<double>(x), copy_offsets(offsets),
                               {threads, make_signal_poll()});
  }));
}

nb::object map_coefficients(const SavedOperator& saved, const Matrix<double>& coef) {
  return to_numpy(run_without_gil([&] { return saved.model.map.apply(view_as<double>(coef)); }));
}

nb::dict get_operator_fields(const SavedOperator& saved) {
  const Operator& model = saved.model;
  nb::dict fields;
  fields["input"] = SavedEncoder{model.input, {}};
  fields["output"] = SavedEncoder{model.output, saved.labels};
  fields["linear"] = to_python(model.map.linear);
  fields["offset"] = to_python(model.map.offset);
  fields["summary"] = to_python(model.summary);
  return fields;
}

}  // namespace

void bind_operator(nb::module_& module) {
  nb::class_<SavedOperator> type(module, "OperatorModel");
  type.def("fields", get_operator_fields)
      .def("apply", map_coefficients)
      .def("predict", predict_outputs, nb::arg("inputs"), nb::arg("x"), nb::arg("offsets").none(),
           nb::arg("threads"));
  bind_model_file<operator_from_bytes>(type);
  module.def("fit_operator", fit_operator_model, nb::arg("inputs"), nb::arg("outputs"),
             nb::arg("options"), nb::arg("labels"), nb::arg("input_basis").none(),
             nb::arg("output_basis").none(), nb::arg("progress").none());
}

}  // namespace spanfit::python
