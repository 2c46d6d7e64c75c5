// The command's implementation of Ranks.
#pragma once

#include <memory>

#include "spanfit/ranks.h"

namespace spanfit::cli {

/// Ranks that count the traffic that this rank receives.
class CountingRanks : public Ranks {
 public:
  long long message_count = 0;
  long long byte_count = 0;
};

/// Initialises MPI, and finalises it when the result is destroyed. Null in a build without MPI.
std::unique_ptr<CountingRanks> create_mpi_ranks();

}  // namespace spanfit::cli
