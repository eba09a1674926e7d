#pragma once

// Where the values of one block are, in machine code for x86-64.

#include <asmjit/x86.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/exec/scalar/machine.h"

namespace credence::exec::scalar {

namespace x86 = asmjit::x86;
namespace Inst = x86::Inst;

inline constexpr std::int32_t valueBytes = sizeof(double);

/// The vector registers that a block is written for.
struct VectorSet {
  std::size_t lanes = 1;
  bool isExtended = false;  ///< AVX-512, with twice as many and with mask registers.

  /// Those after these are for scratch.
  [[nodiscard]] Id count() const { return (isExtended ? 32 : 16) - (lanes > 1 ? 2 : 1); }
  [[nodiscard]] x86::Vec named(Id index) const {
    if (lanes == 1) return x86::xmm(index);
    return lanes == 4 ? x86::Vec(x86::ymm(index)) : x86::zmm(index);
  }
  [[nodiscard]] x86::Vec scratch(Id index = 0) const { return named(count() + index); }

  void load(x86::Assembler& out, const x86::Vec& to, const x86::Mem& from, bool isPack) const {
    out.emit(isPack ? Inst::kIdVmovupd : lanes > 1 ? Inst::kIdVbroadcastsd : Inst::kIdVmovsd, to, from);
  }
  static void store(x86::Assembler& out, const x86::Mem& to, const x86::Vec& from, bool isPack) {
    out.emit(isPack ? Inst::kIdVmovupd : Inst::kIdVmovsd, to, isPack ? from : from.xmm());
  }
};

/// By Space.
using Bases = std::array<x86::Gp, 3>;

/// Keeps the values of one block in registers, and when they run out gives up the one that is wanted last.
class RegisterFile {
public:
  RegisterFile(x86::Assembler& out, const Bases& bases, VectorSet set, const Resources& resources,
               const Block& block, std::size_t registers)
      : out_(out),
        bases_(bases),
        set_(set),
        values_(block.code.size()),
        nextUses_(block.code.size()),
        owners_(registers, none),
        nextSpill_(static_cast<std::int32_t>(firstSpare(resources) + scratchPacks * set.lanes)) {
    offsets_.fill(none);
    if (block.condition != none) values_[block.condition].nextUse = static_cast<Id>(block.code.size());
    for (Id id = static_cast<Id>(block.code.size()); id-- > 0;) {
      const std::array<Id, 3>& inputs = block.code[id].inputs;
      for (std::size_t k = 0; k < inputs.size(); ++k)
        nextUses_[id][k] = inputs[k] == none ? none : values_[inputs[k]].nextUse;
      for (const Id input : inputs) {
        if (input != none) values_[input].nextUse = id;
      }
    }
  }

  [[nodiscard]] bool isInRegister(Id id) const { return values_[id].held != none; }
  [[nodiscard]] bool isWanted(Id id) const { return values_[id].nextUse != none; }

  x86::Vec fetch(Id id) {
    if (!isInRegister(id)) set_.load(out_, take(id), *values_[id].home, values_[id].isPack);
    return set_.named(values_[id].held);
  }

  /// As the last operand of an instruction, which may be in memory.
  asmjit::Operand find(Id id) {
    if (isInRegister(id)) return fetch(id);
    const x86::Mem home = *values_[id].home;
    if (values_[id].isPack || set_.lanes == 1) return home;
    if (!set_.isExtended) return fetch(id);
    return set_.lanes == 4 ? home._1to4() : home._1to8();
  }

  /// A free register, for the value: one of those that it could be computed in place in, if it is free.
  x86::Vec take(Id id, std::initializer_list<x86::Vec> wished = {}) {
    const auto* const granted =
        std::ranges::find(wished, none, [&](const x86::Vec& one) { return owners_[one.id()]; });
    auto owner = granted != wished.end() ? owners_.begin() + granted->id() : std::ranges::find(owners_, none);
    if (owner == owners_.end()) {
      owner = std::ranges::max_element(owners_, {}, [&](Id held) { return values_[held].nextUse; });
      evict(*owner);
    }
    *owner = id;
    return set_.named(values_[id].held = static_cast<Id>(owner - owners_.begin()));
  }

