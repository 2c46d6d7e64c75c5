#include "spanfit/batch.h"

#include <atomic>

#include "core/linalg/validate.h"
#include "core/runtime/log.h"
#include "core/runtime/parallel.h"

namespace spanfit {

using namespace internal;
namespace {

/// In multiply-adds.
double estimate_batch_work(std::span<const SampleSet> sets) {
  constexpr double kWorkPerFit = 2e6;
  constexpr double kWorkPerRow = 5e3;
  double work = 0.0;
  for (const SampleSet& set : sets)
    work += kWorkPerFit + kWorkPerRow * static_cast<double>(set.x.rows);
  return work;
}

void write_batch_logs(const std::vector<std::vector<std::string>>& logs) {
  for (std::size_t i = 0; i < logs.size(); ++i) {
    for (const std::string& line : logs[i]) log_step(fmt::format("data set {}", i), "{}", line);
  }
}

}  // namespace

std::vector<PlaneWaveModel> fit_many(std::span<const SampleSet> sets,
                                     const PlaneWaveOptions& options) {
  const ExecutionScope scope(options.execution);
  const Index count = std::ssize(sets);
  std::vector<PlaneWaveModel> models(count);
  // The log may be called only on this thread, so each fit's lines are buffered.
  std::vector<std::vector<std::string>> logs(is_log_enabled() ? count : 0);
  std::atomic<Index> next_index = 0;
  const auto run_worker = [&](int, Index, Index) {
    PlaneWaveOptions worker_options = options;
    worker_options.execution = {};  // Inherits the worker's thread count and poll.
    for (Index i = next_index++; i < count; i = next_index++) {
      check_cancellation();
      if (!logs.empty()) {
        worker_options.execution.log = [&lines = logs[i]](std::string_view line) {
          lines.emplace_back(line);
        };
      }
      try {
        models[i] = fit_plane_waves(sets[i].x, sets[i].y, worker_options, sets[i].sample_weight);
      } catch (const Error& error) {
        throw Error(fmt::format("data set {}: {}", i, error.what()));
      }
    }
  };
  try {
    parallel_for(count, choose_worker_count(estimate_batch_work(sets), count), run_worker);
  } catch (const Error&) {
    write_batch_logs(logs);
    throw;
  }
  write_batch_logs(logs);
  return models;
}

}  // namespace spanfit
