#include "spanfit/helmholtz_file.h"

#include "io/model/model_codec.h"
#include "spanfit/helmholtz_fields.h"
#include "support/matchers.h"

namespace spanfit::internal {
namespace {

// The one wave exp(i(1.8x + 2.4y)) in the square [-1, 1]².
SavedHelmholtz sample_solution() {
  return load_helmholtz(SPANFIT_SAMPLE_MODEL_DIR "/helmholtz1.spanfit");
}

TEST(HelmholtzFile, ReadsFormat1) {
  const HelmholtzSolution solution = sample_solution().model;
  const double point[] = {0.25, -0.5};
  EXPECT_NEAR(solution.predict({point, 1, 2})(0).real(), std::cos(0.75), 1e-8);
  EXPECT_EQ(helmholtz_from_bytes(to_bytes(solution)).model, solution);
}

TEST(HelmholtzFile, RefusesArraysThatDoNotAgree) {
  using Model = HelmholtzSolution;
  const auto expect_refusal = [](const char* field, void (*damage)(Model&)) {
    SavedHelmholtz saved = sample_solution();
    damage(saved.model);
    EXPECT_THAT([&] { helmholtz_from_bytes(io::encode_model(kHelmholtzKind, saved)); },
                IsRefusedWith(std::string(field) + " has a wrong shape"));
  };
  expect_refusal("dim", [](Model& model) { model.dim = 7; });
  expect_refusal("low", [](Model& model) { model.low.pop_back(); });
  expect_refusal("cells", [](Model& model) { model.cells.clear(); });
  expect_refusal("cells.low", [](Model& model) { model.cells[0].high = {1}; });
  expect_refusal("cells.outline", [](Model& model) { model.cells[0].outline = {2, 3}; });
  expect_refusal("cells.waves", [](Model& model) { model.cells[0].waves.peak.clear(); });
  expect_refusal("cells.waves", [](Model& model) { model.cells[0].waves.centre.clear(); });
  expect_refusal("cells.corners",
                 [](Model& model) { model.cells[0].corners.emplace_back().coef = {1}; });
  expect_refusal("cells.outgoing", [](Model& model) { model.cells[0].outgoing = {0, 1, {1, 1}}; });
  expect_refusal("free_waves", [](Model& model) { model.free_waves.coef.emplace_back(); });
  expect_refusal("incident", [](Model& model) { model.incident.emplace_back(); });
}

}  // namespace
}  // namespace spanfit::internal
