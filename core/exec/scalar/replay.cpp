#include "core/exec/scalar/replay.h"

#include <algorithm>

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using Lanes = Instruction::Lanes;

bool touchesMemory(const Instruction& one) {
  return one.form >= Form::Load && one.form <= Form::Call && one.area.space == Space::Memory;
}

/// The instructions that must run each time. It adds the areas that they write to those that vary.
std::vector<bool> varyingIn(const Block& block, std::set<std::int32_t>& areas) {
  std::vector<bool> varies;
  for (const Instruction& one : block.code) {
    const bool byInput = std::ranges::any_of(one.inputs, [&](Id id) { return id != none && varies[id]; });
    // What is read at a varying address must be there, too.
    if (byInput && touchesMemory(one)) areas.insert(one.area.first);
    varies.push_back(byInput || (touchesMemory(one) && areas.contains(one.area.first)));
  }
  return varies;
}

void shiftTape(Block& block, std::int32_t distance) {
  for (Instruction& one : block.code) {
    // Below the record lies the last value of the one before.
    if (one.form >= Form::Load && one.area.space == Space::Tape && one.address >= 0) one.address += distance;
  }
}

/// Splits one block into the one that records and the one that replays.
class Splitter {
public:
  Splitter(Block& block, std::vector<bool> varies, std::int32_t lanes)
      : block_(block), varies_(std::move(varies)), lanes_(lanes), moved_(varies_.size(), none) {}

  /// The record grows at its start.
  Block run() && {
    findLoads();
    Block replay = block_;
    replay.code.clear();
    const auto fetch = [&](Id& id) {
      if (id == none) return;
      if (moved_[id] == none) put(replay, id, loads_.contains(id) ? loads_.at(id) : block_.code[id]);
      id = moved_[id];
    };
    for (Id id = 0; id < varies_.size(); ++id) {
      if (!varies_[id]) continue;
      Instruction one = block_.code[id];
      std::ranges::for_each(one.inputs, fetch);
      put(replay, id, one);
    }
    fetch(replay.condition);
    return replay;
  }

private:
  void put(Block& replay, Id id, const Instruction& one) {
    moved_[id] = static_cast<Id>(replay.code.size());
    replay.code.push_back(one);
  }

  /// The results on data that the rest reads, and that are not on the tape or among the constants already.
  [[nodiscard]] std::set<Id> missing() const {
    std::set<Id> wanted{block_.condition};
    for (Id id = 0; id < varies_.size(); ++id) {
      if (varies_[id]) wanted.insert(block_.code[id].inputs.begin(), block_.code[id].inputs.end());
    }
    for (const Instruction& one : block_.code) {
      if (one.form == Form::Store && one.area.space == Space::Tape) wanted.erase(one.inputs[1]);
    }
    std::erase_if(wanted, [&](Id id) { return id == none || varies_[id] || isConstant(block_.code[id]); });
    return wanted;
  }

  static bool isConstant(const Instruction& one) {
    return one.form == Form::Load && one.area.space == Space::Constants && one.inputs[0] == none;
  }

  void findLoads() {
    std::vector<bool> isPack;
    for (const Instruction& one : block_.code) {
      isPack.push_back(one.lanes != Lanes::First ||
                       std::ranges::any_of(one.inputs, [&](Id id) { return id != none && isPack[id]; }));
    }
    std::vector<Instruction> stores;
    std::int32_t size = 0;
    const std::set<Id> wanted = missing();
    for (const Lanes lanes : {Lanes::Pack, Lanes::First}) {
      for (const Id id : wanted) {
        if (isPack[id] != (lanes == Lanes::Pack)) continue;
        stores.push_back({.form = Form::Store,
                          .lanes = lanes,
                          .inputs = {none, id, none},
                          .address = size,
                          .area = {Space::Tape}});
        size += isPack[id] ? lanes_ : 1;
      }
    }
    size = (size + lanes_ - 1) / lanes_ * lanes_;
    shiftTape(block_, size);
    block_.pushes += size;
    block_.code.insert(block_.code.end(), stores.begin(), stores.end());
    for (const Instruction& one : block_.code) {
      if (one.form == Form::Store && one.area.space == Space::Tape && !isConstant(block_.code[one.inputs[1]]))
        loads_[one.inputs[1]] = {
            .form = Form::Load, .lanes = one.lanes, .address = one.address, .area = one.area};
    }
  }

  Block& block_;
  std::vector<bool> varies_;
  std::int32_t lanes_;
  std::vector<Id> moved_;
  std::map<Id, Instruction> loads_;
};

}  // namespace

void addReplay(Writer::Programs& programs, Resources& resources, std::set<std::int32_t> varying) {
  std::vector<Block>& blocks = programs.forward.blocks;
  std::vector<std::vector<bool>> varies(blocks.size());
  for (std::size_t before = 0; before != varying.size();) {
    before = varying.size();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      varies[i] = varyingIn(blocks[i], varying);
      if (blocks[i].condition != none && varies[i][blocks[i].condition]) return;
    }
  }
  if (varying.empty()) return;
  programs.replay.resources = programs.forward.resources;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::int32_t before = blocks[i].pushes;
    programs.replay.blocks.push_back(
        Splitter(blocks[i], std::move(varies[i]), static_cast<std::int32_t>(resources.lanes)).run());
    resources.longestBlock = std::max(resources.longestBlock, blocks[i].code.size());
    for (Program* adjoint : {&programs.adjoint, &programs.carefulAdjoint}) {
      Block& undoing = adjoint->blocks[blocks.size() - 1 - i];
      shiftTape(undoing, blocks[i].pushes - before);
      undoing.pops = blocks[i].pushes;
    }
  }
}

}  // namespace credence::exec::scalar
