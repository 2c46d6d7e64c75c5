// Running as one of several processes under an MPI launcher, such as mpirun.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spanfit/ranks.h"

namespace spanfit::cli {

/// Joins the other ranks for `fit` and `learn`, if a launcher started this process and
/// SPANFIT_RANKS is not `off`. Discards the output of every rank but rank 0. `main` holds the only
/// instance.
class MpiSession {
 public:
  MpiSession(int argc, char** argv);
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  /// Throws Error if the ranks have different command lines. An error on any rank is thrown on all.
  void run_on_all_ranks(const std::function<void()>& command) const;

 private:
  std::vector<std::string> arguments_;
};

/// Null unless there are several ranks.
Ranks* get_ranks();

/// Whether this process writes the results.
bool is_root_rank();

/// Throws Error unless the launched processes can read `input_paths` as the shards of one fit.
void check_distributed_run(const std::vector<std::string>& input_paths,
                           const std::string& report_path);

/// With several ranks, appends a note on how much data rank 0 has received.
void append_traffic_note(std::vector<std::string>& notes);

}  // namespace spanfit::cli
