#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/output/destination.h"
#include "core/profile/notation.h"
#include "core/profile/profile_file.h"

namespace credence::cli {
namespace {

using TextTable = std::vector<std::vector<std::string>>;
using profile::DistributionProfile;
using profile::formatSeconds;
using profile::Row;
using profile::Task;

std::string cellOf(const Row& row, Task task, const DistributionProfile* baseline) {
  const profile::Timing& timing = row.of(task);
  if (baseline == nullptr)
    return fmt::format("{} {:>5}", formatSeconds(timing.least), profile::formatSpread(timing.spread()));
  const std::optional<double> ratio = profile::speedUp(row, task, *baseline);
  return fmt::format("{} {:>12}", formatSeconds(timing.least), ratio ? profile::formatSpeedUp(*ratio) : "-");
}

std::string timesOf(const DistributionProfile& result, const DistributionProfile* baseline) {
  TextTable table{{"DISTRIBUTION"}};
  for (const std::size_t size : result.batchSizes()) {
    table[0].push_back(fmt::format("SAMPLE (N={})", size));
    table[0].push_back(fmt::format("LOG_PROB (N={})", size));
  }
  for (const Row& row : result.rows) {
    if (table.back()[0] != row.distribution) table.push_back({row.distribution});
    for (const Task task : profile::tasks) table.back().push_back(cellOf(row, task, baseline));
  }
  return alignedTable(table);
}

std::string stagesOf(const Row& row) {
  TextTable table{{fmt::format("{} (N={})", row.distribution, row.batchSize), "CALLS", "OWN", "CUMULATIVE"}};
  for (const profile::Timing& timing : row.timings) {
    for (const StageTime& stage : timing.stages) {
      table.push_back({std::string(2 * stage.depth, ' ') + stage.name, std::to_string(stage.calls),
                       formatSeconds(stage.ownSeconds), formatSeconds(stage.cumulativeSeconds)});
    }
  }
  return table.size() > 1 ? '\n' + alignedTable(table) : "";
}

std::string toText(const DistributionProfile& result, const DistributionProfile* baseline) {
  std::string text = fmt::format("{}\nThe least of {} {}{}.\n\n{}", result.describeComputer(), result.repeat,
                                 result.repeat == 1 ? "run" : "runs",
                                 baseline == nullptr ? ", and how much longer the slowest took" : "",
                                 timesOf(result, baseline));
  if (const std::string note = result.describeDevice(); !note.empty()) text += '\n' + note + '\n';
  if (baseline != nullptr) text += '\n' + profile::describeComparison(result, *baseline) + '\n';
  for (const Row& row : result.rows) text += stagesOf(row);
  return text;
}

class ProfileDistributions final : public Command {
public:
  ProfileDistributions() : Command("profile distributions", "Time drawing batches and their log densities") {}

  void declare(Options& options) override {
    options.add({"--tool", "NAME", "timeit for times, or breakdown for each inner stage too [timeit]",
                 [this](const std::string& text) {
                   request_.tool = static_cast<profile::Tool>(parseChoice(text, profile::toolNames));
                 }});
    options.add("--dists", "NAME", names_, "These distributions, or all [Pyro's twelve]").takesMany = true;
    options.add("--batch-sizes", "N", sizes_, "Rows in a batch [10000 100000]").takesMany = true;
    options.add("--repeat", "N", request_.repeat, "Time each batch this often [5]");
    options.add("--threads", "N", request_.threads, "Use this many threads, or 0 for all cores [1]");
    options.add("--set", "DIST.PARAMETER=VALUE", assignments_,
                "Change a parameter, as in Normal.scale=2 or 'Poisson.rate=[1, 50]'");
    options.add("--seed", "N", request_.seed, "Seed the draws [0]");
    declareDevice(options, request_.device, "Where the log densities are computed");
    options.add("--compare", "FILE", baseline_, "Show the change from a saved profile");
    options.add("-o,--output", "FILE", output_,
                "Also save the profile: as CSV if the name ends in .csv, else as JSON");
    options.flag("--overwrite", overwrite_, "Replace the output if it exists");
    options.flag("--list", list_, "List the distributions and their parameters, and time nothing");
  }

  ExitStatus run(const Context& context) override {
    if (list_) return list(context);
    completeRequest();
    std::optional<DistributionProfile> baseline;
    if (baseline_) baseline = profile::readProfile(*baseline_);
    std::optional<formats::Destination> output;
    if (output_)
      output.emplace(*output_, formats::Replacing{overwrite_,
                                                  [this] { return formats::Paths{baseline_.value_or("")}; }});

    const WorkOptions work = workWithStatus("Profiling", 0, context.stop);
    const DistributionProfile result = profile::profileDistributions(request_, work);
    showStatus("");
    const DistributionProfile* other = baseline ? &*baseline : nullptr;
    // People keep their table if saving fails, while JSON must be one object or the error.
    if (!context.json) printResult(toText(result, other));
    if (output) output->writeBytes(profile::formatProfile(result, output->name()));
    if (context.json) printResult(profile::toJson(result, other));
    return ExitStatus::Success;
  }

private:
  void completeRequest() {
    try {
      if (!sizes_.empty()) request_.batchSizes.clear();
      for (const std::string& text : sizes_)
        std::ranges::copy(profile::parseBatchSizes(text), std::back_inserter(request_.batchSizes));
      request_.check();
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
    if (!names_.empty()) request_.subjects.clear();
    std::string names = fmt::to_string(fmt::join(names_, " "));
    std::ranges::replace(names, ',', ' ');
    std::istringstream words(names);
    for (std::string name; words >> name;) {
      const auto chosen =
          toLowerAscii(name) == "all" ? profile::allSubjects() : std::span(&profile::findSubject(name), 1);
      request_.subjects.insert(request_.subjects.end(), chosen.begin(), chosen.end());
    }
    for (const std::string& assignment : assignments_) assign(assignment);
  }

  void assign(std::string_view assignment) {
    const std::size_t dot = assignment.find('.');
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos || dot > equals)
      throw UsageError(fmt::format("--set takes DIST.PARAMETER=VALUE, not '{}'", printable(assignment)));
    const std::string& name = profile::findSubject(assignment.substr(0, dot)).name;
    const auto subject = std::ranges::find(request_.subjects, name, &profile::Subject::name);
    if (subject == request_.subjects.end())
      throw UsageError(fmt::format("--set names {}, so add it to --dists", name));
    subject->set(assignment.substr(dot + 1, equals - dot - 1), assignment.substr(equals + 1));
  }

  static ExitStatus list(const Context& context) {
    std::vector<std::string> lines;
    for (const profile::Subject& subject : profile::allSubjects())
      lines.push_back(fmt::format("{}({})", subject.name, subject.describeParameters()));
    printResult(context.json ? jsonLine({{"distributions", lines}})
                             : fmt::format("{}\n", fmt::join(lines, "\n")));
    return ExitStatus::Success;
  }

  profile::Request request_;
  std::vector<std::string> names_;
  std::vector<std::string> sizes_;
  std::vector<std::string> assignments_;
  std::optional<std::filesystem::path> baseline_;
  std::optional<std::filesystem::path> output_;
  bool overwrite_ = false;
  bool list_ = false;
};

}  // namespace

std::unique_ptr<Command> makeProfileDistributions() {
  return std::make_unique<ProfileDistributions>();
}

}  // namespace credence::cli
