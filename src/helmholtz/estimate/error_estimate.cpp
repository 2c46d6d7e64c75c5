#include "helmholtz/estimate/error_estimate.h"

#include <fmt/core.h>

#include <array>

namespace spanfit::internal {

void ErrorEstimate::cap_relative_error() {
  relative_error = std::min(relative_error, 1.0);
  const double residual = get_residual_norm() / get_residual_scale();
  if (residual > 0.0) stability = relative_error / residual;
}

SolveStatus ErrorEstimate::get_status(double tol) const {
  if (relative_error <= tol) return SolveStatus::kConverged;
  if (is_singular || is_resonance_limited) return SolveStatus::kResonance;
  return is_size_limited ? SolveStatus::kLimit : SolveStatus::kStalled;
}

void set_error_summary(const ErrorEstimate& estimate, double tol, HelmholtzSummary& summary) {
  const double scale = estimate.get_residual_scale();
  summary.tol = tol;
  summary.status = estimate.get_status(tol);
  summary.converged = summary.status == SolveStatus::kConverged;
  summary.estimated_error = estimate.relative_error;
  summary.stability = estimate.stability;
  summary.residual = estimate.get_residual_norm() / scale;
  summary.boundary_residual = estimate.boundary_residual / scale;
  summary.interface_residual = estimate.interface_residual / scale;
  summary.interior_residual = estimate.interior_residual / scale;
  summary.sample_residual = estimate.sample_residual / scale;
  summary.notes.clear();
  if (!summary.converged) {
    constexpr std::array kCauses{
        "",
        "The problem is at or near a resonance, where a small residual means a large error; "
        "change the wavenumber, or add absorption.",
        "It needs more waves or cells than the limits allow.", "More waves no longer lower it."};
    summary.notes.push_back(
        fmt::format("The tolerance was not reached: the estimated error is {:.1e}. {}",
                    summary.estimated_error, kCauses.at(static_cast<std::size_t>(summary.status))));
  }
  if (estimate.is_singular) {
    summary.notes.emplace_back(
        "The conditions and samples do not determine the field: a nonzero field satisfies them "
        "with zero data.");
  }
}

}  // namespace spanfit::internal

namespace spanfit {

const char* to_string(SolveStatus status) {
  return std::array{"converged", "resonance", "limit", "stalled"}.at(
      static_cast<std::size_t>(status));
}

}  // namespace spanfit
