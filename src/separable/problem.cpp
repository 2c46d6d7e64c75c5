#include "separable/problem.h"

#include "core/linalg/validate.h"

namespace spanfit::internal::separable {
namespace {

void validate_model(Model& model, Index parameter_count) {
  require(static_cast<bool>(model.basis), "the model has no basis function");
  require(model.n_basis >= 0 && model.count_functions() > 0, "n_basis must be positive, got {}",
          model.n_basis);
  for (auto entry = model.nonzero.begin(); entry != model.nonzero.end(); ++entry) {
    require(entry->function >= 0 && entry->function < model.count_functions() &&
                entry->parameter >= 0 && entry->parameter < parameter_count,
            "a derivative names function {} and parameter {}, but there are {} and {}",
            entry->function, entry->parameter, model.count_functions(), parameter_count);
    const auto is_duplicate = [&](const Dependence& other) {
      return other.function == entry->function && other.parameter == entry->parameter;
    };
    require(std::none_of(model.nonzero.begin(), entry, is_duplicate),
            "the derivative of function {} with respect to parameter {} is listed twice",
            entry->function, entry->parameter);
  }
  if (!model.nonzero.empty()) return;
  for (Index function = 0; function < model.count_functions(); ++function) {
    for (Index p = 0; p < parameter_count; ++p) model.nonzero.push_back({function, p});
  }
}

void validate_options(const SeparableOptions& options, std::size_t parameter_count) {
  for (const auto& [name, size] : {std::pair{"lower", options.lower.size()},
                                   {"upper", options.upper.size()},
                                   {"fixed", options.fixed.size()}}) {
    require(size == 0 || size == parameter_count, "{} has {} entries, but theta0 has {}", name,
            size, parameter_count);
  }
  require_ridge(options.ridge);
  require(options.tolerance > 0.0 && options.tolerance <= 1.0,
          "tolerance must be above 0 and at most 1, got {}", options.tolerance);
  require(options.max_iterations >= 0, "max_iterations must not be negative, got {}",
          options.max_iterations);
  require(options.restarts.value_or(0) >= 0, "restarts must not be negative, got {}",
          options.restarts.value_or(0));
}

Matrix split_targets(const Values& y, Index parts) {
  Matrix split(y.rows(), parts * y.cols());
  // Blocks of columns use whole cache lines of y, in either storage order.
  constexpr Index kColumnBlockSize = 8;
  for (Index first = 0; first < y.cols(); first += kColumnBlockSize) {
    for (Index i = 0; i < y.rows(); ++i) {
      for (Index j = first; j < std::min(first + kColumnBlockSize, y.cols()); ++j) {
        split(i, parts * j) = y.real(i, j);
        if (parts == 2) split(i, 2 * j + 1) = y(i, j).imag();
      }
    }
  }
  return split;
}

}  // namespace

Problem::Problem(Model user_model, const std::vector<double>& theta0,
                 const std::vector<DataSet>& data, const SeparableOptions& options)
    : model(std::move(user_model)), theta0(theta0), data(data), options(options) {
  validate_model(model, std::ssize(theta0));
  validate_options(options, theta0.size());
  require_finite(theta0, "theta0");
  std::vector<double> lower_bounds = options.lower;
  std::vector<double> upper_bounds = options.upper;
  lower_bounds.resize(theta0.size(), -kInfinity);
  upper_bounds.resize(theta0.size(), kInfinity);
  for (Index p = 0; p < std::ssize(theta0); ++p) {
    require(lower_bounds[p] <= theta0[p] && theta0[p] <= upper_bounds[p],
            "theta0[{}] = {} is outside its bounds [{}, {}]", p, theta0[p], lower_bounds[p],
            upper_bounds[p]);
    if (lower_bounds[p] < upper_bounds[p] && (options.fixed.empty() || !options.fixed[p]))
      free_indices.push_back(p);
  }
  for (Vector* values : {&start, &lower, &upper}) values->resize(std::ssize(free_indices));
  for (Index p = 0; p < std::ssize(free_indices); ++p) {
    start(p) = theta0[free_indices[p]];
    lower(p) = lower_bounds[free_indices[p]];
    upper(p) = upper_bounds[free_indices[p]];
  }

  require(!data.empty(), "there are no data sets");
  Index measurement_count = 0;
  Index unknown_count = count_free_parameters();
  for (const DataSet& set : data) {
    const std::string subscript = data.size() > 1 ? fmt::format("[{}]", targets.size()) : "";
    require_samples(set.y, "y" + subscript, set.x.empty() ? set.y.rows() : set.x.rows,
                    "x" + subscript);
    require_weights(set.sample_weight, "sample_weight" + subscript, set.y.rows());
    const Matrix& split = targets.emplace_back(split_targets(set.y, count_parts(set)));
    Index rows = split.rows();
    if (set.sample_weight.empty()) energy += split.squaredNorm();
    for (Index i = 0; i < set.sample_weight.rows; ++i) {
      energy += set.sample_weight(i) * split.row(i).squaredNorm();
      if (set.sample_weight(i) == 0.0) --rows;
    }
    require(rows >= model.n_basis || options.ridge > 0.0,
            "y{} has {} samples, too few for {} coefficients without a ridge", subscript, rows,
            model.n_basis);
    measurement_count += rows * split.cols();
    unknown_count += model.n_basis * split.cols();
  }
  require(std::isfinite(energy), "the squares of y overflow; rescale y or sample_weight");
  residual_dof = measurement_count - unknown_count;
  require(residual_dof >= 0 || options.ridge > 0.0,
          "the data have {} real values, too few for {} unknowns", measurement_count,
          unknown_count);
}

std::vector<double> Problem::expand_theta(const Vector& theta) const {
  SPANFIT_ASSERT(theta.size() == count_free_parameters());
  std::vector<double> full_theta = theta0;
  for (Index p = 0; p < theta.size(); ++p) full_theta[free_indices[p]] = theta(p);
  return full_theta;
}

}  // namespace spanfit::internal::separable
