#include "core/exec/plan.h"

#include <limits>
#include <map>

#include "core/base/error.h"
#include "core/exec/scalar_code.h"
#include "core/exec/windows.h"
#include "core/simd/lanes.h"

namespace credence::exec {
namespace {

using ir::Cell;
using ir::Node;
using ir::NodeId;
using Form = Plan::Instruction::Form;
using Mode = Placement::Mode;

/// Below this mean length, runs cost more than a slot per row.
constexpr std::size_t shortestMeanRun = 8;
/// Up to this many terms or checks of one node are left to the scalar code.
constexpr std::size_t fewCells = 16;

std::uint32_t narrow(std::size_t index) {
  if (index > std::numeric_limits<std::uint32_t>::max())
    throw Error("the log density needs more than 2^32 intermediate values, which is the limit");
  return static_cast<std::uint32_t>(index);
}

double nanosecondsOfAll(const ir::Graph& graph, std::span<const Placement> placements,
                        const Windows& windows) {
  double total = 0;
  for (NodeId id = ir::Graph::parameterNode; id < graph.end(); ++id) {
    const auto window = windows.byGather.find(id);
    const std::size_t inherited = window != windows.byGather.end() ? window->second.inherited : 0;
    total += nanosecondsOf(graph, id, placements[id].mode) *
             (inherited > 0 ? 1 - static_cast<double>(inherited) / graph[id].size : 1);
  }
  return total;
}

class Planner {
public:
  Planner(const ir::Computation& computation, const PlanOptions& options)
      : computation_(computation),
        graph_(computation.graph),
        options_(options),
        placements_(placeNodes(computation, options)),
        windows_(findWindows(graph_, placements_)),
        places_(graph_.end()) {}

  Plan run() && {
    plan_.dimension = graph_.dimension();
    plan_.constant = computation_.constant;
    plan_.slotCount = plan_.dimension;
    places_[ir::Graph::parameterNode] = {.size = narrow(plan_.dimension)};
    plan_.estimatedNanoseconds = nanosecondsOfAll(graph_, placements_, windows_);
    std::map<NodeId, std::vector<NodeId>> stages;
    for (NodeId id = ir::Graph::parameterNode; id < graph_.end(); ++id) {
      if (placements_[id].mode == Mode::Tiled) {
        stages[placements_[id].stage].push_back(id);
      } else if (placements_[id].mode != Mode::Unused) {
        addWhole(id);
        addTermsOfWhole(id);
      }
    }
    addWholeChecks();
    for (const auto& [last, nodes] : stages) addStage(nodes);
    for (const Cell cell : computation_.outputs) plan_.outputs.push_back(slotOf(cell));

    plan_.constants.resize(plan_.constants.size() + simd::maxLanes);
    plan_.firstTileSlot = plan_.slotCount = simd::padded(plan_.slotCount);
    for (const Plan::Stage& stage : plan_.stages)
      plan_.slotCount = std::max(plan_.slotCount, plan_.firstTileSlot + stage.tileSlots);
    plan_.slotCount += simd::maxLanes;
    if (plan_.scalarNodes.empty() && scalarWork_.terms.empty() && scalarWork_.checks.empty())
      return std::move(plan_);
    if (plan_.slotCount > ScalarCode::mostSlots)
      return makePlan(computation_, {.tile = options_.tile, .hasScalarCode = false});
    plan_.scalarCode = std::make_shared<ScalarCode>(computation_, plan_, scalarWork_, options_.isNative);
    return std::move(plan_);
  }

private:
  SlotIndex slotOf(Cell cell) {
    if (cell.isReference()) return narrow(places_[cell.node()].offset + cell.element());
    const auto [preset, isNew] = presets_.try_emplace(cell.bits(), narrow(plan_.slotCount));
    if (isNew) plan_.presets.emplace_back(narrow(plan_.slotCount++), cell.number());
    return preset->second;
  }

  Plan::Place addConstant(std::span<const double> numbers) {
    if (numbers.size() > 1) plan_.constants.resize(simd::padded(plan_.constants.size()));
    const Plan::Place place{
        .offset = plan_.constants.size(), .size = narrow(numbers.size()), .isConstant = true};
    plan_.constants.insert(plan_.constants.end(), numbers.begin(), numbers.end());
    return place;
  }

  Plan::Place placeOf(ir::Operand operand) {
    if (!operand.first.isReference()) return addConstant({ir::numbersOf(&operand.first), 1});
    Plan::Place place = places_[operand.first.node()];
    place.offset += operand.first.element();
    place.size = operand.size;
    return place;
  }

