#include "core/exec/opencl/partition.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "core/exec/opencl/expansion.h"
#include "core/exec/opencl/row_code.h"

namespace credence::exec::opencl {
namespace {

using ir::NodeId;
using Index = Stage::Index;
using Rows = Expansion::Rows;

/// Each is compiled, and launched at every gradient.
constexpr std::size_t mostStages = 32;
/// Below this, a node beside far larger ones is not worth a launch of its own.
constexpr std::size_t alwaysLarge = 2048;

/// Whether copying its inputs there and their adjoints back takes longer than the CPU's own work, in the
/// plan's rough nanoseconds.
bool isMostlyCopying(const Stage& stage) {
  double perRow = 0;
  for (const Stage::Step& step : stage.steps)
    perRow += step.op == nullptr ? 0.25 * step.count : step.op->definition().isCostly ? 3 : 0.7;
  return stage.inputs.size() >= fewestRows &&
         4.0 * static_cast<double>(stage.inputs.size()) > perRow * static_cast<double>(stage.rows);
}

class Partitioner {
public:
  explicit Partitioner(ir::Computation& computation)
      : computation_(computation),
        graph_(computation.graph),
        live_(computation.liveNodes()),
        expandable_(graph_.end()),
        isOnCpu_(graph_.end()),
        isSummed_(graph_.end()) {}

  Partition run() && {
    findExpandable();
    findSums();
    for (const ir::Check& check : computation_.checks) note(check);
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (live_[id] && graph_[id].op != nullptr && !expandable_[id] && !isSummed_[id]) refuseOp(id);
    }
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!isSummed_[id]) continue;
      Rows rows(graph_.operands(id)[0].size);
      std::iota(rows.begin(), rows.end(), 0);
      place({id}, std::move(rows));
    }
    // Checks mostly go with the terms that read the same rows, so those come first.
    const std::vector<std::vector<NodeId>> families = findFamilies();
    for (const bool needsTerms : {true, false}) {
      for (const std::vector<NodeId>& family : families) place(family, needsTerms);
    }
    std::erase_if(computation_.checks, [this](const ir::Check& check) { return isTaken(check); });
    return std::move(found_);
  }

