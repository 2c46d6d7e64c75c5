// Saving, loading and pickling, which are the same for every kind of model.
#pragma once

#include <nanobind/stl/filesystem.h>

#include "gil.h"

namespace spanfit::python {

/// `Saved` has a `model` and its `labels`, and `from_bytes` reads one.
template <auto from_bytes, class Saved>
void bind_model_file(nb::class_<Saved>& type) {
  type.def("save",
           [](const Saved& saved, const std::filesystem::path& path) {
             run_without_gil([&] { save(path, saved.model, saved.labels); });
           })
      .def_static("read", [](const ModelFile& file) { return from_bytes(file.bytes, file.source); })
      .def("__getstate__",
           [](const Saved& saved) {
             const std::string bytes = to_bytes(saved.model, saved.labels);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Saved& saved, const nb::bytes& bytes) {
        new (&saved) Saved(from_bytes({bytes.c_str(), bytes.size()}, "model"));
      });
}

}  // namespace spanfit::python
