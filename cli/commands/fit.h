// `spanfit fit`.
#pragma once

#include "flags.h"

namespace spanfit::cli {

struct FitArguments {
  std::string input_path;
  Strings shard_paths;  ///< The shards after `input_path`.
  SampleOptions sample_options;
  PlaneWaveOptions fit_options;
  Strings start;  ///< One wave in each entry, with its components separated by commas.
  Strings freeze;
  ModelOutputs outputs;
};

void run_fit(const FitArguments& arguments);

/// The summary that is printed without --json.
std::string format_fit_summary(const std::vector<GroupFit>& fits);

}  // namespace spanfit::cli