  /// The instruction has read its inputs.
  void pass(Id id, const Instruction& instruction) {
    // Those of this one may not be written over until its result has a register.
    freeSpills_.insert(freeSpills_.end(), lastSpills_.begin(), lastSpills_.end());
    lastSpills_.clear();
    for (std::size_t k = 0; k < instruction.inputs.size(); ++k) {
      if (instruction.inputs[k] == none) continue;
      Value& value = values_[instruction.inputs[k]];
      value.nextUse = nextUses_[id][k];
      if (value.nextUse != none) continue;
      if (value.held != none) owners_[std::exchange(value.held, none)] = none;
      if (value.spill) lastSpills_.push_back(*std::exchange(value.spill, std::nullopt));
    }
  }

  /// The value need not be in a register, for as long as this access's address holds it.
  void remember(Id id, const Instruction& access) {
    if (values_[id].home) return;
    values_[id].home = addressOf(access);
    values_[id].isPack = access.lanes == Instruction::Lanes::Pack;
    if (access.area.space == Space::Memory) atAddresses_.emplace(access.address, id);
  }

  /// Fetches what is still wanted from addresses that are about to be written.
  void rescue(std::int32_t first, std::int32_t size) {
    const auto end = atAddresses_.lower_bound(first + size);
    for (auto entry = atAddresses_.lower_bound(first); entry != end; entry = atAddresses_.erase(entry)) {
      if (!isWanted(entry->second)) continue;
      fetch(entry->second);
      values_[entry->second].home.reset();
    }
  }

  x86::Mem addressOf(const Instruction& access) {
    const x86::Gp base = bases_.at(static_cast<std::size_t>(access.area.space));
    const Id offset = access.inputs[0];
    if (offset == none) return x86::ptr(base, access.address * valueBytes);
    auto at = static_cast<std::size_t>(std::ranges::find(offsets_, offset) - offsets_.begin());
    if (at == offsets_.size()) {
      offsets_[at = nextOffset_++ % offsets_.size()] = offset;
      out_.vcvttsd2si(offsetRegisters[at], fetch(offset).xmm());
    }
    return x86::ptr(base, offsetRegisters[at], 3, access.address * valueBytes);
  }

  /// A callee may change every register, and gives its result in the first.
  void clearForCall() {
    for (const Id owner : owners_) {
      if (owner != none) evict(owner);
    }
    offsets_.fill(none);
  }

private:
  struct Value {
    Id held = none;
    Id nextUse = none;
    std::optional<x86::Mem> home;
    bool isPack = false;  ///< At its home.
    std::optional<std::int32_t> spill;
  };

  static constexpr std::array<x86::Gp, 4> offsetRegisters{x86::rcx, x86::rdx, x86::r8, x86::r9};

  void evict(Id id) {
    Value& value = values_[id];
    if (!value.home) {
      if (freeSpills_.empty())
        freeSpills_.push_back(std::exchange(nextSpill_, nextSpill_ + static_cast<std::int32_t>(set_.lanes)));
      value.spill = freeSpills_.back();
      freeSpills_.pop_back();
      value.home = x86::ptr(bases_[0], *value.spill * valueBytes);
      VectorSet::store(out_, *value.home, set_.named(value.held), value.isPack = set_.lanes > 1);
    }
    owners_[std::exchange(value.held, none)] = none;
  }

  x86::Assembler& out_;
  const Bases& bases_;
  VectorSet set_;
  std::vector<Value> values_;
  std::vector<std::array<Id, 3>> nextUses_;  ///< Of each instruction's inputs, after it.
  std::vector<Id> owners_;
  std::array<Id, offsetRegisters.size()> offsets_{};
  std::size_t nextOffset_ = 0;
  std::multimap<std::int32_t, Id> atAddresses_;
  std::int32_t nextSpill_;
  std::vector<std::int32_t> freeSpills_;
  std::vector<std::int32_t> lastSpills_;
};

}  // namespace credence::exec::scalar
