// Bindings for fit_separable. The Python package wraps the user's functions in generators of
// checked arrays, which are copied here, so Python never holds a view of the library's memory.
#include "separable.h"

#include <algorithm>
#include <tuple>

#include <nanobind/stl/tuple.h>

#include "gil.h"

namespace spanfit::python {
namespace {

/// y and its weights. Python keeps x.
using DataSetArrays = std::tuple<AnyMatrix, OptionalMatrix>;

/// Copies `source` to the columns first_column, first_column + column_step, ... of `out`.
template <class Source, class Scalar>
void copy_columns(View<Source> source, Index first_column, Index column_step, Columns<Scalar> out) {
  const Index last_column = first_column + (source.cols - 1) * column_step;
  if (source.empty()) return;
  if (source.rows != out.rows || first_column < 0 || column_step < 1 || last_column >= out.cols) {
    throw nb::value_error("a block of columns does not fit the basis or jacobian");
  }
  // A row-major source is copied in blocks of rows that stay in the cache.
  const Index block_size = source.row_stride == 1 ? source.rows : 512;
  for (Index first_row = 0; first_row < source.rows; first_row += block_size) {
    const Index row_count = std::min(block_size, source.rows - first_row);
    for (Index j = 0; j < source.cols; ++j) {
      const Source* values = &source(first_row, j);
      Scalar* destination = &out(first_row, first_column + j * column_step);
      if (source.row_stride == 1) {
        std::copy_n(values, row_count, destination);
      } else {
#pragma GCC unroll 4
        for (Index i = 0; i < row_count; ++i) destination[i] = values[i * source.row_stride];
      }
    }
  }
}

/// Fills `out` from the (values, first_column, column_step) that `generate(data_set, theta)`
/// yields.
template <class Scalar>
void fill_from_generator(nb::handle generate, const BasisPoint& at, Columns<Scalar> out) {
  const GilAcquire gil;
  const nb::object blocks =
      call_python(generate, at.data_set, std::vector<double>(at.theta.begin(), at.theta.end()));
  for (nb::object block; (block = get_next_item(blocks)).is_valid();) {
    const auto [values, first_column, column_step] =
        nb::cast<std::tuple<AnyMatrix, Index, Index>>(block, false);
    if (values.dtype() == nb::dtype<double>()) {
      copy_columns(view_as<double>(values), first_column, column_step, out);
    } else if (values.dtype() != nb::dtype<Scalar>()) {
      throw nb::type_error("a block of columns must be float64, or complex128 for a complex model");
    } else {
      copy_columns(view_as<Scalar>(values), first_column, column_step, out);
    }
  }
}

template <class Scalar>
nb::object fit_model(nb::handle basis, nb::handle jacobian, Index n_basis, bool has_offset,
                     const std::vector<std::pair<Index, Index>>& nonzero,
                     const std::vector<double>& theta0,
                     const std::vector<DataSetArrays>& data_arrays, const nb::dict& option_fields) {
  SeparableModel<Scalar> model{.n_basis = n_basis, .has_offset = has_offset};
  model.basis = [basis](const BasisPoint& at, Columns<Scalar> out) {
    fill_from_generator(basis, at, out);
  };
  if (!jacobian.is_none()) {
    model.jacobian = [jacobian](const BasisPoint& at, Columns<const Scalar>, Columns<Scalar> out) {
      fill_from_generator(jacobian, at, out);
    };
  }
  for (const auto& [function, parameter] : nonzero) model.nonzero.push_back({function, parameter});
  std::vector<DataSet> data;
  data.reserve(data_arrays.size());
  for (const auto& [y, weight] : data_arrays) data.push_back({{}, to_values(y), to_view(weight)});
  auto options = from_python<SeparableOptions>(option_fields);
  options.execution.poll = make_signal_poll();
  return to_python(run_without_gil([&] { return fit_separable(model, theta0, data, options); }));
}

}  // namespace

void bind_separable(nb::module_& module) {
  const auto bind = [&](const char* name, auto function) {
    module.def(name, function, nb::arg("basis"), nb::arg("jacobian").none(), nb::arg("n_basis"),
               nb::arg("has_offset"), nb::arg("nonzero"), nb::arg("theta0"), nb::arg("data"),
               nb::arg("options"));
  };
  bind("fit_separable_real", fit_model<double>);
  bind("fit_separable_complex", fit_model<Complex>);
}

}  // namespace spanfit::python
