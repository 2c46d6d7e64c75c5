// Any bytes give an Error, or a model that predicts and can be saved again. The header is
// regenerated for each input, since the checksum would otherwise reject them all.
#include <cstdint>

#include "io/model/model_codec.h"
#include "spanfit/helmholtz_file.h"
#include "spanfit/model_file.h"

namespace spanfit::internal {
namespace {

constexpr Index kPointCount = 3;
constexpr std::size_t kFileHeaderSize = 24;

Array<double> make_ramp(Index rows, Index cols) {
  Array<double> values(rows, cols);
  for (Index i = 0; i < rows * cols; ++i) values.data[i] = 0.3 * static_cast<double>(i) - 0.6;
  return values;
}

void exercise_model(const PlaneWaveModel& model) {
  const Array<double> x = make_ramp(kPointCount, model.dim());
  model.predict(x);
  model.gradient(x);
  model.predict_stderr(x);
  model.directions();
}

void exercise_model(const FunctionEncoder& model) {
  const Array<double> x = make_ramp(kPointCount, model.dim());
  model.basis(x, 0);
  const Array<double> values = model.decode(make_ramp(1, model.n_basis()), x);
  model.encode({x, values});
  model.gram_spectrum();
  model.trim(1);
}

void exercise_model(const Operator& model) {
  const Array<double> x = make_ramp(kPointCount, model.input.dim());
  const Array<double> values = make_ramp(1, kPointCount * model.input.n_outputs);
  model.predict({x, values}, make_ramp(kPointCount, model.output.dim()));
}

void exercise_model(const HelmholtzSolution& model) {
  const Array<double> x = make_ramp(kPointCount, model.dim);
  model.predict(x);
  model.gradient(x);
  model.scattered(x);
}

template <class Saved>
void save_and_exercise(const Saved& saved) {
  to_bytes(saved.model, saved.labels);
  exercise_model(saved.model);
}

void read_any_model(std::string_view file) {
  const std::string bytes =
      io::add_file_header(file.substr(std::min(kFileHeaderSize, file.size())));
  const auto kind = io::RecordReader(io::verify_and_get_body(bytes)).read_next<std::string>();
  if (kind == "plane_waves") save_and_exercise(plane_waves_from_bytes(bytes));
  if (kind == "encoder") save_and_exercise(encoder_from_bytes(bytes));
  if (kind == "operator") save_and_exercise(operator_from_bytes(bytes));
  if (kind == kHelmholtzKind) save_and_exercise(helmholtz_from_bytes(bytes));
  io::verify_and_get_body(file);
}

}  // namespace
}  // namespace spanfit::internal

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    spanfit::internal::read_any_model({reinterpret_cast<const char*>(data), size});
  } catch (const spanfit::Error&) {
    return 0;
  }
  return 0;
}
