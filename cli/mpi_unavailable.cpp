// Replaces mpi.cpp in a build without SPANFIT_MPI.
#include "mpi_ranks.h"

namespace spanfit::cli {

std::unique_ptr<CountingRanks> create_mpi_ranks() { return nullptr; }

}  // namespace spanfit::cli
