// Bindings for spanfit.torch: adding and pruning waves, and all fields of a fitted model.
#include "adapt.h"

#include "convert.h"
#include "gil.h"
#include "saved.h"
#include "spanfit/adapt.h"

namespace spanfit::python {
namespace {

PlaneWaveOptions parse_wave_options(const nb::dict& fields) {
  auto options = from_python<PlaneWaveOptions>(fields);
  options.execution.poll = make_signal_poll();
  return options;
}

nb::object adapt_to_samples(const Matrix<double>& x, const AnyMatrix& y,
                            const OptionalMatrix& weight, const nb::dict& fields, bool births,
                            bool prune, int room) {
  const PlaneWaveOptions waves = parse_wave_options(fields);
  const Values values = to_values(y);
  return to_numpy(run_without_gil([&] {
    return adapt_waves(view_as<double>(x), values, waves, {births, prune, room}, to_view(weight));
  }));
}

nb::object adapt_to_equation(nb::handle x, nb::handle factors, nb::handle values, bool is_real,
                             double precision, const nb::dict& fields, bool births, bool prune,
                             int room) {
  const PlaneWaveOptions waves = parse_wave_options(fields);
  EquationRows rows;
  assign(x, rows.x);
  assign(factors, rows.factors);
  assign(values, rows.values);
  rows.is_real = is_real;
  rows.precision = precision;
  return to_numpy(run_without_gil([&] { return adapt_waves(rows, waves, {births, prune, room}); }));
}

}  // namespace

void bind_adapt(nb::module_& module) {
  module.def("adapt_to_samples", adapt_to_samples, nb::arg("x"), nb::arg("y"),
             nb::arg("weight").none(), nb::arg("options"), nb::arg("births"), nb::arg("prune"),
             nb::arg("room"));
  module.def("adapt_to_equation", adapt_to_equation);
  module.def("all_fields", [](const SavedPlaneWaves& saved) { return to_python(saved.model); });
  module.def("all_fields", [](const SavedEncoder& saved) { return to_python(saved.model); });
}

}  // namespace spanfit::python
