// Machine code for x86-64 with AVX2 or AVX-512, under the System V calling convention.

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
#include <utility>

#include "core/base/error.h"
#include "core/exec/scalar/block_facts.h"
#include "core/exec/scalar/schedule.h"
#include "core/exec/scalar/x86_registers.h"
#include "core/simd/lanes.h"
#include "core/simd/standard_draw.h"

// In Debian's static asmjit, the one file that has these two cannot be linked into a shared library.
const char* asmjit::DebugUtils::errorAsString(asmjit::Error /*err*/) noexcept {
  return "no machine code";
}

void asmjit::DebugUtils::assertionFailed(const char* file, int line, const char* msg) noexcept {
  credence::failAssertion(msg, file, line);
}

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using Lanes = Instruction::Lanes;
using ops::Operation;

constexpr x86::Gp fuel = x86::r14;
constexpr x86::Gp stream = x86::r12;
constexpr std::array<x86::Gp, 4> streamWords{x86::rsi, x86::rdi, x86::r10, x86::r11};
/// With the return address, an odd number of these leave the stack aligned for calls.
constexpr std::array<x86::Gp, 7> saved{x86::rbx, x86::rbp, stream, x86::r13, fuel, x86::r15, x86::rsi};
constexpr x86::KReg scratchMask = x86::k1;

struct Carried {
  x86::Vec held;
  bool isPack;
};

std::map<std::int32_t, Carried> carriedBy(const Block& block, VectorSet set) {
  // A longer one has work enough to do meanwhile, and needs its registers.
  if (block.code.size() > (set.isExtended ? 400 : 150)) return {};
  std::map<std::int32_t, Carried> carried;
  for (const Instruction* store : carriedStoresOf(block)) {
    if (carried.size() == (set.isExtended ? 14 : 9)) break;
    carried.try_emplace(store->address, Carried{set.named(set.count() - 1 - static_cast<Id>(carried.size())),
                                                store->lanes == Lanes::Pack});
  }
  return carried;
}

class Emitter {
public:
  Emitter(asmjit::CodeHolder& code, const Program& program) : out_(&code), program_(program) {
    for (std::size_t i = 0; i < program.blocks.size(); ++i) labels_.push_back(out_.newLabel());
  }

  void run() {
    if (!isLeaf_) {
      for (const x86::Gp& kept : saved) out_.push(kept);
      out_.mov(registersBase_, x86::rdi);
    }
    if (hasDraws_) {
      call(+[] { return simd::presentStream(); });
      out_.mov(stream, x86::rax);
    }
    out_.mov(bases_[0], field(offsetof(Registers, memory)));
    out_.mov(bases_[1], program_.resources->constants.data());
    loadCounters();
    for (Block::Label label = 0; label < labels_.size(); ++label) emitBlock(label);
    for (std::size_t outcome = 0; outcome < exits_.size(); ++outcome) {
      out_.bind(exits_[outcome]);
      out_.mov(x86::eax, outcome);
      if (isWide_) out_.vzeroupper();
      out_.mov(field(offsetof(Registers, tape)), tapeTop_);
      for (std::size_t i = saved.size(); !isLeaf_ && i-- > 0;) out_.pop(saved[i]);
      out_.ret();
    }
    for (const auto& [empty, resume] : refuellings_) emitRefuelling(empty, resume);
    out_.align(asmjit::AlignMode::kData, simd::maxLanes * valueBytes);
    out_.bind(signBit_);
    out_.embedUInt64(std::uint64_t{1} << 63U, simd::maxLanes);
    out_.bind(otherBits_);
    out_.embedUInt64(~(std::uint64_t{1} << 63U), simd::maxLanes);
    out_.bind(allBits_);
    out_.embedUInt64(~std::uint64_t{0}, simd::maxLanes);
    out_.bind(one_);
    out_.embedDouble(1);
    out_.embedDouble(1 - 0x1p-53);
  }

private:
  [[nodiscard]] asmjit::Label exit(Outcome outcome) const {
    return exits_.at(static_cast<std::size_t>(outcome));
  }

  [[nodiscard]] x86::Mem field(std::size_t offset) const {
    return x86::ptr(registersBase_, static_cast<std::int32_t>(offset));
  }

