// Converts arrays, and the structs of spanfit/fields.h, between Python and C++.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "interpreter.h"
#include "spanfit/fields.h"

namespace spanfit::python {

template <class T>
using Matrix = nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>;
using OptionalMatrix = std::optional<Matrix<double>>;
/// float64 or complex128.
using AnyMatrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;

template <class T, class Source>
View<T> view_as(const Source& array) {
  return {static_cast<const T*>(array.data()), static_cast<Index>(array.shape(0)),
          static_cast<Index>(array.shape(1)), array.stride(0), array.stride(1)};
}

inline View<double> to_view(const std::optional<Matrix<double>>& array) {
  return array ? view_as<double>(*array) : View<double>();
}

inline Values to_values(const AnyMatrix& array) {
  if (array.dtype() == nb::dtype<Complex>()) return view_as<Complex>(array);
  if (array.dtype() == nb::dtype<double>()) return view_as<double>(array);
  throw nb::type_error("expected an array of float64 or complex128");
}

/// Transfers ownership of the array's memory to NumPy.
template <class T>
nb::object to_numpy(Array<T> array) {
  array.data.reserve(1);  // An empty array needs an address too.
  auto* owned_array = new Array<T>(std::move(array));
  const nb::capsule owner(owned_array,
                          [](void* owned) noexcept { delete static_cast<Array<T>*>(owned); });
  const auto to_size = [](Index count) { return static_cast<std::size_t>(count); };
  return nb::cast(nb::ndarray<nb::numpy, T>(
      owned_array->data.data(), {to_size(owned_array->rows), to_size(owned_array->cols)}, owner));
}

/// A struct becomes a dict, an enumeration its name, and an Array a NumPy array.
template <class T>
nb::object to_python(const T& value) {
  if constexpr (HasFields<T>) {
    nb::dict fields;
    for_each_field(value,
                   [&](const char* name, const auto& field) { fields[name] = to_python(field); });
    return fields;
  } else if constexpr (std::is_enum_v<T>) {
    return nb::str(to_string(value));
  } else if constexpr (requires { value.cols; }) {
    return to_numpy(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    // Names come from users' files, and may not be valid UTF-8.
    return nb::steal(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "replace"));
  } else if constexpr (requires { value.begin(); }) {
    nb::list items;
    for (const auto& item : value) items.append(to_python(item));
    return items;
  } else {
    return nb::cast(value);
  }
}

template <class T>
void assign(nb::handle source, T& target) {
  if constexpr (std::is_enum_v<T>) {
    target = from_string<T>(nb::cast<std::string>(source));
  } else {
    target = nb::cast<T>(source);
  }
}

template <class T>
void assign(nb::handle source, std::optional<T>& target) {
  assign(source, target.emplace());
}

inline void assign(nb::handle threads, Execution& target) { assign(threads, target.threads); }

template <class T>
void assign(nb::handle source, Array<T>& target) {
  const auto array = nb::cast<Matrix<T>>(source);
  const View<T> view = view_as<T>(array);
  target = Array<T>(view.rows, view.cols);
  for (Index row = 0; row < view.rows; ++row) {
    for (Index col = 0; col < view.cols; ++col) target(row, col) = view(row, col);
  }
}

/// Writes to `sys.stderr`, so that notebooks show the decision log.
inline void write_log_line(std::string_view line) {
  const std::string text = std::string(line) + '\n';
  const GilAcquire gil;
  const nb::object stream = nb::borrow(PySys_GetObject("stderr"));
  if (!stream.is_valid() || stream.is_none()) return;
  if (stream.ptr() == PySys_GetObject("__stderr__")) {
    // Finalisation aborts if a daemon thread holds the lock of this stream's buffer.
    std::fputs(text.c_str(), stderr);
  } else {
    call_python(nb::getattr(stream, "write"), to_python(text));
  }
}

/// A field that is absent or None keeps its default. A name that is no field is an error.
template <HasFields T>
T from_python(const nb::dict& fields) {
  T object;
  for (const auto [key, value] : fields) {
    const auto name = nb::cast<std::string>(key);
    const nb::handle source = value;
    bool is_known = false;
    try {
      for_each_field(object, [&](const char* candidate, auto& field) {
        if constexpr (std::is_same_v<decltype(field), Execution&>) {
          if (name == "verbose") {
            if (PyObject_IsTrue(source.ptr()) == 1) field.log = write_log_line;
            is_known = true;
          }
        }
        if (name != candidate) return;
        if (!source.is_none()) assign(source, field);
        is_known = true;
      });
    } catch (const nb::cast_error&) {
      throw Error(name + " cannot be " + nb::repr(source).c_str());
    } catch (const Error& error) {
      throw Error(name + ": " + error.what());
    }
    if (!is_known) throw Error("there is no option " + name);
  }
  return object;
}

}  // namespace spanfit::python