private:
  /// By bounds, which rows no stage has checked.
  using Unchecked = std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<bool>>;

  static Unchecked::key_type boundsOf(const ir::Check& check) {
    return {ir::Cell(check.lower).bits(), ir::Cell(check.upper).bits()};
  }

  [[nodiscard]] bool isLarge(NodeId id) const { return graph_[id].size >= largeFrom_; }
  [[nodiscard]] bool hasTerms(NodeId id) const { return !computation_.weights[id].empty(); }

  /// A small node counts if it reads a large one, which the CPU would else have to compute for it.
  void findExpandable() {
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (live_[id] && graph_[id].op != nullptr)
        largeFrom_ = std::clamp<std::size_t>(graph_[id].size / 32, largeFrom_, alwaysLarge);
    }
    std::map<const ops::Op*, bool> printable;
    std::vector<bool> readsRows(graph_.end());
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!live_[id]) continue;
      graph_.forEachInput(id, [&](NodeId input) { readsRows[id] = readsRows[id] || readsRows[input]; });
      const ops::Op* op = graph_[id].op;
      if (op == nullptr || !(readsRows[id] || isLarge(id))) continue;
      const auto [known, isNew] = printable.try_emplace(op);
      if (isNew) known->second = Expansion::takesBlock(*op) || isPrintable(*op);
      readsRows[id] = expandable_[id] = known->second;
    }
  }

  /// Those of expandable rows, such as terms with a common factor. There is one launch for a gradient, so no
  /// stage may wait for one.
  void findSums() {
    std::vector<bool> isAwaited(graph_.end());
    for (NodeId id = graph_.end() - 1; id > 0; --id) {
      if (!live_[id]) continue;
      isSummed_[id] =
          !isAwaited[id] && graph_[id].op == &ops::op<"sum">() && graph_.operands(id)[0].size >= largeFrom_;
      if (isAwaited[id] || expandable_[id] || isSummed_[id])
        graph_.forEachInput(id, [&](NodeId input) { isAwaited[input] = true; });
    }
  }

  void note(const ir::Check& check) {
    const NodeId id = check.cells.first.node();
    if (!expandable_[id] || check.signal != ir::Check::Signal::None) return keepOnCpu(id);
    std::vector<bool>& rows = unchecked_[id][boundsOf(check)];
    rows.resize(graph_[id].size);
    std::fill_n(rows.begin() + check.cells.first.element(), check.cells.size, true);
  }

  [[nodiscard]] bool isTaken(const ir::Check& check) const {
    const NodeId id = check.cells.first.node();
    if (!expandable_[id] || check.signal != ir::Check::Signal::None) return false;
    const auto first = unchecked_.at(id).at(boundsOf(check)).begin() + check.cells.first.element();
    return std::find(first, first + check.cells.size, true) == first + check.cells.size;
  }

  void keepOnCpu(NodeId id) {
    if (isOnCpu_[id] || isSummed_[id]) return;
    isOnCpu_[id] = true;
    for (std::vector<NodeId> open{id}; !open.empty();) {
      id = open.back();
      open.pop_back();
      graph_.forEachInput(id, [&](NodeId input) {
        if (isOnCpu_[input] || isSummed_[input]) return;
        open.push_back(input);
        isOnCpu_[input] = true;
      });
    }
  }

  /// Says why once for each place in the program.
  void refuse(NodeId id, std::size_t rows, std::string why) {
    keepOnCpu(id);
    const auto isSame = [&](const Partition::Refusal& one) { return one.origin == graph_[id].origin; };
    if (rows >= largeFrom_ && std::ranges::none_of(found_.refusals, isSame))
      found_.refusals.push_back({rows, graph_[id].origin, std::move(why)});
  }

  void refuseOp(NodeId id) {
    std::size_t rows = graph_[id].size;
    for (const ir::Operand operand : graph_.operands(id)) rows = std::max<std::size_t>(rows, operand.size);
    if (rows < largeFrom_ || Expansion::takesBlock(*graph_[id].op)) return keepOnCpu(id);
    const std::string_view name = graph_[id].op->definition().name;
    refuse(id, isLarge(id) ? graph_[id].size : rows,
           name == "sum" ? "other rows need its sum" : fmt::format("{} cannot be printed as a kernel", name));
  }

  /// The expandable nodes that read each other row by row, the largest first.
  [[nodiscard]] std::vector<std::vector<NodeId>> findFamilies() const {
    std::vector<NodeId> parents(graph_.end());
    std::iota(parents.begin(), parents.end(), 0);
    const auto headOf = [&](NodeId id) {
      while (parents[id] != id) id = parents[id] = parents[parents[id]];
      return id;
    };
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (!expandable_[id]) continue;
      for (const ir::Operand operand : graph_.operands(id)) {
        const NodeId input = operand.first.isReference() ? operand.first.node() : 0;
        if (expandable_[input] && operand.size == graph_[id].size && operand.size == graph_[input].size)
          parents[headOf(input)] = id;
      }
    }
    std::map<std::pair<std::size_t, NodeId>, std::vector<NodeId>, std::greater<>> byHead;
    for (NodeId id = 1; id < graph_.end(); ++id) {
      if (expandable_[id]) byHead[{graph_[id].size, headOf(id)}].push_back(id);
    }
    std::vector<std::vector<NodeId>> families;
    for (auto& [head, family] : byHead) families.push_back(std::move(family));
    return families;
  }

  /// Marks the rows of the node that have a term or a check which no stage has taken. False if there are
  /// none.
  bool markOpenRows(NodeId id, std::vector<bool>& isOpen) {
    bool isAny = false;
    const auto mark = [&](const auto& duties) {
      for (std::size_t row = 0; row < duties.size(); ++row) {
        if (duties[row] != 0) isOpen[row] = isAny = true;
      }
    };
    mark(computation_.weights[id]);
    for (const auto& [bounds, rows] : unchecked_[id]) mark(rows);
    return isAny;
  }

  void place(const std::vector<NodeId>& family, bool needsTerms) {
    std::vector<bool> isOpen(graph_[family[0]].size);
    std::vector<NodeId> roots;
    for (const NodeId id : family) {
      if (!isOnCpu_[id] && markOpenRows(id, isOpen)) roots.push_back(id);
    }
    if (roots.empty() ||
        (needsTerms && std::ranges::none_of(roots, [this](NodeId id) { return hasTerms(id); })))
      return;
    Rows rows;
    for (Index row = 0; row < isOpen.size(); ++row) {
      if (isOpen[row]) rows.push_back(row);
    }
    place(roots, std::move(rows));
  }

  /// The device gets all of the rows or none.
  void place(const std::vector<NodeId>& roots, Rows rows) {
    const std::size_t count = rows.size();
    std::deque<Expansion> parts;
    const char* why = expand(roots, std::move(rows), parts);
    if (why == nullptr) why = objectionTo(parts);
    if (why == nullptr) {
      for (Expansion& part : parts) take(part);
      return;
    }
    isSummed_[roots[0]] = false;
    refuse(roots.back(), count, why);
    for (const NodeId root : roots) keepOnCpu(root);
  }

  /// These two return why the rows stay on the CPU, or null.
  const char* expand(const std::vector<NodeId>& roots, Rows rows, std::deque<Expansion>& parts) {
    // A program that is unrolled has a family for each row, and few of them are worth trying.
    if (found_.stages.size() + parts.size() == mostStages || ++attempts_ > 4 * mostStages)
      return "the program has too many different stages";
    try {
      parts.emplace_back(graph_, expandable_, roots, std::move(rows));
    } catch (Expansion::Mixed& mixed) {
      for (Rows& part : mixed.parts) {
        if (const char* why = expand(roots, std::move(part), parts)) return why;
      }
    } catch (const Expansion::TooLong&) {
      return "its kernel would be too long";
    }
    return nullptr;
  }

  [[nodiscard]] const char* objectionTo(const std::deque<Expansion>& parts) const {
    bool sparesCpu = false;
    for (const Expansion& part : parts) {
      if (isMostlyCopying(part.stage)) return "copying what it reads would take longer than computing it";
      for (const Expansion::Instance& one : part.instances)
        sparesCpu = sparesCpu || (isLarge(one.node) && !isOnCpu_[one.node]);
    }
    return sparesCpu ? nullptr : "the CPU has to compute its rows anyway";
  }

  void take(Expansion& expansion) {
    Stage& stage = expansion.stage;
    // Moves the duties of an instance's rows into a step, if it has any.
    const auto claim = [&stage](auto& duties, const Rows& rows) {
      if (duties.empty()) return Stage::none;
      std::vector<double> taken(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        taken[i] = duties[rows[i]];
        duties[rows[i]] = 0;
      }
      return std::ranges::count(taken, 0.0) == std::ssize(taken) ? Stage::none
                                                                 : stage.addNumbers(std::move(taken));
    };
    for (const auto& [id, rows, step] : expansion.instances) {
      if (std::vector<double>& weights = computation_.weights[id]; stage.sum == 0) {
        const Index weight = claim(weights, *rows);
        stage.steps[step].weight = weight;
        if (std::ranges::count(weights, 0.0) == std::ssize(weights)) weights = std::vector<double>();
      }
      for (auto& [bounds, isUnchecked] : unchecked_[id]) {
        if (const Index mask = claim(isUnchecked, *rows); mask != Stage::none) {
          stage.steps[step].checks.push_back(
              {std::bit_cast<double>(bounds.first), std::bit_cast<double>(bounds.second), mask});
        }
      }
    }
    for (const ir::Cell input : stage.inputs) {
      if (input.isReference()) keepOnCpu(input.node());
    }
    found_.stages.push_back(std::move(stage));
  }

  ir::Computation& computation_;
  const ir::Graph& graph_;
  std::vector<bool> live_;
  std::vector<bool> expandable_;
  std::vector<bool> isOnCpu_;   ///< Whatever the device does, the CPU computes the node too.
  std::vector<bool> isSummed_;  ///< It is a sum that the device is to find.
  std::map<NodeId, Unchecked> unchecked_;
  std::size_t largeFrom_ = fewestRows;
  std::size_t attempts_ = 0;
  Partition found_;
};

}  // namespace

Partition partition(ir::Computation& computation) {
  return Partitioner(computation).run();
}

}  // namespace credence::exec::opencl