  [[nodiscard]] x86::Mem scratch(std::size_t pack, std::size_t byte = 0) const {
    const std::size_t first = firstSpare(*program_.resources) + pack * set_.lanes;
    return x86::ptr(bases_[0], static_cast<std::int32_t>(first * valueBytes + byte));
  }

  void loadCounters() {
    out_.mov(tapeTop_, field(offsetof(Registers, tape)));
    if (!isLeaf_) out_.mov(fuel, field(offsetof(Registers, fuel)));
  }

  template <class Function>
  void call(Function* function) {
    if (isWide_) out_.vzeroupper();
    out_.mov(x86::rax, std::bit_cast<std::uintptr_t>(function));
    out_.call(x86::rax);
    holdsStream_ = false;
  }

  void emitRefuelling(const asmjit::Label& empty, const asmjit::Label& resume) {
    out_.bind(empty);
    out_.mov(field(offsetof(Registers, tape)), tapeTop_);
    out_.mov(x86::rdi, registersBase_);
    call(Registers::refuel);
    loadCounters();
    out_.inc(fuel);  // The block starts over.
    out_.test(x86::al, x86::al);
    out_.jnz(resume);
    out_.jmp(exit(Outcome::Fault));
  }

  /// Leaves a bit for each lane in eax.
  void emitCondition(RegisterFile& file, Id condition) {
    if (!set_.isExtended) return static_cast<void>(out_.vmovmskpd(x86::eax, file.fetch(condition)));
    if (masks_[condition] == 0) out_.vpmovq2m(scratchMask, file.fetch(condition));
    out_.kmovb(x86::eax, masks_[condition] == 0 ? scratchMask : x86::k(masks_[condition]));
  }

  void emitBlock(Block::Label label) {
    // A short block has no use for more registers, and its comparisons are quicker without mask registers.
    constexpr std::size_t shortBlock = 64;
    const Block& block = program_.blocks[label];
    set_.isExtended = set_.lanes > 4 || (simd::usesAvx512() && block.code.size() > shortBlock);
    masks_ = set_.isExtended ? maskRegistersOf(block, scratchMask.id() + 1)
                             : std::vector<std::uint8_t>(block.code.size());
    out_.bind(labels_[label]);
    carried_.clear();
    holdsStream_ = false;
    if (block.yes == label || block.no == label) {
      carried_ = carriedBy(block, set_);
      if (std::ranges::any_of(block.code, isDraw) && std::ranges::none_of(block.code, isCall)) fetchStream();
    }
    for (const auto& [address, one] : carried_)
      set_.load(out_, one.held, x86::ptr(bases_[0], address * valueBytes), one.isPack);
    const asmjit::Label again = out_.newLabel();
    out_.bind(again);
    if (block.startsLoop) {
      out_.dec(fuel);
      out_.js(refuellings_.emplace_back(out_.newLabel(), labels_[label]).first);
    }
    const auto target = [&](Block::Label next) {
      return next == Block::end ? exit(Outcome::Done) : next == label ? again : labels_[next];
    };
    if (block.pops > 0) out_.sub(tapeTop_, block.pops * valueBytes);
    RegisterFile file(out_, bases_, set_, *program_.resources, block, set_.count() - carried_.size());
    for (Id id = 0; id < block.code.size(); ++id) emit(file, id, block.code[id]);
    if (block.condition != none) emitCondition(file, block.condition);
    if (block.pushes > 0) out_.add(tapeTop_, block.pushes * valueBytes);
    const Block::Label following = label + 1 == labels_.size() ? Block::end : label + 1;
    Block::Label last = block.yes;
    if (block.condition != none) {
      out_.test(x86::eax, (1U << set_.lanes) - 1);
      if (block.yes == following) {
        out_.jz(target(block.no));
      } else {
        out_.jnz(target(block.yes));
        last = block.no;
      }
    }
    if (last != following) out_.jmp(target(last));
  }

