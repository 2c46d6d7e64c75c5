#include "separable/objective.h"

#include "core/runtime/parallel.h"

namespace spanfit::internal::separable {

template <class Scalar>
SeparableObjective<Scalar>::SeparableObjective(const Problem& problem) : problem_(problem) {
  for (Index set = 0; set < std::ssize(problem.data); ++set) samplers_.emplace_back(problem, set);
}

template <class Scalar>
bool SeparableObjective<Scalar>::record_failure(const BasisSampler& basis) {
  if (accepted_.empty()) failure_ = basis.describe_failure();
  return false;
}

template <class Scalar>
bool SeparableObjective<Scalar>::is_admissible(const Vector& theta) {
  check_cancellation();
  if (!theta.allFinite()) return false;
  return std::ranges::all_of(samplers_, [&](BasisSampler& basis) {
    return basis.evaluate(theta) ? accepted_.empty() || basis.is_near_reference()
                                 : record_failure(basis);
  });
}

/// Models are often singular where a width or a time constant is zero, and symmetric about it. So
/// if a step changes a parameter's sign, the point just before the zero crossing must be
/// admissible.
template <class Scalar>
bool SeparableObjective<Scalar>::crosses_singularity(const Vector& theta) {
  constexpr double kFractionOfCrossing = 0.999;
  for (Index p = 0; p < theta.size() && !accepted_.empty(); ++p) {
    const double previous_value = accepted_theta_(p);
    if (!(previous_value * theta(p) < 0.0)) continue;
    const double fraction = kFractionOfCrossing * previous_value / (previous_value - theta(p));
    if (!is_admissible(accepted_theta_ + fraction * (theta - accepted_theta_))) return true;
  }
  return false;
}

template <class Scalar>
DataSetSolution<Scalar> SeparableObjective<Scalar>::solve_data_set(std::size_t data_set,
                                                                   const Vector& theta) const {
  const Index basis_size = problem_.model.n_basis;
  const BasisSampler& basis = samplers_[data_set];
  MatrixOf<Scalar> guess;
  bool ill_conditioned = false;
  if (!accepted_.empty()) {
    const DataSetSolution<Scalar>& previous = accepted_[data_set];
    guess = predict_coef(previous.projection, previous.terms, theta - accepted_theta_)
                .topRows(basis_size);
    ill_conditioned = previous.projection.ill_conditioned;
  }
  Projection<Scalar> projection = project<Scalar>(basis.make_block(), std::move(guess),
                                                  problem_.get_round_off_cost(), ill_conditioned);
  if (problem_.model.has_offset) {
    projection.coef.conservativeResize(basis_size + 1, Eigen::NoChange);
    projection.coef.row(basis_size).setOnes();
    projection.coupling.conservativeResize(basis_size + 1, Eigen::NoChange);
    projection.coupling.row(basis_size).setZero();
  }
  return {std::move(projection), basis.get_terms()};
}

template <class Scalar>
Evaluation SeparableObjective<Scalar>::evaluate(const Vector& theta) {
  Evaluation total = Evaluation::zero(theta.size());
  trial_.clear();
  trial_theta_ = theta;
  const auto differentiate = [&](BasisSampler& basis) {
    return basis.differentiate(theta) || record_failure(basis);
  };
  if (!crosses_singularity(theta) && is_admissible(theta) &&
      std::ranges::all_of(samplers_, differentiate)) {
    for (std::size_t set = 0; set < samplers_.size(); ++set) {
      const DataSetSolution<Scalar>& solved = trial_.emplace_back(solve_data_set(set, theta));
      accumulate(solved.projection, solved.terms, total);
    }
    if (std::isfinite(total.cost) && total.hessian.allFinite()) return total;
  }
  total = Evaluation::zero(theta.size());
  total.cost = kInfinity;
  return total;
}

template <class Scalar>
void SeparableObjective<Scalar>::accept() {
  accepted_.swap(trial_);
  accepted_theta_ = trial_theta_;
  for (BasisSampler& basis : samplers_) basis.set_reference();
}

template <class Scalar>
std::vector<DataSetSolution<Complex>> SeparableObjective<Scalar>::get_solution() const {
  if constexpr (kParts<Scalar> == 2) {
    return accepted_;
  } else {
    std::vector<DataSetSolution<Complex>> sets;
    sets.reserve(accepted_.size());
    for (const auto& [projection, terms] : accepted_) {
      sets.push_back({to_complex(projection), terms});
      if (!problem_.data[sets.size() - 1].y.is_complex()) continue;
      // A real basis fits the two parts of y as separate columns.
      const Index columns = projection.coef.cols() / 2;
      ComplexMatrix& coef = sets.back().projection.coef;
      coef.resize(coef.rows(), columns);
      for (Index j = 0; j < columns; ++j) {
        for (Index i = 0; i < coef.rows(); ++i) {
          const bool is_offset = i == problem_.model.n_basis;
          coef(i, j) = {projection.coef(i, 2 * j), is_offset ? 0.0 : projection.coef(i, 2 * j + 1)};
        }
      }
    }
    return sets;
  }
}

template <class Scalar>
int SeparableObjective<Scalar>::count_basis_calls() const {
  int call_count = 0;
  for (const BasisSampler& basis : samplers_) call_count += basis.get_call_count();
  return call_count;
}

template class SeparableObjective<double>;
template class SeparableObjective<Complex>;

}  // namespace spanfit::internal::separable
