#pragma once

#include <set>
#include <string_view>

#include "core/exec/scalar/program.h"

namespace credence::exec::scalar {

class BlockBuilder;

/// Writes the exponentials and logarithms of one block as instructions, which need no call and run in lanes.
class Elementary {
public:
  /// As accurate as the kernels. `none` for any function but exp, expm1, log and log1p.
  Id write(BlockBuilder& code, std::string_view name, Id argument);

private:
  std::set<Id> fractions_;  ///< Results that are known to lie in [0, 1], unless they are NaN.
};

}  // namespace credence::exec::scalar
