// Evaluates a solution: finds the cell of each point, and sums that cell's functions.
#include <algorithm>

#include "core/linalg/validate.h"
#include "core/runtime/parallel.h"
#include "helmholtz/geometry/curve.h"
#include "helmholtz/trefftz/functions.h"

namespace spanfit {

using namespace internal;

namespace {

/// Distance outside the domain, relative to its extent, within which a point counts as on the
/// boundary.
constexpr double kBoundaryTolerance = 1e-5;
/// Number of points that are grouped by cell and evaluated together.
constexpr Index kBatchPoints = 4096;

class CellLocator {
 public:
  explicit CellLocator(const HelmholtzSolution& solution)
      : cells_(solution.cells),
        tolerance_(kBoundaryTolerance *
                   (to_vector(solution.high) - to_vector(solution.low)).maxCoeff()) {
    for (const Cell& cell : cells_) outlines_.push_back(from_outline(cell.outline));
  }

  /// The index of the cell that contains `point`, or the number of cells if none does. `hint` is
  /// tested first.
  Index find_cell(const Vector& point, Index hint) const {
    const Index cell_count = std::ssize(cells_);
    if (hint < cell_count && contains(hint, point)) return hint;
    for (Index c = 0; c < cell_count; ++c) {
      if (contains(c, point)) return c;
    }
    std::pair<double, Index> nearest{tolerance_, cell_count};
    for (Index c = 0; c < cell_count; ++c) {
      double distance = compute_box_distance(cells_[c], point);
      if (distance < nearest.first && !outlines_[c].empty()) {
        distance = kInfinity;
        for (const Curve& curve : outlines_[c]) {
          distance = std::min(distance, curve.get_distance({point(0), point(1)}));
        }
      }
      nearest = std::min(nearest, {distance, c});
    }
    return nearest.second;
  }

 private:
  static double compute_box_distance(const Cell& cell, const Vector& point) {
    if (cell.outgoing.radius > 0.0) {
      const double radius = std::abs(Complex(point(0), point(1)) - cell.outgoing.centre);
      return std::max(0.0, cell.outgoing.radius - radius);
    }
    double distance = 0.0;
    for (Index a = 0; a < std::ssize(cell.low); ++a) {
      distance = std::max({distance, cell.low[a] - point(a), point(a) - cell.high[a]});
    }
    return distance;
  }

  bool contains(Index c, const Vector& point) const {
    return compute_box_distance(cells_[c], point) == 0.0 &&
           (outlines_[c].empty() || encloses(outlines_[c], {point(0), point(1)}));
  }

  const std::vector<Cell>& cells_;
  double tolerance_;
  std::vector<std::vector<Curve>> outlines_;
};

enum class FieldQuantity { kField, kScattered, kGradient };

ComplexVector evaluate_cell_field(const HelmholtzSolution& solution, const Cell& cell,
                                  const PointFunctional& functional, FieldQuantity quantity) {
  const double source_wavenumber =
      solution.free_wavenumber > 0.0 ? solution.free_wavenumber : cell.wavenumber;
  ComplexVector field =
      evaluate_field(cell, functional) +
      evaluate_field(rescale_to_wavenumber(solution.free_waves, source_wavenumber, cell.wavenumber),
                     functional);
  const double incident_weight =
      (cell.material == 0 ? 1.0 : 0.0) - (quantity == FieldQuantity::kScattered ? 1.0 : 0.0);
  if (incident_weight != 0.0 && !solution.incident.empty()) {
    const auto outer = std::ranges::find(solution.cells, 0, &Cell::material);
    require(outer != solution.cells.end(), "the solution has an incident wave, but no outer cell");
    field += incident_weight * evaluate_field(solution.incident, outer->wavenumber, functional);
  }
  if (solution.is_real) field.imag().setZero();
  return field;
}

void evaluate_cell(const HelmholtzSolution& solution, const Cell& cell, View<double> x,
                   const std::vector<Index>& rows, FieldQuantity quantity, Array<Complex>& values) {
  Matrix points(std::ssize(rows), x.cols);
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index a = 0; a < x.cols; ++a) points(i, a) = x(rows[i], a);
  }
  for (Index column = 0; column < values.cols; ++column) {
    PointFunctional functional{points};
    if (quantity == FieldQuantity::kGradient) {
      functional.value = 0.0;
      functional.direction.setZero(points.rows(), x.cols).col(column).setOnes();
    }
    const ComplexVector field = evaluate_cell_field(solution, cell, functional, quantity);
    for (Index i = 0; i < points.rows(); ++i) values(rows[i], column) = field(i);
  }
}

Array<Complex> evaluate_solution(const HelmholtzSolution& solution, View<double> x,
                                 FieldQuantity quantity, const Execution& execution) {
  const ExecutionScope scope(execution);
  require(x.cols == solution.dim, "x has {} coordinates for each point, but the solution has {}",
          x.cols, solution.dim);
  require_finite(x, "x");
  const double nan = std::numeric_limits<double>::quiet_NaN();
  Array<Complex> values(x.rows, quantity == FieldQuantity::kGradient ? x.cols : 1);
  std::ranges::fill(values.data, Complex(nan, solution.is_real ? 0.0 : nan));
  const CellLocator locator(solution);
  const Index cell_count = std::ssize(solution.cells);
  constexpr double kWorkPerWave = 30.0;
  const double work = kWorkPerWave * static_cast<double>(x.rows * solution.n_waves()) /
                      static_cast<double>(std::max<Index>(cell_count, 1));
  parallel_for(x.rows, choose_worker_count(work, x.rows / kBatchPoints),
               [&](int, Index begin, Index end) {
                 Vector point(x.cols);
                 for (Index cell = 0; begin < end; begin += kBatchPoints) {
                   check_cancellation();
                   std::vector<std::vector<Index>> rows(cell_count + 1);
                   for (Index i = begin; i < std::min(end, begin + kBatchPoints); ++i) {
                     for (Index a = 0; a < x.cols; ++a) point(a) = x(i, a);
                     cell = locator.find_cell(point, cell);
                     rows[cell].push_back(i);
                   }
                   for (Index c = 0; c < cell_count; ++c) {
                     if (!rows[c].empty())
                       evaluate_cell(solution, solution.cells[c], x, rows[c], quantity, values);
                   }
                 }
               });
  return values;
}

}  // namespace

Array<Complex> HelmholtzSolution::predict(View<double> x, const Execution& execution) const {
  return evaluate_solution(*this, x, FieldQuantity::kField, execution);
}

Array<Complex> HelmholtzSolution::gradient(View<double> x, const Execution& execution) const {
  return evaluate_solution(*this, x, FieldQuantity::kGradient, execution);
}

Array<Complex> HelmholtzSolution::scattered(View<double> x, const Execution& execution) const {
  return evaluate_solution(*this, x, FieldQuantity::kScattered, execution);
}

}  // namespace spanfit