  void emit(RegisterFile& file, Id id, const Instruction& instruction) {
    const auto carried = isFixedAccess(instruction) ? carried_.find(instruction.address) : carried_.end();
    if (carried != carried_.end()) {
      if (instruction.form == Form::Load)
        return static_cast<void>(out_.vmovapd(file.take(id), carried->second.held));
      out_.vmovapd(carried->second.held, file.fetch(instruction.inputs[1]));
    }
    switch (instruction.form) {
      case Form::Compute:
        return emitCompute(file, id, instruction);
      case Form::Primitive:
        return emitPrimitive(file, id, instruction);
      case Form::Function:
        return instruction.lanes == Lanes::First ? emitFunction(file, id, instruction)
                                                 : emitFunctionOfLanes(file, id, instruction);
      case Form::Load:
        return emitLoad(file, id, instruction);
      case Form::Store:
      case Form::Accumulate:
        return emitStore(file, id, instruction);
      case Form::Call:
        return isDraw(instruction) ? emitDraw(file, id, instruction) : emitCall(file, id, instruction);
      case Form::Check:
        return emitCheck(file, id, instruction);
    }
  }

  void emitCheck(RegisterFile& file, Id id, const Instruction& instruction) {
    const x86::Vec upper = file.fetch(instruction.inputs[1]);
    const asmjit::Operand lower = file.find(instruction.inputs[0]);
    if (isWide_) {
      const asmjit::Operand failing = set_.isExtended ? asmjit::Operand(scratchMask) : set_.scratch();
      out_.emit(Inst::kIdVcmppd, failing, upper, lower, asmjit::Imm(x86::VCmpImm::kNGE_UQ));
      out_.emit(set_.isExtended ? Inst::kIdKortestb : Inst::kIdVtestpd, failing, failing);
      out_.jnz(exit(instruction.failure));
    } else {
      out_.emit(Inst::kIdVucomisd, upper, lower);
      out_.jb(exit(instruction.failure));  // As after a NaN.
    }
    file.pass(id, instruction);
  }

  /// Each lane's offset, as an int of 32 bits.
  x86::Vec offsetsOf(RegisterFile& file, const Instruction& access) {
    const x86::Vec offsets = set_.lanes > 4 ? x86::Vec(set_.scratch().ymm()) : set_.scratch().xmm();
    out_.vcvttpd2dq(offsets, file.fetch(access.inputs[0]));
    return offsets;
  }

  [[nodiscard]] x86::Gp baseOf(const Instruction& access) const {
    return bases_.at(static_cast<std::size_t>(access.area.space));
  }

  void emitLoad(RegisterFile& file, Id id, const Instruction& instruction) {
    if (instruction.inputs[0] == none) return file.remember(id, instruction);
    const bool gathers = instruction.lanes == Lanes::Scattered;
    const x86::Mem from = gathers ? x86::ptr(baseOf(instruction), offsetsOf(file, instruction), 3,
                                             instruction.address * valueBytes)
                                  : file.addressOf(instruction);
    file.pass(id, instruction);
    const x86::Vec to = file.take(id);
    if (!gathers) return set_.load(out_, to, from, instruction.lanes == Lanes::Pack);
    out_.vxorpd(to, to, to);  // Else it would wait for what the register held.
    if (set_.isExtended) {
      out_.kxnorb(scratchMask, x86::k0, x86::k0);
      out_.k(scratchMask).vgatherdpd(to, from);
    } else {
      out_.vpcmpeqd(set_.scratch(1), set_.scratch(1), set_.scratch(1));
      out_.vgatherdpd(to, from, set_.scratch(1));
    }
  }

  void emitScatter(RegisterFile& file, const Instruction& instruction) {
    out_.vmovupd(scratch(0), offsetsOf(file, instruction));
    out_.vmovupd(scratch(1), file.fetch(instruction.inputs[1]));
    const x86::Xmm value = set_.scratch().xmm();
    const x86::Mem to = x86::ptr(baseOf(instruction), x86::rax, 3, instruction.address * valueBytes);
    for (std::size_t lane = 0; lane < set_.lanes; ++lane) {
      x86::Mem offset = scratch(0, lane * sizeof(std::int32_t));
      offset.setSize(sizeof(std::int32_t));
      out_.movsxd(x86::rax, offset);
      out_.vmovsd(value, scratch(1, lane * valueBytes));
      if (instruction.form == Form::Accumulate) out_.vaddsd(value, value, to);
      out_.vmovsd(to, value);
    }
  }

