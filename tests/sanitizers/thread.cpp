// Linked into credence-cli and the tests under ThreadSanitizer, for what Clang 16's runtime cannot follow.

#include <linux/sched.h>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming): the runtime's names
extern "C" {

/// Qt Test's watchdog ends through a futex in code that is not instrumented.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libQt6Core.so\ncalled_from_lib:libQt6Test.so\n";
}

int __interceptor_clone(int (*start)(void*), void* stack, int flags, void* argument, int* parentId,
                        void* storage, int* childId);

/// The runtime takes every clone for a fork, and aborts if the child shares its memory.
int clone(int (*start)(void*), void* stack, int flags, void* argument, int* parentId, void* storage,
          int* childId) {
  return __interceptor_clone(start, stack, flags & ~CLONE_VM, argument, parentId, storage, childId);
}
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming)
