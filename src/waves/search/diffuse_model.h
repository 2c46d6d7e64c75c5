// The modes of a diffuse remainder, and its marginal likelihood.
#pragma once

#include "waves/search/quadrature.h"
#include "waves/selection/criterion.h"

namespace spanfit::internal {

using DiffuseModeSets = std::vector<std::shared_ptr<const DiffuseModes>>;

/// The singular vectors of the rule's waves on the samples, for each column group. Requires that
/// all rows are on this rank.
DiffuseModeSets compute_diffuse_modes(const Samples& samples, const Quadrature& rule);

/// The ridge on a logarithmic grid that maximises the marginal likelihood of the field's residual.
double estimate_diffuse_ridge(const Samples& samples, const DiffuseModeSets& mode_sets,
                              const Field& field);

/// The negative log marginal likelihood of a fit, up to a constant. Each wave is penalised for the
/// precision of its parameters, and any remainder through its determinant.
double compute_description_length(const SelectionCriterion& criterion, const Fit& fit,
                                  double independent_fraction);

}  // namespace spanfit::internal
