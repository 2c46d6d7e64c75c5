// The move that replaces all waves by a matrix pencil estimate, to leave a poor local minimum.
#pragma once

#include "waves/search/context.h"

namespace spanfit::internal {

/// Decides when to restart. Each further restart requires a lower cost than the last.
class RestartPolicy {
 public:
  /// No restart has more than `max_waves` waves.
  RestartPolicy(ScanningContext& context, Index max_waves);

  /// Restarts if refinement converges slowly among unresolved waves.
  void restart_if_slow(Fit& fit);

  /// After growth was rejected: restarts if the fit shows signs of a local minimum. Returns as
  /// `try_proposal` does.
  bool restart_if_stalled(Fit& fit);

 private:
  bool try_restart(Fit& fit);
  bool try_restart_from(Fit& fit, const std::optional<Field>& estimate);

  ScanningContext& context_;
  const Problem& problem_;
  Index max_waves_;
  double last_restart_cost_ = kInfinity;
  double last_stall_cost_ = kInfinity;
  int last_resolved_iteration_;  ///< The evaluation count when all waves were last resolved.
};

/// Whether there are so few samples that the fit may lack waves that are significant only jointly.
bool is_undersampled(const Problem& problem, const Fit& fit);

}  // namespace spanfit::internal
