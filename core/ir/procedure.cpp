#include "core/ir/procedure.h"

#include <bit>

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ir/retracing.h"
#include "core/simd/special/functions.h"

namespace credence::ir {
namespace {

using Form = Procedure::Statement::Form;
using Role = Procedure::Array::Role;

/// Up to this size, a container is handled element by element.
constexpr std::size_t fewElements = 32;

struct Marker : ops::Op {
  explicit Marker(const ops::OpDefinition& definition) : Op(definition, {}) {}
};

template <ops::OpName Name>
const ops::Op& marker() {
  static const ops::OpDefinition definition{.name = Name.text, .arity = ops::finitary};
  static const Marker op(definition);
  return op;
}

Value scalarOf(Cell cell, Recorder& recorder) {
  Value value;
  value.write(&recorder)[0] = cell;
  return value;
}

}  // namespace

const ops::Op& Procedure::loadOp() {
  return marker<"load">();
}

const ops::Op& Procedure::copyOp() {
  return marker<"copy">();
}

const ops::Op& Procedure::effectOp() {
  return marker<"effect">();
}

Procedure::Procedure(Recorder::Options options) : recorder_(0, options) {
  recorder_.procedure = this;
}

Procedure::ArrayId Procedure::addArray(Role role, const Value& given) {
  const auto array = static_cast<ArrayId>(arrays_.size());
  arrays_.push_back({role, given, given});
  const auto isHuge = [](Cell cell) { return cell.number() > 10 * simd::hugeShape; };
  hasHugeCounts = hasHugeCounts || (given.kind() == Kind::Int && std::ranges::any_of(given.cells(), isHuge));
  if (role == Role::Local) arrays_.back().contents = {};
  if (arrays_.back().isGiven()) reload(array);
  return array;
}

Value Procedure::import(const Value& outer) {
  if (outer.recorder() == nullptr) return outer;
  if (outer.isConstant()) return vectorOfCells(outer.cells(), nullptr).as(outer.kind(), outer.shape());
  Value& inner = arrays_[addArray(Role::Input, outer)].contents;
  for (std::size_t i = 0; outer.size() <= fewElements && i < outer.size(); ++i) {
    if (!outer.at(i).isReference()) inner.write()[i] = outer.at(i);
  }
  return inner;
}

NodeId Procedure::loadNode(const Address& start, std::size_t size) {
  Graph& graph = recorder_.graph();
  const bool changes =
      !start.array.isReference() && arrays_[static_cast<ArrayId>(start.array.number())].role >= Role::State;
  // The last operand keeps apart the loads of what may have changed between them.
  const std::array<Operand, 4> operands{{{start.array},
                                         {Cell(static_cast<double>(start.element))},
                                         {start.offset},
                                         {Cell(changes ? static_cast<double>(graph.end()) : 0.0)}}};
  const NodeId node = graph.apply(loadOp(), operands, size);
  if (changes) add({.form = Form::Evaluate, .value = Cell(node, 0)});
  return node;
}

Procedure::Address Procedure::addressOf(Cell load) const {
  const auto operands = graph().operands(load.node());
  return {operands[0].first, static_cast<std::int64_t>(operands[1].first.number()) + load.element(),
          operands[2].first};
}

const Value& Procedure::reload(ArrayId array) {
  const Value& given = arrays_[array].given;
  Value loaded(given.kind(), given.shape(), 1, &recorder_);
  const NodeId node = loadNode({Cell(array)}, loaded.size());
  std::size_t element = 0;
  for (Cell& cell : loaded.write()) cell = Cell(node, element++);
  return arrays_[array].contents = std::move(loaded);
}

void Procedure::addAffine(Cell cell, double factor, int depth, Affine& sum) const {
  if (!cell.isReference()) {
    sum.constant += factor * cell.number();
    return;
  }
  const ops::Op* op = depth > 0 ? graph()[cell.node()].op : nullptr;
  const auto operand = [&](std::size_t k) {
    return graph().cellAt(graph().operands(cell.node())[k], cell.element());
  };
  if (op == &ops::op<"add">() || op == &ops::op<"subtract">()) {
    addAffine(operand(0), factor, depth - 1, sum);
    return addAffine(operand(1), op == &ops::op<"add">() ? factor : -factor, depth - 1, sum);
  }
  for (std::size_t k = 0; op == &ops::op<"multiply">() && k < 2; ++k) {
    if (!operand(k).isReference())
      return addAffine(operand(1 - k), factor * operand(k).number(), depth - 1, sum);
  }
  if ((sum.terms[cell.bits()] += factor) == 0) sum.terms.erase(cell.bits());
}

std::optional<double> Procedure::distance(Cell from, Cell to) const {
  constexpr int deepest = 10;
  Affine difference;
  addAffine(to, 1, deepest, difference);
  addAffine(from, -1, deepest, difference);
  return difference.terms.empty() ? std::optional(difference.constant) : std::nullopt;
}

// With the constant taken out, x[t] and x[t - 1] have one offset, and are known to be different elements.
Procedure::Address Procedure::shifted(Cell array, Cell shift) {
  constexpr int deepest = 10;
  constexpr double farthest = 1U << 24U;
  Affine sum;
  addAffine(shift, 1, deepest, sum);
  if (sum.terms.empty() || std::abs(sum.constant) > farthest) return {array, 0, shift};
  Value offset = 0.0;
  for (const auto& [bits, factor] : sum.terms)
    offset = offset + factor * scalarOf(Cell(std::bit_cast<double>(bits)), recorder_);
  return {array, static_cast<std::int64_t>(sum.constant), offset.at(0)};
}

Cell Procedure::arrayOf(const Value& container) {
  const auto known = std::ranges::find(arrays_, container.cells().data(),
                                       [](const Array& array) { return array.contents.cells().data(); });
  if (known != arrays_.end()) return Cell(static_cast<double>(known - arrays_.begin()));
  if (container.isConstant()) return Cell(addArray(Role::Table, container));
  Graph& graph = recorder_.graph();
  return {graph.apply(copyOp(), std::array{graph.operandFor(container.cells())}, 1), 0};
}

Value Procedure::load(const Value& container, const Selection& selection) {
  const Cell array = arrayOf(container);
  const Value& shift = *selection.shift;
  Value result(selection.kind, selection.shape, 1, &recorder_);
  NodeId node = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (i < shift.size()) node = loadNode(shifted(array, shift.at(i)), container.size());
    result.write()[i] = Cell(node, selection.at(i, 0));
  }
  return result;
}

