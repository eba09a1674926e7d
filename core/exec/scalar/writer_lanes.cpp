// What a writer does where each lane takes its own way through the program. The lanes that wait at a block
// are a mask in memory. Blocks are tried in order and skipped if none waits; a loop goes round while any lane
// does.

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/exec/scalar/writer.h"
#include "core/simd/rows.h"

namespace credence::exec::scalar {
namespace {

using ops::Operation;

/// Up to this size, choosing among all elements beats a gather and a scatter.
constexpr std::int32_t fewElements = 12;

Id packOf(BlockBuilder& code, const std::vector<double>& numbers) {
  return code.load({code.allocator().table(numbers.data(), numbers.size()), 0, none, true});
}

}  // namespace

Writer::Array Writer::allocate(std::size_t size, bool isActive, bool isFixed, bool isInLanes) {
  if (!hasLanes()) return {allocator_.memory(size), isActive, isFixed};
  return {isInLanes ? allocator_.packs(size + 1) : allocator_.memory(size + 1), isActive, isFixed, isInLanes};
}

std::int32_t Writer::sizeOf(const Array& array) const {
  if (!hasLanes() || array.area.space == Space::Constants) return array.area.size;
  return array.area.size / (array.isInLanes ? allocator_.lanes() : 1) - 1;
}

Writer::Variable Writer::lane() {
  if (!laneNumbers_) {
    std::vector<double> numbers(allocator_.resources()->lanes);
    std::iota(numbers.begin(), numbers.end(), 0.0);
    laneNumbers_ = allocator_.table(numbers.data(), numbers.size());
  }
  return define(draft().code.load({*laneNumbers_, 0, none, true}), false);
}

Id Writer::maskAtStart() {
  if (order_.size() > 1) return draft().code.load(draft().waiting);
  return packOf(draft().code, std::vector(allocator_.resources()->lanes, allLanes));
}

std::vector<Writer::Access> Writer::accessesOf(const Array& array, std::int32_t element, Id offset,
                                               bool isUniform) {
  if (!hasLanes()) return {{{array.area, element, offset}}};
  BlockBuilder& code = draft().code;
  const Id mask = code.busyLanes;
  const std::int32_t stride = array.isInLanes ? allocator_.lanes() : 1;
  const auto scaled = [&](Id id) {
    return id == none ? none : code.compute(Operation::Multiply, id, code.number(stride));
  };
  if (code.isUniform(offset) && array.isInLanes)
    return {{{array.area, element * stride, scaled(offset), true}, mask}};
  if (code.isUniform(offset) && isUniform && !array.isActive) return {{{array.area, element, offset}}};
  std::vector<Access> all;
  const std::int32_t size = sizeOf(array);
  for (std::int32_t i = 0; array.isInLanes && size <= fewElements && i < size; ++i) {
    const Id isMeant = code.compute(Operation::Equal, offset, code.number(i - element));
    all.push_back({{array.area, i * stride, none, true}, code.compute(Operation::And, mask, isMeant)});
  }
  if (!all.empty()) return all;
  // An idle lane goes to the spare element at the end, or reads a table's first.
  const Id idle = code.number((array.area.space == Space::Constants ? 0 : size) - element);
  offset = code.compute(Operation::Select, mask, offset == none ? code.number(0) : offset, idle);
  // Even if that has folded, each lane must count.
  const Id own = code.compute(Operation::Multiply, idOf(lane()), code.number(array.isInLanes ? 1 : 0));
  if (array.isInLanes || code.isUniform(offset)) offset = code.compute(Operation::Add, scaled(offset), own);
  return {{{array.area, element * stride, offset}}};
}

Resources::Call Writer::filler(const Array& array, double number) const {
  const auto lanes = static_cast<std::size_t>(allocator_.lanes());
  const std::size_t size = static_cast<std::size_t>(sizeOf(array)) * lanes;
  return [lanes, size, number](double* first) {
    const std::span<const double> mask(first + size, lanes > 1 ? lanes : 0);
    if (std::ranges::count(mask, 0.0) == 0) {
      simd::rowKernels().fill(number, size, first);
      return 0.0;
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (std::size_t i = lane; mask[lane] != 0 && i < size; i += lanes) first[i] = number;
    }
    return 0.0;
  };
}

Resources::Call Writer::forEachLane(std::size_t size, Resources::Call function) const {
  if (!hasLanes()) return function;
  return [size, lanes = static_cast<std::size_t>(allocator_.lanes()),
          function = std::move(function)](double* first) {
    const double* mask = first + size * lanes;
    double* own = first + (size + 1) * lanes;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (mask[lane] == 0) continue;
      for (std::size_t i = 0; i < size; ++i) own[i] = first[i * lanes + lane];
      function(own);
      for (std::size_t i = 0; i < size; ++i) first[i * lanes + lane] = own[i];
    }
    return 0.0;
  };
}

std::vector<Writer::Stop> Writer::stops() const {
  std::vector<Stop> all;
  std::vector<bool> isPassed(drafts_.size());
  for (const Label label : order_) {
    all.push_back({label, true});
    isPassed[label] = true;
    const Label next = drafts_[label].block.yes;
    if (next != Block::end && isPassed[next]) all.push_back({next, false});
  }
  return all;
}

void Writer::handOnLanes(Draft& from) {
  BlockBuilder& code = from.code;
  const Id condition = std::exchange(from.block.condition, none);
  const auto send = [&](Label next, Id mask) {
    if (next == Block::end) return;
    const Place waiting = drafts_[next].waiting;
    code.store(waiting, code.compute(Operation::Or, code.load(waiting), mask));
  };
  code.store(from.waiting, code.number(0));
  if (condition == none) return send(from.block.yes, code.busyLanes);
  send(from.block.yes, code.compute(Operation::And, code.busyLanes, condition));
  send(from.block.no, code.compute(Operation::And, code.busyLanes, code.compute(Operation::Not, condition)));
}

void Writer::keepInStep(std::vector<Stop> stops) {
  std::erase_if(stops, [&](Stop stop) { return std::ranges::count(order_, stop.label) == 0; });
  // A run that failed has left lanes behind.
  BlockBuilder& first = drafts_[order_[0]].code;
  for (const Label label : order_) first.store(drafts_[label].waiting, first.number(0));
  order_.clear();
  std::optional<Label> ran;     // The block just before.
  std::vector<Label> skipping;  // Those that have found no lane at the stop before.
  for (const Stop stop : stops) {
    std::vector<Label> testing;
    if (!skipping.empty()) testing.push_back(order_.emplace_back(newLabel()));
    for (const Label label : skipping) drafts_[label].block.no = testing[0];
    if (ran) {
      const Block before = drafts_[*ran].block;
      handOnLanes(drafts_[*ran]);
      if (before.condition != none || before.yes != stop.label) testing.push_back(*ran);
    }
    for (const Label label : skipping = testing) {
      drafts_[label].block.condition = drafts_[label].code.load(drafts_[stop.label].waiting);
      drafts_[label].block.yes = stop.label;
    }
    ran = stop.isFirstTime ? std::optional(order_.emplace_back(stop.label)) : std::nullopt;
  }
  // The adjoint needs one block to start from.
  const Label last = order_.emplace_back(newLabel());
  for (const Label label : skipping) drafts_[label].block.no = last;
  drafts_[ran.value()].block.yes = last;
}

}  // namespace credence::exec::scalar
