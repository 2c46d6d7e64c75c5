// As it loads, OpenBLAS starts a thread for each core in the affinity mask. The library never uses
// them, yet each maps 128 MiB, and under `ulimit -v` retries forever if it cannot. So the mask
// holds one core while the shared libraries initialise.
#include <sched.h>

namespace spanfit::cli {
namespace {

cpu_set_t original_affinity;
bool is_affinity_narrowed = false;

void narrow_affinity(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const int cpu = sched_getcpu();
  if (cpu < 0 || sched_getaffinity(0, sizeof original_affinity, &original_affinity) != 0) return;
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(cpu, &mask);
  is_affinity_narrowed = sched_setaffinity(0, sizeof mask, &mask) == 0;
}

// The loader calls this before the constructors of shared libraries, and the next one after them.
[[gnu::used, gnu::section(".preinit_array")]] auto* const kPreinitEntry = narrow_affinity;

[[gnu::constructor]] void restore_affinity() {
  if (is_affinity_narrowed) sched_setaffinity(0, sizeof original_affinity, &original_affinity);
}

}  // namespace
}  // namespace spanfit::cli
