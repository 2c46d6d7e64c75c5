#include "spanfit/model_file.h"

#include <zlib.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "support/matchers.h"

namespace spanfit::internal {
namespace {

constexpr std::size_t kFormatAt = 8;
constexpr std::size_t kChecksumAt = 12;
constexpr std::size_t kBodyAt = 24;

// The model in format1.spanfit.
PlaneWaveModel sample_model() {
  PlaneWaveModel model;
  model.evanescent = true;
  model.wavenumber = {5.0};
  model.wavevectors = model.wavevector_stderr = Array<Complex>(1, 2);
  model.wavevectors.data = {{13.0, 0.0}, {0.0, 12.0}};
  model.coef = Array<Complex>(1, 1);
  model.coef(0) = {0.1, -1.0 / 3};
  model.local_coef = model.coef;
  model.origin = model.centre = model.half_width = {0.0, 0.0};
  model.intercept = {0.0};
  model.amplitude_stderr = model.phase_stderr = Array<double>(1, 1);
  model.wavevector_root = Array<Complex>(2, 1);
  model.remainder = {Array<Complex>(2, 2), Array<Complex>(2, 1)};
  model.uncertainty = {model.wavevectors,
                       Array<double>(1, 2),
                       model.coef,
                       model.wavevectors,
                       {0},
                       model.coef,
                       {{model.coef, model.coef, 0.5, Array<double>(2, 1), Array<Complex>(1, 2)}}};
  model.summary.stop_reason = StopReason::kCountReached;
  model.summary.n_samples = 5'000'000'000;
  model.summary.history = {{1, 2, 1, 0.25}};
  model.summary.notes = {"a note"};
  return model;
}

// Replaces text in the body, and makes the checksum agree.
std::string edited_model(const std::string& from, const std::string& to) {
  std::string bytes = to_bytes(sample_model());
  bytes.replace(bytes.find(from), from.size(), to);
  const std::uint32_t sum =
      crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[kBodyAt]), bytes.size() - kBodyAt);
  std::memcpy(&bytes[kChecksumAt], &sum, sizeof sum);
  return bytes;
}

auto reading(const std::string& bytes) {
  return [bytes] { plane_waves_from_bytes(bytes); };
}

TEST(ModelFile, KeepsEveryField) {
  const Labels labels{{"date", "x"}, {"p"}, 3600.0, true};
  const auto saved = plane_waves_from_bytes(to_bytes(sample_model(), labels));
  EXPECT_EQ(saved.model, sample_model());
  EXPECT_EQ(saved.labels, labels);
}

TEST(ModelFile, KeepsEveryBitOfSpecialNumbers) {
  for (const double number : {HUGE_VAL, -HUGE_VAL, -0.0, 5e-324, std::nan("42")}) {
    PlaneWaveModel model = sample_model();
    model.summary.curvature = number;
    const double loaded = plane_waves_from_bytes(to_bytes(model)).model.summary.curvature;
    EXPECT_EQ(std::bit_cast<std::uint64_t>(loaded), std::bit_cast<std::uint64_t>(number));
  }
}

TEST(ModelFile, ReadsFormat1) {
  EXPECT_EQ(load_plane_waves(SPANFIT_SAMPLE_MODEL_DIR "/format1.spanfit").model, sample_model());
}

TEST(ModelFile, RefusesEveryTruncationAndEveryChangedByte) {
  const std::string bytes = to_bytes(sample_model());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_THAT(reading(bytes.substr(0, at)), IsRefusedWith("truncated"));
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_THAT(reading(changed), IsRefusedWith(at < kBodyAt ? "model" : "damaged"));
  }
}

TEST(ModelFile, RefusesOtherFilesByName) {
  std::string newer = to_bytes(sample_model());
  newer[kFormatAt] = 2;
  EXPECT_THAT(reading(newer), IsRefusedWith("format 2, newer"));
  EXPECT_THAT(reading("t,value\n0,1\n"), IsRefusedWith("not a spanfit model"));
  EXPECT_THAT(reading(edited_model("plane_waves", "other_model")), IsRefusedWith("'other_model'"));
  EXPECT_THAT(reading(edited_model("curvature", "new_field")), IsRefusedWith("'new_field'"));
}

TEST(ModelFile, RefusesAHugeDimensionOfAnEmptyArray) {
  PlaneWaveModel model = sample_model();
  model.remainder = {};
  model.uncertainty.blocks[0].remainder_map = Array<double>(0, Index{1} << 40);
  EXPECT_THAT(reading(to_bytes(model)), IsRefusedWith("declares an array of 0 by 1099511627776"));
}

TEST(ModelFile, RefusesInconsistentShapes) {
  EXPECT_THAT(reading(edited_model("local_coef\x01", "local_coef\x02")), IsRefusedWith("shape"));
  EXPECT_THAT(reading(edited_model("origin", "centre")), IsRefusedWith("origin has a wrong shape"));
  EXPECT_THAT([] { to_bytes(PlaneWaveModel()); }, IsRefusedWith("wavevectors"));
}

}  // namespace
}  // namespace spanfit::internal
