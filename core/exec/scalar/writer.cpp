#include "core/exec/scalar/writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exec/scalar/kernel_calls.h"
#include "core/simd/special.h"

namespace credence::exec::scalar {

using ops::Operation;

Writer::Variable Writer::define(Id id, bool isActive) {
  variables_.push_back({current_, id, isActive});
  return static_cast<Variable>(variables_.size() - 1);
}

Writer::Variable Writer::here(Variable variable) {
  Definition& definition = variables_[variable];
  if (definition.block == current_) return variable;
  if (const auto known = draft().imports.find(variable); known != draft().imports.end()) return known->second;
  if (!definition.array) {
    Draft& owner = drafts_[definition.block];
    const bool isPack = hasLanes() && (definition.isActive || !owner.code.isUniform(definition.id));
    definition.array = allocate(1, definition.isActive, !owner.isInLoop, isPack);
    const Place place{definition.array->area, 0, none, isPack};
    owner.code.keep(definition.id, place);
    if (definition.isActive)
      owner.steps.push_back({.form = Step::Form::Store, .variable = variable, .place = place});
  }
  const Array array = *definition.array;
  const Variable loaded = load(array, definition.element);
  return draft().imports[variable] = loaded;
}

Writer::Variable Writer::number(double value) {
  return load({allocator_.constant(value), false, true}, 0);
}

Writer::Variable Writer::load(const Array& array, std::int32_t element, std::optional<Variable> offset) {
  const std::vector<Access> accesses = accessesOf(array, element, offset ? idOf(*offset) : none, true);
  BlockBuilder& code = draft().code;
  Id id = none;
  for (const Access& access : accesses) {
    Id loaded = code.load(access.place);
    // What the idle lanes have kept is of no interest.
    if (code.is(loaded, Operation::Select) && code[loaded].inputs[0] == draft().code.busyLanes)
      loaded = code[loaded].inputs[1];
    id = id == none ? loaded : code.compute(Operation::Select, access.mask, loaded, id);
  }
  const Variable variable = define(id, array.isActive);
  if (array.isFixed && !offset) {
    variables_[variable].array = array;
    variables_[variable].element = element;
    if (accesses[0].place.offset == none) draft().recalled.try_emplace(id, accesses[0].place);
  }
  for (const auto& [place, mask] : accesses) {
    if (array.isActive)
      draft().steps.push_back({.form = Step::Form::Load, .variable = variable, .place = place, .mask = mask});
  }
  return variable;
}

void Writer::store(const Array& array, std::int32_t element, std::optional<Variable> offset, Variable value) {
  const Id at = offset ? idOf(*offset) : none;
  value = here(value);
  BlockBuilder& code = draft().code;
  const Id id = variables_[value].id;
  for (const auto& [place, mask] : accessesOf(array, element, at, code.isUniform(id))) {
    code.store(place, mask == none ? id : code.compute(Operation::Select, mask, id, code.load(place)));
    if (array.isActive)
      draft().steps.push_back({.form = Step::Form::Store, .variable = value, .place = place, .mask = mask});
  }
}

void Writer::fill(const Array& array, double number) {
  callOn(array, filler(array, number), filler(array, 0));
}

void Writer::callOn(const Array& array, Resources::Call forward, Resources::Call backward) {
  const Place spare = slotOf(array.area, sizeOf(array));
  if (hasLanes()) draft().code.store(spare, draft().code.busyLanes);
  draft().code.call(allocator_.call(std::move(forward)), array.area);
  if (!array.isActive) return;
  draft().steps.push_back({.form = Step::Form::Call,
                           .place = spare,
                           .mask = draft().code.busyLanes,
                           .callee = allocator_.call(std::move(backward))});
}

void Writer::check(Variable value, double lower, double upper, Outcome failure) {
  BlockBuilder& code = draft().code;
  const Id id = idOf(value);
  if (hasLanes() && lower == -upper)
    return code.check(code.compute(Operation::Absolute, id), code.number(upper), failure,
                      draft().code.busyLanes);
  // Either comparison finds a NaN.
  if (lower != -simd::infinity || upper == simd::infinity)
    code.check(code.number(lower), id, failure, draft().code.busyLanes);
  if (upper != simd::infinity) code.check(id, code.number(upper), failure, draft().code.busyLanes);
}

std::vector<Id> Writer::idsOf(std::span<const Variable> variables) {
  std::vector<Id> ids;
  for (const Variable variable : variables) ids.push_back(idOf(variable));
  return ids;
}

Writer::Variable Writer::call(Resources::Call function, std::span<const Variable> arguments) {
  const Area area = passInMemory(draft().code, idsOf(arguments), 1);
  return define(draft().code.call(allocator_.call(std::move(function)), area), false);
}

Writer::Variable Writer::apply(const ops::Op& op, std::span<const Variable> arguments, bool isQuick) {
  draft().code.hasQuickFunctions = isQuick;
  const bool varies = std::ranges::any_of(arguments, [&](Variable x) { return isActive(x); });
  const std::vector<Id> found = writeElementwise(draft().code, op, idsOf(arguments), varies);
  Step step{.form = Step::Form::Apply};
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (isActive(arguments[k]) && draft().code.numberOf(found[k + 1]) != 0)
      step.partials.emplace_back(here(arguments[k]), found[k + 1]);
  }
  const Variable result = step.variable = define(found[0], !step.partials.empty());
  if (!step.partials.empty()) draft().steps.push_back(std::move(step));
  return result;
}

