#pragma once

// If data decide every branch, the tape has the same layout in each run, and what data alone give can stay on
// it: gathered observations, addresses, masks, and the constants of densities.

#include <set>

#include "core/exec/scalar/writer.h"

namespace credence::exec::scalar {

/// Makes `forward` leave that on the tape too, and writes `replay`, unless a branch varies. `varying` holds
/// the first address of each area that changes between runs or is read afterwards. Calls may have no other
/// effect than on their areas.
void addReplay(Writer::Programs& programs, Resources& resources, std::set<std::int32_t> varying);

}  // namespace credence::exec::scalar
