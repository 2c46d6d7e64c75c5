#include "helmholtz/collocation/equation.h"

#include <algorithm>
#include <numeric>

#include "core/linalg/validate.h"
#include "helmholtz/linalg/dense.h"

namespace spanfit::internal {
namespace {

/// Number of dense points. A source narrower than their spacing may go undetected.
constexpr Index kDensePoints = 16384;
/// Number of dense points if the source is zero at the first kDensePoints.
constexpr Index kFallbackDensePoints = 1 << 19;
constexpr Index kCoefficientPoints = 512;
/// Typical spacing of the dominant modes, as a wavenumber times the half width.
constexpr double kModePhase = 6.0;
/// Maximum wavenumber times half width that the boundary points resolve, in 2D and in 3D.
constexpr std::array kMaxBoundaryPhase{600.0, 40.0};
/// Fraction of the weight that is divided equally among the sides, since a small hole influences
/// the field as much as a long side does.
constexpr double kEqualWeightFraction = 0.2;
/// Relative to the extent. It changes the rounding of every coordinate, but no phase noticeably.
constexpr double kPerturbation = 1e-9;

/// The column of ∂ₐ∂ᵦu in the factors of a row.
Index get_second_order_column(Index dim, Index a, Index b) {
  if (a > b) std::swap(a, b);
  return 1 + dim + a * dim - a * (a - 1) / 2 + b - a;
}

void extend_nodes(Nodes& nodes, const Matrix& x, const Vector& weight) {
  append_dense_rows(nodes.x, x);
  append_dense_rows(nodes.weight, weight);
}

/// Keeps a random `fraction` of `nodes`, and rescales their weights to the same total.
void subsample_nodes(Nodes& nodes, double fraction, std::mt19937_64& random) {
  if (nodes.x.rows() == 0) return;
  std::vector<Index> kept(nodes.x.rows());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::shuffle(kept, random);
  kept.resize(std::lround(std::ceil(fraction * static_cast<double>(kept.size()))));
  const Vector weight = gather_rows(nodes.weight, kept);
  nodes = {gather_rows(nodes.x, kept), weight * (nodes.weight.sum() / weight.sum()),
           gather_rows(nodes.normal, kept)};
}

/// Appends rows with zero factors at the points `x`, and returns the index of the first.
Index extend_rows(CollocationRows& rows, const Matrix& x) {
  const Index first = rows.x.rows();
  append_dense_rows(rows.x, x);
  append_dense_rows<ComplexMatrix>(rows.factors,
                                   ComplexMatrix::Zero(x.rows(), rows.factors.cols()));
  append_dense_rows<ComplexVector>(rows.values, ComplexVector::Zero(x.rows()));
  return first;
}

}  // namespace

OperatorRows make_rms_rows(const Nodes& nodes) {
  return {nodes.x, (nodes.weight / nodes.weight.sum()).cwiseSqrt(),
          ComplexVector::Zero(nodes.x.rows())};
}

bool supports_superposition(const ValidatedProblem& problem) {
  const HelmholtzProblem& definition = problem.definition;
  return definition.wavenumber > 0.0 && !definition.equation && !definition.varying_wavenumber &&
         definition.samples.x.rows == 0;
}

Equation::Equation(const ValidatedProblem& problem)
    : problem(problem),
      centre(0.5 * (problem.mesh->low + problem.mesh->high)),
      half_width(0.5 * (problem.mesh->high - problem.mesh->low)) {
  require(std::ranges::none_of(problem.mesh->cells, &Region::is_outer),
          "a source, a varying wavenumber, an equation or samples need a bounded domain");
  for (const Material& material : problem.definition.materials) {
    require(material.density == 1.0 || supports_superposition(problem),
            "a material's density must be 1 with a varying wavenumber, an equation or samples; "
            "got {}",
            material.density);
  }
  measure_coefficients(evaluate_coefficients(make_interior_points(kCoefficientPoints)));
  for (const Index count : {kDensePoints, kFallbackDensePoints}) {
    CollocationPoints dense_points =
        make_points(count, wavenumber + 2.0 * kModePhase / half_width.maxCoeff(), true);
    CollocationRows dense_rows = assemble_rows(dense_points);
    const bool is_zero =
        compute_segment_norm(dense_rows.values, 0, dense_rows.interior_count) == 0.0;
    if (!dense_ || !is_zero) {
      dense_ = std::make_shared<const std::pair<CollocationPoints, CollocationRows>>(
          std::move(dense_points), std::move(dense_rows));
    }
    if (!is_zero || !problem.definition.source) break;
  }
  is_real = get_dense_rows().is_real();
}

Equation Equation::make_interior_only() const {
  Equation result = *this;
  result.is_interior_only = true;
  auto [dense_points, dense_rows] = *dense_;
  dense_rows.x = Matrix(dense_rows.x.topRows(dense_rows.interior_count));
  dense_rows.factors = ComplexMatrix(dense_rows.factors.topRows(dense_rows.interior_count));
  dense_rows.values = ComplexVector(dense_rows.values.head(dense_rows.interior_count));
  dense_rows.boundary_count = 0;
  result.is_real = dense_rows.is_real();
  result.dense_ = std::make_shared<const std::pair<CollocationPoints, CollocationRows>>(
      std::move(dense_points), std::move(dense_rows));
  return result;
}

CollocationPoints Equation::make_interior_points(Index count) const {
  const Mesh& mesh = *problem.mesh;
  CollocationPoints result;
  Vector volumes(mesh.size());
  for (Index c = 0; c < mesh.size(); ++c) {
    volumes(c) = (mesh.cells[c].high - mesh.cells[c].low).prod();
  }
  for (Index c = 0; c < mesh.size(); ++c) {
    const double cell_point_count = static_cast<double>(count) * volumes(c) / volumes.sum();
    const Nodes nodes = mesh.make_cell_nodes(c, std::lround(std::ceil(cell_point_count)), random_);
    extend_nodes(result.interior, nodes.x, nodes.weight);
    result.materials.resize(result.interior.x.rows(), mesh.cells[c].material);
  }
  return result;
}

CollocationPoints Equation::make_points(Index count, double resolved_wavenumber,
                                        bool is_validation) const {
  const Mesh& mesh = *problem.mesh;
  CollocationPoints result = make_interior_points(count);
  const Sampling sampling{
      std::min(resolved_wavenumber, kMaxBoundaryPhase.at(mesh.dim() - 2) / half_width.maxCoeff()),
      is_validation};
  Index boundary_count = 0;
  for (Index f = 0; f < std::ssize(mesh.facets); ++f) {
    const bool is_boundary = mesh.facets[f].other == kOutside;
    result.facets.push_back(is_boundary ? mesh.make_facet_nodes(f, sampling) : Nodes{});
    boundary_count += result.facets[f].x.rows();
  }
  if (mesh.dim() == 3 && boundary_count > count) {  // A 3D rule can be much denser.
    for (Nodes& nodes : result.facets)
      subsample_nodes(nodes, static_cast<double>(count) / static_cast<double>(boundary_count),
                      random_);
    boundary_count = count;
  }
  // A sum of waves is least constrained at the edge of its points, so add interior rows just inside
  // the boundary.
  constexpr double kLayerWeight = 0.25;
  const double weight = kLayerWeight * result.interior.weight.mean();
  const Index stride = 1 + 3 * boundary_count / count;
  for (Index f = 0; f < std::ssize(mesh.facets); ++f) {
    const Nodes& nodes = result.facets[f];
    std::vector<Index> selected;
    for (Index i = 0; i < nodes.x.rows(); ++i) {
      if (random_() % stride == 0) selected.push_back(i);
    }
    if (selected.empty()) continue;
    constexpr double kDepth = 100.0 * kPerturbation;
    extend_nodes(result.interior,
                 gather_rows(nodes.x, selected) -
                     kDepth * mesh.get_extent() * gather_rows(nodes.normal, selected),
                 Vector::Constant(std::ssize(selected), weight));
    result.materials.resize(result.interior.x.rows(), mesh.cells[mesh.facets[f].cell].material);
  }
  if (is_interior_only) result.facets.clear();
  return result;
}

CollocationPoints Equation::perturb_points(CollocationPoints points) const {
  std::uniform_real_distribution<double> step(-kPerturbation, kPerturbation);
  const double extent = problem.mesh->get_extent();
  const auto draw_offsets = [&](const Matrix& x) {
    Matrix offsets(x.rows(), x.cols());
    for (Index i = 0; i < offsets.size(); ++i) offsets(i) = extent * step(random_);
    return offsets;
  };
  points.interior.x += draw_offsets(points.interior.x);
  for (Nodes& nodes : points.facets) {  // Boundary points move only tangentially.
    const Matrix offsets = draw_offsets(nodes.x);
    for (Index i = 0; i < offsets.rows(); ++i) {
      double normal_offset = 0.0;
      for (Index a = 0; a < offsets.cols(); ++a)
        normal_offset += offsets(i, a) * nodes.normal(i, a);
      for (Index a = 0; a < offsets.cols(); ++a)
        nodes.x(i, a) += offsets(i, a) - normal_offset * nodes.normal(i, a);
    }
  }
  return points;
}

ComplexMatrix Equation::evaluate_coefficients(const CollocationPoints& points) const {
  const HelmholtzProblem& definition = problem.definition;
  const Matrix& x = points.interior.x;
  SPANFIT_ASSERT(std::ssize(points.materials) == x.rows());
  const Index dim = x.cols();
  ComplexMatrix factors =
      ComplexMatrix::Zero(x.rows(), get_second_order_column(dim, dim - 1, dim - 1) + 1);
  if (!definition.equation || definition.equation->second.empty()) {
    for (Index a = 0; a < dim; ++a) factors.col(get_second_order_column(dim, a, a)).setOnes();
  }
  if (definition.equation) {
    const auto& [second, first, zeroth] = *definition.equation;
    factors.col(0) = evaluate_user_function(zeroth, x, "the equation's zeroth coefficient");
    for (Index a = 0; a < std::ssize(first); ++a) {
      factors.col(1 + a) = evaluate_user_function(first[a], x, "the equation's first coefficient");
    }
    for (Index i = 0; i < std::ssize(second); ++i) {
      factors.col(get_second_order_column(dim, i / dim, i % dim)) +=
          evaluate_user_function(second[i], x, "the equation's second coefficient");
    }
    return factors;
  }
  if (definition.varying_wavenumber) {
    factors.col(0) =
        evaluate_user_function(definition.varying_wavenumber, x, "wavenumber").array().square();
  }
  for (Index i = 0; i < x.rows(); ++i) {
    const int material = supports_superposition(problem) ? 0 : points.materials[i];
    if (material > 0 || !definition.varying_wavenumber)
      factors(i, 0) = square(problem.get_wavenumber(material));
  }
  return factors;
}

void Equation::measure_coefficients(const ComplexMatrix& factors) {
  const Index dim = centre.size();
  const auto compute_rms = [&](Index first, Index count) {
    return compute_stable_norm(factors.col(first).data(), count * factors.rows()) /
           std::sqrt(static_cast<double>(factors.rows()));
  };
  const double second_order_scale =
      compute_rms(1 + dim, factors.cols() - 1 - dim) / std::sqrt(static_cast<double>(dim));
  const double mode_spacing = kModePhase / half_width.maxCoeff();
  operator_scale =
      second_order_scale * square(mode_spacing) +
      (compute_rms(1, dim) + std::sqrt(second_order_scale * compute_rms(0, 1))) * mode_spacing;
  if (operator_scale == 0.0) operator_scale = compute_rms(0, 1);
  require(operator_scale > 0.0 && std::isfinite(operator_scale),
          "the equation's coefficients are all zero, or overflow");
  // Use the 95th percentile, since the local wavenumber is unbounded where the operator
  // degenerates.
  constexpr Index kOutlierDivisor = 20;
  for (Index a = 0; a < dim; ++a) {
    std::vector<double> squared_wavenumbers(factors.rows(), 0.0);
    for (Index i = 0; i < factors.rows(); ++i) {
      const Complex leading = factors(i, get_second_order_column(dim, a, a));
      if (leading != 0.0) squared_wavenumbers[i] = std::max(0.0, (factors(i, 0) / leading).real());
    }
    const auto percentile = squared_wavenumbers.begin() + factors.rows() / kOutlierDivisor;
    std::ranges::nth_element(squared_wavenumbers, percentile, std::greater());
    wavenumber = std::max(wavenumber, std::sqrt(*percentile));
  }
}

void Equation::add_boundary_rows(const CollocationPoints& points, CollocationRows& rows) const {
  const Mesh& mesh = *problem.mesh;
  const HelmholtzProblem& definition = problem.definition;
  const std::vector<ComplexVector> data = evaluate_boundary_data(problem, mesh, points.facets);
  Vector lengths = Vector::Zero(std::ssize(mesh.sides));
  for (Index f = 0; f < std::ssize(data); ++f) {
    if (data[f].size() > 0) lengths(mesh.facets[f].side) += points.facets[f].weight.sum();
  }
  const double min_weight = kEqualWeightFraction / static_cast<double>(lengths.size());
  const double slope_scale = wavenumber + 0.5 * kModePhase / half_width.maxCoeff();
  for (Index f = 0; f < std::ssize(data); ++f) {
    if (data[f].size() == 0) continue;
    const Nodes& nodes = points.facets[f];
    const Index side = mesh.facets[f].side;
    const Condition& condition = *problem.conditions[side];
    const int material = mesh.cells[mesh.facets[f].cell].material;
    const ComplexVector k =
        condition.kind == ConditionKind::kImpedance && definition.varying_wavenumber &&
                material == 0
            ? evaluate_user_function(definition.varying_wavenumber, nodes.x, "wavenumber")
            : ComplexVector::Constant(nodes.x.rows(), problem.get_wavenumber(material));
    const double density = std::max(1.0 / lengths.sum(), min_weight / lengths(side));
    const Index first = extend_rows(rows, nodes.x);
    for (Index i = 0; i < nodes.x.rows(); ++i) {
      const Trace trace = make_boundary_trace(condition, k(i));
      const double weight = std::sqrt(density * nodes.weight(i)) /
                            std::hypot(std::abs(trace.value), trace.slope * slope_scale);
      rows.factors(first + i, 0) = weight * trace.value;
      for (Index a = 0; a < mesh.dim(); ++a)
        rows.factors(first + i, 1 + a) = weight * trace.slope * nodes.normal(i, a);
      rows.values(first + i) = weight * data[f](i);
    }
  }
  rows.boundary_count = rows.x.rows() - rows.interior_count;
}

void Equation::add_sample_rows(CollocationRows& rows) const {
  const Measurements& samples = problem.definition.samples;
  const Index count = samples.x.rows;
  if (count == 0) return;
  const Vector weights = samples.weights.empty() ? Vector::Ones(count) : to_vector(samples.weights);
  const double total_weight = weights.sum();
  const Index first = extend_rows(rows, to_matrix(samples.x));
  for (Index i = 0; i < count; ++i) {
    const double weight = std::sqrt(weights(i) / total_weight);
    rows.factors(first + i, 0) = weight;
    rows.values(first + i) = weight * samples.values[i];
  }
}

CollocationRows Equation::assemble_rows(const CollocationPoints& points) const {
  const Nodes& nodes = points.interior;
  const Vector weight = (nodes.weight / nodes.weight.sum()).cwiseSqrt() / operator_scale;
  CollocationRows result{
      {nodes.x, weight.asDiagonal() * evaluate_coefficients(points),
       evaluate_user_function(problem.definition.source, nodes.x, "source").cwiseProduct(weight)},
      nodes.x.rows()};
  if (points.facets.empty()) return result;
  add_boundary_rows(points, result);
  add_sample_rows(result);
  return result;
}

}  // namespace spanfit::internal
