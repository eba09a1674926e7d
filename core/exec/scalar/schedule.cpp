#include "core/exec/scalar/schedule.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/simd/lanes.h"

namespace credence::exec::scalar {
namespace {

using Form = Instruction::Form;
using ops::Operation;

constexpr double issueCycles = 0.4;

double latencyOf(const Instruction& one) {
  if (one.form == Form::Primitive) return one.primitive == Primitive::MultiplyAdd ? 4 : 2;
  if (one.form == Form::Load && one.inputs[0] != none)
    return one.lanes == Instruction::Lanes::Scattered ? 30 : 10;
  if (one.form != Form::Compute) return 0;
  if (one.operation == Operation::Divide || one.operation == Operation::SquareRoot) return 15;
  return one.operation == Operation::Multiply ? 3 : 2;
}

/// By instruction, those that must come after it. Calls are left out, since nothing moves past one.
std::vector<std::vector<Id>> followersIn(const std::vector<Instruction>& code) {
  const auto isAccess = [](const Instruction& one) {
    return one.form >= Form::Load && one.form <= Form::Accumulate;
  };
  std::set<std::int32_t> indexedAreas;
  for (const Instruction& one : code) {
    if (isAccess(one) && one.area.space == Space::Memory && one.inputs[0] != none)
      indexedAreas.insert(one.area.first);
  }
  std::vector<std::vector<Id>> followers(code.size());
  std::map<std::int32_t, std::vector<Id>> sinceStores;  // Each starts with the store, if there has been one.
  Id lastCheck = none;
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& one = code[id];
    const auto follow = [&](Id other) {
      if (other != none) followers[other].push_back(id);
    };
    std::ranges::for_each(one.inputs, follow);
    if (one.form == Form::Check) follow(std::exchange(lastCheck, id));
    if (isAccess(one) && one.inputs[0] != none) follow(lastCheck);
    if (!isAccess(one) || one.area.space != Space::Memory) continue;
    std::vector<Id>& earlier =
        sinceStores[indexedAreas.contains(one.area.first) ? one.area.first : one.address];
    if (one.form != Form::Load) std::ranges::for_each(std::exchange(earlier, {}), follow);
    if (!earlier.empty() && code[earlier[0]].form != Form::Load) follow(earlier[0]);
    earlier.push_back(id);
  }
  return followers;
}

/// No instruction moves further ahead than the window.
void interleave(Block& block, Id window) {
  const std::vector<Instruction> code = std::exchange(block.code, {});
  const std::vector<std::vector<Id>> followers = followersIn(code);
  std::vector<Id> awaited(code.size());
  for (const std::vector<Id>& some : followers) {
    for (const Id id : some) ++awaited[id];
  }
  const auto isCall = [&](Id id) { return code[id].form == Form::Function || code[id].form == Form::Call; };
  std::vector<double> readyAt(code.size());
  std::vector<Id> moved(code.size(), none);
  double now = 0;
  for (Id oldest = 0; oldest < code.size();) {
    Id best = oldest;
    const Id end = isCall(oldest) ? oldest : std::min(oldest + window, static_cast<Id>(code.size()));
    for (Id id = oldest + 1; readyAt[best] > now && id < end && !isCall(id); ++id) {
      if (moved[id] == none && awaited[id] == 0 && readyAt[id] < readyAt[best]) best = id;
    }
    moved[best] = static_cast<Id>(block.code.size());
    for (Id& input : block.code.emplace_back(code[best]).inputs) input = input == none ? none : moved[input];
    const double latency = latencyOf(code[best]);
    now = std::max(now, readyAt[best]) + (latency > 0 ? issueCycles : 0);
    for (const Id id : followers[best]) {
      --awaited[id];
      readyAt[id] = std::max(readyAt[id], now + latency);
    }
    while (oldest < code.size() && moved[oldest] != none) ++oldest;
  }
  if (block.condition != none) block.condition = moved[block.condition];
}

}  // namespace

void interleave(Program& program) {
  // Any wider, and the registers run out.
  const Id window = !simd::usesAvx512() ? 60 : program.resources->lanes > 1 ? 120 : 300;
  for (Block& block : program.blocks) interleave(block, window);
}

void rotateLoops(Program& program) {
  constexpr std::size_t shortTest = 32;
  const auto isPlain = [](const Block& block) { return block.pops == 0 && block.pushes == 0; };
  const auto isCall = [](const Instruction& one) {
    return one.form == Form::Function || one.form == Form::Call;
  };
  for (Block::Label label = 0; label < program.blocks.size(); ++label) {
    Block& body = program.blocks[label];
    if (body.condition != none || body.yes >= label || body.startsLoop || !isPlain(body)) continue;
    const Block& test = program.blocks[body.yes];
    if (!test.startsLoop || test.condition == none || (test.yes != label && test.no != label) ||
        !isPlain(test) || test.code.size() > shortTest || std::ranges::any_of(test.code, isCall))
      continue;
    const auto shift = static_cast<Id>(body.code.size());
    for (const Instruction& one : test.code) {
      for (Id& input : body.code.emplace_back(one).inputs) input = input == none ? none : input + shift;
    }
    body = {std::move(body.code), test.condition + shift, test.yes, test.no, 0, 0, true};
  }
}

}  // namespace credence::exec::scalar
