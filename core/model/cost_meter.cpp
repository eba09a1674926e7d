#include "core/model/cost_meter.h"

#include <fmt/core.h>

#include <chrono>
#include <map>

#include "core/base/timing.h"
#include "core/exec/opencl/partition.h"
#include "core/exec/workspace.h"
#include "core/model/prepared_model.h"

namespace credence::model {
namespace {

using Form = exec::Plan::Instruction::Form;

double secondsOf(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Charges the time since the last instruction to the one that has just run.
class Stopwatch {
public:
  struct Account {
    double seconds = 0;  ///< In the present round.
    std::size_t readings = 0;
    double least = std::numeric_limits<double>::infinity();  ///< Per gradient, over the rounds.
  };

  void start() { last_ = Clock::now(); }

  void charge(const exec::Plan::Instruction& instruction) {
    const Clock::time_point now = Clock::now();
    Account& account = accounts[&instruction];
    account.seconds += secondsOf(now - last_);
    ++account.readings;
    start();
  }

  void endRound(std::size_t gradients, double secondsPerReading) {
    for (auto& [instruction, account] : accounts) {
      const double net = account.seconds - secondsPerReading * static_cast<double>(account.readings);
      account = {.least = std::min(account.least, std::max(net, 0.0) / static_cast<double>(gradients))};
    }
  }

  std::unordered_map<const exec::Plan::Instruction*, Account> accounts;

private:
  Clock::time_point last_;
};

}  // namespace

struct CostMeter::State {
  State(const PreparedModel& model, std::span<const double> at)
      : isTracedPerPoint(!model.densityPlan),
        point(at.begin(), at.end()),
        gradient(at.size()),
        traced(model.trace(isTracedPerPoint ? std::optional(at) : std::nullopt)),
        plan(std::make_shared<exec::Plan>(exec::makePlan(
            traced.density, {model.options.passes.tile, model.options.passes.native, !isTracedPerPoint}))),
        workspace(plan) {
    const PreparedModel::DrawPlans& draws = model.drawPlans();
    for (const interpret::LoopReport& loop : draws.loops) {
      if (!std::ranges::count(traced.loops, loop.span.begin, [](const auto& one) { return one.span.begin; }))
        traced.loops.push_back(loop);
    }
    if (device::resolve(model.options.device) != device::cpu) noteDevice(model);
    if (isTracedPerPoint) {
      note(model.openDecision,
           "a parameter decides a size, a range or an order, so the program is traced again whenever that "
           "changes. Where you can, base these on data.");
    }
    if (traced.prints || (workspace.target(point, gradient, true) && workspace.wouldPrint()))
      note(0, "The log density prints at this point, so each gradient also runs the interpreter.");
    if (draws.quantities && !draws.quantities->printChecks.empty()) {
      exec::Workspace quantities(draws.quantities);
      std::vector<double> draw(model.drawSize);
      if (quantities.outputs(point, draw) && quantities.wouldPrint())
        note(0, "Generated quantities print at this point, so the draw also runs the interpreter.");
    }
    if (const auto& why = draws.whyInterpreted) {
      note(why->span.begin, "generated quantities are interpreted, apart from their long loops, because " +
                                why->message + ".");
    }
  }

  void noteDevice(const PreparedModel& model) {
    const DeviceUse& use = model.deviceUse;
    for (const LargeStage& stage : use.stages) {
      const std::string rows = fmt::format("a stage of {} row{}", stage.rows, stage.rows == 1 ? "" : "s");
      note(stage.offset, stage.whyOnCpu.empty()
                             ? fmt::format("{} runs on {}.", rows, use.name)
                             : fmt::format("{} stays on the CPU, because {}.", rows, stage.whyOnCpu));
    }
    if (use.name != device::cpu) {
      note(0, fmt::format("The gradient was timed on {}, and the shares of its lines on the CPU alone.",
                          use.name));
    } else if (use.stages.empty()) {
      note(0, fmt::format("Nothing runs on {}, because {}.", model.options.device,
                          isTracedPerPoint ? "the program has no plan that holds for all points"
                                           : fmt::format("no stage has {} rows", exec::opencl::fewestRows)));
    }
  }

