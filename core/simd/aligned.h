#pragma once

#include <new>
#include <vector>

namespace credence::simd {

template <class T>
struct CacheLineAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  static constexpr std::align_val_t alignment{64};

  CacheLineAllocator() = default;
  template <class Other>
  explicit CacheLineAllocator(const CacheLineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* first, std::size_t /*count*/) { ::operator delete(first, alignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

/// Its packs never straddle a cache line.
using AlignedVector = std::vector<double, CacheLineAllocator<double>>;

}  // namespace credence::simd
