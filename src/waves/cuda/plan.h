// Plans the layout of a sweep for the kernels, and unpacks their sums into the caller's order.
#pragma once

#include <vector>

#include "waves/cuda/device_samples.h"
#include "waves/cuda/kernels.h"

namespace spanfit::internal::cuda {

struct Resources {
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The limit for one block.
};

class Plan {
 public:
  Plan(const Columns& columns, Index dim, Index rows, const Resources& resources);

  /// Writes Aᵀ[A Y] column after column, from the squares of every job, and returns ‖Y‖².
  double unpack(const std::vector<double>& sums, double* cross) const;

  std::vector<PackedWave> waves;
  std::vector<PackedForm> forms;
  std::vector<Pair> factors;
  std::vector<Job> jobs;
  Grid grid;
  bool fuses_residual = false;

 private:
  void pack_waves(const Columns& columns, Index dim);
  Panel make_panel(int first_column, int max_column_count) const;
  void add_job(const Panel& left, const Panel& right, int shared_bytes);
  int count_tile_bytes(int columns, int rows) const;

  Index features_;
  Index targets_;
  /// For each of the kernels' columns, its column of [A Y], or −1 if it is padding.
  std::vector<Index> column_indices_;
};

}  // namespace spanfit::internal::cuda