  void note(ir::Origin origin, std::string message) {
    fallbacks.emplace_back().span = {origin, origin + 1};
    fallbacks.back().message = std::move(message);
  }

  void evaluate() { workspace.target(point, gradient, true); }

  void book(ir::NodeId id, std::string_view op, std::size_t rows, double seconds) {
    const auto add = [&](ir::Origin origin, double share) {
      OpCost& cost = costs[{origin, op}];
      cost = {origin, std::string(op),
              cost.rows + static_cast<std::size_t>(share * static_cast<double>(rows)),
              cost.seconds + share * seconds};
    };
    const ir::Computation& density = traced.density;
    const auto mixed = density.mixedOrigins.find(id);
    if (mixed == density.mixedOrigins.end()) return add(density.graph[id].origin, 1);
    for (const auto& [origin, count] : mixed->second)
      add(origin, static_cast<double>(count) / density.graph[id].size);
  }

  void bookScalars(double seconds) {
    const ir::Graph& graph = traced.density.graph;
    const auto weightOf = [&](ir::NodeId id) {
      return exec::nanosecondsOf(graph, id, exec::Placement::Mode::Scalars);
    };
    double total = 0;
    for (const ir::NodeId id : plan->scalarNodes) total += weightOf(id);
    for (const ir::NodeId id : plan->scalarNodes)
      book(id, graph[id].op->definition().name, graph[id].size, seconds * weightOf(id) / total);
    if (plan->scalarNodes.empty()) book(graph.end() - 1, "target", 1, seconds);
  }

  void bookInstruction(const exec::Plan::Instruction& instruction, double seconds) {
    if (instruction.form == Form::Scalars) return bookScalars(seconds);
    const ir::Node& node = traced.density.graph[instruction.node];
    std::string_view name = instruction.form == Form::Check ? "check" : "gather";
    if (instruction.op != nullptr) name = instruction.op == node.op ? node.op->definition().name : "target";
    book(instruction.node, name, node.size, seconds);
  }

  bool isTracedPerPoint;
  std::vector<double> point;
  std::vector<double> gradient;
  PreparedModel::Traced traced;
  std::shared_ptr<const exec::Plan> plan;
  exec::Workspace workspace;
  std::vector<lang::Diagnostic> fallbacks;
  std::map<std::pair<ir::Origin, std::string_view>, OpCost> costs;
};

CostMeter::CostMeter(const Model& model, std::span<const double> point)
    : state_(std::make_unique<State>(*model.prepared_, point)) {}

CostMeter::~CostMeter() = default;

std::span<const interpret::LoopReport> CostMeter::loops() const {
  return state_->traced.loops;
}

std::span<const lang::Diagnostic> CostMeter::fallbacks() const {
  return state_->fallbacks;
}

std::vector<OpCost> CostMeter::measure(double seconds) {
  constexpr int rounds = 10;
  State& state = *state_;
  const double gradientSeconds = timeOf([&] { state.evaluate(); }, seconds / 4);
  const double secondsPerReading = timeOf([] { Clock::now(); }, seconds / 100);

  Stopwatch stopwatch;
  state.workspace.observer = [&](const exec::Plan::Instruction& instruction) {
    stopwatch.charge(instruction);
  };
  for (int round = 0; round < rounds; ++round) {
    const Clock::time_point start = Clock::now();
    std::size_t gradients = 0;
    do {
      stopwatch.start();
      state.evaluate();
      ++gradients;
    } while (secondsOf(Clock::now() - start) < seconds / 2 / rounds);
    stopwatch.endRound(gradients, secondsPerReading);
  }
  state.workspace.observer = nullptr;

  double total = 0;
  for (const auto& [instruction, account] : stopwatch.accounts) total += account.least;
  state.costs.clear();
  for (const auto& [instruction, account] : stopwatch.accounts)
    state.bookInstruction(*instruction, total > 0 ? account.least / total * gradientSeconds : 0);
  std::vector<OpCost> costs;
  for (auto& [key, cost] : state.costs) costs.push_back(std::move(cost));
  return costs;
}

}  // namespace credence::model
