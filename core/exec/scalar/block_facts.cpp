#include "core/exec/scalar/block_facts.h"

#include <algorithm>
#include <set>

#include "core/simd/standard_draw.h"

namespace credence::exec::scalar {

using Form = Instruction::Form;
using ops::Operation;

void markDraws(Program& program) {
  for (Block& block : program.blocks) {
    for (Instruction& one : block.code) {
      if (one.form != Form::Call) continue;
      const Resources::Call& call = program.resources->calls[static_cast<std::size_t>(one.address)];
      const auto* effect = call.target<std::function<double(const double*)>>();
      const auto* draw = effect != nullptr ? effect->target<simd::StandardDraw>() : nullptr;
      if (draw != nullptr) one.address = draw->isNormal ? normalDraw : uniformDraw;
    }
  }
}

bool isDraw(const Instruction& one) {
  return one.form == Form::Call && one.address < 0;
}

bool isCall(const Instruction& one) {
  return one.form == Form::Function || (one.form == Form::Call && one.address != uniformDraw);
}

bool isFixedAccess(const Instruction& one) {
  return (one.form == Form::Load || one.form == Form::Store) && one.area.space == Space::Memory &&
         one.inputs[0] == none;
}

std::vector<const Instruction*> carriedStoresOf(const Block& block) {
  if (std::ranges::any_of(block.code, isCall)) return {};
  std::set<std::int32_t> indexedAreas;
  for (const Instruction& one : block.code) {
    if (one.form >= Form::Store && one.form != Form::Check && one.inputs[0] != none)
      indexedAreas.insert(one.area.first);
  }
  std::set<std::int32_t> loaded;
  std::vector<const Instruction*> stores;
  for (const Instruction& one : block.code) {
    if (!isFixedAccess(one) || indexedAreas.contains(one.area.first)) continue;
    if (one.form == Form::Load) loaded.insert(one.address);
    if (one.form == Form::Store && loaded.contains(one.address)) stores.push_back(&one);
  }
  return stores;
}

std::vector<std::uint8_t> maskRegistersOf(const Block& block, std::size_t first) {
  const auto size = static_cast<Id>(block.code.size());
  std::vector<Id> lastUses(size);
  if (block.condition != none) lastUses[block.condition] = size;
  for (Id id = 0; id < size; ++id) {
    const Instruction& one = block.code[id];
    const bool selects = one.form == Form::Compute && one.operation == Operation::Select;
    for (std::size_t k = 0; k < one.inputs.size(); ++k) {
      const Id input = one.inputs[k];
      if (input != none) lastUses[input] = selects && k == 0 ? std::max(lastUses[input], id) : none;
    }
  }
  std::vector<std::uint8_t> registers(size);
  std::array<Id, 6> busyUntil{};
  for (Id id = 0, nextCall = 0; id < size; ++id) {
    while (nextCall < size && (nextCall < id || !isCall(block.code[nextCall]))) ++nextCall;
    const Instruction& one = block.code[id];
    const bool compares =
        one.form == Form::Compute && one.operation >= Operation::Less && one.operation <= Operation::Equal;
    auto* const free = std::ranges::min_element(busyUntil);
    if (!compares || lastUses[id] > nextCall || *free > id) continue;
    *free = lastUses[id];
    registers[id] = static_cast<std::uint8_t>(first + static_cast<std::size_t>(free - busyUntil.begin()));
  }
  return registers;
}

}  // namespace credence::exec::scalar
