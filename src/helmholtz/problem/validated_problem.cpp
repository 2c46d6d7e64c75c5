#include "helmholtz/problem/validated_problem.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/linalg/validate.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

void require_positive(double value, std::string_view name) {
  require(std::isfinite(value) && value > 0.0, "{} must be positive and finite, got {}", name,
          value);
}

void validate_incident(const HelmholtzProblem& problem, bool is_bounded) {
  require(problem.incident.empty() || !is_bounded, "an incident wave needs an unbounded domain");
  for (const IncidentWave& wave : problem.incident) {
    require(wave.direction.size() + wave.position.size() == 2 && wave.direction.size() != 1,
            "an incident wave needs a direction or a position, with 2 coordinates");
    require_finite(wave.direction, "the incident direction");
    require_finite(wave.position, "the incident position");
    require_finite(std::vector{wave.amplitude}, "the incident amplitude");
    require(wave.direction.empty() || to_vector(wave.direction).norm() > 0.0,
            "the incident direction is zero");
  }
}

void validate_parameters(const HelmholtzProblem& problem, const HelmholtzOptions& options) {
  require(options.tol > 0.0 && options.tol < 1.0, "tol must be between 0 and 1, got {}",
          options.tol);
  require(options.max_waves >= 1, "max_waves must be at least 1, got {}", options.max_waves);
  require(options.max_cells >= 1, "max_cells must be at least 1, got {}", options.max_cells);
  const bool has_own_equation = problem.equation || problem.varying_wavenumber;
  if (!has_own_equation || problem.wavenumber != 0.0)
    require_positive(problem.wavenumber, "wavenumber");
  for (const Material& material : problem.materials) {
    require_positive(material.wavenumber, "the wavenumber of a material");
    require_positive(material.density, "the density of a material");
  }
  for (const auto& [name, condition] : problem.boundary) {
    require_finite(std::vector{condition.beta}, "beta on '" + name + "'");
  }
  validate_incident(problem, problem.domain.outline || !problem.domain.boundary.points.empty());
}

void validate_samples(const Measurements& samples, Index dim) {
  require(std::ssize(samples.values) == samples.x.rows, "samples has {} points, but {} values",
          samples.x.rows, samples.values.size());
  if (samples.values.empty()) return;
  require(samples.x.cols == dim, "the points of samples have {} coordinates, but the domain has {}",
          samples.x.cols, dim);
  require_finite(samples.values, "the values of samples");
  if (!samples.weights.empty())
    require_weights(samples.weights, "the weights of samples", samples.x.rows);
}

void validate_operator(const DifferentialOperator& equation, Index dim) {
  require(equation.second.empty() || std::ssize(equation.second) == dim * dim,
          "equation.second must have 0 or {} coefficients, got {}", dim * dim,
          equation.second.size());
  require(equation.first.empty() || std::ssize(equation.first) == dim,
          "equation.first must have 0 or {} coefficients, got {}", dim, equation.first.size());
}

std::vector<const Condition*> assign_conditions(const HelmholtzProblem& problem, const Mesh& mesh) {
  constexpr std::size_t kMaxListedSides = 12;
  std::set<std::string> known_names{"default"};
  std::vector<std::string> listed_names;
  for (const std::vector<std::string>& names : mesh.sides) {
    known_names.insert(names.begin(), names.end());
    if (listed_names.size() <= kMaxListedSides)
      listed_names.push_back(listed_names.size() < kMaxListedSides ? names[0] : "…");
  }
  for (const auto& [name, condition] : problem.boundary) {
    require(known_names.contains(name), "the domain has no side '{}'; its sides are {}", name,
            fmt::join(listed_names, ", "));
  }
  std::vector<const Condition*> conditions;
  for (const std::vector<std::string>& names : mesh.sides) {
    const auto name = std::ranges::find_if(
        names, [&](const std::string& candidate) { return problem.boundary.contains(candidate); });
    require(name != names.end() || !problem.samples.values.empty(),
            "side '{}' has no boundary condition", names[0]);
    conditions.push_back(name == names.end() ? nullptr : &problem.boundary.at(*name));
  }
  return conditions;
}

ComplexVector require_finite_result(const std::vector<Complex>& values, const Array<double>& x,
                                    std::string_view name) {
  require(std::ssize(values) == x.rows, "{} returned {} values for {} points", name, values.size(),
          x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    const double magnitude = std::abs(values[i].real()) + std::abs(values[i].imag());
    if (std::isfinite(magnitude)) continue;
    throw Error(fmt::format("{} returned {} at ({:.6g})", name,
                            std::isnan(magnitude) ? "NaN" : "infinity",
                            fmt::join(&x(i), &x(i) + x.cols, ", ")));
  }
  return to_complex_vector(values);
}

}  // namespace

ValidatedProblem validate_problem(const HelmholtzProblem& definition,
                                  const HelmholtzOptions& options) {
  validate_parameters(definition, options);
  ValidatedProblem validated{
      definition, options, make_mesh(definition.domain, definition.materials), {}};
  validate_samples(definition.samples, validated.mesh->dim());
  if (definition.equation) validate_operator(*definition.equation, validated.mesh->dim());
  validated.conditions = assign_conditions(definition, *validated.mesh);
  return validated;
}

ComplexVector evaluate_user_function(const PointFunction& function, const Matrix& x,
                                     std::string_view name) {
  if (!function || x.rows() == 0) return ComplexVector::Zero(x.rows());
  const Array<double> points = to_array(x);
  return require_finite_result(function(points), points, name);
}

std::vector<ComplexVector> evaluate_boundary_data(const ValidatedProblem& problem, const Mesh& mesh,
                                                  const std::vector<Nodes>& nodes) {
  SPANFIT_ASSERT(nodes.size() == mesh.facets.size());
  std::vector<ComplexVector> data(nodes.size());
  for (const auto& [name, condition] : problem.definition.boundary) {
    std::vector<std::size_t> facets;
    Index rows = 0;
    for (std::size_t f = 0; f < nodes.size(); ++f) {
      const Index side = mesh.facets[f].side;
      if (side < 0 || problem.conditions[side] != &condition) continue;
      facets.push_back(f);
      rows += nodes[f].x.rows();
    }
    Matrix x(rows, mesh.dim());
    Matrix normals(rows, mesh.dim());
    rows = 0;
    for (const std::size_t f : facets) {
      x.middleRows(rows, nodes[f].x.rows()) = nodes[f].x;
      normals.middleRows(rows, nodes[f].x.rows()) = nodes[f].normal;
      rows += nodes[f].x.rows();
    }
    PointFunction g;
    if (condition.g) {
      g = [&, &user_function = condition.g](View<double> points) {
        return user_function(points, to_array(normals));
      };
    }
    const ComplexVector values = evaluate_user_function(
        g, x, name == "default" ? "the boundary data" : "the boundary data on '" + name + "'");
    rows = 0;
    for (const std::size_t f : facets) {
      data[f] = values.segment(rows, nodes[f].x.rows());
      rows += nodes[f].x.rows();
    }
  }
  return data;
}

Trace make_boundary_trace(const Condition& condition, Complex wavenumber) {
  if (condition.kind == ConditionKind::kDirichlet) return {1.0, 0.0};
  if (condition.kind == ConditionKind::kNeumann) return {0.0, 1.0};
  return {-kI * wavenumber * condition.beta, 1.0};
}

}  // namespace spanfit::internal
