#include "core/sweep/search/pruner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {
namespace {

namespace fs = std::filesystem;

// A board is a folder of empty files called TRIAL=NUMBER, so that one listing reads them all. Each rung has
// one for its losses, and this one has the last steps of the trials that are done.
constexpr std::string_view lengthsBoard = "lengths";

/// The share of a trial's length near which the default first rung lies. Keeping one in three from there
/// takes 7/27 of all steps; one rung later it takes 5/9, and each rung earlier saves little and loses slow
/// starters.
constexpr double usualGrace = 1.0 / 9;

void erase(const fs::path& board, std::uint64_t trial) {
  for (const fs::path& file : listFolder(board)) {
    if (file.filename().string().starts_with(fmt::format("{}=", trial))) removePath(file);
  }
}

}  // namespace

bool Pruner::allows(const Json& report, Json& metrics) {
  const Pruning& pruning = plan_.pruning.value();
  const Objective& objective = plan_.objectives.front();
  if (const Json* value = findPath(report, objective.metric); value == nullptr || value->is_null())
    return true;
  ++reports_;
  const Json* counted = findPath(metrics, pruning.step);
  const double step = pruning.step.empty() ? reports_
                      : counted != nullptr ? numberOf(*counted).value_or(0)
                                           : 0;
  if (!std::isfinite(step)) return true;
  step_ = step;
  if (step < stepOf(nextRung_)) return true;
  // A report that is past several rungs stands for the last of them.
  while (stepOf(nextRung_) <= step) ++nextRung_;
  const int rung = nextRung_ - 1;
  const double reported = objective.lossIn(report);
  const double loss = std::isfinite(reported) ? reported : HUGE_VAL;
  const std::vector<double> others = othersIn(std::to_string(rung));
  post(std::to_string(rung), loss);
  const auto better =
      std::ranges::count_if(others, [loss](double other) { return other < loss || loss == HUGE_VAL; });
  const double places = std::max(1.0, std::floor(static_cast<double>(others.size() + 1) / pruning.reduction));
  if (static_cast<double>(better) < places || !isJudgedAt(rung)) return true;
  metrics[prunedAtMetric] = stepOf(rung);
  return false;
}

void Pruner::finish() const {
  if (step_ > 0) post(lengthsBoard, step_);
}

void Pruner::withdraw() const {
  if (!isFolder(folder_ / files::rungs)) return;
  for (const fs::path& board : listFolder(folder_ / files::rungs)) {
    if (isFolder(board)) erase(board, trial_);
  }
}

double Pruner::stepOf(int rung) const {
  const Pruning& pruning = plan_.pruning.value();
  return pruning.grace.value_or(1) * std::pow(pruning.reduction, rung);
}

/// Not where this report may be the trial's last, nor before the default first rung.
bool Pruner::isJudgedAt(int rung) const {
  const Pruning& pruning = plan_.pruning.value();
  std::vector<double> lengths = pruning.last ? std::vector{*pruning.last} : othersIn(lengthsBoard);
  if (lengths.empty() || std::ranges::count(lengths, step_) > 0) return false;
  std::ranges::sort(lengths);
  const double length = lengths[lengths.size() / 2];
  return step_ < length &&
         (pruning.grace || stepOf(rung) * std::sqrt(pruning.reduction) >= usualGrace * length);
}

std::vector<double> Pruner::othersIn(std::string_view board) const {
  const fs::path folder = folder_ / files::rungs / board;
  std::vector<double> values;
  if (!isFolder(folder)) return values;
  for (const fs::path& file : listFolder(folder)) {
    const std::string name = file.filename().string();
    const std::optional<double> value = parseDouble(name.substr(name.find('=') + 1));
    if (value && !name.starts_with('.') && !name.starts_with(fmt::format("{}=", trial_)))
      values.push_back(*value);
  }
  return values;
}

void Pruner::post(std::string_view board, double value) const {
  const fs::path folder = folder_ / files::rungs / board;
  createFolder(folder);
  erase(folder, trial_);  // Of an attempt that was stopped.
  replaceFile(folder / fmt::format("{}={}", trial_, formatExact(value)), "");
}

}  // namespace credence::sweep