std::vector<Writer::Variable> Writer::applyBlock(const ops::Op& op,
                                                 std::span<const std::vector<Variable>> operands,
                                                 std::size_t size) {
  std::vector<std::size_t> sizes;
  for (const std::vector<Variable>& operand : operands) sizes.push_back(operand.size());
  const BlockLayout layout(sizes, size);
  const Area area = allocator_.packs(hasLanes() ? 2 * layout.half + 1 + layout.half : 2 * layout.half);
  Step step{.form = Step::Form::Block,
            .place = {area, static_cast<std::int32_t>(layout.half)},
            .mask = draft().code.busyLanes};
  BlockBuilder& code = draft().code;
  if (hasLanes()) code.store(slotOf(area, 2 * step.place.element), step.mask);
  bool varies = false;
  for (const std::vector<Variable>& operand : operands) {
    for (const Variable variable : operand) {
      const std::int32_t position = layout.positions[step.operands.size()];
      step.operands.emplace_back(here(variable), position);
      code.store(slotOf(area, position), idOf(variable));
      varies = varies || (isActive(variable) && op.block().backward != nullptr);
    }
  }
  const auto forward = [&op, layout](double* first) {
    layout.forward(op, first);
    return 0.0;
  };
  code.call(allocator_.call(forEachLane(2 * layout.half, forward)), area);
  std::vector<Variable> results;
  for (auto element = static_cast<std::int32_t>(layout.results); results.size() < size; ++element) {
    results.push_back(define(code.load(slotOf(area, element)), varies));
    step.results.emplace_back(results.back(), element);
  }
  if (!varies) return results;
  step.callee = allocator_.call(forEachLane(2 * layout.half, [&op, layout](double* first) {
    layout.backward(op, first);
    return 0.0;
  }));
  draft().steps.push_back(std::move(step));
  return results;
}

Writer::Label Writer::newLabel() {
  drafts_.emplace_back(allocator_);
  if (hasLanes()) drafts_.back().waiting = slotOf(allocator_.packs(1), 0);
  return static_cast<Label>(drafts_.size() - 1);
}

void Writer::start(Label label, double passes, bool isInLoop) {
  order_.push_back(current_ = label);
  draft().passes = passes;
  draft().isInLoop = isInLoop;
  if (hasLanes()) draft().code.busyLanes = maskAtStart();
}

void Writer::startLoop(Label label, double passes) {
  start(label, passes, true);
  draft().block.startsLoop = true;
}

void Writer::jump(Label label) {
  draft().block.yes = label;
}

void Writer::branch(Variable condition, Label unlessZero, Label ifZero) {
  BlockBuilder& code = draft().code;
  Id mask = code.compute(Operation::Equal, idOf(condition), code.number(0));
  if (code[mask].form == Instruction::Form::Compute && code[mask].operation == Operation::Not) {
    mask = code[mask].inputs[0];
    std::swap(unlessZero, ifZero);
  }
  draft().block.condition = mask;
  draft().block.yes = ifZero;
  draft().block.no = unlessZero;
}

