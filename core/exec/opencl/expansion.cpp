#include "core/exec/opencl/expansion.h"

#include <algorithm>
#include <array>

namespace credence::exec::opencl {
namespace {

using ir::Cell;
using ir::NodeId;
using Form = Stage::Step::Form;
using Index = Stage::Index;

constexpr std::size_t mostSteps = 1500;
/// Each keeps a coefficient and a sum in a work item's registers, of which a GPU has about 128 for doubles.
constexpr std::size_t mostUnrolledColumns = 32;

}  // namespace

Index Stage::add(Step step) {
  steps.push_back(std::move(step));
  return static_cast<Index>(steps.size() - 1);
}

Index Stage::addNumbers(std::vector<double> numbers) {
  if (std::ranges::all_of(numbers, [&](double number) { return Cell(number) == Cell(numbers[0]); }))
    return add({.form = Form::Number, .number = numbers[0]});
  columns.push_back(std::move(numbers));
  return add({.form = Form::Column, .index = static_cast<Index>(columns.size() - 1)});
}

bool Expansion::takesBlock(const ops::Op& op) {
  return &op == &ops::op<"combine_columns">() || &op.definition() == &ops::op<"row_products">().definition();
}

Expansion::Expansion(const ir::Graph& graph, const std::vector<bool>& expandable,
                     std::span<const NodeId> roots, Rows rows)
    : stage{.rows = rows.size(), .origin = graph[roots.back()].origin},
      graph_(graph),
      expandable_(expandable) {
  const Rows* own = intern(std::move(rows));
  if (expandable[roots[0]]) {
    for (const NodeId root : roots) ofNode(root, own);
    return;
  }
  stage.sum = roots[0];
  const Index term = ofElements({graph.operands(stage.sum)[0], 0, own});
  const Index one = stage.addNumbers({1});
  stage.steps[term].weight = one;
}

NodeId Expansion::sourceOf(Cell cell) const {
  // A value that many rows share, such as a group's effect, is better computed once.
  const bool expands = cell.isReference() && expandable_[cell.node()] &&
                       2 * std::size_t{graph_[cell.node()].size} >= stage.rows;
  return expands ? cell.node() : 0;
}

std::vector<double> Expansion::numbersOf(const Elements& elements) const {
  std::vector<double> numbers(stage.rows);
  for (std::size_t i = 0; i < stage.rows; ++i) numbers[i] = cellAt(elements, i).number();
  return numbers;
}

const Expansion::Rows* Expansion::intern(Rows rows) {
  const auto known = std::ranges::find(rowLists_, rows);
  return known != rowLists_.end() ? &*known : &rowLists_.emplace_back(std::move(rows));
}

Index Expansion::inputFor(Cell cell) {
  std::vector<Index>& ofNode = inputsOf_[cell.node()];
  ofNode.resize(graph_[cell.node()].size, Stage::none);
  Index& input = ofNode[cell.element()];
  if (input == Stage::none) {
    input = static_cast<Index>(stage.inputs.size());
    stage.inputs.push_back(cell);
  }
  return input;
}

Index Expansion::ofNode(NodeId id, const Rows* rows) {
  const auto [known, isNew] = nodeSteps_.try_emplace({id, rows});
  if (!isNew) return known->second;
  if (std::max(nodeSteps_.size(), stage.steps.size()) > mostSteps) throw TooLong();
  if (graph_[id].op->isElementwise()) {
    Stage::Step step{.form = Form::Apply, .op = graph_[id].op};
    for (const ir::Operand operand : graph_.operands(id))
      step.operands.push_back(ofElements({operand, 0, rows}));
    known->second = stage.add(std::move(step));
  } else {
    known->second =
        graph_[id].op == &ops::op<"combine_columns">() ? ofProduct(id, rows) : ofRowProducts(id, rows);
  }
  instances.push_back({id, rows, known->second});
  return known->second;
}

Index Expansion::ofProduct(NodeId id, const Rows* rows) {
  const ir::Operand matrix = graph_.operands(id)[0];
  const ir::Operand vector = graph_.operands(id)[1];
  const auto column = [&](std::size_t k) { return Elements{matrix, k * graph_[id].size, rows}; };
  const bool isData = matrix.size > 1 && graph_[matrix.first.node()].form == ir::Node::Form::Constant;
  if (isData && unrolledColumns_ + vector.size > mostUnrolledColumns) {
    const auto [first, isNew] = matrices_.try_emplace(
        {matrix.first.bits(), graph_[id].size, vector.size, rows}, static_cast<Index>(stage.columns.size()));
    const auto firstInput = static_cast<Index>(stage.inputs.size());
    for (std::size_t k = 0; k < vector.size; ++k) {
      if (isNew) stage.columns.push_back(numbersOf(column(k)));
      stage.inputs.push_back(graph_.cellAt(vector, k));
    }
    return stage.add(
        {.form = Form::Product, .index = first->second, .firstInput = firstInput, .count = vector.size});
  }
  unrolledColumns_ += vector.size;
  Index sum = Stage::none;
  for (std::size_t k = 0; k < vector.size; ++k) {
    const Index entry = ofElements(column(k));
    sum = addProduct(sum, entry, ofCell(graph_.cellAt(vector, k)));
  }
  return sum;
}

Index Expansion::ofRowProducts(NodeId id, const Rows* rows) {
  const std::span<const ir::Operand> operands = graph_.operands(id);
  const auto startsIn = [&](std::size_t side) {
    Rows starts(stage.rows);
    for (std::size_t i = 0; i < stage.rows; ++i)
      starts[i] = static_cast<Index>(graph_.cellAt(operands[2], 2 * std::size_t{(*rows)[i]} + side).number());
    return intern(std::move(starts));
  };
  const std::array starts{startsIn(0), startsIn(1)};
  Index sum = Stage::none;
  for (std::size_t k = 0; k < graph_[id].op->staticArgument(0); ++k) {
    const Index left = ofElements({operands[0], k, starts[0]});
    sum = addProduct(sum, left, ofElements({operands[1], k, starts[1]}));
  }
  return sum;
}

Index Expansion::addProduct(Index sum, Index a, Index b) {
  if (stage.steps.size() > mostSteps) throw TooLong();
  if (sum == Stage::none)
    return stage.add({.form = Form::Apply, .op = &ops::op<"multiply">(), .operands = {a, b}});
  return stage.add({.form = Form::Apply, .op = &ops::op<"fma">(), .operands = {a, b, sum}});
}

Index Expansion::ofCell(Cell cell) {
  if (!cell.isReference()) return stage.add({.form = Form::Number, .number = cell.number()});
  return stage.add({.form = Form::Input, .index = inputFor(cell)});
}

Index Expansion::ofElements(const Elements& elements) {
  const Cell first = elements.operand.first;
  const NodeId source = sourceOf(first);
  if (elements.operand.size == 1)
    return source == 0 ? ofCell(first) : ofNode(source, intern(Rows(stage.rows, first.element())));
  if (source != 0 && first.element() + elements.offset == 0) return ofNode(source, elements.rows);
  const auto [known, isNew] = elementSteps_.try_emplace({first.bits(), elements.offset, elements.rows});
  if (isNew) known->second = ofScattered(elements);
  return known->second;
}

Index Expansion::ofScattered(const Elements& elements) {
  const NodeId source = sourceOf(cellAt(elements, 0));
  for (std::size_t i = 1; i < stage.rows; ++i) {
    if (sourceOf(cellAt(elements, i)) == source) continue;
    std::map<NodeId, Rows> bySource;
    for (i = 0; i < stage.rows; ++i) bySource[sourceOf(cellAt(elements, i))].push_back(rowLists_[0][i]);
    std::vector<Rows> parts;
    for (auto& [node, rows] : bySource) parts.push_back(std::move(rows));
    throw Mixed{std::move(parts)};
  }
  if (source == 0) return ofInputs(elements);
  Rows rows(stage.rows);
  for (std::size_t i = 0; i < stage.rows; ++i) rows[i] = cellAt(elements, i).element();
  return ofNode(source, intern(std::move(rows)));
}

Index Expansion::ofInputs(const Elements& elements) {
  std::vector<double> numbers = numbersOf(elements);
  const auto isNumber = [](double number) { return !Cell(number).isReference(); };
  if (std::ranges::all_of(numbers, isNumber)) return stage.addNumbers(std::move(numbers));
  if (std::ranges::all_of(numbers, [&](double number) { return Cell(number) == Cell(numbers[0]); }))
    return ofCell(Cell(numbers[0]));

  const auto some = std::ranges::find_if(numbers, isNumber);
  Rows inputs(stage.rows, Stage::none);
  for (std::size_t i = 0; i < stage.rows; ++i) {
    if (isNumber(numbers[i])) continue;
    inputs[i] = inputFor(Cell(numbers[i]));
    if (some != numbers.end()) numbers[i] = *some;  // So that one number needs no column.
  }
  Stage::Step step{.form = Form::Gather, .index = static_cast<Index>(stage.gathers.size())};
  if (some != numbers.end()) step.operands = {stage.addNumbers(std::move(numbers))};
  stage.gathers.push_back(std::move(inputs));
  return stage.add(std::move(step));
}

}  // namespace credence::exec::opencl
