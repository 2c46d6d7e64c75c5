#include "core/runtime/progress.h"

#include <utility>

#include "spanfit/progress.h"

namespace spanfit::internal {
namespace {

thread_local ProgressScope* innermost_progress_scope = nullptr;

}  // namespace

ProgressScope::ProgressScope(std::function<void(Index, double)> callback)
    : callback_(std::move(callback)), outer_(std::exchange(innermost_progress_scope, this)) {}

ProgressScope::~ProgressScope() { innermost_progress_scope = outer_; }

void report_progress(Index count, double error) {
  const ProgressScope* scope = innermost_progress_scope;
  if (scope && scope->callback_) scope->callback_(count, error);
}

}  // namespace spanfit::internal

namespace spanfit {

RoundObserver::RoundObserver(std::function<void(Index, double)> on_round)
    : scope_(std::make_shared<internal::ProgressScope>(std::move(on_round))) {}

}  // namespace spanfit
