#include "core/exec/scalar/block_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/exec/scalar/kernel_calls.h"
#include "core/ops/failure.h"
#include "core/simd/lanes.h"

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using Lanes = Instruction::Lanes;
using ops::Operation;

/// With its adjoints, memory is then within reach of an offset of 32 bits.
constexpr std::size_t mostValues = 100'000'000;

Area areaAt(Space space, std::size_t first, std::size_t size) {
  if (first + size > mostValues)
    throw ops::Misuse(fmt::format("a compiled loop may hold at most {} values", mostValues));
  return {space, static_cast<std::int32_t>(first), static_cast<std::int32_t>(size)};
}

}  // namespace

Area Allocator::memory(std::size_t size) {
  const Area area = areaAt(Space::Memory, resources_->memorySize, size);
  resources_->memorySize += size;
  return area;
}

Area Allocator::packs(std::size_t count) {
  const std::size_t lanes = resources_->lanes;
  memory((lanes - resources_->memorySize % lanes) % lanes);
  return memory(count * lanes);
}

Area Allocator::table(const double* numbers, std::size_t size) {
  std::vector<double>& constants = resources_->constants;
  const Area area = areaAt(Space::Constants, constants.size(), size);
  constants.insert(constants.end(), numbers, numbers + size);
  return area;
}

Area Allocator::constant(double number) {
  const auto [known, isNew] = constants_.try_emplace(std::bit_cast<std::uint64_t>(number));
  if (isNew) known->second = table(&number, 1);
  return known->second;
}

std::int32_t Allocator::call(Resources::Call function) {
  resources_->calls.push_back(std::move(function));
  return static_cast<std::int32_t>(resources_->calls.size() - 1);
}

std::size_t BlockBuilder::Hash::operator()(const Key& key) const {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key) hash = mix(hash, word);
  return hash;
}

Id BlockBuilder::add(const Instruction& instruction) {
  isUniform_.push_back(instruction.lanes == Lanes::First &&
                       std::ranges::all_of(instruction.inputs, [&](Id id) { return isUniform(id); }));
  code_.push_back(instruction);
  isOverwritten_.push_back(false);
  return static_cast<Id>(code_.size() - 1);
}

Id BlockBuilder::share(const Instruction& instruction) {
  const auto pair = [](std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} << 32U | b; };
  const auto kind = std::bit_cast<std::uint32_t>(
      std::array{static_cast<std::uint8_t>(instruction.form),
                 instruction.form == Form::Primitive ? static_cast<std::uint8_t>(instruction.primitive)
                                                     : static_cast<std::uint8_t>(instruction.operation),
                 instruction.form == Form::Check ? static_cast<std::uint8_t>(instruction.failure)
                                                 : static_cast<std::uint8_t>(instruction.lanes),
                 static_cast<std::uint8_t>(instruction.area.space)});
  const Key key{
      pair(instruction.inputs[0], instruction.inputs[1]), pair(instruction.inputs[2], kind),
      std::bit_cast<std::uintptr_t>(instruction.function) ^ static_cast<std::uint32_t>(instruction.address)};
  const auto [known, isNew] = shared_.try_emplace(key);
  if (isNew) known->second = add(instruction);
  return known->second;
}

std::optional<double> BlockBuilder::numberOf(Id id) const {
  const Instruction& maker = code_[id];
  if (maker.form != Form::Load || maker.area.space != Space::Constants || maker.inputs[0] != none ||
      maker.lanes != Lanes::First)
    return std::nullopt;
  return allocator_.resources()->constants[static_cast<std::size_t>(maker.address)];
}

bool BlockBuilder::is(Id id, double number) const {
  const std::optional<double> known = numberOf(id);
  return known && std::bit_cast<std::uint64_t>(*known) == std::bit_cast<std::uint64_t>(number);
}

bool BlockBuilder::is(Id id, Operation operation) const {
  return code_[id].form == Form::Compute && code_[id].operation == operation;
}

// A comparison is often made a number, only to be tested for zero.
Id BlockBuilder::maskOfZero(Id id) {
  if (!is(id, Operation::Select)) return none;
  const auto [mask, yes, no] = code_[id].inputs;
  if (is(yes, 0.0) && is(no, 1.0)) return mask;
  return is(yes, 1.0) && is(no, 0.0) ? compute(Operation::Not, mask) : none;
}

Id BlockBuilder::simplifyChoice(Id mask, Id yes, Id no) {
  if (const std::optional<double> known = numberOf(mask)) return std::isnan(*known) ? yes : no;
  if (yes == no) return yes;
  const auto [left, right, unused] = code_[mask].inputs;
  if (is(mask, Operation::Not)) return compute(Operation::Select, left, no, yes);
  const auto isByMask = [&](Id id) { return is(id, Operation::Select) && code_[id].inputs[0] == mask; };
  if (isByMask(yes)) return compute(Operation::Select, mask, code_[yes].inputs[1], no);
  if (isByMask(no)) return compute(Operation::Select, mask, yes, code_[no].inputs[2]);
  if (!is(mask, Operation::Less) || std::minmax(left, right) != std::minmax(yes, no))
    return allocator_.lanes() == 1 ? simplifySteps(mask, yes, no) : none;
  return compute(yes == left ? Primitive::Minimum : Primitive::Maximum, yes, no);
}

