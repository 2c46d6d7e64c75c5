// The only file that calls MPI. The default error handler aborts all ranks if a call fails.
#include <mpi.h>

#include <algorithm>

#include "mpi_ranks.h"

namespace spanfit::cli {
namespace {

/// MPI counts are ints, so a message is sent in chunks, ending with a shorter or empty one.
constexpr std::size_t kChunkBytes = 1 << 30;

class MpiRanks final : public CountingRanks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  ~MpiRanks() override {
    // The launcher kills all ranks when one exits with an error, so wait until rank 0 has
    // printed the message.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int to, const Bytes& message) override {
    for (std::size_t offset = 0; offset <= message.size(); offset += kChunkBytes) {
      const auto count = static_cast<int>(std::min(kChunkBytes, message.size() - offset));
      MPI_Send(message.data() + offset, count, MPI_BYTE, to, 0, MPI_COMM_WORLD);
    }
  }

  Bytes receive(int from) override {
    Bytes message;
    for (int count = kChunkBytes; count == kChunkBytes;) {
      MPI_Status status;
      MPI_Probe(from, 0, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &count);
      const std::size_t offset = message.size();
      message.resize(offset + count);
      MPI_Recv(message.data() + offset, count, MPI_BYTE, from, 0, MPI_COMM_WORLD, &status);
    }
    ++message_count;
    byte_count += std::ssize(message);
    return message;
  }

 private:
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

std::unique_ptr<CountingRanks> create_mpi_ranks() { return std::make_unique<MpiRanks>(); }

}  // namespace spanfit::cli
