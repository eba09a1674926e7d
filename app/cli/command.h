#pragma once

#include <memory>
#include <stop_token>
#include <string_view>
#include <vector>

#include "app/cli/options.h"

namespace credence::cli {

enum class ExitStatus : int { Success = 0, Failure = 1, Usage = 2, Interrupted = 130 };

struct Context {
  bool json = false;       ///< Print one JSON object and nothing else on standard output.
  std::stop_token stop{};  ///< Triggered by SIGINT and SIGTERM.
};

/// One command of credence-cli. To add one, write its file, declare its maker below and list it in
/// commands.cpp.
class Command {
public:
  Command(std::string_view name, std::string_view help) : name_(name), help_(help) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// Binds options to members. --json and --help are added to every command.
  virtual void declare(Options& options) = 0;
  /// An Error that escapes is printed and ends with Failure; UsageError with Usage; Cancelled with
  /// Interrupted.
  virtual ExitStatus run(const Context& context) = 0;

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::string_view help() const { return help_; }

private:
  std::string_view name_;
  std::string_view help_;
};

/// In the order of the help.
std::vector<std::unique_ptr<Command>> makeCommands();

std::unique_ptr<Command> makeCheck();
std::unique_ptr<Command> makeFormula();
std::unique_ptr<Command> makeLogDensity();
std::unique_ptr<Command> makeSummary();
std::unique_ptr<Command> makeLoo();
std::unique_ptr<Command> makeOptimize();
std::unique_ptr<Command> makePredict();
std::unique_ptr<Command> makeEffects();
std::unique_ptr<Command> makeContrasts();
std::unique_ptr<Command> makeMarginalEffects();
std::unique_ptr<Command> makeExplainedVariance();
std::unique_ptr<Command> makeSample();
std::unique_ptr<Command> makeSensitivity();
std::unique_ptr<Command> makeCalibrate();
std::unique_ptr<Command> makeStop();
std::unique_ptr<Command> makeResume();
std::unique_ptr<Command> makeSweepPlan();
std::unique_ptr<Command> makeSweepRun();
std::unique_ptr<Command> makeSweepResume();
std::unique_ptr<Command> makeSweepResults();
std::unique_ptr<Command> makeSweepDraws();
std::unique_ptr<Command> makeSweepWorker();
std::unique_ptr<Command> makeShow();
std::unique_ptr<Command> makeConvert();
std::unique_ptr<Command> makeDevices();
std::unique_ptr<Command> makeProfileDistributions();
std::unique_ptr<Command> makeProfileModel();

}  // namespace credence::cli
