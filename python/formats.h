#pragma once

#include <nanobind/nanobind.h>

namespace spanfit::python {

void bind_formats(nanobind::module_& module);

}  // namespace spanfit::python
