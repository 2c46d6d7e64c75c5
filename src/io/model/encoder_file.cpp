// Function encoders in the model file.
#include <algorithm>
#include <cmath>

#include "io/file/input_file.h"
#include "io/model/model_codec.h"
#include "spanfit/model_file.h"

namespace spanfit {

using namespace internal;

namespace {

constexpr std::string_view kEncoderKind = "encoder";

// Degrees count from zero with no gap, so each is below the number of polynomials.
bool has_valid_degrees(const Layer& layer) {
  return std::ranges::all_of(layer.weight.data, [&](double degree) {
    return degree >= 0 && degree <= static_cast<double>(layer.weight.rows) &&
           degree == std::floor(degree);
  });
}

}  // namespace

Index io::check_network_shapes(const Network& network, Index inputs) {
  require_shape(!network.layers.empty(), "layers");
  for (const Layer& layer : network.layers) {
    require_shape(layer.weight.rows > 0 && layer.weight.cols == inputs, "a layer's weight");
    require_shape(std::ssize(layer.bias) == layer.weight.rows, "a layer's bias");
    if (layer.activation == Activation::kLegendre && !has_valid_degrees(layer)) {
      throw Error("the model is inconsistent: a Legendre degree is out of range");
    }
    inputs = layer.weight.rows;
  }
  return inputs;
}

void io::check_encoder_shapes(const FunctionEncoder& model, const Labels& labels) {
  const Index dim = model.dim();
  const Index count = model.n_basis();
  const Index outputs = model.n_outputs;
  require_shape(dim > 0, "centre");
  require_shape(std::ssize(model.half_width) == dim, "half_width");
  require_shape(count > 0 && has_shape(model.gram, count, count), "gram");
  require_shape(has_shape(model.second_moment, count, count), "second_moment");
  Index features = 1;  // The constant.
  for (const Network& network : model.networks) features += check_network_shapes(network, dim);
  require_shape(outputs > 0 && outputs <= model.output.cols &&
                    has_shape(model.output, features, outputs * count),
                "output");
  require_shape(model.mean.empty() || has_shape(model.mean, features, outputs), "mean");
  require_shape(labels.coordinates.empty() || std::ssize(labels.coordinates) == dim,
                "labels.coordinates");
  require_shape(labels.values.empty() || std::ssize(labels.values) == outputs, "labels.values");
}

std::string to_bytes(const FunctionEncoder& model, const Labels& labels) {
  io::check_encoder_shapes(model, labels);
  return io::encode_model(kEncoderKind, SavedEncoder{model, labels});
}

SavedEncoder encoder_from_bytes(std::string_view bytes, std::string_view source) {
  return io::with_source_context(source, [&] {
    auto saved = io::decode_model<SavedEncoder>(kEncoderKind, bytes);
    io::check_encoder_shapes(saved.model, saved.labels);
    return saved;
  });
}

void save(const std::filesystem::path& path, const FunctionEncoder& model, const Labels& labels) {
  io::write_model_file(path, to_bytes(model, labels));
}

SavedEncoder load_encoder(const std::filesystem::path& path) {
  const io::InputFile file = io::read_file(path);
  return encoder_from_bytes(file.bytes, file.name);
}

}  // namespace spanfit