  void emitStore(RegisterFile& file, Id id, const Instruction& instruction) {
    const bool isFixed = instruction.inputs[0] == none;
    if (instruction.area.space == Space::Memory)
      file.rescue(isFixed ? instruction.address : instruction.area.first,
                  isFixed ? 1 : instruction.area.size);
    if (instruction.lanes == Lanes::Scattered) {
      emitScatter(file, instruction);
    } else {
      const x86::Vec value = file.fetch(instruction.inputs[1]);
      VectorSet::store(out_, file.addressOf(instruction), value, instruction.lanes == Lanes::Pack);
    }
    if (isFixed) file.remember(instruction.inputs[1], instruction);
    file.pass(id, instruction);
  }

  void takeResult(RegisterFile& file, Id id) {
    if (!file.isWanted(id)) return;
    const x86::Vec first = file.take(id);
    if (isWide_) out_.vbroadcastsd(first, x86::xmm0);
  }

  void emitFunction(RegisterFile& file, Id id, const Instruction& instruction) {
    const x86::Xmm first = file.fetch(instruction.inputs[0]).xmm();
    out_.vmovapd(set_.scratch().xmm(), file.fetch(instruction.inputs[1]).xmm());
    file.pass(id, instruction);
    file.clearForCall();
    if (first != x86::xmm0) out_.vmovapd(x86::xmm0, first);
    out_.vmovapd(x86::xmm1, set_.scratch().xmm());
    call(instruction.function);
    takeResult(file, id);
  }

  void emitFunctionOfLanes(RegisterFile& file, Id id, const Instruction& instruction) {
    for (const std::size_t k : {0, 1}) out_.vmovupd(scratch(k), file.fetch(instruction.inputs[k]));
    file.pass(id, instruction);
    file.clearForCall();
    for (std::size_t lane = 0; lane < set_.lanes; ++lane) {
      for (const Id k : {0, 1}) out_.vmovsd(x86::xmm(k), scratch(k, lane * valueBytes));
      call(instruction.function);
      out_.vmovsd(scratch(0, lane * valueBytes), x86::xmm0);
    }
    out_.vmovupd(file.take(id), scratch(0));
  }

  void emitCall(RegisterFile& file, Id id, const Instruction& instruction) {
    file.rescue(instruction.area.first, instruction.area.size);
    file.clearForCall();
    out_.mov(x86::rdi, registersBase_);
    out_.mov(x86::rsi, &program_.resources->calls[static_cast<std::size_t>(instruction.address)]);
    out_.lea(x86::rdx, x86::ptr(bases_[0], instruction.area.first * valueBytes));
    call(Registers::invoke);
    out_.cmp(x86::byte_ptr(registersBase_, offsetof(Registers, hasThrown)), 0);
    out_.jne(exit(Outcome::Fault));
    takeResult(file, id);
  }

  /// Gives the bits of simd::Random.
  void emitDraw(RegisterFile& file, Id id, const Instruction& instruction) {
    if (instruction.address == normalDraw) {
      file.clearForCall();
      out_.mov(x86::rdi, stream);
      call(+[](simd::Random* random) { return random->normal(); });
      return takeResult(file, id);
    }
    fetchStream();
    const auto [a, b, c, d] = streamWords;
    if (file.isWanted(id)) {
      out_.lea(x86::rax, x86::ptr(a, d));
      out_.rol(x86::rax, 23);
      out_.add(x86::rax, a);
      out_.shr(x86::rax, 12);
      out_.or_(x86::rax, x86::ptr(one_));
      const x86::Xmm drawn = file.take(id).xmm();
      out_.vmovq(drawn, x86::rax);
      out_.vsubsd(drawn, drawn, x86::ptr(one_, valueBytes));
    }
    out_.mov(x86::rax, b);
    out_.shl(x86::rax, 17);
    out_.xor_(c, a);
    out_.xor_(d, b);
    out_.xor_(b, c);
    out_.xor_(a, d);
    out_.xor_(c, x86::rax);
    out_.rol(d, 45);
    for (const std::int32_t k : {0, 1, 2, 3}) out_.mov(x86::ptr(stream, k * valueBytes), streamWords.at(k));
  }

  void fetchStream() {
    static_assert(sizeof(simd::Random) == sizeof(simd::Random::State));
    if (std::exchange(holdsStream_, true)) return;
    for (const std::int32_t k : {0, 1, 2, 3}) out_.mov(streamWords.at(k), x86::ptr(stream, k * valueBytes));
  }

