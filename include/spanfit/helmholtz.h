// Solve Δu + k²u = source, or another linear second-order equation, as a sum of waves.
// Time goes as exp(−iωt), so outgoing waves are Hankel functions of the first kind.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spanfit/array.h"
#include "spanfit/domain.h"
#include "spanfit/execution.h"
#include "spanfit/wave_sum.h"

#pragma GCC visibility push(default)
namespace spanfit {

/// Returns one value for each row of x (n, dim). An empty function is zero. It is called only on
/// the calling thread, with batches of points.
using PointFunction = std::function<std::vector<Complex>(View<double> x)>;
/// The same, also given the unit normals (n, dim) that point out of the domain.
using BoundaryFunction = std::function<std::vector<Complex>(View<double> x, View<double> normals)>;

enum class ConditionKind {
  kDirichlet,  ///< u = g
  kNeumann,    ///< ∂ₙu = g
  kImpedance,  ///< ∂ₙu − ikβu = g
};

struct Condition {
  ConditionKind kind = ConditionKind::kDirichlet;
  BoundaryFunction g = {};
  Complex beta = 1.0;
};

/// A part of the domain with its own medium. u and ∂ₙu / density are continuous.
struct Material {
  Shape region;
  double wavenumber = 0.0;
  double density = 1.0;  ///< Relative to that of the rest of the domain.
};

/// amplitude · exp(ik direction·x), or amplitude · H₀(k|x − position|). Set one of the two.
struct IncidentWave {
  std::vector<double> direction = {};
  std::vector<double> position = {};
  Complex amplitude = 1.0;

  bool operator==(const IncidentWave&) const = default;
};

/// Σ second[a·dim + b] ∂ₐ∂ᵦu + Σ first[a] ∂ₐu + zeroth·u.
struct DifferentialOperator {
  std::vector<PointFunction> second = {};  ///< Empty for the Laplacian.
  std::vector<PointFunction> first = {};   ///< Empty, or one for each axis.
  PointFunction zeroth = {};
};

/// Measured values of u, fitted along with the equation.
struct Measurements {
  Array<double> x = {};
  std::vector<Complex> values = {};
  std::vector<double> weights = {};  ///< Empty, or one for each value.
};

struct HelmholtzProblem {
  Domain domain;
  /// k. With `equation`, it only enters impedance conditions, and may be zero.
  double wavenumber = 0.0;
  /// By name of side, hole, "outline" or "default". The most specific name applies.
  std::map<std::string, Condition> boundary = {};
  PointFunction source = {};
  /// A smooth k(x), which replaces `wavenumber`.
  PointFunction varying_wavenumber = {};
  /// Where they overlap, the later one applies.
  std::vector<Material> materials = {};
  /// For an unbounded domain. The conditions and the solution are those of the total field.
  std::vector<IncidentWave> incident = {};
  /// Replaces Δ + k².
  std::optional<DifferentialOperator> equation = {};
  Measurements samples = {};
};

struct HelmholtzOptions {
  /// The bound on the estimated relative L2 error of the field.
  double tol = 1e-8;
  /// Search exhaustively for fewer waves, even if the field does not appear sparse.
  bool fewest_waves = false;
  int max_waves = 100000;
  int max_cells = 2000;
  Execution execution = {};
};

enum class SolveStatus {
  kConverged,  ///< The estimated error is within the tolerance.
  kResonance,  ///< A nearby resonance amplifies the residual above the tolerance.
  kLimit,      ///< The tolerance needs more waves or cells than are allowed.
  kStalled,    ///< Refinement no longer lowers the residual.
};

/// "converged", "resonance", "limit" or "stalled".
const char* to_string(SolveStatus status);

/// The state after one solve of the adaptive loop.
struct SolveRound {
  int n_cells = 0;
  int n_waves = 0;
  double estimated_error = 0.0;

