// Reads data that is split over several files, which are distributed over any ranks.
#pragma once

#include "spanfit/dataset.h"

namespace spanfit::internal::formats {

/// Each returns the data of this rank's shards, and the notes of all ranks. `ranks` may be null.
Dataset read_sample_shards(const std::vector<std::filesystem::path>& paths,
                           const SampleOptions& options, Ranks* ranks);
FunctionData read_function_shards(const std::vector<std::filesystem::path>& paths,
                                  const FunctionOptions& options, const SavedEncoder* encoder,
                                  Ranks* ranks);

}  // namespace spanfit::internal::formats
