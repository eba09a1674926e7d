#include "core/sweep/spec/search_plan.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace credence::sweep {
namespace {

using namespace std::string_view_literals;

constexpr std::array objectiveKeys{"metric"sv, "mode"sv, "error"sv};
constexpr std::array modes{"min"sv, "max"sv};
constexpr std::array pruningKeys{"method"sv, "step"sv, "grace"sv, "reduction"sv, "max_step"sv};
constexpr std::array pruningMethods{"asha"sv};

double above(const Field& field, int least) {
  if (field.finite() <= least) field.failExpecting("a number above " + std::to_string(least));
  return field.finite();
}

Objective readObjective(const Field& field) {
  field.allowOnly(objectiveKeys);
  Objective objective{field["metric"].text(), field["mode"].among(modes) == 1};
  const std::string& metric = objective.metric;
  objective.error =
      metric.ends_with("/mean") ? metric.substr(0, metric.size() - 4) + "mcse" : metric + "_mcse";
  if (const Field error = field["error"]) objective.error = error.text();
  return objective;
}

std::vector<Objective> readObjectives(const Field& field) {
  std::vector<Objective> objectives;
  for (const Field& each : field.value->is_array() ? field.entries() : std::vector{field})
    objectives.push_back(readObjective(each));
  if (objectives.empty() || objectives.size() > 2) field.failExpecting("one objective, or a list of two");
  return objectives;
}

Pruning readPruning(const Field& field) {
  field.allowOnly(pruningKeys);
  static_cast<void>(field["method"].among(pruningMethods));
  Pruning pruning;
  if (const Field step = field["step"]) pruning.step = step.text();
  // Without one, the pruner goes by the length of a trial.
  if (field["grace"]) pruning.grace = above(field["grace"], 0);
  if (const Field reduction = field["reduction"]) pruning.reduction = reduction.finite();
  if (pruning.reduction < 1.5) field["reduction"].failExpecting("1.5 or more");
  if (const Field last = field["max_step"]) pruning.last = above(last, 0);
  return pruning;
}

}  // namespace

double Objective::lossIn(const Json& metrics) const {
  const Json* value = findPath(metrics, metric);
  return lossOf(value != nullptr ? numberOf(*value).value_or(NAN) : NAN);
}

SearchPlan readSearchPlan(const Field& spec) {
  SearchPlan plan;
  for (const std::string_view key : {"objective", "search", "pruning", "time_budget", "patience"}) {
    if (spec[key] && !spec.path.empty())
      spec[key].fail("it applies to a whole sweep, so not to one of a list of specs");
  }
  if (const Field objective = spec["objective"]) plan.objectives = readObjectives(objective);
  const auto requireObjective = [&plan](const Field& field) {
    if (plan.objectives.empty())
      field.fail(R"(it needs an objective, as in {"metric": "loss", "mode": "min"})");
  };
  if (const Field search = spec["search"]) {
    plan.method = static_cast<SearchPlan::Method>(search.among(SearchPlan::methodNames));
    if (plan.isGuided()) requireObjective(search);
  }
  if (const Field pruning = spec["pruning"]) {
    requireObjective(pruning);
    if (plan.objectives.size() > 1) pruning.fail("it needs one objective, and there are two");
    if (spec["run"] && !spec["run"]["command"])
      pruning.fail("only a command reports as it goes, so a model cannot be pruned");
    plan.pruning = readPruning(pruning);
  }
  if (const Field budget = spec["time_budget"]) plan.timeBudget = above(budget, 0);
  if (const Field patience = spec["patience"]) {
    requireObjective(patience);
    if ((plan.patience = patience.count()) == 0U) patience.failExpecting("at least 1");
  }
  return plan;
}

}  // namespace credence::sweep