bool Procedure::copyInLoop(ArrayId array, const Value& whole) {
  if (whole.size() <= fewElements) return false;
  const bool isUniform = withoutRepeats(whole.cells()).size() == 1;
  if (isUniform && whole.isConstant()) {
    add({.form = Form::Fill, .value = whole.at(0), .address = {Cell(array)}});
    reload(array);
    return true;
  }
  const auto isSource = [&](const Array& other) {
    return other.contents.cells().data() == whole.cells().data();
  };
  if (!isUniform && !whole.isConstant() && std::ranges::none_of(arrays_, isSource)) return false;
  count(newScope(), 0.0, [&](const Value& i) {
    const Selection one{.shape = {}, .elements = {}, .shift = std::make_shared<Value>(i)};
    const Cell value = isUniform ? whole.at(0) : load(whole, one).at(0);
    add({.form = Form::Store, .value = value, .address = shifted(Cell(array), i.at(0))});
    return equal(i, static_cast<double>(whole.size() - 1));
  });
  reload(array);
  return true;
}

void Procedure::store(ArrayId array, const Value& whole) {
  if (copyInLoop(array, whole)) return;
  std::int64_t element = 0;
  for (const Cell cell : whole.cells())
    add({.form = Form::Store, .value = cell, .address = {Cell(array), element++}});
  // In cells of its own, so that the source is not taken for this array.
  const Value& given = arrays_[array].given;
  arrays_[array].contents = vectorOfCells(whole.cells(), &recorder_).as(given.kind(), given.shape());
}