  void addWhole(NodeId id) {
    const Node& node = graph_[id];
    if (node.form == Node::Form::Parameters) return;
    if (node.form == Node::Form::Constant) {
      places_[id] = addConstant({ir::numbersOf(graph_.cells(id).data()), node.size});
      return;
    }
    if (placements_[id].mode == Mode::Scalars) {
      plan_.scalarNodes.push_back(id);
      places_[id] = {.offset = plan_.slotCount, .size = node.size};
      if (placements_[id].needsSlots) plan_.slotCount += node.size;
      return;
    }
    if (const auto window = windows_.byGather.find(id); window != windows_.byGather.end())
      return addWindow(id, window->second);
    places_[id] = {.offset = addSlots(node.size), .size = node.size};
    plan_.instructions.push_back(instructionFor(id));
  }

  /// Kernels write whole packs.
  std::size_t addSlots(std::size_t count) {
    const std::size_t first = simd::padded(plan_.slotCount);
    plan_.slotCount = first + simd::padded(count);
    return first;
  }

  void addWindow(NodeId id, const Windows::Window& window) {
    if (window.inherited == 0) stripOffsets_.push_back(addSlots(windows_.strips[window.strip].size()));
    places_[id] = {.offset = stripOffsets_[window.strip] + window.start, .size = graph_[id].size};
    const ir::Cells added = graph_.cells(id).subspan(window.inherited);
    if (added.empty()) return;
    Plan::Instruction instruction{
        .hasAdjoint = placements_[id].hasAdjoint,
        .result = {.offset = places_[id].offset + window.inherited, .size = narrow(added.size())},
        .node = id};
    addGather(added, instruction);
    plan_.instructions.push_back(instruction);
  }

  [[nodiscard]] bool suitsScalarCode(NodeId id, std::size_t cells) const {
    return placements_[id].mode == Mode::Scalars || (options_.hasScalarCode && cells <= fewCells);
  }

  Plan::Instruction instructionFor(NodeId id) {
    const Node& node = graph_[id];
    Plan::Instruction instruction{
        .hasAdjoint = placements_[id].hasAdjoint, .op = node.op, .result = places_[id], .node = id};
    if (node.form == Node::Form::Gather) {
      addGather(graph_.cells(id), instruction);
      return instruction;
    }
    const Form blockForm = placements_[id].mode == Mode::Tiled ? Form::BlockRows : Form::Block;
    instruction.form = node.op->isElementwise() ? Form::Elementwise : blockForm;
    instruction.first = plan_.places.size();
    for (const ir::Operand operand : graph_.operands(id)) plan_.places.push_back(placeOf(operand));
    instruction.last = plan_.places.size();
    return instruction;
  }

  void addGather(ir::Cells cells, Plan::Instruction& instruction) {
    std::vector<SlotIndex> slots;
    for (const Cell cell : cells) slots.push_back(slotOf(cell));
    std::vector<Plan::Run> runs;
    std::vector<std::uint32_t> firstRuns;
    for (std::size_t row = 0; row < slots.size(); ++row) {
      if (row % Plan::tileGrain == 0) {
        firstRuns.push_back(narrow(plan_.runs.size() + runs.size()));
      } else {
        Plan::Run& run = runs.back();
        if (run.length == 1) run.repeats = slots[row] == run.slot;
        if (slots[row] == run.slot + (run.repeats ? 0 : run.length)) {
          ++run.length;
          continue;
        }
      }
      runs.push_back({slots[row], 1, false});
    }
    const bool byRuns = runs.size() * shortestMeanRun <= slots.size();
    instruction.form = byRuns ? Form::GatherRuns : Form::GatherSlots;
    instruction.first = plan_.sources.size();
    const std::vector<std::uint32_t>& sources = byRuns ? firstRuns : slots;
    plan_.sources.insert(plan_.sources.end(), sources.begin(), sources.end());
    if (byRuns) plan_.runs.insert(plan_.runs.end(), runs.begin(), runs.end());
  }

  /// Turns an elementwise instruction, whose places are the last so far, into terms of the target.
  Plan::Instruction asTerm(Plan::Instruction instruction, std::span<const double> weights) {
    const bool areEqual = std::ranges::all_of(weights, [&](double weight) { return weight == weights[0]; });
    plan_.places.push_back(addConstant(areEqual ? weights.first(1) : weights));
    instruction.form = Form::Term;
    instruction.hasAdjoint = false;
    return instruction;
  }

  Plan::Instruction termOf(NodeId id, Plan::Place rows, std::span<const double> weights) {
    plan_.places.push_back(rows);
    return asTerm({.op = &ops::op<"identity">(),
                   .first = plan_.places.size() - 1,
                   .last = plan_.places.size(),
                   .node = id},
                  weights);
  }