// The arms of a branch update a variable one after the other. Here the second no longer waits for the first,
// and where both take a step from one value, the next pass does not wait for the choice.
Id BlockBuilder::simplifySteps(Id mask, Id yes, Id no) {
  const auto isStep = [&](Id id) { return is(id, Operation::Add) || is(id, Operation::Subtract); };
  if (!isStep(no)) return none;
  const Instruction second = code_[no];
  for (const std::size_t k : {0, 1}) {
    std::array<Id, 3> inputs = second.inputs;
    if (!is(inputs[k], Operation::Select) || code_[inputs[k]].inputs[0] != mask) continue;
    inputs[k] = code_[inputs[k]].inputs[2];
    return compute(Operation::Select, mask, yes, compute(second.operation, inputs[0], inputs[1]));
  }
  if (!isStep(yes)) return none;
  const Instruction first = code_[yes];
  const auto stepFrom = [&](Id start, const Instruction& sum) {
    const auto [a, b, unused] = sum.inputs;
    if (sum.operation == Operation::Subtract) return a == start ? compute(Operation::Negate, b) : none;
    return a == start ? b : b == start ? a : none;
  };
  for (const Id start : {first.inputs[0], first.inputs[1]}) {
    const Id up = numberOf(start) ? none : stepFrom(start, first);
    const Id down = up == none ? none : stepFrom(start, second);
    if (down != none) return compute(Operation::Add, start, compute(Operation::Select, mask, up, down));
  }
  return none;
}

Id BlockBuilder::simplify(Operation operation, Id a, Id b, Id c) {
  const std::array<Id, 3> ofA = code_[a].inputs;
  switch (operation) {
    case Operation::Add:
      if (is(b, -0.0)) return a;
      return is(b, Operation::Negate) ? compute(Operation::Subtract, a, code_[b].inputs[0]) : none;
    case Operation::Subtract:
      return is(b, 0.0) ? a : none;
    case Operation::Multiply:
      if (is(b, 1.0)) return a;
      return is(b, -1.0) ? compute(Operation::Negate, a) : none;
    case Operation::Negate:
    case Operation::Not:
      return is(a, operation) ? ofA[0] : none;
    case Operation::Absolute:
      return is(a, Operation::Negate) ? compute(operation, ofA[0]) : none;
    case Operation::Equal:
      return is(b, 0.0) ? maskOfZero(a) : none;
    case Operation::And:
      return a == b || is(b, allLanes) ? a : none;
    case Operation::Or:
      return is(b, 0.0) ? a : none;
    case Operation::Select:
      return simplifyChoice(a, b, c);
    default:
      return none;
  }
}

Id BlockBuilder::compute(Operation operation, Id a, Id b, Id c) {
  const auto valueOf = [&](Id id) { return id == none ? 0.0 : numberOf(id); };
  if (valueOf(a) && valueOf(b) && valueOf(c))
    return number(scalar::compute(operation, *valueOf(a), *valueOf(b), *valueOf(c)));
  Id simpler = simplify(operation, a, b, c);
  const bool commutes = operation == Operation::Add || operation == Operation::Multiply ||
                        operation == Operation::Equal || operation == Operation::And ||
                        operation == Operation::Or;
  if (simpler == none && commutes) simpler = simplify(operation, b, a, c);
  if (commutes && b < a) std::swap(a, b);
  return simpler != none ? simpler : share({.operation = operation, .inputs = {a, b, c}});
}

Id BlockBuilder::compute(Primitive primitive, Id a, Id b, Id c) {
  return share({.form = Form::Primitive, .primitive = primitive, .inputs = {a, b, c}});
}

Id BlockBuilder::fused(Id a, Id b, Id c) {
  return hasQuickFunctions && simd::usesAvx2() ? compute(Primitive::MultiplyAdd, a, b, c)
                                               : SymbolWriter::fused(a, b, c);
}

Id BlockBuilder::call(ops::ScalarFunction function, Id a, Id b) {
  if (numberOf(a) && numberOf(b)) return number(function(*numberOf(a), *numberOf(b)));
  const std::string_view name = ops::libraryName(function).name;
  if (name == "floor") return compute(Primitive::Floor, a);
  if (name == "ceil") return compute(Primitive::Ceiling, a);
  if (name == "trunc") return compute(Primitive::Truncate, a);
  if (name == "pow" && hasQuickFunctions && !(isUniform(a) && isUniform(b)))
    return callInLanes(*this, ops::op<"pow">().elementwise(), std::array{a, b}, false)[0];
  // An interpreter does better to call.
  const Id written = hasQuickFunctions && simd::usesAvx2() ? elementary_.write(*this, name, a) : none;
  if (written != none) return written;
  return share({.form = Form::Function,
                .lanes = isUniform(a) && isUniform(b) ? Lanes::First : Lanes::Pack,
                .inputs = {a, b, none},
                .function = function});
}

