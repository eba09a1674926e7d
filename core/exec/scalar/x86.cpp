// Machine code for x86-64 with AVX, under the System V calling convention.

#include "core/exec/scalar/machine.h"

#if !defined(__x86_64__) || defined(_WIN32)

namespace credence::exec::scalar {

std::shared_ptr<const void> assemble(const Program& /*program*/) {
  return nullptr;
}

}  // namespace credence::exec::scalar

#else

#include <asmjit/x86.h>

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/simd/targets.h"

// In Debian's static asmjit, the one file that has these two cannot be linked into a shared library.
const char* asmjit::DebugUtils::errorAsString(asmjit::Error /*err*/) noexcept {
  return "no machine code";
}

void asmjit::DebugUtils::assertionFailed(const char* file, int line, const char* msg) noexcept {
  credence::failAssertion(msg, file, line);
}

namespace credence::exec::scalar {
namespace {

namespace x86 = asmjit::x86;
namespace Inst = x86::Inst;
using Form = Instruction::Form;
using ops::Operation;

constexpr std::int32_t valueBytes = sizeof(double);
constexpr x86::Gp memoryBase = x86::rbx;
constexpr x86::Gp constantBase = x86::rbp;
constexpr x86::Gp tapeTop = x86::r13;
constexpr x86::Gp fuel = x86::r14;
constexpr x86::Gp registersBase = x86::r15;
constexpr std::array saved{memoryBase, constantBase, tapeTop, fuel, registersBase};
constexpr std::array<x86::Gp, 6> offsetRegisters{x86::rcx, x86::rdx, x86::r8, x86::r9, x86::r10, x86::r11};

/// The last one is for scratch.
constexpr std::size_t valueRegisters = 15;

bool isFixedAccess(const Instruction& one) {
  return (one.form == Form::Load || one.form == Form::Store) && one.area.space == Space::Memory &&
         one.inputs[0] == none;
}

x86::Mem field(std::size_t offset) {
  return x86::ptr(registersBase, static_cast<std::int32_t>(offset));
}

x86::Gp baseOf(Space space) {
  return std::array{memoryBase, constantBase, tapeTop}.at(static_cast<std::size_t>(space));
}

/// The addresses whose values a block that repeats itself hands from pass to pass, each with a register. By
/// way of memory, that would take as long as the arithmetic of a short recurrence.
std::map<std::int32_t, x86::Xmm> carriedBy(const Block& block) {
  constexpr std::size_t mostCarried = 9;
  constexpr std::size_t longBlock = 150;  // It has work enough to do meanwhile, and needs its registers.
  if (block.code.size() > longBlock) return {};
  std::set<std::int32_t> indexedAreas;
  for (const Instruction& one : block.code) {
    if (one.form == Form::Function || one.form == Form::Call) return {};
    if (one.form == Form::Store && one.inputs[0] != none) indexedAreas.insert(one.area.first);
  }
  std::set<std::int32_t> loaded;
  std::map<std::int32_t, x86::Xmm> carried;
  for (const Instruction& one : block.code) {
    if (!isFixedAccess(one) || indexedAreas.contains(one.area.first)) continue;
    if (one.form == Form::Load) loaded.insert(one.address);
    if (one.form == Form::Store && loaded.contains(one.address) && carried.size() < mostCarried)
      carried.try_emplace(one.address, x86::xmm(static_cast<Id>(valueRegisters - 1 - carried.size())));
  }
  return carried;
}

/// Keeps the values of one block in registers, and when they run out gives up the one that is wanted last.
class RegisterFile {
public:
  RegisterFile(x86::Assembler& out, const Program& program, const Block& block, std::size_t registers)
      : out_(out),
        isWide_(program.isWide),
        values_(block.code.size()),
        nextUses_(block.code.size()),
        owners_(registers, none),
        nextSpill_(static_cast<std::int32_t>(firstSpare(*program.resources))) {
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

  void load(const x86::Vec& to, const x86::Mem& from, bool isPack) {
    out_.emit(isPack ? Inst::kIdVmovupd : isWide_ ? Inst::kIdVbroadcastsd : Inst::kIdVmovsd, to, from);
  }

  void store(const x86::Mem& to, const x86::Vec& from, bool isPack) {
    out_.emit(isPack ? Inst::kIdVmovupd : Inst::kIdVmovsd, to, isPack ? from : from.xmm());
  }

  x86::Vec fetch(Id id) {
    if (!isInRegister(id)) load(take(id), *values_[id].home, values_[id].isPack);
    return named(values_[id].held);
  }

  /// As the last operand of an instruction, which may be in memory.
  asmjit::Operand find(Id id) {
    if (isInRegister(id) || values_[id].isPack != isWide_) return fetch(id);
    return *values_[id].home;
  }

  /// A free register, for the value.
  x86::Vec take(Id id) {
    const auto owner = std::ranges::max_element(
        owners_, {}, [&](Id held) { return held == none ? none : values_[held].nextUse; });
    if (*owner != none) evict(*owner);
    *owner = id;
    return named(values_[id].held = static_cast<Id>(owner - owners_.begin()));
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
    values_[id].isPack = access.isPack;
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
    const x86::Gp base = baseOf(access.area.space);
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

  [[nodiscard]] x86::Vec named(Id held) const { return isWide_ ? x86::Vec(x86::ymm(held)) : x86::xmm(held); }

  void evict(Id id) {
    Value& value = values_[id];
    if (!value.home) {
      if (freeSpills_.empty())
        freeSpills_.push_back(std::exchange(nextSpill_, nextSpill_ + (isWide_ ? Program::packSize : 1)));
      value.spill = freeSpills_.back();
      freeSpills_.pop_back();
      value.home = x86::ptr(memoryBase, *value.spill * valueBytes);
      store(*value.home, named(value.held), value.isPack = isWide_);
    }
    owners_[std::exchange(value.held, none)] = none;
  }

  x86::Assembler& out_;
  bool isWide_;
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

class Emitter {
public:
  Emitter(asmjit::CodeHolder& code, const Program& program) : out_(&code), program_(program) {
    for (std::size_t i = 0; i < program.blocks.size(); ++i) labels_.push_back(out_.newLabel());
  }

  void run() {
    // With the return address, these leave the stack aligned for calls.
    for (const x86::Gp& kept : saved) out_.push(kept);
    out_.mov(registersBase, x86::rdi);
    out_.mov(memoryBase, field(offsetof(Registers, memory)));
    out_.mov(constantBase, program_.resources->constants.data());
    loadCounters();
    for (Block::Label label = 0; label < labels_.size(); ++label) emitBlock(label);
    const asmjit::Label leave = out_.newLabel();
    for (std::size_t outcome = 0; outcome < exits_.size(); ++outcome) {
      out_.bind(exits_[outcome]);
      out_.mov(x86::eax, outcome);
      out_.jmp(leave);
    }
    out_.bind(leave);
    if (program_.isWide) out_.vzeroupper();
    out_.mov(field(offsetof(Registers, tape)), tapeTop);
    for (std::size_t i = saved.size(); i-- > 0;) out_.pop(saved[i]);
    out_.ret();
    for (const auto& [empty, resume] : refuellings_) emitRefuelling(empty, resume);
    out_.align(asmjit::AlignMode::kData, 32);
    out_.bind(signBit_);
    out_.embedUInt64(std::uint64_t{1} << 63U, Program::packSize);
    out_.bind(otherBits_);
    out_.embedUInt64(~(std::uint64_t{1} << 63U), Program::packSize);
    out_.bind(allBits_);
    out_.embedUInt64(~std::uint64_t{0}, Program::packSize);
  }

private:
  [[nodiscard]] asmjit::Label exit(Outcome outcome) const {
    return exits_.at(static_cast<std::size_t>(outcome));
  }

  void loadCounters() {
    out_.mov(tapeTop, field(offsetof(Registers, tape)));
    out_.mov(fuel, field(offsetof(Registers, fuel)));
  }

  template <class Function>
  void call(Function* function) {
    if (program_.isWide) out_.vzeroupper();
    out_.mov(x86::rax, std::bit_cast<std::uintptr_t>(function));
    out_.call(x86::rax);
  }

  void emitRefuelling(const asmjit::Label& empty, const asmjit::Label& resume) {
    out_.bind(empty);
    out_.mov(field(offsetof(Registers, tape)), tapeTop);
    out_.mov(x86::rdi, registersBase);
    call(Registers::refuel);
    loadCounters();
    out_.inc(fuel);  // The block starts over.
    out_.test(x86::al, x86::al);
    out_.jnz(resume);
    out_.jmp(exit(Outcome::Fault));
  }

  void emitBlock(Block::Label label) {
    const Block& block = program_.blocks[label];
    out_.bind(labels_[label]);
    carried_.clear();
    if (!program_.isWide && (block.yes == label || block.no == label)) carried_ = carriedBy(block);
    for (const auto& [address, held] : carried_)
      out_.vmovsd(held, x86::ptr(memoryBase, address * valueBytes));
    const asmjit::Label again = out_.newLabel();
    out_.bind(again);
    if (block.startsLoop) {
      out_.dec(fuel);
      out_.js(refuellings_.emplace_back(out_.newLabel(), labels_[label]).first);
    }
    const auto target = [&](Block::Label next) {
      return next == Block::end ? exit(Outcome::Done) : next == label ? again : labels_[next];
    };
    if (block.pops > 0) out_.sub(tapeTop, block.pops * valueBytes);
    RegisterFile file(out_, program_, block, valueRegisters - carried_.size());
    for (Id id = 0; id < block.code.size(); ++id) emit(file, id, block.code[id]);
    if (block.condition != none) out_.vmovmskpd(x86::eax, file.fetch(block.condition));
    if (block.pushes > 0) out_.add(tapeTop, block.pushes * valueBytes);
    Block::Label last = block.yes;
    if (block.condition != none) {
      out_.test(x86::al, 1);
      if (block.yes == label + 1) {
        out_.jz(target(block.no));
      } else {
        out_.jnz(target(block.yes));
        last = block.no;
      }
    }
    if (last != label + 1) out_.jmp(target(last));
  }

  void emit(RegisterFile& file, Id id, const Instruction& instruction) {
    const auto carried = isFixedAccess(instruction) ? carried_.find(instruction.address) : carried_.end();
    if (carried != carried_.end()) {
      if (instruction.form == Form::Load)
        return static_cast<void>(out_.vmovapd(file.take(id).xmm(), carried->second));
      out_.vmovapd(carried->second, file.fetch(instruction.inputs[1]).xmm());
    }
    switch (instruction.form) {
      case Form::Compute:
        return emitCompute(file, id, instruction);
      case Form::Function:
        return emitFunction(file, id, instruction);
      case Form::Load: {
        if (instruction.inputs[0] == none) return file.remember(id, instruction);
        const x86::Mem from = file.addressOf(instruction);
        file.pass(id, instruction);
        return file.load(file.take(id), from, instruction.isPack);
      }
      case Form::Store:
        return emitStore(file, id, instruction);
      case Form::Call:
        return emitCall(file, id, instruction);
      case Form::Check:
        return emitCheck(file, id, instruction);
    }
  }

  void emitCheck(RegisterFile& file, Id id, const Instruction& instruction) {
    const x86::Vec upper = file.fetch(instruction.inputs[1]);
    const asmjit::Operand lower = file.find(instruction.inputs[0]);
    if (program_.isWide) {
      out_.emit(Inst::kIdVcmppd, x86::ymm15, upper, lower, asmjit::Imm(x86::VCmpImm::kNGE_UQ));
      out_.vtestpd(x86::ymm15, x86::ymm15);
      out_.jnz(exit(instruction.failure));
    } else {
      out_.emit(Inst::kIdVucomisd, upper, lower);
      out_.jb(exit(instruction.failure));  // As after a NaN.
    }
    file.pass(id, instruction);
  }

  void emitStore(RegisterFile& file, Id id, const Instruction& instruction) {
    const bool isFixed = instruction.inputs[0] == none;
    if (instruction.area.space == Space::Memory)
      file.rescue(isFixed ? instruction.address : instruction.area.first,
                  isFixed ? 1 : instruction.area.size);
    const x86::Vec value = file.fetch(instruction.inputs[1]);
    file.store(file.addressOf(instruction), value, instruction.isPack);
    if (isFixed) file.remember(instruction.inputs[1], instruction);
    file.pass(id, instruction);
  }

  void takeResult(RegisterFile& file, Id id) {
    if (!file.isWanted(id)) return;
    file.take(id);
    if (program_.isWide) out_.vbroadcastsd(x86::ymm0, x86::xmm0);
  }

  void emitFunction(RegisterFile& file, Id id, const Instruction& instruction) {
    const x86::Xmm first = file.fetch(instruction.inputs[0]).xmm();
    out_.vmovapd(x86::xmm15, file.fetch(instruction.inputs[1]).xmm());
    file.pass(id, instruction);
    file.clearForCall();
    if (first != x86::xmm0) out_.vmovapd(x86::xmm0, first);
    out_.vmovapd(x86::xmm1, x86::xmm15);
    call(instruction.function);
    takeResult(file, id);
  }

  void emitCall(RegisterFile& file, Id id, const Instruction& instruction) {
    file.rescue(instruction.area.first, instruction.area.size);
    file.clearForCall();
    out_.mov(x86::rdi, registersBase);
    out_.mov(x86::rsi, &program_.resources->calls[static_cast<std::size_t>(instruction.address)]);
    out_.lea(x86::rdx, x86::ptr(memoryBase, instruction.area.first * valueBytes));
    call(Registers::invoke);
    out_.cmp(x86::byte_ptr(registersBase, offsetof(Registers, hasThrown)), 0);
    out_.jne(exit(Outcome::Fault));
    takeResult(file, id);
  }

  void emitCompute(RegisterFile& file, Id id, const Instruction& instruction) {
    auto [a, b, c] = instruction.inputs;
    const Operation operation = instruction.operation;
    if ((operation == Operation::Add || operation == Operation::Multiply) && !file.isInRegister(a))
      std::swap(a, b);
    const x86::Vec first = file.fetch(a);
    const bool isWide = program_.isWide;
    const auto finish = [&](asmjit::InstId code, const auto&... operands) {
      file.pass(id, instruction);
      out_.emit(code, file.take(id), operands...);
    };
    const auto compare = [&, b = b](x86::VCmpImm how) {
      finish(isWide ? Inst::kIdVcmppd : Inst::kIdVcmpsd, first, file.find(b), asmjit::Imm(how));
    };
    // clang-format off
    switch (operation) {
      case Operation::Add: return finish(isWide ? Inst::kIdVaddpd : Inst::kIdVaddsd, first, file.find(b));
      case Operation::Subtract: return finish(isWide ? Inst::kIdVsubpd : Inst::kIdVsubsd, first, file.find(b));
      case Operation::Multiply: return finish(isWide ? Inst::kIdVmulpd : Inst::kIdVmulsd, first, file.find(b));
      case Operation::Divide: return finish(isWide ? Inst::kIdVdivpd : Inst::kIdVdivsd, first, file.find(b));
      case Operation::Negate: return finish(Inst::kIdVxorpd, first, x86::ptr(signBit_));
      case Operation::Absolute: return finish(Inst::kIdVandpd, first, x86::ptr(otherBits_));
      case Operation::SquareRoot: return isWide ? finish(Inst::kIdVsqrtpd, first) : finish(Inst::kIdVsqrtsd, first, first);
      case Operation::Less: return compare(x86::VCmpImm::kLT_OQ);
      case Operation::LessOrEqual: return compare(x86::VCmpImm::kLE_OQ);
      case Operation::Equal: return compare(x86::VCmpImm::kEQ_OQ);
      case Operation::And: return finish(Inst::kIdVandpd, first, file.fetch(b));
      case Operation::Or: return finish(Inst::kIdVorpd, first, file.fetch(b));
      case Operation::Not: return finish(Inst::kIdVxorpd, first, x86::ptr(allBits_));
      case Operation::Select: return finish(Inst::kIdVblendvpd, file.fetch(c), file.fetch(b), first);
    }
    // clang-format on
  }

  x86::Assembler out_;
  const Program& program_;
  std::vector<asmjit::Label> labels_;
  std::array<asmjit::Label, 3> exits_{out_.newLabel(), out_.newLabel(), out_.newLabel()};  ///< By outcome.
  std::vector<std::pair<asmjit::Label, asmjit::Label>> refuellings_;
  std::map<std::int32_t, x86::Xmm> carried_;  ///< In the present block. They are stored as well.
  asmjit::Label signBit_ = out_.newLabel();
  asmjit::Label otherBits_ = out_.newLabel();
  asmjit::Label allBits_ = out_.newLabel();
};

struct ErrorFlag : asmjit::ErrorHandler {
  void handleError(asmjit::Error /*error*/, const char* /*message*/,
                   asmjit::BaseEmitter* /*origin*/) override {
    isSet = true;
  }

  bool isSet = false;
};

}  // namespace

std::shared_ptr<const void> assemble(const Program& program) {
  namespace pages = asmjit::VirtMem;
  if (!simd::usesAvx2()) return nullptr;
  asmjit::CodeHolder code;
  ErrorFlag error;
  code.init(asmjit::Environment::host());
  code.setErrorHandler(&error);
  Emitter(code, program).run();
  const std::size_t size = code.codeSize();
  void* start = nullptr;
  if (error.isSet || pages::alloc(&start, size, pages::MemoryFlags::kAccessRW) != asmjit::kErrorOk)
    return nullptr;
  const std::shared_ptr<void> owner(start, [size](void* first) { pages::release(first, size); });
  // All of its references are relative, or to addresses outside it.
  std::copy_n(code.textSection()->data(), size, static_cast<std::uint8_t*>(start));
  return pages::protect(start, size, pages::MemoryFlags::kAccessRX) == asmjit::kErrorOk ? owner : nullptr;
}

}  // namespace credence::exec::scalar

#endif
