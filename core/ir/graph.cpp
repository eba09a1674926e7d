#include "core/ir/graph.h"

#include <fmt/core.h>

#include "core/base/hash.h"
#include "core/ops/failure.h"

namespace credence::ir {

Graph::Graph(std::size_t dimension, bool share) : nodes_(parameterNode + 1), share_(share) {
  nodes_[parameterNode] = {.size = static_cast<std::uint32_t>(dimension), .form = Node::Form::Parameters};
}

std::span<const Operand> Graph::operands(NodeId id) const {
  const Node& node = nodes_[id];
  if (node.form != Node::Form::Apply) return {};
  return std::span(operands_).subspan(node.first, node.count);
}

Cells Graph::cells(NodeId id) const {
  const Node& node = nodes_[id];
  if (node.form == Node::Form::Apply) return {};
  return std::span(cells_).subspan(node.first, node.count);
}

Cell Graph::cellAt(Operand operand, std::size_t row) const {
  if (operand.size == 1) return operand.first;
  const Node& node = nodes_[operand.first.node()];
  if (node.form == Node::Form::Apply || node.form == Node::Form::Parameters) return operand.first + row;
  return cells_[node.first + operand.first.element() + row];
}

template <class Matches>
Graph::Bucket& Graph::bucketFor(std::uint32_t tag, Matches matches) {
  for (std::size_t i = tag * buckets_.size() >> 32U;; i = (i + 1) & (buckets_.size() - 1)) {
    Bucket& bucket = buckets_[i];
    if (bucket.node == 0) bucket.tag = tag;
    if (bucket.node == 0 || (bucket.tag == tag && matches(bucket.node))) return bucket;
  }
}

Operand Graph::operandFor(Cells cells) {
  CREDENCE_ASSERT(!cells.empty());
  const auto size = static_cast<std::uint32_t>(cells.size());
  if (size == 1 || areAdjacent(cells)) return {cells[0], size};

  std::uint64_t hash = size;
  bool isConstant = true;
  for (const Cell cell : cells) {
    hash = mix(hash, cell.bits());
    isConstant = isConstant && !cell.isReference();
  }
  Bucket& bucket =
      bucketFor(hash >> 32U, [&](NodeId id) { return std::ranges::equal(this->cells(id), cells); });
  if (bucket.node != 0) return {Cell(bucket.node, 0), size};
  const Node node{.first = cells_.size(),
                  .count = size,
                  .size = size,
                  .form = isConstant ? Node::Form::Constant : Node::Form::Gather};
  cells_.insert(cells_.end(), cells.begin(), cells.end());
  return {Cell(add(node, bucket), 0), size};
}

NodeId Graph::apply(const ops::Op& op, std::span<const Operand> operands, std::size_t size) {
  std::uint64_t hash = std::hash<const ops::Op*>()(&op);
  for (const Operand& operand : operands) hash = mix(mix(hash, operand.first.bits()), operand.size);
  Bucket& bucket = bucketFor(hash >> 32U, [&](NodeId id) {
    return nodes_[id].op == &op && nodes_[id].size == size &&
           std::ranges::equal(this->operands(id), operands);
  });
  if (bucket.node != 0) return bucket.node;
  const Node node{.op = &op,
                  .first = operands_.size(),
                  .count = static_cast<std::uint32_t>(operands.size()),
                  .size = static_cast<std::uint32_t>(size)};
  operands_.insert(operands_.end(), operands.begin(), operands.end());
  return add(node, bucket);
}

NodeId Graph::add(const Node& node, Bucket& bucket) {
  constexpr std::size_t maxCells = std::size_t{1} << 30U;
  if (end() > Cell::maxNodes)
    throw ops::Misuse(
        fmt::format("the log density takes more than {} operations, which is the limit", Cell::maxNodes));
  if (cells_.size() > maxCells)
    throw ops::Misuse(fmt::format("the log density reads more than {} values, which is the limit", maxCells));
  if (share_) bucket.node = end();
  if (share_ && 2 * nodes_.size() > buckets_.size()) {
    for (const Bucket old : std::exchange(buckets_, std::vector<Bucket>(2 * buckets_.size()))) {
      if (old.node != 0) bucketFor(old.tag, [](NodeId) { return false; }) = old;
    }
  }
  nodes_.emplace_back(node).origin = origin_;
  return end() - 1;
}

std::string Graph::describe(Operand operand) const {
  const Cell first = operand.first;
  if (!first.isReference()) return describeNumber(first.number());
  if (operand.size == nodes_[first.node()].size) return fmt::format("%{}", first.node());
  if (operand.size == 1) return fmt::format("%{}[{}]", first.node(), first.element());
  return fmt::format("%{}[{}:{}]", first.node(), first.element(), first.element() + operand.size);
}

std::string Graph::describe(NodeId id) const {
  constexpr std::array<const char*, 3> formNames{"parameters", "constant", "gather"};
  constexpr std::size_t shownCells = 4;
  const Node& node = nodes_[id];
  std::string arguments;
  for (const Operand& operand : operands(id)) arguments += ", " + describe(operand);
  for (const Cell cell : cells(id).first(std::min(cells(id).size(), shownCells)))
    arguments += ", " + describe(Operand{cell});
  if (cells(id).size() > shownCells) arguments += ", ...";
  return fmt::format(
      "%{} : {} = {}({})", id, node.size,
      node.op != nullptr ? node.op->describe() : formNames.at(static_cast<std::size_t>(node.form)),
      arguments.erase(0, 2));
}

bool areAdjacent(Cells cells) {
  if (!cells[0].isReference()) return false;
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != cells[0] + i) return false;
  }
  return true;
}

Cells withoutRepeats(Cells cells) {
  return std::ranges::all_of(cells, [&](Cell cell) { return cell == cells[0]; }) ? cells.first(1) : cells;
}

}  // namespace credence::ir
