#include "core/runtime/fork_guard.h"

#include <pthread.h>

namespace spanfit::internal {
namespace {

// Guards are readers and fork() is the writer. Without writer preference, overlapping guards
// could delay fork() indefinitely.
pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

// Prepare handlers run in reverse order of registration, so this one precedes that of OpenBLAS.
[[gnu::constructor]] void register_fork_handlers() {
  pthread_atfork([] { pthread_rwlock_wrlock(&fork_lock); },
                 [] { pthread_rwlock_unlock(&fork_lock); },
                 [] { fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });
}

}  // namespace

ForkGuard::ForkGuard() { pthread_rwlock_rdlock(&fork_lock); }

ForkGuard::~ForkGuard() { pthread_rwlock_unlock(&fork_lock); }

}  // namespace spanfit::internal
