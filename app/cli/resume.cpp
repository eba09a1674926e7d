#include "app/cli/run_report.h"

namespace credence::cli {
namespace {

class Resume final : public Command {
public:
  Resume() : Command("resume", "Continue a stopped or killed run, or extend a finished one") {}

  void declare(Options& options) override {
    options.argument("RUN", folder_, "A run folder");
    options.add("--draws", "TOTAL", draws_, "Draws per chain, counting those already made");
    declareThreads(options, threads_);
  }

  ExitStatus run(const Context& context) override {
    if (draws_ == 0U) throw UsageError("--draws must be at least 1");
    return watchRun(context, threads_,
                    [this](const run::Control& control) { return run::resumeRun(folder_, draws_, control); });
  }

private:
  std::filesystem::path folder_;
  std::optional<std::size_t> draws_;
  std::size_t threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeResume() {
  return std::make_unique<Resume>();
}

}  // namespace credence::cli