void Writer::skipEmptyBlocks() {
  std::vector<bool> isEmpty(drafts_.size());
  for (const Label label : std::span(order_).subspan(1)) {
    const Draft& one = drafts_[label];
    isEmpty[label] = !one.block.startsLoop && one.block.condition == none && one.block.yes != Block::end &&
                     one.steps.empty() && one.code.finish({}).code.empty();
  }
  std::erase_if(order_, [&](Label label) { return isEmpty[label]; });
  for (const Label label : order_) {
    for (Label* next : {&drafts_[label].block.yes, &drafts_[label].block.no}) {
      while (*next != Block::end && isEmpty[*next]) *next = drafts_[*next].block.yes;
    }
  }
}

Program Writer::assembled() {
  std::vector<Label> positions(drafts_.size());
  for (Label position = 0; position < order_.size(); ++position) positions[order_[position]] = position;
  Program program{allocator_.resources(), {}};
  for (const Label label : order_) {
    Block& block = program.blocks.emplace_back(drafts_[label].code.finish(drafts_[label].block));
    for (Label* next : {&block.yes, &block.no}) *next = *next == Block::end ? *next : positions[*next];
  }
  return program;
}

/// Writes the adjoint of one block.
class Writer::Reversal {
public:
  Reversal(Writer& writer, Draft& forward, BlockBuilder& code, std::int32_t shift, bool isCareful)
      : writer_(writer), forward_(forward), code_(code), shift_(shift), isCareful_(isCareful) {}

  void undo(const Step& step) {
    if (step.form == Step::Form::Block) return undoBlock(step);
    if (step.form == Step::Form::Call) {
      const Place spare = adjointOf(step.place);
      if (step.mask != none) code_.store(spare, recall(step.mask));
      return static_cast<void>(code_.call(step.callee, spare.area));
    }
    if (step.form == Step::Form::Store) {
      const Place place = adjointOf(step.place);
      const Id adjoint = code_.load(place);
      // What reaches the block's idle lanes is dropped at its loads.
      add(step.variable, step.mask == forward_.code.busyLanes ? adjoint : choose(step.mask, adjoint, zero_));
      return code_.store(place, choose(step.mask, zero_, adjoint));
    }
    const auto known = adjoints_.find(step.variable);
    if (known == adjoints_.end()) return;
    const Id adjoint = known->second;
    if (step.form == Step::Form::Load)
      return code_.addTo(adjointOf(step.place), choose(step.mask, adjoint, zero_));
    for (const auto& [argument, partial] : step.partials) {
      Id share = code_.compute(Operation::Multiply, adjoint, recall(partial));
      if (isCareful_ && !std::isfinite(forward_.code.numberOf(partial).value_or(simd::infinity)))
        share =
            code_.compute(Operation::Select, code_.compute(Operation::Equal, adjoint, zero_), zero_, share);
      add(argument, share);
    }
  }

private:
  Id choose(Id mask, Id yes, Id no) {
    return mask == none ? yes : code_.compute(Operation::Select, recall(mask), yes, no);
  }

  void undoBlock(const Step& step) {
    const auto slot = [&](std::int32_t position) { return writer_.slotOf(step.place.area, position); };
    const std::int32_t half = step.place.element;
    for (const auto* group : {&step.operands, &step.results}) {
      for (const auto& [variable, element] : *group)
        code_.store(slot(element), recall(writer_.variables_[variable].id));
    }
    for (const auto& [variable, element] : step.results)
      code_.store(slot(half + element), adjoints_.try_emplace(variable, zero_).first->second);
    if (step.mask != none) code_.store(slot(2 * half), recall(step.mask));
    code_.call(step.callee, step.place.area);
    for (const auto& [variable, element] : step.operands) add(variable, code_.load(slot(half + element)));
  }

  void add(Variable variable, Id share) {
    if (!writer_.isActive(variable) || share == zero_) return;
    const auto [known, isNew] = adjoints_.try_emplace(variable, share);
    if (!isNew) known->second = code_.compute(Operation::Add, known->second, share);
  }

  /// Whether computing it again beats a place on the tape.
  [[nodiscard]] bool isCheap(const Instruction& maker) const {
    if (maker.form != Instruction::Form::Compute) return false;
    if (maker.operation == Operation::Negate || maker.operation == Operation::And ||
        maker.operation == Operation::Equal)
      return true;
    return maker.operation <= Operation::Multiply &&
           std::ranges::all_of(std::span(maker.inputs).first(2), [&](Id input) {
             return forward_.code.numberOf(input) || forward_.recalled.contains(input);
           });
  }