  void addTermsOfWhole(NodeId id) {
    const std::vector<double>& weights = computation_.weights[id];
    const auto isTerm = [](double weight) { return weight != 0; };
    const auto count = static_cast<std::size_t>(std::ranges::count_if(weights, isTerm));
    if (count > 0 && !suitsScalarCode(id, count)) {
      const auto first = std::ranges::find_if(weights, isTerm);
      const std::span<const double> span(first,
                                         std::find_if(weights.rbegin(), weights.rend(), isTerm).base());
      const Plan::Place rows = placeOf({Cell(id, first - weights.begin()), narrow(span.size())});
      plan_.stages.push_back({{termOf(id, rows, span)}, span.size(), span.size(), 0});
      return;
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (isTerm(weights[i])) scalarWork_.terms.emplace_back(Cell(id, i), weights[i]);
    }
  }

  void addWholeChecks() {
    for (const ir::Check& check : computation_.checks) {
      const NodeId id = check.cells.first.node();
      if (placements_[id].mode == Mode::Tiled) {
        tiledChecks_.emplace(id, check);
        continue;
      }
      if (check.signal == ir::Check::Signal::None && suitsScalarCode(id, check.cells.size)) {
        scalarWork_.checks.push_back(check);
        continue;
      }
      const Plan::Check placed{slotOf(check.cells.first), check.cells.size, check.lower, check.upper};
      (check.signal == ir::Check::Signal::Print ? plan_.printChecks : plan_.checks).push_back(placed);
      if (check.signal == ir::Check::Signal::Fault) plan_.faultChecks.push_back(placed);
    }
    plan_.wholeCheckCount = plan_.checks.size();
  }

  void addStage(const std::vector<NodeId>& nodes) {
    // With values and adjoints, six tiles of 256 rows take three quarters of a 32 kB cache.
    Plan::Stage stage{.instructions = {}, .rows = graph_[nodes[0]].size};
    stage.tileRows = std::min(stage.rows, nodes.size() <= 7 ? 2 * Plan::tileGrain : Plan::tileGrain);
    for (const NodeId id : nodes) {
      const std::vector<double>& weights = computation_.weights[id];
      if (!placements_[id].isRead && graph_[id].op->isElementwise()) {
        stage.instructions.push_back(asTerm(instructionFor(id), weights));
        continue;
      }
      places_[id] = {.offset = stage.tileSlots, .size = graph_[id].size, .isTile = true};
      stage.tileSlots += simd::padded(stage.tileRows);
      stage.instructions.push_back(instructionFor(id));
      const auto [first, last] = tiledChecks_.equal_range(id);
      for (auto entry = first; entry != last; ++entry) {
        stage.instructions.push_back(
            {.form = Form::Check, .result = places_[id], .first = plan_.checks.size(), .node = id});
        plan_.checks.push_back({0, 0, entry->second.lower, entry->second.upper});
      }
      if (!weights.empty()) stage.instructions.push_back(termOf(id, places_[id], weights));
    }
    plan_.stages.push_back(std::move(stage));
  }

  const ir::Computation& computation_;
  const ir::Graph& graph_;
  PlanOptions options_;
  std::vector<Placement> placements_;
  Windows windows_;
  std::vector<std::size_t> stripOffsets_;
  std::vector<Plan::Place> places_;  ///< By node.
  std::unordered_map<std::uint64_t, SlotIndex> presets_;
  std::multimap<NodeId, ir::Check> tiledChecks_;
  ScalarCode::Work scalarWork_{placements_, places_};
  Plan plan_;
};

}  // namespace

bool isRowByRow(const Plan& plan, std::size_t rows) {
  if (!plan.instructions.empty() || plan.scalarCode || plan.stages.size() != 1 || plan.stages[0].rows != rows)
    return false;
  const std::vector<Plan::Instruction>& all = plan.stages[0].instructions;
  const auto isOfRows = [&](const Plan::Instruction& one) {
    return one.form == (&one == &all.back() ? Form::Term : Form::Elementwise);
  };
  return std::ranges::all_of(all, isOfRows) &&
         std::ranges::all_of(plan.places, [rows](const Plan::Place& place) {
           return place.isConstant ? place.size == 1
                                   : place.size == rows && (place.isTile || place.offset % rows == 0);
         });
}

Plan makePlan(const ir::Computation& computation, PlanOptions options) {
  return Planner(computation, options).run();
}

double estimateNanoseconds(const ir::Computation& computation) {
  const std::vector<Placement> placements = placeNodes(computation, {});
  return nanosecondsOfAll(computation.graph, placements, findWindows(computation.graph, placements));
}

}  // namespace credence::exec
