#include "separable/result.h"

#include <fmt/format.h>

#include "core/linalg/gram.h"
#include "core/varpro/uncertainty.h"

namespace spanfit::internal::separable {
namespace {

/// Below this eigenvalue of the normalised Gram matrix, round-off dominates the coefficients.
constexpr double kMinGramEigenvalue = 1e-14;

/// The covariance of (θ, Re c, Im c) from their linear responses to white noise.
Matrix compute_joint_covariance(const Matrix& theta_root, const ComplexMatrix& theta_response,
                                const ComplexMatrix& noise_response, Index parts) {
  const Index p = theta_root.rows();
  const Index m = noise_response.rows();
  Matrix root = Matrix::Zero(p + 2 * m, theta_root.cols() + 2 * m);
  const Index rank = theta_root.cols();
  root.block(0, 0, p, rank) = theta_root;
  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < rank; ++j) {
      root(p + i, j) = theta_response(i, j).real();
      root(p + m + i, j) = theta_response(i, j).imag();
    }
    for (Index j = 0; j < m; ++j) {
      root(p + i, rank + j) = root(p + m + i, rank + m + j) = noise_response(i, j).real();
      root(p + m + i, rank + j) = noise_response(i, j).imag();
      root(p + i, rank + m + j) = -noise_response(i, j).imag();
    }
  }
  root.conservativeResize(p + parts * m, root.cols());
  return root * root.transpose();
}

/// `theta_root` has a row for every parameter, and is scaled by the noise level `sigma`.
DataSetFit make_data_set_fit(const Problem& problem, const DataSetSolution<Complex>& solved,
                             Index parts, const Matrix& theta_root, double sigma) {
  const Projection<Complex>& projection = solved.projection;
  const Index m = problem.model.n_basis;
  const Index columns = projection.coef.cols();
  ComplexMatrix free_root(problem.count_free_parameters(), theta_root.cols());
  for (Index j = 0; j < free_root.cols(); ++j) {
    for (Index p = 0; p < free_root.rows(); ++p)
      free_root(p, j) = theta_root(problem.free_indices[p], j);
  }
  const ComplexMatrix noise_response = sigma * compute_coef_root(projection);
  const Vector conditional_variance = noise_response.rowwise().squaredNorm();
  DataSetFit fit{to_array(projection.coef.topRows(m)), Array<Complex>(m, columns), {}};
  ComplexMatrix theta_response;
  for (Index j = 0; j < columns; ++j) {
    theta_response = compute_coef_sensitivity(projection.coupling, projection.coef.col(j),
                                              solved.terms, problem.count_free_parameters()) *
                     free_root;
    for (Index i = 0; i < m; ++i) {
      double real_variance = conditional_variance(i);
      double imag_variance = conditional_variance(i);
      for (Index k = 0; k < theta_response.cols(); ++k) {
        real_variance += square(theta_response(i, k).real());
        imag_variance += square(theta_response(i, k).imag());
      }
      fit.coef_stderr(i, j) = {std::sqrt(real_variance),
                               parts == 2 ? std::sqrt(imag_variance) : 0.0};
    }
  }
  if (columns == 1)
    fit.covariance =
        to_array(compute_joint_covariance(theta_root, theta_response, noise_response, parts));
  return fit;
}

std::vector<std::string> make_notes(const Problem& problem, const LocalMinimum& minimum,
                                    const SeparableSummary& summary) {
  std::vector<std::string> notes;
  if (minimum.reason == SeparableStop::kMaxIterations) {
    notes.push_back(fmt::format(
        "Reached max_iterations = {} without converging; increase it or improve theta0.",
        problem.options.max_iterations));
  }
  if (minimum.reason == SeparableStop::kStalled) {
    notes.push_back(
        fmt::format("No step reduces the cost, although the derivatives predict a reduction: {}the "
                    "model may be non-smooth or not finite here, or two of its terms may coincide.",
                    problem.model.jacobian ? "the jacobian may be wrong (try without it), " : ""));
  }
  if (!summary.undetermined.empty()) {
    notes.push_back(
        fmt::format("The data do not determine theta[{}]: fix, bound or remove these parameters.",
                    fmt::join(summary.undetermined, ", ")));
  }
  if (!summary.at_bound.empty()) {
    notes.push_back(fmt::format("theta[{}] is at a bound, which the standard errors ignore.",
                                fmt::join(summary.at_bound, ", ")));
  }
  const auto is_dependent = [](const DataSetSolution<Complex>& set) {
    const ComplexMatrix& gram = set.projection.gram;
    return gram.size() > 0 &&
           find_redundant_combination(normalize_gram(gram), kMinGramEigenvalue).size() > 0;
  };
  if (problem.options.ridge == 0.0 && std::ranges::any_of(minimum.sets, is_dependent)) {
    notes.emplace_back("The basis functions are nearly dependent: remove one, or set a ridge.");
  }
  if (problem.residual_dof <= 0) {
    notes.emplace_back(
        "There are no residual degrees of freedom, so the noise cannot be estimated.");
  }
  return notes;
}

}  // namespace

SeparableFit make_result(const Problem& problem, const LocalMinimum& minimum) {
  SeparableFit fit;
  SeparableSummary& summary = fit.summary;
  double squared_residual = minimum.cost;
  for (const DataSetSolution<Complex>& set : minimum.sets) {
    squared_residual -=
        problem.options.ridge * set.projection.coef.topRows(problem.model.n_basis).squaredNorm();
  }
  squared_residual = std::max(squared_residual, 0.0);
  summary.stop_reason = minimum.reason;
  summary.converged = minimum.is_converged();
  summary.cost = minimum.cost;
  summary.relative_residual =
      squared_residual > 0.0 ? std::sqrt(squared_residual / problem.energy) : 0.0;
  summary.noise_level = problem.residual_dof > 0
                            ? std::sqrt(squared_residual * problem.get_relative_cost_per_variance())
                            : NAN;
  summary.degrees_of_freedom = problem.residual_dof;
  summary.undetermined = minimum.undetermined;
  for (Index p = 0; p < problem.count_free_parameters(); ++p) {
    if (minimum.theta(p) == problem.lower(p) || minimum.theta(p) == problem.upper(p)) {
      summary.at_bound.push_back(problem.free_indices[p]);
    }
  }
  summary.notes = make_notes(problem, minimum, summary);

  const double sigma = problem.options.absolute_sigma ? 1.0 : summary.noise_level;
  Matrix root = Matrix::Zero(std::ssize(problem.theta0), problem.count_free_parameters());
  for (Index j = 0; j < root.cols(); ++j) {
    for (Index p = 0; p < problem.count_free_parameters(); ++p)
      root(problem.free_indices[p], j) = sigma * minimum.covariance_root(p, j);
  }
  fit.theta = problem.expand_theta(minimum.theta);
  fit.theta_stderr = to_std(root.rowwise().norm());
  fit.theta_covariance = to_array(Matrix(root * root.transpose()));
  for (std::size_t set = 0; set < minimum.sets.size(); ++set) {
    fit.data_sets.push_back(make_data_set_fit(problem, minimum.sets[set],
                                              problem.count_parts(problem.data[set]), root, sigma));
  }
  return fit;
}

}  // namespace spanfit::internal::separable
