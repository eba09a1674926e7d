#pragma once

#include <map>
#include <utility>
#include <vector>

#include "core/ir/value.h"

namespace credence::interpret {

class SolverCache;

/// The variables of one function call, or of all the blocks, by slot.
struct Frame {
  explicit Frame(int slotCount) : values(slotCount), varies(slotCount) {}

  /// Under how many masks the variable was declared. Assigning to it under more keeps its old value too.
  [[nodiscard]] int maskDepthOf(std::size_t slot) const {
    return slot < maskDepths.size() ? maskDepths[slot] : 0;
  }

  std::vector<int> maskDepths;
  std::map<int, std::uint32_t> arrays;  ///< While staging: those of the variables that have one, by slot.
  std::vector<ir::Value> values;
  std::vector<std::uint8_t> varies;  ///< Whether Stan would give the variable an autodiff type.
  bool localsVary = false;           ///< The same, for those declared from now on.
  std::shared_ptr<SolverCache>
      solvers;  ///< Of the blocks' frame. Its copies share it, and plans need it alive.
};

/// Gives a variable another value until the end of the scope.
template <class T>
class Scoped {
public:
  Scoped(T& variable, T value) : variable_(variable), outer_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(outer_); }

private:
  T& variable_;
  T outer_;
};

}  // namespace credence::interpret
