#include "spanfit/dataset.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <limits>

#include "spanfit/output.h"
#include "spanfit/problem_file.h"

namespace spanfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class DatasetTest : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = std::filesystem::temp_directory_path() / "spanfit-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    directory = name;
  }
  void TearDown() override { std::filesystem::remove_all(directory); }

  std::filesystem::path write_file(const std::string& name, const std::string& text) const {
    std::ofstream(directory / name) << text;
    return directory / name;
  }

  std::string read_file(const std::string& name) const {
    std::ifstream file(directory / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::filesystem::path directory;
};

std::vector<double> flatten_rows(View<double> array) {
  std::vector<double> numbers;
  for (Index row = 0; row < array.rows; ++row) {
    for (Index col = 0; col < array.cols; ++col) numbers.push_back(array(row, col));
  }
  return numbers;
}

TEST_F(DatasetTest, PivotsALongTable) {
  const auto path =
      write_file("long.csv", "f (kHz),x,re,im\n2,1,4,-4\n1,0,1,-1\n1,1,3,-3\n2,0,2,-2\n");
  const Dataset dataset = read_samples({path});
  ASSERT_EQ(dataset.groups.size(), 1);
  const SampleData& samples = dataset.groups[0];
  EXPECT_THAT(flatten_rows(samples.x.values.real), ElementsAre(0, 1));
  EXPECT_THAT(flatten_rows(samples.y.values.real), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(flatten_rows(samples.y.values.imag), ElementsAre(-1, -2, -3, -4));
  EXPECT_THAT(samples.frequency, ElementsAre(1000, 2000));
}

TEST_F(DatasetTest, FiltersRowsAndSplitsGroups) {
  const auto path =
      write_file("runs.csv", "run,t,value,sigma\n7,0,1,2\n3,0,2,1\n7,1,,1\n7,2,4,0.5\n9,0,5,1\n");
  const Dataset dataset = read_samples({path}, {.group = {"run"}, .drop = {"run=8:"}});
  ASSERT_EQ(dataset.groups.size(), 2);
  EXPECT_EQ(to_string(dataset.groups[0].group), "run=3");
  EXPECT_THAT(flatten_rows(dataset.groups[1].y.values.real), ElementsAre(1, 4));
  EXPECT_THAT(flatten_rows(dataset.groups[1].weight.values.real), ElementsAre(0.25, 4));
  EXPECT_THAT(dataset.notes, ElementsAre(HasSubstr("runs.csv, line 4")));
}

TEST_F(DatasetTest, StacksShardsWithEqualColumns) {
  const auto first = write_file("a.csv", "t,value\n0,1\n1,2\n");
  const Dataset dataset = read_samples({first, write_file("b.csv", "t,value\n2,3\n")});
  EXPECT_THAT(flatten_rows(dataset.groups[0].y.values.real), ElementsAre(1, 2, 3));
  const auto other = write_file("c.csv", "x,value\n2,3\n");
  const auto read_mismatched = [&] { read_samples({first, other}); };
  EXPECT_THAT(read_mismatched, ThrowsMessage<Error>(HasSubstr("differ in their column names")));
}

TEST_F(DatasetTest, DetectsWhetherFunctionsShareAGrid) {
  const std::string rows = "id,x,value\n5,1,4\n2,0,1\n5,0,3\n2,1,2\n";
  const FunctionData shared = read_functions({write_file("shared.csv", rows)});
  EXPECT_THAT(shared.ids, ElementsAre(2, 5));
  EXPECT_TRUE(shared.get_functions().is_shared());
  EXPECT_THAT(flatten_rows(shared.values.values.real), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read_functions({write_file("ragged.csv", rows + "5,2,9\n")}).offsets,
              ElementsAre(0, 2, 5));
}

TEST_F(DatasetTest, WritesCoefficientsAsCsvAndJson) {
  FunctionData functions;
  functions.ids = {3, 1e22};
  const std::vector<double> coef = {-0.5, std::numeric_limits<double>::quiet_NaN()};
  write_coefficients(directory / "csv", functions, coef);
  EXPECT_EQ(read_file("csv"), "id,a1\n3,-0.5\n1e+22,nan\n");
  write_coefficients(directory / "json", functions, coef, OutputFormat::kJson);
  EXPECT_EQ(read_file("json"), "{\"ids\":[3.0,1e+22],\"coef\":[[-0.5],[null]]}\n");
}

TEST(ProblemFileTest, EvaluatesFormulasWithDefinitions) {
  const std::string text = R"(
      wavenumber = 3
      source = "a * y + i"
      define = { a = "k + x" }
      domain = { shape = "disk", centre = [0, 0], radius = 1 }
      boundary = { neumann = "nx - ny" }
      grid = { size = 5 })";
  const ProblemFile file = parse_problem(text);
  const std::vector<double> coordinates = {0.5, 2.0};
  const View<double> point(coordinates.data(), 1, 2);
  EXPECT_THAT(file.problem.source(point), ElementsAre(Complex(7, 1)));
  EXPECT_THAT(file.problem.boundary.at("default").g(point, point), ElementsAre(Complex(-1.5)));
  EXPECT_THAT(file.grid.size, ElementsAre(5, 5));
  EXPECT_THAT([&] { parse_problem("tol = -1" + text, "p.toml"); },
              ThrowsMessage<Error>(HasSubstr("p.toml, line 1: tol: it must be positive")));
}

}  // namespace
}  // namespace spanfit
