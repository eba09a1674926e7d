#include "core/base/platform/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <memory>

namespace credence::platform {
namespace {

/// Null if the system will not say.
const char* endOfStack() {
  pthread_attr_t attributes;
  if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) return nullptr;
  void* lowest = nullptr;
  std::size_t size = 0;
  ::pthread_attr_getstack(&attributes, &lowest, &size);
  ::pthread_attr_destroy(&attributes);
  return static_cast<const char*>(lowest);
}

}  // namespace

void preferLargePages(void* memory, std::size_t bytes) {
  constexpr std::size_t largePage = std::size_t{2} << 20U;
  if (bytes < 2 * largePage || std::align(largePage, largePage, memory, bytes) == nullptr) return;
  ::madvise(memory, bytes - bytes % largePage, MADV_HUGEPAGE);
}

void releaseFreeMemory() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
}

std::size_t remainingStack() {
  thread_local const char* const end = endOfStack();
  return reinterpret_cast<std::size_t>(__builtin_frame_address(0)) - reinterpret_cast<std::size_t>(end);
}

}  // namespace credence::platform
