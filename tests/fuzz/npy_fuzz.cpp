// Any bytes give an Error, or an array whose every entry can be read.
#include <cstdint>

#include "io/table/npy_bytes.h"
#include "spanfit/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace spanfit;
  try {
    const SharedValues array =
        internal::io::parse_npy({"array", {reinterpret_cast<const char*>(data), size}, nullptr});
    [[maybe_unused]] volatile double sink = 0;
    for (Index row = 0; row < array.values.rows(); ++row) {
      for (Index col = 0; col < array.values.cols(); ++col) {
        sink = array.values(row, col).real() + array.values(row, col).imag();
      }
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
