#pragma once

#include <nanobind/nanobind.h>

namespace spanfit::python {

void bind_report(nanobind::module_& module);

}  // namespace spanfit::python
