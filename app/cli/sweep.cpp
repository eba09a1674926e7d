#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/console.h"
#include "app/cli/placement_options.h"
#include "app/cli/sweep_report.h"
#include "app/cli/table_options.h"
#include "core/base/text/display.h"
#include "core/sweep/results/export.h"
#include "core/sweep/results/trial_table.h"
#include "core/sweep/trials/model_trial.h"
#include "core/sweep/trials/worker.h"

namespace credence::cli {
namespace {

namespace fs = std::filesystem;
using sweep::Placement;

class Plan final : public Command {
public:
  Plan() : Command("sweep plan", "Count a spec's trials and list the first, without running any") {}

  void declare(Options& options) override {
    options.argument("SPEC", file_, "A sweep's spec, in JSON");
    options.add("--limit", "N", limit_, "Trials to list (default 1000)");
    options.add("--from", "N", first_, "The first trial to list, counted from 0");
  }

  ExitStatus run(const Context& context) override {
    const auto spec = sweep::Spec::parse(sweep::readSpecText(file_), file_.string());
    for (const std::string& warning : spec.warnings()) printWarning(warning);
    const std::uint64_t first = std::min(first_, spec.firstGuided());
    const std::uint64_t end = first + std::min(limit_, spec.firstGuided() - first);
    bool isRead = true;
    const auto print = [&isRead](std::string_view text) { isRead = printResult(text); };
    formats::JsonListWriter list({{"count", spec.count()}, {"warnings", spec.warnings()}}, "trials", print);
    std::string text;
    for (std::uint64_t index = first; index < end && isRead; ++index) {
      if (context.stop.stop_requested()) throw Cancelled();
      const sweep::Variant variant = spec.variant(index);
      if (context.json) {
        list.add(
            formats::dumpJson({{"id", spec.id(index)}, {"tag", variant.tag()}, {"config", *variant.config}}));
      } else {
        text += fmt::format("{}  {}\n", spec.id(index), printable(variant.tag(), 1000));
        if (text.size() < 65536) continue;
        print(text);
        text.clear();
      }
    }
    if (context.json) {
      list.finish();
    } else {
      if (spec.firstGuided() < spec.count())
        text += fmt::format("From trial {} on, the search chooses by the results.\n", spec.firstGuided());
      print(text + fmt::format("{} trial{} in all.\n", spec.count(), spec.count() == 1 ? "" : "s"));
    }
    return ExitStatus::Success;
  }

private:
  fs::path file_;
  std::uint64_t limit_ = 1000;
  std::uint64_t first_ = 0;
};

class Run final : public Command {
public:
  Run() : Command("sweep run", "Run a spec's trials into a sweep folder") {}

  void declare(Options& options) override {
    options.argument("SPEC", request_.specFile, "A sweep's spec, in JSON");
    options.add("-o,--output", "DIR", request_.folder, "The sweep folder to create").required = true;
    options.flag("--overwrite", request_.overwrite, "Replace a sweep that is already there");
    placement_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    placement_.applyTo(request_.placement);
    return watchSweep(context, request_.folder, placement_.detaches,
                      [this](const sweep::Control& control) { return sweep::startSweep(request_, control); });
  }

private:
  sweep::NewSweep request_;
  PlacementOptions placement_;
};

class Resume final : public Command {
public:
  Resume() : Command("sweep resume", "Continue a stopped or killed sweep, or attach to its Slurm jobs") {}

  void declare(Options& options) override {
    options.argument("DIR", folder_, "A sweep folder");
    options.flag("--retry-failed", retries_, "Run the failed trials again too");
    placement_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    const sweep::Resumption resumption{retries_,
                                       [this](Placement& placement) { placement_.applyTo(placement); }};
    return watchSweep(context, folder_, placement_.detaches, [&](const sweep::Control& control) {
      return sweep::resumeSweep(folder_, resumption, control);
    });
  }

private:
  fs::path folder_;
  bool retries_ = false;
  PlacementOptions placement_;
};

class Results final : public Command {
public:
  Results() : Command("sweep results", "Print a sweep's trials, also while it runs") {}

  void declare(Options& options) override {
    options.argument("DIR", folder_, "A sweep folder");
    options.flag("--csv", isCsv_, "Print every column of the trials that have begun, as CSV");
    table_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    if (isCsv_ && context.json) throw UsageError("give --csv or --json, not both");
    table_.check(context, {folder_});
    if (isCsv_ && table_.isUsed()) throw UsageError("--csv takes no other option; use --format csv");
    if (context.json) {
      sweep::writeJson(folder_, {}, printResult);
    } else if (isCsv_ || table_.isUsed()) {
      const auto results = sweep::ResultsFollower(folder_).poll(context.stop);
      for (const std::string& warning : results->warnings) printWarning(warning);
      isCsv_ ? sweep::writeCsv(*results, results->rows, printResult)
             : table_.deliver(sweep::trialTable(*results, results->rows));
    } else {
      printResult(describeSweep(folder_, SIZE_MAX));
    }
    return ExitStatus::Success;
  }

private:
  fs::path folder_;
  bool isCsv_ = false;
  TableOptions table_;
};

class Draws final : public Command {
public:
  Draws() : Command("sweep draws", "Make the draws of a model trial again, and keep them as a run") {}

  void declare(Options& options) override {
    options.argument("DIR", folder_, "A sweep folder");
    options.argument("TRIAL", trial_, "The trial's id or number");
  }

  ExitStatus run(const Context& context) override {
    const std::string run = sweep::recoverDraws(folder_, trial_, context.stop).string();
    printResult(context.json ? jsonLine({{"output", run}}) : fmt::format("The draws are in {}.\n", run));
    return ExitStatus::Success;
  }

private:
  fs::path folder_;
  std::string trial_;
};

class Worker final : public Command {
public:
  Worker() : Command("sweep worker", "Run trials for a scheduler, which starts this command itself") {}

  void declare(Options& options) override {
    options.argument("DIR", folder_, "A sweep folder");
    options.add("--threads", "N", threads_, "For each model trial");
    options.add("--array", "NAME", array_, "The Slurm job array that this is a task of");
    options.add("--task", "N", task_, "Its position in that array");
  }

  ExitStatus run(const Context& context) override {
    if (array_.empty()) {
      sweep::serveTrials(folder_, threads_, context.stop, [] { printResult("\n"); });
    } else {
      sweep::runArrayTask(folder_, array_, task_, context.stop);
    }
    return ExitStatus::Success;
  }

private:
  fs::path folder_;
  std::size_t threads_ = 1;
  std::string array_;
  std::size_t task_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeSweepPlan() {
  return std::make_unique<Plan>();
}

std::unique_ptr<Command> makeSweepRun() {
  return std::make_unique<Run>();
}

std::unique_ptr<Command> makeSweepResume() {
  return std::make_unique<Resume>();
}

std::unique_ptr<Command> makeSweepResults() {
  return std::make_unique<Results>();
}

std::unique_ptr<Command> makeSweepDraws() {
  return std::make_unique<Draws>();
}

std::unique_ptr<Command> makeSweepWorker() {
  return std::make_unique<Worker>();
}

}  // namespace credence::cli
