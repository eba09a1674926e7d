#include "app/cli/sweep_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/run_report.h"
#include "core/base/numbers.h"
#include "core/base/platform/this_process.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/sweep/calibration/report.h"
#include "core/sweep/results/export.h"
#include "core/sweep/results/findings.h"
#include "core/sweep/results/verdicts.h"

namespace credence::cli {
namespace {

using sweep::Results;
using sweep::Status;
using sweep::TrialStatus;

constexpr std::size_t mostColumns = 14;
constexpr std::size_t mostFailuresShown = 5;
constexpr std::size_t mostRowsAfterRunning = 30;

std::string show(const sweep::Cell& cell) {
  if (cell.isEmpty()) return "-";
  if (cell.text != nullptr) return printable(*cell.text, 30);
  const std::string exact = formatExact(cell.number);
  const bool isShort = exact.size() <= 6 || exact.find_first_of(".e") == std::string::npos;
  return isShort ? exact : formatSignificant(cell.number, 4);
}

std::string tableOf(const Results& results, std::size_t mostRows) {
  std::vector<std::size_t> order = sweep::leadingColumns(results);
  std::erase(order, sweep::column::error);
  order.resize(std::min(order.size(), mostColumns));
  std::vector<std::vector<std::string>> lines(1);
  for (const std::size_t position : order)
    lines[0].push_back(printable(sweep::headingOf(results, position), 30));
  for (const auto& row : std::span(results.rows).first(std::min(results.rows.size(), mostRows))) {
    std::vector<std::string>& cells = lines.emplace_back();
    for (const std::size_t position : order) cells.push_back(show((*row)[position]));
  }
  const std::size_t more = results.rows.size() + 1 - lines.size();
  return alignedTable(lines) + (more == 0 ? "" : fmt::format("and {} more\n", more));
}

std::string tableOf(const sweep::CalibrationReport& report, std::size_t mostRows) {
  std::vector<std::vector<std::string>> lines{{"quantity", "deviation / band", "reading"}};
  for (const sweep::CalibrationReport::Row& row : report.rows) {
    if (row.isCalibrated() && report.rows.size() > mostRows) continue;
    lines.push_back({printable(row.label), fmt::format("{:.2f}", row.excess),
                     std::string(row.isCalibrated() ? "calibrated" : row.reading)});
  }
  return lines.size() > 1 ? alignedTable(lines) : "";
}

std::string failuresOf(const Results& results) {
  std::string text;
  std::size_t count = 0;
  for (const auto& row : results.rows) {
    if (row->status != TrialStatus::Failed || ++count > mostFailuresShown) continue;
    const std::string reason = (*row)[sweep::column::error].exactText();
    text +=
        fmt::format("Trial {} failed: {}\n", row->index, printable(reason.substr(0, reason.find('\n')), 400));
  }
  return text;
}

std::string progressLine(const sweep::SweepInfo& sweep, std::size_t columns) {
  std::string line = fmt::format("{} of {} trials done", sweep.done, sweep.count);
  if (sweep.failed > 0) line += fmt::format(", {} failed", sweep.failed);
  line += fmt::format(", {} running{}", sweep.running.size(), describeTimeLeft(sweep.secondsLeft));
  if (!sweep.note.empty()) line += "; " + sweep.note;
  return repairUtf8(line.substr(0, columns - 1));
}

std::string nextStep(const sweep::SweepInfo& sweep, const std::string& folder) {
  if (sweep.status != Status::Finished) return "resume " + folder;
  return sweep.failed > 0 ? "resume " + folder + " --retry-failed" : "results " + folder + " --csv";
}

}  // namespace

std::string describeSweep(const std::filesystem::path& folder, std::size_t mostRows) {
  const std::shared_ptr<const Results> results = sweep::ResultsFollower(folder).poll();
  for (const std::string& warning : results->warnings) printWarning(warning);
  const auto countOf = [&results](TrialStatus status) {
    return std::ranges::count(results->rows, status, [](const auto& row) { return row->status; });
  };
  const sweep::SweepInfo& info = results->sweep;
  std::string table;
  std::string doubts;
  if (results->spec->isCalibration()) {
    const sweep::CalibrationReport report = sweep::judgeCalibration(*results, results->rows);
    table = tableOf(report, mostRows);
    doubts = report.headline;
    for (const std::string& warning : report.warnings) doubts += '\n' + warning;
  } else {
    if (!results->rows.empty()) table = tableOf(*results, mostRows);
    doubts = sweep::describeFindings(*results);
    const std::string health = sweep::judgeTrials(*results).headline;
    doubts += (doubts.empty() || health.empty() ? "" : "\n") + health;
  }
  const std::string& remark = info.error.empty() ? info.note : info.error;
  const auto pruned = countOf(TrialStatus::Pruned);
  return (table.empty() ? "" : table + "\n") + failuresOf(*results) +
         fmt::format("{} is {}: {} of {} trials are done{} and {} failed.{}\n", folder.string(),
                     sweep::toString(info.status), countOf(TrialStatus::Done), info.count,
                     pruned > 0 ? fmt::format(", {} pruned", pruned) : "", countOf(TrialStatus::Failed),
                     remark.empty() ? "" : " " + printable(remark, 600)) +
         (doubts.empty() ? "" : doubts + '\n');
}

ExitStatus watchSweep(const Context& context, const std::filesystem::path& folder, bool detaches,
                      const std::function<sweep::SweepInfo(const sweep::Control&)>& work) {
  const auto showProgress = [](const sweep::SweepInfo& sweep) {
    if (const std::size_t columns = platform::terminalWidth()) showStatus(progressLine(sweep, columns));
  };
  const sweep::SweepInfo sweep =
      work({platform::ownProgram(), context.stop, detaches, showProgress, printWarning});
  showStatus("");
  if (context.json) {
    sweep::writeJson(folder, {}, printResult);
  } else {
    printResult(describeSweep(folder, mostRowsAfterRunning) +
                fmt::format("Next: credence-cli sweep {}\n", nextStep(sweep, shellWord(folder.string()))));
  }
  if (sweep.status == Status::Finished && sweep.failed > 0 && sweep.done == 0) {
    printMessage("error: every trial failed");
    return ExitStatus::Failure;
  }
  if (sweep.failed > 0) printWarning(fmt::format("{} of {} trials failed", sweep.failed, sweep.count));
  return sweep.status == Status::Stopped ? ExitStatus::Interrupted : ExitStatus::Success;
}

}  // namespace credence::cli
