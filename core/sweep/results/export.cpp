#include "core/sweep/results/export.h"

#include <map>
#include <nlohmann/json.hpp>

#include "core/formats/tables/csv/csv_text.h"
#include "core/sweep/calibration/report.h"
#include "core/sweep/results/findings.h"

namespace credence::sweep {
namespace {

struct Line {
  TrialStatus status = TrialStatus::Pending;
  std::string text{};
};

Line lineOf(const Trial& trial) {
  Line line{trial.status, formatTrial(trial)};
  line.text.shrink_to_fit();
  return line;
}

void addLeaders(const Results& results, Json& head) {
  const Leaders leaders = leadersOf(results, results.rows);
  const auto idsOf = [&results](const Rows& rows) {
    Json ids = Json::array();
    for (const auto& row : rows) ids.push_back(results.spec->id(row->index));
    return ids;
  };
  head["headline"] = describeFindings(results);
  head["best"] = leaders.front.empty() ? Json() : idsOf(leaders.front).front();
  head["best_error"] = leaders.error ? Json(*leaders.error) : Json();
  head["rivals"] = idsOf(leaders.rivals);
  if (results.spec->search().objectives.size() > 1) head["pareto"] = idsOf(leaders.front);
}

void addCalibration(const Results& results, Json& head) {
  const CalibrationReport report = judgeCalibration(results, results.rows);
  for (const std::string& warning : report.warnings) head["warnings"].push_back(warning);
  head["headline"] = report.headline;
  Json& rows = head["rows"] = Json::array();
  for (const CalibrationReport::Row& row : report.rows) {
    rows.push_back({{"label", row.label},
                    {"calibrated", row.isCalibrated()},
                    {"deviation", row.excess},
                    {"reading", row.isCalibrated() ? Json() : Json(row.reading)}});
  }
}

}  // namespace

std::string headingOf(const Results& results, std::size_t position) {
  using Role = Column::Role;
  const Column& column = results.columns[position];
  const bool isOwnName =
      column.name == "trial" || column.name == "id" || column.name == "status" || column.name == "error";
  if (column.role == Role::Parameter &&
      (isOwnName || column.name == "seconds" || results.find(column.name, Role::Metric))) {
    return "config/" + column.name;
  }
  return column.role == Role::Metric && isOwnName ? "metrics/" + column.name : column.name;
}

void writeJson(const std::filesystem::path& folder, const std::function<bool(std::uint64_t index)>& includes,
               const TextSink& write) {
  const SweepInfo sweep = readSweep(folder);
  const Spec spec = readSpecOf(sweep);
  const std::vector<Trial> delivered = readInbox(folder, spec);
  std::map<std::uint64_t, Line> lines;
  JournalPosition position;
  readJournal(folder, spec, position, [&lines](const Trial& trial) { lines[trial.index] = lineOf(trial); });
  const auto overlay = [&lines](const Trial& trial) {
    Line& line = lines[trial.index];
    if (supersedes(trial.status, line.status)) line = lineOf(trial);
  };
  for (const std::uint64_t index : sweep.running) overlay(plannedTrial(spec, index, statusOfStarted(sweep)));
  for (const Trial& trial : delivered) overlay(trial);

  std::map<TrialStatus, std::uint64_t> counts;
  for (const auto& [index, line] : lines) ++counts[line.status];
  std::vector<std::string> warnings;
  if (position.damagedLines > 0) warnings.push_back(describeDamage(position));
  Json head{{"status", toString(sweep.status)},
            {"output", folder.string()},
            {"count", sweep.count},
            {"done", counts[TrialStatus::Done]},
            {"failed", counts[TrialStatus::Failed]},
            {"pruned", counts[TrialStatus::Pruned]},
            {"note", sweep.note},
            {"warnings", warnings}};
  if (spec.isCalibration()) addCalibration(*ResultsFollower(folder).poll(), head);
  if (!spec.search().objectives.empty()) addLeaders(*ResultsFollower(folder).poll(), head);
  formats::JsonListWriter list(std::move(head), "trials", write);
  // Only so many trials that have not begun are listed, since a grid may have a billion.
  const std::uint64_t mostPending = includes || sweep.status == Status::Finished ? 0 : 100'000;
  std::uint64_t next = 0;
  std::uint64_t pending = 0;
  const auto addPendingBefore = [&](std::uint64_t end) {
    for (; next < end && pending < mostPending; ++next, ++pending)
      list.add(formatTrial(plannedTrial(spec, next)));
  };
  for (const auto& [index, line] : lines) {
    addPendingBefore(index);
    if (!includes || includes(index)) list.add(line.text);
    next = index + 1;
  }
  addPendingBefore(spec.count());
  list.finish();
}

void writeCsv(const Results& results, std::span<const std::shared_ptr<const Row>> rows,
              const TextSink& write) {
  const std::vector<std::size_t> order = results.readingOrder(true);
  std::string text = "id";
  for (const std::size_t position : order) formats::appendCsvText(text += ',', headingOf(results, position));
  for (const std::shared_ptr<const Row>& row : rows) {
    text.append("\n").append(results.spec->id(row->index));
    for (const std::size_t position : order) {
      const Cell cell = (*row)[position];
      text += ',';
      if (cell.isNumber()) {
        text += cell.exactText();
      } else if (cell.text != nullptr) {
        formats::appendCsvText(text, *cell.text);
      }
    }
    if (text.size() > 65536) {
      write(text);
      text.clear();
    }
  }
  write(text + "\n");
}

}  // namespace credence::sweep