  /// An instruction that writes over one of its three inputs. `write` is told which, and gets the other two.
  template <class Write>
  void emitInPlace(RegisterFile& file, Id id, const Instruction& instruction, Write write) {
    const x86::Vec a = file.fetch(instruction.inputs[0]);
    const x86::Vec b = file.fetch(instruction.inputs[1]);
    const asmjit::Operand c = file.find(instruction.inputs[2]);
    file.pass(id, instruction);
    const x86::Vec to = file.take(id, {a, b, c.isReg() ? c.as<x86::Vec>() : a});
    if (to == b) return write(1, to, a, c);
    if (to == c) return write(2, to, a, b);
    if (to != a) out_.vmovapd(to, a);
    write(0, to, b, c);
  }

  void emitSelect(RegisterFile& file, Id id, const Instruction& instruction) {
    const auto [mask, yes, no] = instruction.inputs;
    if (set_.isExtended && masks_[mask] == 0) {
      if (!isWide_) file.fetch(no);  // In memory it would be read as a pair.
      return emitInPlace(file, id, instruction, [&](std::size_t k, const auto&... operands) {
        constexpr std::array truthTables{0xca, 0xe2, 0xb8};
        out_.emit(Inst::kIdVpternlogq, operands..., asmjit::Imm(truthTables.at(k)));
      });
    }
    const x86::Vec second = file.fetch(no);
    const x86::Vec first = file.fetch(yes);
    const x86::Vec chooser = set_.isExtended ? first : file.fetch(mask);
    file.pass(id, instruction);
    const x86::Vec to = file.take(id);
    set_.isExtended ? out_.k(x86::k(masks_[mask])).vblendmpd(to, second, first)
                    : out_.vblendvpd(to, second, first, chooser);
  }

  void emitComparison(RegisterFile& file, Id id, const Instruction& instruction, x86::VCmpImm how) {
    const x86::Vec first = file.fetch(instruction.inputs[0]);
    const asmjit::Operand second = file.find(instruction.inputs[1]);
    file.pass(id, instruction);
    const x86::KReg mask = masks_[id] == 0 ? scratchMask : x86::k(masks_[id]);
    out_.emit(isWide_ ? Inst::kIdVcmppd : Inst::kIdVcmpsd,
              set_.isExtended ? asmjit::Operand(mask) : file.take(id), first, second, asmjit::Imm(how));
    if (set_.isExtended && masks_[id] == 0) out_.vpmovm2q(file.take(id), mask);
  }

  template <class... Operands>
  void finish(RegisterFile& file, Id id, const Instruction& instruction, asmjit::InstId code,
              const Operands&... operands) {
    file.pass(id, instruction);
    out_.emit(code, file.take(id), operands...);
  }

  void emitCompute(RegisterFile& file, Id id, const Instruction& instruction) {
    auto [a, b, c] = instruction.inputs;
    const Operation operation = instruction.operation;
    if (operation == Operation::Select) return emitSelect(file, id, instruction);
    if ((operation == Operation::Add || operation == Operation::Multiply) && !file.isInRegister(a))
      std::swap(a, b);
    const x86::Vec first = file.fetch(a);
    const auto with = [&](asmjit::InstId code, const auto&... rest) {
      finish(file, id, instruction, code, first, rest...);
    };
    // clang-format off
    switch (operation) {
      case Operation::Add: return with(isWide_ ? Inst::kIdVaddpd : Inst::kIdVaddsd, file.find(b));
      case Operation::Subtract: return with(isWide_ ? Inst::kIdVsubpd : Inst::kIdVsubsd, file.find(b));
      case Operation::Multiply: return with(isWide_ ? Inst::kIdVmulpd : Inst::kIdVmulsd, file.find(b));
      case Operation::Divide: return with(isWide_ ? Inst::kIdVdivpd : Inst::kIdVdivsd, file.find(b));
      case Operation::Negate: return with(Inst::kIdVxorpd, x86::ptr(signBit_));
      case Operation::Absolute: return with(Inst::kIdVandpd, x86::ptr(otherBits_));
      case Operation::SquareRoot: return isWide_ ? with(Inst::kIdVsqrtpd) : with(Inst::kIdVsqrtsd, first);
      case Operation::Less: return emitComparison(file, id, instruction, x86::VCmpImm::kLT_OQ);
      case Operation::LessOrEqual: return emitComparison(file, id, instruction, x86::VCmpImm::kLE_OQ);
      case Operation::Equal: return emitComparison(file, id, instruction, x86::VCmpImm::kEQ_OQ);
      case Operation::And: return with(Inst::kIdVandpd, file.fetch(b));
      case Operation::Or: return with(Inst::kIdVorpd, file.fetch(b));
      default: return with(Inst::kIdVxorpd, x86::ptr(allBits_));
    }
    // clang-format on
  }

