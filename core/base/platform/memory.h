#pragma once

#include <cstddef>

namespace credence::platform {

/// Asks for large pages under memory that has not been touched yet, which makes filling it much cheaper. Only
/// a hint, and ignored for a few megabytes or less.
void preferLargePages(void* memory, std::size_t bytes);

/// Reserves room in a vector or a string that is about to be filled.
template <class Container>
void reserveLarge(Container& container, std::size_t count) {
  container.reserve(count);
  preferLargePages(container.data(), count * sizeof(*container.data()));
}

/// Hands the holes in the allocator's heaps back to the system.
void releaseFreeMemory();

/// The bytes of this thread's stack that are not in use yet.
std::size_t remainingStack();

}  // namespace credence::platform
