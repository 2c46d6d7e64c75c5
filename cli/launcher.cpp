#include "launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string_view>

#include "mpi_ranks.h"

namespace spanfit::cli {
namespace {

constexpr const char* kIndependentProcessHint =
    "set SPANFIT_RANKS=off to run each process independently";

std::unique_ptr<CountingRanks> mpi_ranks;
long min_process_count = 1;  // Read before MPI is initialised, which may overwrite the environment.

// A lower bound on the number of launched processes. Unset if there is no launcher. The environment
// is checked first because initialising MPI takes longer than most fits.
std::optional<long> get_min_process_count() {
  const char* setting = std::getenv("SPANFIT_RANKS");
  if (setting && std::string_view(setting) == "off") return std::nullopt;
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) {
      const long count = std::strtol(size, nullptr, 10);
      if (count <= 1) return std::nullopt;
      return count;
    }
  }
  // A PMIx launcher, such as srun --mpi=pmix, exports the rank but not the size.
  if (const char* rank = std::getenv("PMIX_RANK")) return std::strtol(rank, nullptr, 10) + 1;
  return std::nullopt;
}

void discard_standard_streams() {
  const int null_device = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (null_device < 0) return;
  dup2(null_device, STDOUT_FILENO);
  dup2(null_device, STDERR_FILENO);
  close(null_device);
}

// Throws Error on all ranks, quoting the first difference, unless all have the same `items`.
void require_equal_on_all_ranks(const std::vector<std::string>& items, const char* description) {
  std::string message;
  for (const std::string& item : items) message.append(item).push_back('\0');
  get_ranks()->combine(message, [&](const std::string& first, const std::string& second) {
    if (first == second) return;
    std::size_t offset = 0;
    while (offset < first.size() && offset < second.size() &&
           std::string_view(&first[offset]) == &second[offset]) {
      offset = first.find('\0', offset) + 1;
    }
    throw Error(fmt::format(
        "the ranks have different {} ('{}' and '{}'). Ranks run one fit together, so give each the "
        "same arguments with all the shards, or {}",
        description, &first[offset], &second[offset], kIndependentProcessHint));
  });
}

// The thread count may differ between ranks; all then use the minimum.
std::vector<std::string> remove_threads_flag(const std::vector<std::string>& arguments) {
  std::vector<std::string> remaining;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == "--threads") {
      ++i;
    } else if (!arguments[i].starts_with("--threads=")) {
      remaining.push_back(arguments[i]);
    }
  }
  return remaining;
}

}  // namespace

MpiSession::MpiSession(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) arguments_.emplace_back(argv[i]);
  if (arguments_.empty() || (arguments_[0] != "fit" && arguments_[0] != "learn")) return;
  const std::optional<long> process_count = get_min_process_count();
  if (!process_count) return;
  min_process_count = *process_count;
  mpi_ranks = create_mpi_ranks();
  if (!is_root_rank()) discard_standard_streams();
}

MpiSession::~MpiSession() { mpi_ranks.reset(); }

void MpiSession::run_on_all_ranks(const std::function<void()>& command) const {
  if (!get_ranks()) return command();
  get_ranks()->together([&] {
    require_equal_on_all_ranks(remove_threads_flag(arguments_), "command lines");
    command();
  });
}

Ranks* get_ranks() { return mpi_ranks && mpi_ranks->size() > 1 ? mpi_ranks.get() : nullptr; }

bool is_root_rank() { return !get_ranks() || get_ranks()->rank() == 0; }

void check_distributed_run(const std::vector<std::string>& input_paths,
                           const std::string& report_path) {
  const Ranks* ranks = get_ranks();
  if (!ranks) {
    if (input_paths.size() == 1 || min_process_count <= 1) return;
    throw Error(fmt::format("{}, or {}",
                            mpi_ranks
                                ? "this spanfit's MPI cannot connect to the launcher; use the "
                                  "mpirun of the MPI that it was built with"
                                : "this spanfit was built without MPI; build it with "
                                  "-DSPANFIT_MPI=ON",
                            kIndependentProcessHint));
  }
  // Equal relative paths name different files if the working directories differ.
  std::vector<std::string> absolute_paths;
  absolute_paths.reserve(input_paths.size());
  for (const std::string& path : input_paths) {
    absolute_paths.push_back(path.empty() ? path : std::filesystem::absolute(path).string());
  }
  require_equal_on_all_ranks(absolute_paths, "input files");
  if (!report_path.empty()) {
    throw Error(
        "--report needs all the data in one process; save the model and run spanfit report");
  }
  if (std::ssize(input_paths) < ranks->size()) {
    throw Error(fmt::format(
        "there are {} ranks but only {} shard(s); split the data further, start fewer ranks, or {}",
        ranks->size(), input_paths.size(), kIndependentProcessHint));
  }
}

void append_traffic_note(std::vector<std::string>& notes) {
  if (!get_ranks()) return;
  notes.push_back(fmt::format("on {} ranks, of which the first received {} bytes in {} messages",
                              mpi_ranks->size(), mpi_ranks->byte_count, mpi_ranks->message_count));
}

}  // namespace spanfit::cli
