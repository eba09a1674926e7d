#pragma once

#include <optional>

#include "core/exec/scalar/block_builder.h"

namespace credence::stanlib {

/// A power without a call of the library, which would take most of a callback's time. Its last bits may
/// differ.
struct QuickPower {
  /// Nothing if it would be no quicker.
  static std::optional<QuickPower> write(exec::scalar::BlockBuilder& code, exec::scalar::Id base,
                                         exec::scalar::Id exponent);

  std::vector<exec::scalar::Id> found;  ///< The value, and the two partials.
  exec::scalar::Id holds;               ///< A mask of the lanes in which they are right.
};

}  // namespace credence::stanlib
