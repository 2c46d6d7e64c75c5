#include "waves/objective/fit.h"

namespace spanfit::internal {

Fit::Fit() = default;
Fit::Fit(Linearization point, Index parameter_count)
    : Linearization(std::move(point)), evaluation(Evaluation::zero(parameter_count)) {}
Fit::Fit(const Fit&) = default;
Fit::Fit(Fit&&) noexcept = default;
Fit& Fit::operator=(const Fit&) = default;
Fit& Fit::operator=(Fit&&) noexcept = default;
Fit::~Fit() = default;

}  // namespace spanfit::internal
