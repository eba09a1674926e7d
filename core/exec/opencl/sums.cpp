#include "core/exec/opencl/sums.h"

#include <algorithm>
#include <utility>

namespace credence::exec::opencl {

const char* const Sums::source = R"(
kernel void addShares(global const uint4* restrict chunks, global const uint* restrict members,
                      global double* shares, uint first, uint count, uint chains) {
  const size_t item = get_global_id(0) / chains, chain = get_global_id(0) % chains;
  if (item >= count) return;
  const uint4 chunk = chunks[first + item];
  double sum = 0;
  for (uint k = 0; k < chunk.z; ++k) {
    const uint at = chunk.x + k * chunk.y;
    sum += shares[(size_t)(first == 0 ? members[at] : at) * chains + chain];
  }
  shares[(size_t)chunk.w * chains + chain] = sum;
}
)";

Sums::Sums(const std::vector<std::uint32_t>& starts, std::size_t firstFree) : levels{0}, places(firstFree) {
  constexpr std::uint32_t longestChunk = 32;
  std::vector<Chunk> open;
  for (std::uint32_t i = 0; i + 1 < starts.size(); ++i)
    open.push_back({starts[i], 1, starts[i + 1] - starts[i], i});
  while (!open.empty()) {
    for (const Chunk& sum : std::exchange(open, {})) {
      if (sum.count <= longestChunk) {
        chunks.push_back(sum);
        continue;
      }
      // The parts interleave, so that adjacent work items read adjacent places.
      const std::uint32_t parts = (sum.count - 1) / longestChunk + 1;
      open.push_back({static_cast<std::uint32_t>(places), 1, parts, sum.to});
      for (std::uint32_t k = 0; k < parts; ++k)
        chunks.push_back(
            {sum.first + k, parts, (sum.count - k - 1) / parts + 1, static_cast<std::uint32_t>(places++)});
    }
    levels.push_back(chunks.size());
  }
}

}  // namespace credence::exec::opencl
