#include "spanfit/problem_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/runtime/check.h"
#include "io/problem/toml_value.h"
#include "spanfit/helmholtz_fields.h"

namespace spanfit::internal::formats {
namespace {

/// The inputs that a formula may depend on.
enum class FormulaScope { kConstant, kDomain, kBoundary };

Strings list_allowed_inputs(FormulaScope scope, Index dim) {
  if (scope == FormulaScope::kConstant) return {};
  Strings inputs = split_string(dim == 2 ? "x y" : "x y z", ' ');
  if (scope == FormulaScope::kDomain) return inputs;
  for (Index axis = 0; axis < dim; ++axis) inputs.push_back("n" + inputs[axis]);
  return inputs;
}

// `keys` is separated by spaces.
void require_keys_in(const TomlValue& table, std::string_view keys) {
  table.require_known_keys(split_string(keys, ' '));
}

std::optional<ConditionKind> find_condition_kind(const std::string& name) {
  for (const ConditionKind kind : kChoices<ConditionKind>) {
    if (name == to_string(kind)) return kind;
  }
  return std::nullopt;
}

class ProblemReader {
 public:
  explicit ProblemReader(ProblemFile& file) : file_(file), problem_(file.problem) {}

  void read_root(const TomlValue& root) {
    require_keys_in(root,
                    "wavenumber source tol fewest_waves max_waves max_cells define domain boundary "
                    "materials incident grid");
    read_definitions(root);
    read_domain(root["domain"]);
    read_wavenumber(root["wavenumber"]);
    if (const auto source = root.find("source")) problem_.source = read_point_function(*source);
    read_boundary(root["boundary"], "");
    for (const TomlValue& table : root.list_tables("materials")) read_material(table);
    for (const TomlValue& table : root.list_tables("incident")) read_incident(table);
    read_options(root);
    if (const auto grid = root.find("grid")) read_grid(*grid);
  }

 private:
  Expression read_expression(const TomlValue& value, FormulaScope scope) const {
    const Strings allowed_inputs = list_allowed_inputs(scope, file_.dim);
    Expression expression = compile_formula(value.get_formula(), definitions_);
    for (const std::string& input : expression.inputs) {
      if (contains_string(allowed_inputs, input)) continue;
      if (allowed_inputs.empty()) value.fail("it must be constant, but depends on " + input);
      value.fail(fmt::format("it depends on {}, but may depend only on {}", input,
                             join_strings(allowed_inputs)));
    }
    return expression;
  }

  Complex read_constant(const TomlValue& value) const {
    if (const auto number = value.get_number()) return *number;
    const Complex constant =
        read_expression(value, FormulaScope::kConstant).evaluate({nullptr, 1, 0}, {})[0];
    if (!std::isfinite(std::abs(constant))) value.fail("it must be finite");
    return constant;
  }

  double read_real(const TomlValue& value) const {
    const Complex constant = read_constant(value);
    if (constant.imag() != 0) value.fail("it must be real");
    return constant.real();
  }

  double read_positive(const TomlValue& value) const {
    const double number = read_real(value);
    if (number <= 0) value.fail("it must be positive");
    return number;
  }

  std::vector<double> read_reals(const TomlValue& array) const {
    std::vector<double> numbers;
    for (const TomlValue& item : array.list_items()) numbers.push_back(read_real(item));
    return numbers;
  }

  std::vector<double> read_point(const TomlValue& array) const {
    std::vector<double> point = read_reals(array);
    if (std::ssize(point) != file_.dim) {
      array.fail(fmt::format("expected {} coordinates, found {}", file_.dim, point.size()));
    }
    return point;
  }

  Array<double> read_point_list(const TomlValue& array) const {
    Array<double> points(0, file_.dim);
    for (const TomlValue& item : array.list_items()) {
      for (const double coordinate : read_point(item)) points.data.push_back(coordinate);
      ++points.rows;
    }
    return points;
  }

  // The constant zero gives an empty function, as the solver expects.
  BoundaryFunction read_function(const TomlValue& value, FormulaScope scope) const {
    const Expression expression = read_expression(value, scope);
    return expression.inputs.empty() && read_constant(value) == 0.0 ? nullptr : expression.evaluate;
  }

  PointFunction read_point_function(const TomlValue& value) const {
    const BoundaryFunction evaluate = read_function(value, FormulaScope::kDomain);
    if (!evaluate) return {};
    return [evaluate](View<double> x) { return evaluate(x, {}); };
  }

