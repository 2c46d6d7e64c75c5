#include "helmholtz/estimate/error_estimate.h"

#include <gmock/gmock.h>

namespace spanfit::internal {
namespace {

TEST(ErrorEstimate, StatusPrefersConvergenceThenResonanceThenLimits) {
  ErrorEstimate estimate{.relative_error = 1e-3};
  EXPECT_EQ(estimate.get_status(1e-4), SolveStatus::kStalled);
  estimate.is_size_limited = true;
  EXPECT_EQ(estimate.get_status(1e-4), SolveStatus::kLimit);
  estimate.is_resonance_limited = true;
  EXPECT_EQ(estimate.get_status(1e-4), SolveStatus::kResonance);
  EXPECT_EQ(estimate.get_status(1e-3), SolveStatus::kConverged);
  estimate.relative_error = NAN;
  EXPECT_NE(estimate.get_status(1e-3), SolveStatus::kConverged);
}

TEST(ErrorEstimate, SummaryHasRelativeResidualsWhoseProductWithStabilityIsTheError) {
  ErrorEstimate estimate{.boundary_residual = 1,
                         .interface_residual = 2,
                         .interior_residual = 2,
                         .sample_residual = 4,
                         .data_norm = 100,
                         .is_singular = true};
  estimate.cap_relative_error();
  HelmholtzSummary summary;
  set_error_summary(estimate, 1e-6, summary);
  EXPECT_DOUBLE_EQ(summary.residual, 0.05);
  EXPECT_DOUBLE_EQ(summary.sample_residual, 0.04);
  EXPECT_EQ(summary.estimated_error, 1.0);
  EXPECT_DOUBLE_EQ(summary.stability, 20.0);
  EXPECT_EQ(summary.status, SolveStatus::kResonance);
  EXPECT_THAT(summary.notes, testing::ElementsAre(testing::HasSubstr("not reached"),
                                                  testing::HasSubstr("do not determine")));
}

}  // namespace
}  // namespace spanfit::internal
