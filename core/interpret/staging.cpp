#include "core/interpret/staging.h"

#include "core/ir/apply.h"
#include "core/ir/retracing.h"

namespace credence::interpret {

using Role = ir::Procedure::Array::Role;

void Staging::settle(Frame& frame, std::span<const lang::Slot> slots) {
  for (const lang::Slot slot : slots) {
    ir::Value& variable = frame.values[slot];
    if (variable.size() == 0 || frame.arrays.contains(slot)) continue;
    const ArrayId array = frame.arrays[slot] = procedure.addArray(Role::Local, variable);
    procedure.store(array, variable);
    variable = procedure.contents(array);
  }
}

void Staging::reload(Frame& frame, std::span<const lang::Slot> slots) {
  for (const lang::Slot slot : slots) {
    if (frame.values[slot].size() > 0) frame.values[slot] = procedure.reload(frame.arrays.at(slot));
  }
}

bool Staging::store(Frame& frame, lang::Slot slot, const ir::Selection& selection, const ir::Value& value) {
  if (selection.size() == 0) return true;
  if (selection.shift) settle(frame, {&slot, 1});
  const auto known = frame.arrays.find(slot);
  if (known == frame.arrays.end()) return false;
  // Shared cells would be copied.
  frame.values[slot] = {};
  procedure.store(known->second, selection, value);
  frame.values[slot] = procedure.contents(known->second);
  return true;
}

void Staging::add(std::optional<ArrayId>& total, const ir::Value& term) {
  if (!total) total = procedure.addArray(Role::State, 0.0);
  procedure.store(*total, procedure.reload(*total) + term);
}

void Staging::offer(std::optional<ArrayId>& result, const ir::Value& value) {
  if (!result) result = procedure.addArray(Role::Local, value);
  if (value.size() == 0 || value.shape() != procedure.arrays()[*result].given.shape()) throw ir::NeedsPoint();
  procedure.store(*result, value);
}

void Staging::requireSmall() {
  const std::size_t mostSteps = isNeeded ? 100'000 : 20'000;
  if (procedure.size().steps > mostSteps) throw ir::NeedsUnrolling("its body is too long");
}

}  // namespace credence::interpret