  Id recall(Id id) {
    if (id == none) return none;
    if (const std::optional<double> number = forward_.code.numberOf(id)) return code_.number(*number);
    const Instruction& maker = forward_.code[id];
    if (!forward_.recalled.contains(id) && isCheap(maker)) {
      const Id first = recall(maker.inputs[0]);
      return code_.compute(maker.operation, first, recall(maker.inputs[1]));
    }
    const auto [known, isNew] = forward_.recalled.try_emplace(id);
    if (isNew) {
      forward_.code.keep(
          id, known->second = {{Space::Tape}, forward_.block.pushes, none, !forward_.code.isUniform(id)});
      forward_.block.pushes += writer_.allocator_.lanes();
    }
    return code_.load(known->second);
  }

  Place adjointOf(Place place) {
    place.area.first += shift_;
    place.offset = recall(place.offset);
    return place;
  }

  Writer& writer_;
  Draft& forward_;
  BlockBuilder& code_;
  std::int32_t shift_;
  bool isCareful_;
  Id zero_ = code_.number(-0.0);  ///< Adding this changes nothing.
  std::unordered_map<Variable, Id> adjoints_;
};

Program Writer::reversed(std::int32_t shift, bool isCareful, bool isFirst) {
  const auto count = static_cast<Label>(order_.size());
  std::vector<std::vector<Label>> sources(drafts_.size());  // As positions in the adjoint.
  for (Label position = 0; position < count; ++position) {
    const Block& block = drafts_[order_[count - 1 - position]].block;
    if (block.yes != Block::end) sources[block.yes].push_back(position);
    if (block.no != Block::end && block.no != block.yes) sources[block.no].push_back(position);
  }
  // The likeliest is tested for first.
  for (std::vector<Label>& some : sources)
    std::ranges::stable_sort(some, std::greater(),
                             [&](Label position) { return drafts_[order_[count - 1 - position]].passes; });
  Program program{allocator_.resources(), std::vector<Block>(count)};
  for (Label position = 0; position < count; ++position) {
    const Label label = order_[count - 1 - position];
    Draft& forward = drafts_[label];
    std::optional<BlockBuilder> code(std::in_place, allocator_);
    Reversal reversal(*this, forward, *code, shift, isCareful);
    for (std::size_t i = forward.steps.size(); i-- > 0;) reversal.undo(forward.steps[i]);
    // A block that is one of several ways to another ends its record with its own position.
    const auto isJoin = [&](Label next) { return next != Block::end && sources[next].size() > 1; };
    if (isFirst && (isJoin(forward.block.yes) || isJoin(forward.block.no)))
      forward.code.keep(forward.code.number(position),
                        {{Space::Tape}, (forward.block.pushes += allocator_.lanes()) - 1});
    Block block{.pops = forward.block.pushes};
    Label at = position;
    std::span<const Label> rest = sources[label];
    for (; rest.size() > 1; rest = rest.subspan(1)) {
      block.condition =
          code->compute(Operation::Equal, code->load({{Space::Tape}, -1}), code->number(rest[0]));
      block.yes = rest[0];
      block.no = rest[1];
      if (rest.size() == 2) break;
      block.no = static_cast<Label>(program.blocks.size());
      program.blocks.emplace_back();
      program.blocks[std::exchange(at, block.no)] = code->finish(block);
      block = {};
      code.emplace(allocator_);
    }
    if (rest.size() == 1) block.yes = rest[0];
    program.blocks[at] = code->finish(block);
  }
  return program;
}

Writer::Programs Writer::finish(bool withAdjoint, bool isBrief) && {
  std::vector<Stop> allStops = stops();
  skipEmptyBlocks();
  if (hasLanes()) keepInStep(std::move(allStops));
  allocator_.packs(0);  // So that adjoints are aligned too.
  Programs programs;
  if (!isBrief || !withAdjoint) programs.plain = assembled();
  for (const Label label : order_) programs.passes.push_back(drafts_[label].passes);
  if (!withAdjoint) return programs;
  programs.adjointShift = allocator_.resources()->memorySize;
  allocator_.resources()->memorySize *= 2;
  const auto shift = static_cast<std::int32_t>(programs.adjointShift);
  if (!isBrief) programs.adjoint = reversed(shift, false, true);
  programs.carefulAdjoint = reversed(shift, true, isBrief);
  programs.forward = assembled();
  return programs;
}

}  // namespace credence::exec::scalar