Id BlockBuilder::call(std::int32_t callee, Area area) {
  observe(area);
  forget(area, std::nullopt);
  return add({.form = Form::Call, .address = callee, .area = area});
}

void BlockBuilder::observe(Area area) {
  unreadStores_.erase(unreadStores_.lower_bound(area.first),
                      unreadStores_.lower_bound(area.first + area.size));
}

void BlockBuilder::forget(Area area, std::optional<Id> spared) {
  using Limits = std::numeric_limits<std::int32_t>;
  auto known = known_.lower_bound({area.first, 0, Limits::min(), false});
  while (known != known_.end() && std::get<0>(known->first) == area.first) {
    known = std::get<1>(known->first) == spared
                ? known_.upper_bound({area.first, *spared, Limits::max(), true})
                : known_.erase(known);
  }
}

Id& BlockBuilder::knownAt(Place place) {
  return known_.try_emplace({place.area.first, place.offset, place.element, place.isPack}, none)
      .first->second;
}

Instruction BlockBuilder::access(Form form, Place place, Id value) const {
  const Lanes lanes = !isUniform(place.offset) ? Lanes::Scattered : place.isPack ? Lanes::Pack : Lanes::First;
  CREDENCE_ASSERT(lanes != Lanes::First || isUniform(value));
  return {.form = form,
          .lanes = lanes,
          .inputs = {place.offset, value, none},
          .address = place.area.first + place.element,
          .area = place.area};
}

Id BlockBuilder::load(Place place) {
  const Instruction instruction = access(Form::Load, place, none);
  if (place.area.space != Space::Memory) return share(instruction);
  Id& known = knownAt(place);
  if (known != none) return known;
  if (place.offset != none) observe(place.area);
  if (place.offset == none) unreadStores_.erase(instruction.address);
  return known = add(instruction);
}

void BlockBuilder::store(Place place, Id value) {
  const Instruction instruction = access(Form::Store, place, value);
  if (place.area.space != Space::Memory) return static_cast<void>(add(instruction));
  // Lanes may share a place, and then one of them wins.
  const bool isScattered = instruction.lanes == Lanes::Scattered;
  forget(place.area, isScattered ? std::nullopt : std::optional(place.offset));
  Id before = isScattered ? none : std::exchange(knownAt(place), value);
  if (place.offset != none) observe(place.area);
  const auto earlier = place.offset == none ? unreadStores_.find(instruction.address) : unreadStores_.end();
  if (earlier != unreadStores_.end()) {
    isOverwritten_[earlier->second.first] = true;
    before = earlier->second.second;
    unreadStores_.erase(earlier);
  }
  if (before == value) return;
  const Id id = add(instruction);
  if (place.offset == none) unreadStores_[instruction.address] = {id, before};
}

void BlockBuilder::addTo(Place place, Id value) {
  if (isUniform(place.offset)) return store(place, compute(Operation::Add, load(place), value));
  observe(place.area);
  forget(place.area, std::nullopt);
  add(access(Form::Accumulate, place, value));
}

void BlockBuilder::check(Id lower, Id upper, Outcome failure, Id mask) {
  if (numberOf(lower) && numberOf(upper) && *numberOf(lower) <= *numberOf(upper)) return;
  if (mask != none) {
    const Id passing = numberOf(lower) ? lower : numberOf(upper) ? upper : number(0);
    lower = compute(Operation::Select, mask, lower, passing);
    upper = compute(Operation::Select, mask, upper, passing);
  }
  share({.form = Form::Check, .failure = failure, .inputs = {lower, upper, none}});
}

Block BlockBuilder::finish(Block block) const {
  std::vector<bool> isNeeded(code_.size());
  if (block.condition != none) isNeeded[block.condition] = true;
  for (const auto& [id, place] : kept_) isNeeded[id] = true;
  for (std::size_t id = code_.size(); id-- > 0;) {
    if (code_[id].form >= Form::Store && !isOverwritten_[id]) isNeeded[id] = true;
    for (const Id input : code_[id].inputs) {
      if (isNeeded[id] && input != none) isNeeded[input] = true;
    }
  }
  std::vector<Id> moved(code_.size());
  auto kept = kept_.begin();
  for (Id id = 0; id < code_.size(); ++id) {
    if (!isNeeded[id]) continue;
    moved[id] = static_cast<Id>(block.code.size());
    for (Id& input : block.code.emplace_back(code_[id]).inputs) input = input == none ? none : moved[input];
    for (; kept != kept_.end() && kept->first == id; ++kept)
      block.code.emplace_back(access(Form::Store, kept->second, id)).inputs[1] = moved[id];
  }
  if (block.condition != none) block.condition = moved[block.condition];
  std::size_t& longest = allocator_.resources()->longestBlock;
  longest = std::max(longest, block.code.size());
  return block;
}

}  // namespace credence::exec::scalar
