#include <cmath>
#include <functional>

#include "io/model/model_codec.h"
#include "spanfit/model_file.h"
#include "support/matchers.h"

namespace spanfit::internal {
namespace {

Array<double> array_of(Index rows, std::vector<double> cells) {
  Array<double> array(rows, std::ssize(cells) / rows);
  array.data = std::move(cells);
  return array;
}

// The model in encoder1.spanfit. With u = (x − 1) / 2, its features are sin(2u + 0.5), u and 1.
FunctionEncoder sample_encoder() {
  FunctionEncoder model;
  model.centre = {1.0};
  model.half_width = {2.0};
  model.volume = 4.0;
  model.networks = {{{{Activation::kSine, array_of(1, {2.0}), {0.5}}}},
                    {{{Activation::kLegendre, array_of(1, {1.0}), {0.0}}}}};
  model.output = array_of(3, {1.0, 0.0, 0.0, 0.0, 0.0, 3.0});
  model.mean = array_of(3, {0.0, 0.0, 0.25});
  model.gram = array_of(2, {2.0, 0.5, 0.5, 36.0});
  model.second_moment = array_of(2, {1.0, 0.0, 0.0, 0.1});
  model.summary = {
      .n_functions = 5, .history = {0.5, 0.25}, .notes = {"a note"}, .input_range = {}};
  return model;
}

Labels sample_encoder_labels() { return {.coordinates = {"t"}, .values = {}, .keys = {"curve"}}; }

TEST(EncoderFile, ReadsFormat1) {
  const auto path = SPANFIT_SAMPLE_MODEL_DIR "/encoder1.spanfit";
  const SavedEncoder saved = load_encoder(path);
  EXPECT_EQ(saved.model, sample_encoder());
  EXPECT_EQ(saved.labels, sample_encoder_labels());
  EXPECT_EQ(read_model_file(path).kind, "encoder");
  const std::vector<double> x = {2.0};
  EXPECT_NEAR(saved.model.decode(array_of(1, {2.0, 1.0}), x)(0), 2 * std::sin(1.5) + 3.25, 1e-12);
}

TEST(EncoderFile, KeepsEveryField) {
  EXPECT_EQ(encoder_from_bytes(to_bytes(sample_encoder())).model, sample_encoder());
}

TEST(EncoderFile, IsNotLoadedAsPlaneWaves) {
  EXPECT_THAT([] { plane_waves_from_bytes(to_bytes(sample_encoder())); },
              IsRefusedWith("kind is 'encoder'"));
}

TEST(EncoderFile, RefusesEveryArrayOfAWrongShape) {
  const auto expect_refusal = [](const char* field,
                                 const std::function<void(SavedEncoder&)>& edit) {
    SavedEncoder saved{sample_encoder(), {}};
    edit(saved);
    // A file whose checksum is right, as a faulty writer would leave it.
    io::RecordWriter body;
    body.write(std::string_view("encoder"));
    body.write(saved);
    EXPECT_THAT([&] { encoder_from_bytes(io::add_file_header(body.bytes())); },
                IsRefusedWith(field));
    EXPECT_THAT([&] { to_bytes(saved.model, saved.labels); }, IsRefusedWith(field));
  };
  const auto layer = [](SavedEncoder& saved, int network) -> Layer& {
    return saved.model.networks[network].layers[0];
  };
  expect_refusal("centre", [](auto& saved) { saved.model.centre.clear(); });
  expect_refusal("half_width", [](auto& saved) { saved.model.half_width.clear(); });
  expect_refusal("layers", [](auto& saved) { saved.model.networks[0].layers.clear(); });
  expect_refusal("weight", [&](auto& saved) { layer(saved, 0).weight = array_of(1, {1, 2}); });
  expect_refusal("weight", [](auto& saved) {
    saved.model.networks[0].layers.push_back({Activation::kTanh, array_of(1, {1, 2}), {0.0}});
  });
  expect_refusal("bias", [&](auto& saved) { layer(saved, 0).bias.clear(); });
  for (const double degree : {-1.0, 0.5, 1e9, std::nan("")}) {
    expect_refusal("Legendre", [&](auto& saved) { layer(saved, 1).weight(0) = degree; });
  }
  expect_refusal("output", [](auto& saved) { saved.model.networks.pop_back(); });
  expect_refusal("output", [](auto& saved) { saved.model.n_outputs = 2; });
  expect_refusal("mean", [](auto& saved) { saved.model.mean = array_of(1, {1}); });
  expect_refusal("gram", [](auto& saved) { saved.model.gram = array_of(2, {1, 1}); });
  expect_refusal("second_moment", [](auto& saved) { saved.model.second_moment = {}; });
  expect_refusal("labels.values", [](auto& saved) { saved.labels.values = {"u", "v"}; });
}

}  // namespace
}  // namespace spanfit::internal
