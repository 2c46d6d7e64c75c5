// Operators in the model file.
#include "io/file/input_file.h"
#include "io/model/model_codec.h"
#include "spanfit/model_file.h"

namespace spanfit {

using namespace internal;

namespace {

constexpr std::string_view kOperatorKind = "operator";

void check_operator_shapes(const Operator& model, const Labels& labels) {
  io::check_encoder_shapes(model.input);
  io::check_encoder_shapes(model.output, labels);
  const CoefficientMap& map = model.map;
  const Index from = model.input.n_basis();
  const Index to = model.output.n_basis();
  io::require_shape(io::has_shape(map.linear, to, from), "map.linear");
  io::require_shape(std::ssize(map.offset) == to, "map.offset");
  io::require_shape(map.network.layers.empty() || io::check_network_shapes(map.network, from) == to,
                    "map.network");
}

}  // namespace

std::string to_bytes(const Operator& model, const Labels& labels) {
  check_operator_shapes(model, labels);
  return io::encode_model(kOperatorKind, SavedOperator{model, labels});
}

SavedOperator operator_from_bytes(std::string_view bytes, std::string_view source) {
  return io::with_source_context(source, [&] {
    auto saved = io::decode_model<SavedOperator>(kOperatorKind, bytes);
    check_operator_shapes(saved.model, saved.labels);
    return saved;
  });
}

void save(const std::filesystem::path& path, const Operator& model, const Labels& labels) {
  io::write_model_file(path, to_bytes(model, labels));
}

SavedOperator load_operator(const std::filesystem::path& path) {
  const io::InputFile file = io::read_file(path);
  return operator_from_bytes(file.bytes, file.name);
}

}  // namespace spanfit
