// Sets of functions, as spanfit/_functions.py lays them out.
#pragma once

#include <nanobind/stl/tuple.h>

#include <cstdint>
#include <tuple>

#include "convert.h"
#include "spanfit/encoder.h"

namespace spanfit::python {

/// None for a shared grid.
using OptionalOffsets =
    std::optional<nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>>;

/// x, values, offsets and weight.
using FunctionArrays = std::tuple<Matrix<double>, Matrix<double>, OptionalOffsets, OptionalMatrix>;

inline std::vector<Index> copy_offsets(const OptionalOffsets& offsets) {
  if (!offsets) return {};
  return {offsets->data(), offsets->data() + offsets->size()};
}

/// The result holds views of `arrays`.
inline Functions view_functions(const FunctionArrays& arrays) {
  const auto& [x, values, offsets, weight] = arrays;
  return {view_as<double>(x), view_as<double>(values), copy_offsets(offsets), to_view(weight)};
}

}  // namespace spanfit::python