  void read_definitions(const TomlValue& root) {
    definitions_["k"] = root["wavenumber"].get_formula();
    const auto table = root.find("define");
    if (!table) return;
    // Each definition is compiled with all its dependencies, so the time is quadratic in the count.
    constexpr std::size_t kMaxDefinitionCount = 500;
    const Strings names = table->list_keys();
    if (names.size() > kMaxDefinitionCount) {
      table->fail(fmt::format("it has more names than the limit of {}", kMaxDefinitionCount));
    }
    for (const std::string& name : names) {
      const TomlValue value = (*table)[name];
      if (name == "k") value.fail("k is the wavenumber; set the key wavenumber instead");
      if (!is_definable_name(name)) {
        value.fail("the name is reserved, or is not an identifier of letters, digits and _");
      }
      definitions_[name] = value.get_formula();
    }
    for (const auto& [name, formula] : definitions_) compile_formula(formula, definitions_);
  }

  void read_wavenumber(const TomlValue& value) {
    const bool is_constant = read_expression(value, FormulaScope::kDomain).inputs.empty();
    if (is_constant && read_constant(value).imag() == 0) {
      problem_.wavenumber = read_real(value);
    } else {
      problem_.varying_wavenumber = read_point_function(value);
    }
  }

  // `other_keys` may accompany the shape's own. `valid_shapes` is quoted in the error message.
  Shape read_shape(const TomlValue& table, const std::string& other_keys,
                   std::string_view valid_shapes = "box, disk or polygon") const {
    const std::string kind = table["shape"].get_string();
    if (kind == "box") {
      require_keys_in(table, "shape low high " + other_keys);
      std::vector<double> low = read_point(table["low"]);
      return Box{std::move(low), read_point(table["high"])};
    }
    if (kind == "disk") {
      require_keys_in(table, "shape centre radius " + other_keys);
      std::vector<double> centre = read_point(table["centre"]);
      return Disk{std::move(centre), read_positive(table["radius"])};
    }
    if (kind != "polygon") table["shape"].fail(fmt::format("'{}' is not {}", kind, valid_shapes));
    require_keys_in(table, "shape vertices " + other_keys);
    return Polygon{read_point_list(table["vertices"])};
  }

  void read_domain(const TomlValue& table) {
    const std::string kind = table["shape"].get_string();
    if (kind == "points") return read_boundary_points(table);
    if (kind == "exterior") {
      require_keys_in(table, "shape holes");
      if (table.list_tables("holes").empty()) table.fail("give each obstacle as [[domain.holes]]");
    } else {
      if (const auto low = table.find("low"); low && low->list_items().size() == 3) file_.dim = 3;
      problem_.domain.outline =
          read_shape(table, "holes", "box, disk, polygon, exterior or points");
    }
    for (const TomlValue& hole : table.list_tables("holes")) {
      problem_.domain.holes.push_back(read_shape(hole, ""));
    }
  }

  void read_boundary_points(const TomlValue& table) {
    require_keys_in(table, "shape points normals weights sides");
    const std::vector<TomlValue> points = table["points"].list_items();
    if (points.empty()) table["points"].fail("it is empty");
    if (points[0].list_items().size() == 3) file_.dim = 3;
    BoundaryPoints& quadrature = problem_.domain.boundary;
    quadrature.points = read_point_list(table["points"]);
    quadrature.normals = read_point_list(table["normals"]);
    quadrature.weights = read_reals(table["weights"]);
    if (const auto sides = table.find("sides")) {
      for (const TomlValue& side : sides->list_items())
        quadrature.sides.push_back(side.get_string());
    }
  }

  // `table` holds the condition of `side`, and subtables for its parts: [boundary.hole0.xmin].
  void read_boundary(const TomlValue& table, const std::string& side) {
    bool has_subtables = false;
    std::optional<Condition> condition;
    for (const std::string& key : table.list_keys()) {
      const TomlValue value = table[key];
      if (const auto kind = find_condition_kind(key)) {
        if (condition) value.fail("the side has another condition already");
        condition = Condition{*kind, read_function(value, FormulaScope::kBoundary)};
      } else if (value.is_table() && side.find('.') == std::string::npos) {
        read_boundary(value, side.empty() ? key : fmt::format("{}.{}", side, key));
        has_subtables = true;
      } else if (key != "beta") {
        value.fail(
            "unknown key; the valid keys here are dirichlet, neumann, impedance and beta, and a "
            "side is a table such as xmin = { neumann = 0 }");
      }
    }
    if (const auto beta = table.find("beta")) {
      if (!condition || condition->kind != ConditionKind::kImpedance) {
        beta->fail("it requires an impedance condition");
      }
      condition->beta = read_constant(*beta);
    }
    if (!condition && !has_subtables) table.fail("give dirichlet, neumann or impedance");
    if (!condition) return;
    if (!problem_.boundary.emplace(side.empty() ? "default" : side, *condition).second) {
      table.fail("the side has another condition already");
    }
  }