void Procedure::store(ArrayId array, const Selection& selection, const Value& values) {
  if (!selection.shift && selection.elements.empty() && selection.size() == arrays_[array].given.size())
    return store(array, values);
  Address start{Cell(array)};
  for (std::size_t i = 0; i < selection.size(); ++i) {
    if (selection.shift && i < selection.shift->size()) start = shifted(Cell(array), selection.shift->at(i));
    Address address = start;
    address.element += static_cast<std::int64_t>(selection.at(i, 0));
    add({.form = Form::Store, .value = values.at(i), .address = address});
  }
  if (selection.shift) {
    reload(array);
  } else {
    write(arrays_[array].contents, selection, values);
  }
}

void Procedure::insist(const Value& value, const Domain& domain) {
  for (const Cell cell : withoutRepeats(value.cells()))
    add({.form = Form::Check, .value = cell, .domain = domain, .isFault = true});
}

void Procedure::fail(bool isFault) {
  add({.form = Form::Check, .domain = positive, .isFault = isFault});
}

Value Procedure::perform(Effect effect, Cells arguments) {
  Graph& graph = recorder_.graph();
  std::vector<Operand> operands;
  for (const Cell cell : arguments) operands.push_back({cell});
  operands.push_back({Cell(graph.end())});
  const NodeId node = graph.apply(effectOp(), operands, 1);
  effects_.emplace(node, std::move(effect));
  add({.form = Form::Evaluate, .value = Cell(node, 0)});
  return scalarOf(Cell(node, 0), recorder_);
}

void Procedure::pin(NodeId node) {
  body_.push_back({.form = Form::Evaluate, .value = Cell(node, 0)});
}

void Procedure::takeChecks() {
  for (const Check& check : std::exchange(recorder_.checks(), {})) {
    for (std::size_t i = 0; i < check.cells.size; ++i) {
      add({.form = Form::Check,
           .value = check.cells.first + i,
           .domain = {check.lower, check.upper, ""},
           .isFault = check.error != nullptr});
    }
  }
}

void Procedure::add(Statement statement) {
  takeChecks();
  if (statement.form == Form::Store) ++size_.steps;
  body_.push_back(std::move(statement));
}

Procedure::Body Procedure::collect(const std::function<void()>& work) {
  takeChecks();
  Body outer = std::exchange(body_, {});
  work();
  takeChecks();
  return std::exchange(body_, std::move(outer));
}

void Procedure::leaveIf(const Value& condition, ScopeId scope) {
  if (condition.at(0).is(0)) return;
  add({.form = Form::If, .value = condition.at(0), .body = {{.form = Form::Leave, .scope = scope}}});
}

void Procedure::repeat(ScopeId scope, const std::function<void()>& work) {
  const NodeId firstNode = graph().end();
  add({.form = Form::Loop, .scope = scope, .firstNode = firstNode, .body = collect(work)});
}

void Procedure::count(ScopeId scope, const Value& first, const std::function<Value(const Value&)>& isLast) {
  const ArrayId counter = addArray(Role::Local, 0.0);
  arrays_[counter].isCounter = true;
  store(counter, first);
  repeat(scope, [&] {
    const Value now = reload(counter);
    store(counter, now + 1.0);
    leaveIf(isLast(now), scope);
  });
}

Procedure::Size Procedure::size() {
  constexpr std::size_t shortestVector = 12;
  for (; measured_ < graph().end(); ++measured_) {
    const Node& node = graph()[measured_];
    if (node.op == nullptr || node.op == &loadOp()) continue;
    std::size_t steps = node.size * (node.op->isElementwise() ? (node.count + 1) / 2 : 1);
    for (const Operand operand : graph().operands(measured_))
      steps += node.op->isElementwise() ? 0 : operand.size;
    size_.steps += steps;
    if (std::max(node.size, node.count) >= shortestVector) size_.inVectors += steps;
  }
  return size_;
}

}  // namespace credence::ir
