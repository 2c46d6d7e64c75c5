// The names of the encoder's enumerations, as options and saved files spell them.
#include <array>

#include "spanfit/encoder.h"

namespace spanfit {

const char* to_string(BasisKind kind) {
  return std::array{"network", "separate", "fourier", "polynomial", "rbf"}.at(
      static_cast<std::size_t>(kind));
}

const char* to_string(Training training) {
  return std::array{"solve", "adam"}.at(static_cast<std::size_t>(training));
}

const char* to_string(Encoding encoding) {
  return std::array{"least_squares", "monte_carlo", "quadrature"}.at(
      static_cast<std::size_t>(encoding));
}

const char* to_string(Trimming trimming) {
  return std::array{"subspace", "drop"}.at(static_cast<std::size_t>(trimming));
}

}  // namespace spanfit
