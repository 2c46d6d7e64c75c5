#include <random>

#include "io/model/model_codec.h"
#include "spanfit/model_file.h"
#include "support/matchers.h"

namespace spanfit::internal {
namespace {

constexpr Index kLinePoints = 20;

/// Lines a + b·x on a grid, and their squares.
struct SquaredLines {
  std::vector<double> x;
  Array<double> lines;
  Array<double> squares;

  explicit SquaredLines(Index count) : lines(count, kLinePoints), squares(count, kLinePoints) {
    for (Index i = 0; i < kLinePoints; ++i) x.push_back(static_cast<double>(i) / kLinePoints);
    std::mt19937_64 random(count);
    std::uniform_real_distribution<double> uniform(-1.0, 1.0);
    for (Index f = 0; f < count; ++f) {
      const double level = uniform(random);
      const double slope = uniform(random);
      for (Index i = 0; i < kLinePoints; ++i) {
        lines(f, i) = level + slope * x[i];
        squares(f, i) = lines(f, i) * lines(f, i);
      }
    }
  }

  Operator fit() const { return fit_operator({x, lines}, {x, squares}); }
};

TEST(OperatorFile, KeepsAnOperatorThatPredicts) {
  const Operator fitted = SquaredLines(100).fit();
  const Operator loaded = operator_from_bytes(to_bytes(fitted)).model;
  EXPECT_EQ(loaded, fitted);
  const SquaredLines fresh(5);
  EXPECT_THAT(loaded.predict({fresh.x, fresh.lines}, fresh.x).data,
              testing::Pointwise(testing::DoubleNear(1e-2), fresh.squares.data));
}

// The sample squares a line, with a network.
TEST(OperatorFile, ReadsFormat1) {
  const auto path = SPANFIT_SAMPLE_MODEL_DIR "/operator1.spanfit";
  EXPECT_EQ(read_model_file(path).kind, "operator");
  const Operator model = load_operator(path).model;
  EXPECT_TRUE(model.summary.has_network);
  EXPECT_EQ(model.summary.n_functions, 200);
  const std::vector<double> x = SquaredLines(1).x;
  Array<double> line(1, kLinePoints);
  for (Index i = 0; i < kLinePoints; ++i) line(0, i) = 0.5 - 0.75 * x[i];
  const std::vector<double> points = {0.0, 0.5};
  const std::vector<double> found = model.predict({x, line}, points).data;
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-3), {0.25, 0.015625}));
  // What it gave when it was saved.
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(1e-9), {0.2508639572, 0.0156163479}));
}

TEST(OperatorFile, RefusesAMapWhoseShapeMismatchesItsBases) {
  const Operator fitted = SquaredLines(100).fit();
  const auto reading = [&](auto damage) {
    SavedOperator saved{fitted, {}};
    damage(saved.model.map);
    return [bytes = io::encode_model("operator", saved)] { operator_from_bytes(bytes); };
  };
  EXPECT_THAT(reading([](CoefficientMap& map) { map.linear = {}; }), IsRefusedWith("map.linear"));
  EXPECT_THAT(reading([](CoefficientMap& map) { map.offset = {}; }), IsRefusedWith("map.offset"));
  EXPECT_THAT(reading([](CoefficientMap& map) { map.network.layers.pop_back(); }),
              IsRefusedWith("map.network"));
  EXPECT_THAT([&] { encoder_from_bytes(to_bytes(fitted)); }, IsRefusedWith("kind is 'operator'"));
}

}  // namespace
}  // namespace spanfit::internal
