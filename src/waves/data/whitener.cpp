#include "waves/data/whitener.h"

#include "core/runtime/check.h"
#include "waves/data/matrix_helpers.h"

namespace spanfit::internal {

Vector Whitener::compute_noise_fractions() const {
  Vector fractions = modes->power;
  for (double& value : fractions) value = ridge / (value + ridge);
  return fractions;
}

double Whitener::compute_log_determinant() const {
  double sum = 0.0;
  for (const double power : modes->power) sum -= std::log(ridge / (power + ridge));
  return sum;
}

void Whitener::apply(Tile& tile, Index first, Index count, double exponent) const {
  SPANFIT_ASSERT(tile.rows() == modes->left.rows() && first + count <= tile.cols());
  Vector attenuation = compute_noise_fractions();
  for (double& value : attenuation) value = 1.0 - std::pow(value, exponent);
  auto values = map_columns(tile, first, count);
  const Matrix components = scale_matrix_rows(attenuation, modes->left.transpose() * values);
  values.noalias() -= modes->left * components;
}

}  // namespace spanfit::internal