  void emitPrimitive(RegisterFile& file, Id id, const Instruction& instruction) {
    if (instruction.primitive == Primitive::MultiplyAdd) {
      return emitInPlace(file, id, instruction, [&](std::size_t k, const auto&... operands) {
        const asmjit::InstId overFactor = isWide_ ? Inst::kIdVfmadd213pd : Inst::kIdVfmadd213sd;
        const asmjit::InstId overTerm = isWide_ ? Inst::kIdVfmadd231pd : Inst::kIdVfmadd231sd;
        out_.emit(k == 2 ? overTerm : overFactor, operands...);
      });
    }
    const x86::Vec first = file.fetch(instruction.inputs[0]);
    const Id b = instruction.inputs[1];
    const asmjit::Imm fractionBits(52);
    const auto with = [&](asmjit::InstId code, const auto& second) {
      finish(file, id, instruction, code, first, second);
    };
    // clang-format off
    switch (instruction.primitive) {
      case Primitive::Minimum: return with(isWide_ ? Inst::kIdVminpd : Inst::kIdVminsd, file.find(b));
      case Primitive::Maximum: return with(isWide_ ? Inst::kIdVmaxpd : Inst::kIdVmaxsd, file.find(b));
      case Primitive::AddBits: return with(Inst::kIdVpaddq, file.fetch(b));
      case Primitive::ShiftUp: return with(Inst::kIdVpsllq, fractionBits);
      case Primitive::ShiftDown: return with(Inst::kIdVpsrlq, fractionBits);
      default: break;
    }
    // clang-format on
    // The processor numbers its directions from 1 in the same order, and 8 keeps it from raising a flag.
    const asmjit::Imm direction(9 + static_cast<int>(instruction.primitive) -
                                static_cast<int>(Primitive::Floor));
    with(set_.isExtended ? Inst::kIdVrndscalepd : Inst::kIdVroundpd, direction);
  }

  x86::Assembler out_;
  const Program& program_;
  VectorSet set_{program_.resources->lanes};
  bool isWide_ = set_.lanes > 1;
  bool hasDraws_ = std::ranges::any_of(
      program_.blocks, [](const Block& block) { return std::ranges::any_of(block.code, isDraw); });
  /// It calls nothing, and so has no registers to save.
  bool isLeaf_ = !hasDraws_ && std::ranges::none_of(program_.blocks, [](const Block& block) {
    return block.startsLoop || std::ranges::any_of(block.code, isCall);
  });
  Bases bases_ = isLeaf_ ? Bases{x86::rsi, x86::r10, x86::r11} : Bases{x86::rbx, x86::rbp, x86::r13};
  x86::Gp tapeTop_ = bases_[2];
  x86::Gp registersBase_ = isLeaf_ ? x86::rdi : x86::r15;
  std::vector<asmjit::Label> labels_;
  std::array<asmjit::Label, 3> exits_{out_.newLabel(), out_.newLabel(), out_.newLabel()};  ///< By outcome.
  std::vector<std::pair<asmjit::Label, asmjit::Label>> refuellings_;
  // Of the present block.
  std::map<std::int32_t, Carried> carried_;  ///< They are stored as well.
  std::vector<std::uint8_t> masks_;
  bool holdsStream_ = false;  ///< Its words are stored as well.
  asmjit::Label signBit_ = out_.newLabel();
  asmjit::Label otherBits_ = out_.newLabel();
  asmjit::Label allBits_ = out_.newLabel();
  asmjit::Label one_ = out_.newLabel();  ///< With the double before it.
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
  if (!simd::usesAvx2() || program.resources->lanes > widestLanes()) return nullptr;
  asmjit::CodeHolder code;
  ErrorFlag error;
  code.init(asmjit::Environment::host());
  code.setErrorHandler(&error);
  Program tuned = program;
  if (program.resources->lanes == 1) {
    markDraws(tuned);
    rotateLoops(tuned);
  }
  Emitter(code, tuned).run();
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
