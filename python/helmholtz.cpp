// Bindings of solve_helmholtz and solve_pde. spanfit/_problem.py packs a problem into the tuples
// that are unpacked here.
#include "helmholtz.h"

#include "saved.h"
#include "spanfit/helmholtz_fields.h"

namespace spanfit::python {
namespace {

using ComplexColumn = nb::ndarray<const Complex, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
T get_tuple_item(nb::handle tuple, int index) {
  T item;
  assign(tuple[index], item);
  return item;
}

// The user's function receives a copy, which it may store or modify.
nb::object copy_to_numpy(View<double> view) {
  Array<double> copy(view.rows, view.cols);
  for (Index row = 0; row < view.rows; ++row) {
    for (Index col = 0; col < view.cols; ++col) copy(row, col) = view(row, col);
  }
  return to_numpy(std::move(copy));
}

// Carries KeyboardInterrupt or SystemExit through the solver. It is not a std::exception, because
// the solver catches those where it evaluates the source outside the domain.
struct Interruption {
  std::exception_ptr cause;
};

// `packed` is None, a number, or a function that returns one complex number for each point.
template <class Function>
Function unpack_function(nb::handle packed) {
  if (packed.is_none()) return {};
  if (!PyCallable_Check(packed.ptr())) {
    return [value = nb::cast<Complex>(packed)](View<double> x, auto...) {
      return std::vector<Complex>(x.rows, value);
    };
  }
  return [packed](View<double> x, auto... normals) {
    if (x.rows == 0) return std::vector<Complex>();
    const GilAcquire gil;
    try {
      const auto values =
          nb::cast<ComplexColumn>(call_python(packed, copy_to_numpy(x), copy_to_numpy(normals)...));
      return std::vector<Complex>(values.data(), values.data() + values.size());
    } catch (const nb::python_error& error) {
      if (error.matches(PyExc_Exception)) throw;
      throw Interruption{std::current_exception()};
    }
  };
}

std::vector<PointFunction> unpack_point_functions(nb::handle packed) {
  std::vector<PointFunction> functions;
  for (const nb::handle item : packed) functions.push_back(unpack_function<PointFunction>(item));
  return functions;
}

// ("box", low, high), ("disk", centre, radius) or ("polygon", vertices).
Shape unpack_shape(nb::handle packed) {
  using Point = std::vector<double>;
  const auto kind = get_tuple_item<std::string>(packed, 0);
  if (kind == "box") return Box{get_tuple_item<Point>(packed, 1), get_tuple_item<Point>(packed, 2)};
  if (kind == "disk")
    return Disk{get_tuple_item<Point>(packed, 1), get_tuple_item<double>(packed, 2)};
  return Polygon{get_tuple_item<Array<double>>(packed, 1)};
}

// (outline, holes, boundary points).
Domain unpack_domain(nb::handle packed) {
  Domain domain;
  if (const nb::object outline = packed[0]; !outline.is_none())
    domain.outline = unpack_shape(outline);
  for (const nb::handle hole : packed[1]) domain.holes.push_back(unpack_shape(hole));
  if (const nb::object points = packed[2]; !points.is_none()) {
    domain.boundary = {get_tuple_item<Array<double>>(points, 0),
                       get_tuple_item<Array<double>>(points, 1),
                       get_tuple_item<std::vector<double>>(points, 2),
                       get_tuple_item<std::vector<std::string>>(points, 3)};
  }
  return domain;
}

// The result borrows the Python functions in `packed`.
HelmholtzProblem unpack_problem(const nb::dict& packed) {
  HelmholtzProblem problem{.domain = unpack_domain(packed["domain"])};
  problem.wavenumber = nb::cast<double>(packed["wavenumber"]);
  problem.varying_wavenumber = unpack_function<PointFunction>(packed["varying_wavenumber"]);
  problem.source = unpack_function<PointFunction>(packed["source"]);
  for (const nb::handle side : packed["boundary"]) {
    problem.boundary[get_tuple_item<std::string>(side, 0)] = {
        from_string<ConditionKind>(get_tuple_item<std::string>(side, 1)),
        unpack_function<BoundaryFunction>(side[2]), get_tuple_item<Complex>(side, 3)};
  }
  for (const nb::handle item : packed["materials"]) {
    problem.materials.push_back(
        {unpack_shape(item[0]), get_tuple_item<double>(item, 1), get_tuple_item<double>(item, 2)});
  }
  for (const nb::handle wave : packed["incident"]) {
    problem.incident.push_back(from_python<IncidentWave>(nb::borrow<nb::dict>(wave)));
  }
  if (const nb::object terms = packed["equation"]; !terms.is_none()) {
    problem.equation = {unpack_point_functions(terms[0]), unpack_point_functions(terms[1]),
                        unpack_function<PointFunction>(terms[2])};
  }
  if (const nb::object samples = packed["samples"]; !samples.is_none()) {
    problem.samples = {get_tuple_item<Array<double>>(samples, 0),
                       get_tuple_item<std::vector<Complex>>(samples, 1),
                       get_tuple_item<std::vector<double>>(samples, 2)};
  }
  return problem;
}

SavedHelmholtz solve_problem(const nb::dict& packed, const nb::dict& option_fields) {
  const HelmholtzProblem problem = unpack_problem(packed);
  auto options = from_python<HelmholtzOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  try {
    return {run_without_gil([&] { return solve_helmholtz(problem, options); }), {}};
  } catch (const Interruption& interruption) {
    std::rethrow_exception(interruption.cause);
  }
}

template <auto method>
nb::object evaluate_at_points(const SavedHelmholtz& saved, const Matrix<double>& x, int threads) {
  return to_numpy(run_without_gil([&] {
    return (saved.model.*method)(view_as<double>(x), {threads, make_signal_poll()});
  }));
}

}  // namespace

void bind_helmholtz(nb::module_& module) {
  using Saved = SavedHelmholtz;
  nb::class_<Saved> type(module, "HelmholtzModel");
  type.def("fields", [](const Saved& saved) { return to_python(saved.model); })
      .def("summary", [](const Saved& saved) { return to_python(saved.model.summary); })
      .def("describe_status",
           [](const Saved& saved) { return describe_status(saved.model.summary); })
      .def_prop_ro("converged", [](const Saved& saved) { return saved.model.summary.converged; })
      .def_prop_ro("is_real", [](const Saved& saved) { return saved.model.is_real; })
      .def("predict", evaluate_at_points<&HelmholtzSolution::predict>)
      .def("gradient", evaluate_at_points<&HelmholtzSolution::gradient>)
      .def("scattered", evaluate_at_points<&HelmholtzSolution::scattered>);
  bind_model_file<helmholtz_from_bytes>(type);
  module.def("solve_helmholtz", solve_problem);
}

}  // namespace spanfit::python
