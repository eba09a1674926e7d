#include "app/cli/run_report.h"

namespace credence::cli {
namespace {

class Resume final : public Command {
public:
  Resume() : Command("resume", "Continue a stopped or killed run, or extend a finished one") {}

  void declare(Options& options) override {
    options.argument("RUN", folder_, "A run folder");
    options.add("--draws", "TOTAL", draws_, "Draws per chain, counting those already made");
    declareGoal(options, goal_);
    declareThreads(options, threads_);
    declareDevice(options, device_, "Where to go on, if not on the run's own device");
  }

  ExitStatus run(const Context& context) override {
    if (draws_ == 0U) throw UsageError("--draws must be at least 1");
    requireUsable({.goal = goal_});
    const auto goal = goal_.isSet() ? std::optional(goal_) : std::nullopt;
    return watchRun(context, threads_, [&](const run::Control& control) {
      return run::resumeRun(folder_, draws_, control, goal,
                            device_.empty() ? std::nullopt : std::optional(device_));
    });
  }

private:
  std::filesystem::path folder_;
  std::optional<std::size_t> draws_;
  run::Goal goal_;
  std::string device_;
  std::size_t threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeResume() {
  return std::make_unique<Resume>();
}

}  // namespace credence::cli