  void read_material(const TomlValue& table) {
    Material& material = problem_.materials.emplace_back();
    material.region = read_shape(table, "wavenumber density");
    material.wavenumber = read_positive(table["wavenumber"]);
    if (const auto density = table.find("density")) material.density = read_positive(*density);
  }

  void read_incident(const TomlValue& table) {
    require_keys_in(table, "direction position amplitude");
    IncidentWave& wave = problem_.incident.emplace_back();
    if (const auto direction = table.find("direction")) wave.direction = read_point(*direction);
    if (const auto position = table.find("position")) wave.position = read_point(*position);
    if (const auto amplitude = table.find("amplitude")) wave.amplitude = read_constant(*amplitude);
    if (wave.direction.empty() == wave.position.empty()) {
      table.fail("give either direction, for a plane wave, or position, for a point source");
    }
  }

  void read_options(const TomlValue& root) {
    HelmholtzOptions& options = file_.options;
    if (const auto tol = root.find("tol")) options.tol = read_positive(*tol);
    if (const auto flag = root.find("fewest_waves")) options.fewest_waves = flag->get_bool();
    if (const auto limit = root.find("max_waves"))
      options.max_waves = limit->get_positive_integer();
    if (const auto limit = root.find("max_cells"))
      options.max_cells = limit->get_positive_integer();
  }

  void read_grid(const TomlValue& table) {
    require_keys_in(table, "size low high scattered");
    GridOptions& grid = file_.grid;
    if (const auto size = table.find("size")) {
      for (const TomlValue& count : size->is_array() ? size->list_items() : std::vector{*size}) {
        grid.size.push_back(count.get_positive_integer());
      }
      grid.size = resolve_grid_size(grid.size, file_.dim, size->format_location());
    }
    if (table.find("low") || table.find("high")) {
      grid.low = read_point(table["low"]);
      grid.high = read_point(table["high"]);
      if (!std::equal(grid.low.begin(), grid.low.end(), grid.high.begin(), std::less_equal<>())) {
        table["high"].fail("it is below low");
      }
    }
    if (const auto flag = table.find("scattered")) grid.scattered = flag->get_bool();
  }

  ProblemFile& file_;
  HelmholtzProblem& problem_;
  Definitions definitions_;
};

std::string read_problem_text(const std::filesystem::path& path, const std::string& source) {
  const bool is_stdin = path.native() == "-";
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      is_stdin ? nullptr : std::fopen(path.c_str(), "rbe"), std::fclose);
  FILE* stream = is_stdin ? stdin : file.get();
  std::string text;
  std::array<char, BUFSIZ> block{};
  while (const std::size_t count = stream ? std::fread(block.data(), 1, block.size(), stream) : 0) {
    text.append(block.data(), count);
  }
  require(stream && std::ferror(stream) == 0, "cannot read {}: {}", source, std::strerror(errno));
  return text;
}

}  // namespace
}  // namespace spanfit::internal::formats

namespace spanfit {

using namespace internal::formats;

ProblemFile read_problem(const std::filesystem::path& path) {
  const std::string source = path.native() == "-" ? "standard input" : path.native();
  return parse_problem(read_problem_text(path, source), source);
}

ProblemFile parse_problem(std::string_view text, const std::string& source) {
  const toml::table root = parse_toml(text, source);
  ProblemFile file;
  file.source = source;
  ProblemReader(file).read_root({root, source});
  return file;
}

HelmholtzSolution solve_problem(const ProblemFile& file) {
  try {
    return solve_helmholtz(file.problem, file.options);
  } catch (const Error& error) {
    // An error in a formula already starts with its location.
    if (std::string_view(error.what()).starts_with(file.source)) throw;
    throw Error(fmt::format("{}: {}", file.source, error.what()));
  }
}

}  // namespace spanfit