  bool operator==(const SolveRound&) const = default;
};

/// Residuals are measured at validation points, and are relative to the norm of the data.
struct HelmholtzSummary {
  SolveStatus status = SolveStatus::kStalled;
  bool converged = false;  ///< The status is kConverged.
  double tol = 0.0;
  double estimated_error = 0.0;  ///< `residual` times `stability`.
  double residual = 0.0;         ///< The root sum of squares of the next four.
  double boundary_residual = 0.0;
  double interface_residual = 0.0;
  double interior_residual = 0.0;
  double sample_residual = 0.0;
  /// The relative error of the field for a relative residual of one.
  double stability = 0.0;
  int n_cells = 0;
  int n_waves = 0;    ///< Plane waves, corner functions and outgoing functions.
  int n_learned = 0;  ///< The number of those with learned wavevectors.
  /// Real numbers fitted: the coefficients, and the parameters of learned wavevectors.
  int n_unknowns = 0;
  std::vector<SolveRound> history;
  std::vector<std::string> notes;

  bool operator==(const HelmholtzSummary&) const = default;
};

/// Solutions that are singular at a corner. With z = (x − vertex) / axis as complex numbers,
/// F(ν) = z^ν ₀F₁(ν + 1; −k²|x − vertex|² / 4) is a multiple of J_ν(kr) exp(iνφ). Each term is
/// coef · Re(turn · F(ν)), with ∂F/∂ν in place of F where ν is an integer.
struct CornerSum {
  Complex vertex;
  Complex axis;
  std::vector<double> exponents;
  std::vector<Complex> turns;
  std::vector<Complex> coef;

  bool operator==(const CornerSum&) const = default;
};

/// Σ coef[n + order] · exp(inφ) H|n|(kr) / H|n|(k·radius), for |n| ≤ order, outside a circle.
struct OutgoingSum {
  Complex centre;
  double radius = 0.0;
  std::vector<Complex> coef;

  bool operator==(const OutgoingSum&) const = default;
};

/// A part of the domain, and the sum of functions that is the field there.
struct Cell {
  double wavenumber = 0.0;
  int material = 0;  ///< Zero, or one more than the index of the material.
  /// The bounding box. Empty for a cell that contains every point outside the other cells.
  std::vector<double> low;
  std::vector<double> high;
  /// In 2D, the curves around it, in rows of (start, end, centre, radius): a straight line if the
  /// radius is zero, else an arc within one quadrant. Empty if the cell fills its box.
  Array<double> outline;
  WaveSum waves;
  std::vector<CornerSum> corners;
  std::vector<OutgoingSum> disks;  ///< Centred on each disk in or near the cell.
  OutgoingSum outgoing;            ///< For the unbounded cell.

  bool operator==(const Cell&) const = default;
};

struct HelmholtzSolution {
  Index dim = 0;
  bool is_real = false;  ///< The problem is real, and the field is the real part of the sums.
  /// The domain's bounding box; for an unbounded one, a box around the obstacles.
  std::vector<double> low;
  std::vector<double> high;
  std::vector<Cell> cells;
  /// Added in every cell: waves with free wavevectors, for a source or a varying coefficient.
  WaveSum free_waves;
  /// If positive, the free waves are a particular solution for this wavenumber. In a cell with
  /// wavenumber k, the wave w is multiplied by (free_wavenumber² − w·w) / (k² − w·w).
  double free_wavenumber = 0.0;
  /// Added in the cells of material zero.
  std::vector<IncidentWave> incident;
  HelmholtzSummary summary;

  Index n_waves() const { return summary.n_waves; }
  /// (n, 1): the field at points x (n, dim). NaN outside the domain.
  Array<Complex> predict(View<double> x, const Execution& execution = {}) const;
  /// (n, dim): its gradient.
  Array<Complex> gradient(View<double> x, const Execution& execution = {}) const;
  /// (n, 1): the field minus the incident waves.
  Array<Complex> scattered(View<double> x, const Execution& execution = {}) const;

  bool operator==(const HelmholtzSolution&) const = default;
};

/// Throws Error, naming the cause, on an invalid problem. If the tolerance is not reached, returns
/// the best solution found, and `summary.status` gives the cause.
HelmholtzSolution solve_helmholtz(const HelmholtzProblem& problem,
                                  const HelmholtzOptions& options = {});

}  // namespace spanfit
#pragma GCC visibility pop
