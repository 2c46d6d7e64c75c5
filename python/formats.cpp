// The readers of spanfit/dataset.h and spanfit/problem_file.h, and grid and JSON output.
#include "formats.h"

#include <nanobind/stl/filesystem.h>

#include "gil.h"
#include "spanfit/mapped_files.h"
#include "spanfit/problem_file.h"

namespace spanfit::python {
namespace {

using Paths = std::vector<std::filesystem::path>;

// None leaves `target` at its default.
template <class T>
void read_option(const nb::dict& options, const char* name, T& target) {
  const nb::object value = options[name];
  if (!value.is_none() && !nb::try_cast(value, target)) {
    throw Error(std::string(name) + " cannot be " + nb::repr(value).c_str());
  }
}

TableOptions parse_table_options(const nb::dict& options) {
  std::string delimiter;
  std::string decimal;
  TableOptions table;
  read_option(options, "delimiter", delimiter);
  read_option(options, "decimal", decimal);
  read_option(options, "header_line", table.header_line);
  if (!delimiter.empty()) table.delimiter = delimiter[0];
  if (!decimal.empty()) table.decimal = decimal[0];
  return table;
}

SampleOptions parse_sample_options(const nb::dict& options) {
  SampleOptions parsed{.table = parse_table_options(options)};
  read_option(options, "coords", parsed.coords);
  read_option(options, "values", parsed.values);
  read_option(options, "imag", parsed.imag);
  read_option(options, "weight", parsed.weight);
  read_option(options, "sigma", parsed.sigma);
  read_option(options, "frequency_column", parsed.frequency_column);
  read_option(options, "snapshot_column", parsed.snapshot_column);
  read_option(options, "group", parsed.group);
  read_option(options, "ignore", parsed.ignore);
  read_option(options, "keep", parsed.keep);
  read_option(options, "drop", parsed.drop);
  read_option(options, "time_unit", parsed.time_unit);
  read_option(options, "values_file", parsed.values_file);
  read_option(options, "weight_file", parsed.weight_file);
  read_option(options, "positions", parsed.positions);
  read_option(options, "speed", parsed.speed);
  read_option(options, "frequency_range", parsed.recording.frequency_range);
  read_option(options, "frame_length", parsed.recording.frame_length);
  read_option(options, "max_bins", parsed.recording.max_bins);
  read_option(options, "max_frames", parsed.recording.max_frames);
  return parsed;
}

FunctionOptions parse_function_options(const nb::dict& options) {
  FunctionOptions parsed{.table = parse_table_options(options)};
  std::optional<int> layout_index;
  read_option(options, "layout", layout_index);
  if (layout_index) parsed.layout = static_cast<FunctionLayout>(*layout_index);
  read_option(options, "points", parsed.points);
  read_option(options, "id", parsed.id);
  read_option(options, "coords", parsed.coords);
  read_option(options, "values", parsed.values);
  read_option(options, "weight", parsed.weight);
  read_option(options, "ignore", parsed.ignore);
  return parsed;
}

// A read-only array that keeps `owner` alive.
template <class T>
nb::object make_numpy_view(View<T> view, const std::shared_ptr<const void>& owner) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule capsule(new Owner(owner),
                            [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  return nb::cast(nb::ndarray<nb::numpy, const T>(
      view.data, {static_cast<std::size_t>(view.rows), static_cast<std::size_t>(view.cols)},
      capsule, {view.row_stride, view.col_stride}));
}

// Copies only complex values whose two parts are not laid out as an array of complex numbers.
nb::object share_with_numpy(const SharedValues& array) {
  if (array.values.real.empty()) return nb::none();
  const View<double> real = array.values.real;
  const View<double> imag = array.values.imag;
  if (imag.empty()) return make_numpy_view(real, array.owner);
  const bool has_complex_rows = real.row_stride == imag.row_stride && real.row_stride % 2 == 0;
  const bool has_complex_columns =
      real.cols == 1 || (real.col_stride == imag.col_stride && real.col_stride % 2 == 0);
  if (imag.data == real.data + 1 && has_complex_rows && has_complex_columns) {
    return make_numpy_view(View<Complex>(reinterpret_cast<const Complex*>(real.data), real.rows,
                                         real.cols, real.row_stride / 2, real.col_stride / 2),
                           array.owner);
  }
  const auto copy = std::make_shared<Array<Complex>>(real.rows, real.cols);
  for (Index row = 0; row < real.rows; ++row) {
    for (Index col = 0; col < real.cols; ++col) (*copy)(row, col) = array.values(row, col);
  }
  return make_numpy_view<Complex>(*copy, copy);
}

// Python code may overwrite a file while it still holds the arrays that were read from it.
void detach_from_files(std::initializer_list<SharedValues*> arrays) {
  for (SharedValues* array : arrays) *array = copy_if_mapped(*array);
}

nb::tuple read_sample_groups(const Paths& paths, const nb::dict& option_fields) {
  const SampleOptions options = parse_sample_options(option_fields);
  Dataset dataset = run_without_gil([&] { return read_samples(paths, options); });
  nb::list groups;
  for (SampleData& samples : dataset.groups) {
    detach_from_files({&samples.x, &samples.y, &samples.weight});
    groups.append(std::move(samples));
  }
  return nb::make_tuple(groups, to_python(dataset.notes));
}

nb::tuple fit_sample_data(const SampleData& samples, const nb::dict& option_fields) {
  auto options = from_python<PlaneWaveOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  std::vector<std::string> notes;
  SavedPlaneWaves saved = run_without_gil([&] { return fit_samples(samples, options, &notes); });
  return nb::make_tuple(std::move(saved), to_python(notes));
}

nb::dict get_sample_fields(const SampleData& samples) {
  nb::dict fields;
  fields["frequency"] = to_python(samples.frequency);
  fields["labels"] = to_python(samples.labels);
  fields["group_names"] = to_python(samples.group.names);
  fields["group_values"] = to_python(samples.group.values);
  return fields;
}

void bind_sample_reader(nb::module_& module) {
  nb::class_<SampleData>(module, "SampleData")
      .def("get_x", [](const SampleData& samples) { return share_with_numpy(samples.x); })
      .def("get_y", [](const SampleData& samples) { return share_with_numpy(samples.y); })
      .def("get_weight", [](const SampleData& samples) { return share_with_numpy(samples.weight); })
      .def("get_fields", get_sample_fields)
      .def("fit", fit_sample_data);
  module.def("read_samples", read_sample_groups);
}

nb::dict read_function_fields(const Paths& paths, const nb::dict& option_fields,
                              const SavedEncoder* encoder) {
  const FunctionOptions options = parse_function_options(option_fields);
  FunctionData data = run_without_gil([&] { return read_functions(paths, options, encoder); });
  detach_from_files({&data.x, &data.values, &data.weight});
  nb::dict fields;
  fields["x"] = share_with_numpy(data.x);
  fields["values"] = share_with_numpy(data.values);
  fields["weight"] = share_with_numpy(data.weight);
  fields["offsets"] = to_python(data.offsets);
  fields["ids"] = to_python(data.ids);
  fields["labels"] = to_python(data.labels);
  fields["notes"] = to_python(data.notes);
  return fields;
}

void bind_function_reader(nb::module_& module) {
  module.def("read_functions", read_function_fields, nb::arg("paths"), nb::arg("options"),
             nb::arg("encoder").none());
  module.def("set_encoder_labels", [](SavedEncoder& saved, const nb::dict& label_fields) {
    saved.labels = from_python<Labels>(label_fields);
  });
}

SavedHelmholtz solve_problem_file(ProblemFile file, const nb::dict& options) {
  bool verbose = false;
  read_option(options, "tol", file.options.tol);
  read_option(options, "threads", file.options.execution.threads);
  read_option(options, "verbose", verbose);
  if (verbose) file.options.execution.log = write_log_line;
  file.options.execution.poll = make_signal_poll();
  return {run_without_gil([&] { return solve_problem(file); }), {}};
}

nb::dict get_problem_fields(const ProblemFile& file) {
  nb::dict grid;
  grid["size"] = to_python(file.grid.size);
  grid["low"] = to_python(file.grid.low);
  grid["high"] = to_python(file.grid.high);
  grid["scattered"] = file.grid.scattered;
  nb::dict fields;
  fields["dim"] = file.dim;
  fields["tol"] = file.options.tol;
  fields["grid"] = grid;
  return fields;
}

void bind_problem_reader(nb::module_& module) {
  nb::class_<ProblemFile>(module, "ProblemFile")
      .def("get_fields", get_problem_fields)
      .def("solve", solve_problem_file);
  module.def("read_problem", [](const std::filesystem::path& path) {
    return run_without_gil([&] { return read_problem(path); });
  });
}

void write_solution_grid(const std::filesystem::path& path, const SavedHelmholtz& saved,
                         const nb::dict& options) {
  GridOptions grid;
  Execution execution{.poll = make_signal_poll()};
  read_option(options, "size", grid.size);
  read_option(options, "low", grid.low);
  read_option(options, "high", grid.high);
  read_option(options, "scattered", grid.scattered);
  read_option(options, "threads", execution.threads);
  run_without_gil([&] { write_grid(path, saved.model, grid, execution); });
}

void bind_writers(nb::module_& module) {
  using Notes = std::vector<std::string>;
  module.def("write_grid", write_solution_grid);
  module.def("format_json", nb::overload_cast<const SavedPlaneWaves&, const Notes&>(format_json));
  module.def("format_json", nb::overload_cast<const SavedEncoder&, const Notes&>(format_json));
  module.def("format_json",
             [](const SavedHelmholtz& saved, const Notes&) { return format_json(saved.model); });
}

}  // namespace

void bind_formats(nb::module_& module) {
  bind_sample_reader(module);
  bind_function_reader(module);
  bind_problem_reader(module);
  bind_writers(module);
}

}  // namespace spanfit::python
