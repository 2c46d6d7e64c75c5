#include "separable/basis_sampler.h"

#include <cblas.h>

#include "core/linalg/validate.h"
#include "separable/finite_differences.h"

namespace spanfit::internal::separable {
namespace {

/// One step may rotate a basis function by at most 45°. Beyond that the linearisation is invalid,
/// and a lower cost usually means that the step has crossed a pole or perturbed a peak out of the
/// data. The angle does not depend on the model's parametrisation or scale.
constexpr double kMinStepCosine = 0.7;

/// BLAS has wider vectors than a portable build of Eigen.
double dot_columns(const Matrix& a, const Matrix& b, Index j) {
  return cblas_ddot(static_cast<int>(a.rows()), &a(0, j), 1, &b(0, j), 1);
}

}  // namespace

BasisSampler::BasisSampler(const Problem& problem, Index data_set)
    : problem_(problem),
      data_set_(data_set),
      difference_steps_(Vector::Zero(problem.count_free_parameters())) {}

void BasisSampler::call_basis(const Vector& theta, Matrix& values) {
  const DataSet& set = problem_.data[data_set_];
  const Model& model = problem_.model;
  // Entries start as NaN, so one that the model does not write is reported as an error.
  if (values.size() == 0)
    values.setConstant(model.parts * set.y.rows(), model.count_functions(), NAN);
  ++call_count_;
  model.basis({set.x, problem_.expand_theta(theta), data_set_}, values);
}

bool BasisSampler::evaluate(const Vector& theta) {
  call_basis(theta, values_);
  norms_.resize(values_.cols());
  for (Index j = 0; j < norms_.size(); ++j) norms_(j) = std::sqrt(dot_columns(values_, values_, j));
  return norms_.allFinite();
}

bool BasisSampler::is_near_reference() const {
  for (Index j = 0; j < reference_.cols(); ++j) {
    if (reference_norms_(j) == 0.0) continue;
    const auto view_as_complex = [j](const Matrix& matrix) {
      return Eigen::Map<const ComplexVector>(reinterpret_cast<const Complex*>(&matrix(0, j)),
                                             matrix.rows() / 2);
    };
    const double inner_product =
        problem_.model.parts == 1
            ? std::abs(dot_columns(reference_, values_, j))
            : std::abs(view_as_complex(reference_).dot(view_as_complex(values_)));
    if (inner_product <= kMinStepCosine * reference_norms_(j) * norms_(j)) return false;
  }
  return true;
}

void BasisSampler::set_reference() {
  reference_.swap(values_);
  reference_norms_.swap(norms_);
}

bool BasisSampler::add_term(Index derivative_column, Index function, Index parameter) {
  const double squared_norm = dot_columns(derivatives_, derivatives_, derivative_column);
  if (squared_norm == 0.0) return true;
  terms_.push_back({parameter, function, std::ssize(terms_)});
  derivative_columns_.push_back(derivative_column);
  last_term_ = {function, problem_.free_indices[parameter]};
  return std::isfinite(squared_norm);
}

bool BasisSampler::differentiate(const Vector& theta) {
  SPANFIT_ASSERT(values_.cols() == problem_.model.count_functions());
  terms_.clear();
  derivative_columns_.clear();
  if (theta.size() == 0) return true;
  return problem_.model.jacobian ? call_jacobian(theta) : compute_finite_differences(theta);
}

bool BasisSampler::call_jacobian(const Vector& theta) {
  const Model& model = problem_.model;
  derivatives_.setZero(values_.rows(), std::ssize(model.nonzero));
  model.jacobian({problem_.data[data_set_].x, problem_.expand_theta(theta), data_set_}, values_,
                 derivatives_);
  const std::vector<Index>& free_indices = problem_.free_indices;
  for (Index k = 0; k < derivatives_.cols(); ++k) {
    const auto position =
        std::lower_bound(free_indices.begin(), free_indices.end(), model.nonzero[k].parameter);
    if (position == free_indices.end() || *position != model.nonzero[k].parameter) continue;
    if (!add_term(k, model.nonzero[k].function, position - free_indices.begin())) return false;
  }
  return true;
}

bool BasisSampler::compute_finite_differences(const Vector& theta) {
  FiniteDifferences differences(values_, norms_);
  for (Index p = 0; p < theta.size(); ++p) {
    Vector perturbed = theta;
    const auto evaluate_at = [&](double value, Matrix& values) {
      perturbed(p) = value;
      call_basis(perturbed, values);
    };
    const Matrix& derivative = differences.differentiate(
        evaluate_at, theta(p), {problem_.lower(p), problem_.upper(p)}, difference_steps_(p));
    for (Index j = 0; j < derivative.cols(); ++j) {
      const Index column = std::ssize(derivative_columns_);
      if (column == derivatives_.cols()) {
        derivatives_.conservativeResize(derivative.rows(), column + derivative.cols());
      }
      derivatives_.col(column) = derivative.col(j);
      if (!add_term(column, j, p)) return false;
    }
  }
  return true;
}

Values BasisSampler::view_columns(const Matrix& matrix, Index first, Index count) const {
  const Index parts = problem_.model.parts;
  const auto view_part = [&](Index offset) {
    return View<double>(&matrix(offset, first), matrix.rows() / parts, count, parts, matrix.rows());
  };
  return {view_part(0), parts == 2 ? view_part(1) : View<double>()};
}

Block BasisSampler::make_block() const {
  const Model& model = problem_.model;
  const Matrix& y = problem_.targets[data_set_];
  const Index parts = model.parts;
  const Index feature_count = parts * (model.n_basis + std::ssize(derivative_columns_));
  const auto fill_tile = [this, &model, &y, parts, feature_count](Index begin, Tile& tile) {
    const DataSet& set = problem_.data[data_set_];
    load_values(view_columns(values_, 0, model.n_basis), begin, tile, 0, parts);
    for (Index k = 0; k < std::ssize(derivative_columns_); ++k) {
      load_values(view_columns(derivatives_, derivative_columns_[k]), begin, tile,
                  parts * (model.n_basis + k), parts);
    }
    load_values(View<double>(y.data(), y.rows(), y.cols(), 1, y.rows()), begin, tile, feature_count,
                1);
    for (Index j = 0; model.has_offset && j < y.cols(); ++j) {
      const Index part = j % problem_.count_parts(set);
      if (part == parts) continue;  // A real offset has no imaginary part.
      map_columns(tile, feature_count + j, 1) -=
          values_.col(model.n_basis)(Eigen::seqN(parts * begin + part, tile.rows(), parts));
    }
    apply_weights(set.sample_weight, begin, tile);
  };
  return {{y.rows(), feature_count, y.cols(), fill_tile},
          model.n_basis,
          Vector::Constant(model.n_basis, problem_.options.ridge)};
}

std::string BasisSampler::describe_failure() const {
  const Model& model = problem_.model;
  const auto get_name = [&](Index function) {
    return function == model.n_basis ? "the offset" : fmt::format("basis function {}", function);
  };
  const auto describe_non_finite = [&](const Matrix& matrix, Index j) -> std::string {
    for (Index i = 0; i < matrix.rows(); ++i) {
      if (std::isfinite(matrix(i, j))) continue;
      return fmt::format("is {} at row {}", std::isnan(matrix(i, j)) ? "NaN" : "infinite",
                         i / model.parts);
    }
    return "is too large to square";
  };
  const std::string location =
      problem_.data.size() > 1 ? fmt::format(" of data set {}", data_set_) : "";
  for (Index j = 0; j < norms_.size(); ++j) {
    if (!std::isfinite(norms_(j)))
      return get_name(j) + " " + describe_non_finite(values_, j) + location;
  }
  return fmt::format("the {} of {} with respect to theta[{}] {}{}",
                     model.jacobian ? "jacobian" : "finite difference",
                     get_name(last_term_.function), last_term_.parameter,
                     describe_non_finite(derivatives_, derivative_columns_.back()), location);
}

}  // namespace spanfit::internal::separable
