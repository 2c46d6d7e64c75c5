#include "helmholtz/collocation/fourier_extension.h"

#include <algorithm>

#include "core/runtime/log.h"
#include "helmholtz/heuristics.h"

namespace spanfit::internal {
namespace {

Index grow_lattice_size(Index size) {
  return std::max(kInitialLatticeFunctions,
                  static_cast<Index>(kLatticeGrowthFactor * static_cast<double>(size)));
}

}  // namespace

FreeWaveFit AdaptiveFourierExtension::fit_with_ratio(int ratio_index) {
  const double ratio = kExtensionRatios.at(ratio_index);
  Lattice lattice = make_lattice(equation_, ratio, basis_size_);
  if (lattice.sum.size() == 0)
    return {.estimate = {.interior_residual = kInfinity, .data_norm = 1.0}};
  const Index spare_waves = equation_.problem.options.max_waves - lattice.sum.size();
  const Index group_size = equation_.centre.size() + 1;
  const Index high_frequency_count =
      group_size * high_frequency_.size() <= spare_waves ? high_frequency_.size() : 0;
  if (high_frequency_count > 0) lattice.sum = high_frequency_.append_to(lattice.sum);
  LatticeFit solved = fit_lattice(equation_, lattice, tol_);
  if (high_frequency_count > 0) high_frequency_.update_wavevectors(solved.sum);
  FreeWaveFit fit = validate_free_waves(equation_, std::move(solved.sum),
                                        lattice.resolved_wavenumber, solved.modes);
  fit.high_frequency_count = high_frequency_count;
  const ErrorEstimate& estimate = fit.estimate;
  log_step("fit_lattice", "{} functions, extension_ratio = {}, residual = {:.4g}", basis_size_,
           ratio, estimate.get_relative_residual());
  if (estimate.relative_error <= tol_) add_dense_residual(equation_, fit);
  has_converged_ = estimate.relative_error <= tol_ &&
                   has_amplification_converged(equation_, estimate, amplification_);
  return fit;
}

FreeWaveFit AdaptiveFourierExtension::search_extension_ratios() {
  // The smallest ratio converges slowly once the field's detail is resolved.
  constexpr double kDetailResolvedResidual = 1e-4;
  if (ratio_index_ == 0 && !residuals_.empty() && residuals_.back() < kDetailResolvedResidual &&
      best_.estimate.relative_error > kExpectedLatticeReduction * tol_) {
    ++ratio_index_;
  }
  FreeWaveFit fit = fit_with_ratio(ratio_index_);
  while (fit.sum.size() == 0 && ratio_index_ > 0) fit = fit_with_ratio(--ratio_index_);
  if (fit.sum.size() == 0) return fit;
  const auto try_ratio = [&](int index) {
    if (has_converged_ || index < 0 || index >= std::ssize(kExtensionRatios)) return false;
    FreeWaveFit other = fit_with_ratio(index);
    if (!has_converged_ && !(other.estimate.get_residual_norm() < fit.estimate.get_residual_norm()))
      return false;
    fit = std::move(other);
    ratio_index_ = index;
    return true;
  };
  // The best ratio increases with the size of the lattice.
  const bool is_converging_fast =
      !residuals_.empty() &&
      kExpectedLatticeReduction * fit.estimate.get_relative_residual() < residuals_.back();
  const int initial_index = ratio_index_;
  if (basis_size_ <= kSmallLatticeFunctions) {
    while (!is_converging_fast && try_ratio(ratio_index_ + 1)) {
    }
    while (ratio_index_ <= initial_index && !has_resolved_field() && try_ratio(ratio_index_ - 1)) {
    }
  } else if (!is_converging_fast && 2 * basis_size_ < get_max_lattice_functions(equation_)) {
    try_ratio(ratio_index_ + 1);
  }
  return fit;
}

void AdaptiveFourierExtension::take_step() {
  FreeWaveFit fit = search_extension_ratios();
  if (fit.sum.size() == 0) {
    log_step("lattice_step", "{} functions do not resolve the wavenumber {:.4g}", basis_size_,
             equation_.wavenumber);
    return;
  }
  const ErrorEstimate& estimate = fit.estimate;
  residuals_.push_back(estimate.get_relative_residual());
  is_amplification_reliable_ = has_amplification_converged(equation_, estimate, amplification_);
  amplification_ = estimate.amplification;
  history_.push_back({1, static_cast<int>(fit.sum.size()), estimate.relative_error});
  report_progress(fit.sum.size(), estimate.relative_error);
  log_decision("lattice_step", equation_.is_interior_only ? "residual" : "estimated_error",
               estimate.relative_error, tol_,
               has_converged_               ? "converged"
               : is_amplification_reliable_ ? "not converged"
                                            : "the amplification is still growing");
  // Prefer the larger lattice, since a smaller one may have missed a resonance or a narrow source.
  constexpr double kMaxResidualIncrease = 3.0;
  if (has_converged_ || best_.sum.size() == 0 ||
      estimate.get_residual_norm() < kMaxResidualIncrease * best_.estimate.get_residual_norm()) {
    best_ = std::move(fit);
  }
}

bool AdaptiveFourierExtension::has_resolved_field() const {
  constexpr double kResolvedResidual = 0.03;
  return !residuals_.empty() && residuals_.back() < kResolvedResidual;
}

bool AdaptiveFourierExtension::has_stalled() const {
  constexpr double kMinReduction = 1.5;  // Over two steps.
  constexpr double kRoundOff = 1e-14;
  const auto steps = residuals_.size();
  if (steps < 2) return false;
  if (best_.estimate.is_singular || residuals_[steps - 2] < kRoundOff) return true;
  return steps >= 3 && basis_size_ > kSmallLatticeFunctions && has_resolved_field() &&
         kMinReduction * std::min(residuals_.back(), residuals_[steps - 2]) > residuals_[steps - 3];
}

Index AdaptiveFourierExtension::choose_next_size(Index size_limit) const {
  Index size = grow_lattice_size(basis_size_);
  const double error = best_.estimate.relative_error;
  if (const auto steps = residuals_.size(); steps >= 2 && error > tol_) {
    // Shorten the step if the last step's convergence rate predicts that less will suffice.
    constexpr double kSafetyFactor = 3.0;
    constexpr double kMinStepFraction = 0.3;
    const auto full_step = static_cast<double>(size - basis_size_);
    const double fraction = last_size_increase_ / full_step *
                            std::log(kSafetyFactor * error / tol_) /
                            std::log(residuals_[steps - 2] / residuals_.back());
    if (fraction > 0.0 && fraction < 1.0) {
      size = basis_size_ + std::lround(std::max(fraction, kMinStepFraction) * full_step);
    }
  }
  // Go straight to the limit rather than leave a short last step.
  return grow_lattice_size(size) > size_limit + size_limit / 3 ? size_limit
                                                               : std::min(size, size_limit);
}

bool AdaptiveFourierExtension::refine_until_converged(Index max_functions) {
  const Index size_limit =
      std::min(get_max_lattice_functions(equation_),
               Index{equation_.problem.options.max_waves} * (equation_.is_real ? 2 : 1));
  while (!has_converged_ && !has_stalled() && basis_size_ < size_limit) {
    const Index size = choose_next_size(size_limit);
    if (size > max_functions) {
      log_decision("lattice_stop", "functions", static_cast<double>(size),
                   static_cast<double>(max_functions), "paused");
      break;
    }
    last_size_increase_ = static_cast<double>(size - basis_size_);
    basis_size_ = size;
    take_step();
  }
  best_.estimate.is_size_limited = !has_converged_ && !has_stalled();
  if (!has_converged_ && (has_stalled() || basis_size_ == size_limit)) {
    log_decision("lattice_stop", "functions", static_cast<double>(basis_size_),
                 static_cast<double>(size_limit),
                 has_stalled() ? "the residual has stalled" : "at the limit");
    // An amplification that was still growing gives no valid error estimate.
    if (!is_amplification_reliable_) best_.estimate.relative_error = kInfinity;
  }
  return has_converged_;
}

FreeWaveFit validate_with_lattice(const Equation& equation, const WaveSum& sum,
                                  double resolved_wavenumber, double tol) {
  // This ratio and margin resolve a resonance to several digits, with few waves.
  constexpr double kExtensionRatio = 1.6;
  constexpr double kMarginPhase = 4.0;
  Equation with_margin = equation;
  with_margin.wavenumber += kMarginPhase / equation.half_width.maxCoeff();
  FreeWaveFit fit = validate_free_waves(equation, sum, resolved_wavenumber);
  ErrorEstimate& estimate = fit.estimate;
  for (Index size = kInitialLatticeFunctions; size <= get_max_lattice_functions(equation);
       size += size / 3) {
    const Lattice lattice = make_lattice(with_margin, kExtensionRatio, size);
    if (lattice.sum.size() == 0) continue;
    const double previous_amplification = estimate.amplification;
    fit = validate_free_waves(equation, sum, resolved_wavenumber,
                              fit_lattice(equation, lattice, 0.0).modes);
    log_step("compute_weak_modes", "{} functions, amplification = {:.4g}, resonance_ratio = {:.4g}",
             size, estimate.amplification, estimate.resonance_ratio);
    if (estimate.is_singular) return fit;
    if (!has_amplification_converged(equation, estimate, previous_amplification)) {
      // Above this ratio, larger lattices would only measure the resonance more precisely.
      constexpr double kSharpResonanceRatio = 1e6;
      if (estimate.relative_error <= tol || estimate.resonance_ratio < kSharpResonanceRatio)
        continue;
      estimate.relative_error = kInfinity;
    }
    if (estimate.relative_error <= tol) add_dense_residual(equation, fit);
    return fit;
  }
  estimate.relative_error = kInfinity;
  estimate.is_size_limited = true;
  return fit;
}

}  // namespace spanfit::internal
