#include "app/cli/command.h"

namespace credence::cli {

std::vector<std::unique_ptr<Command>> makeCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make : {makeFormula,
                          makeCheck,
                          makeLogDensity,
                          makeSample,
                          makeOptimize,
                          makeStop,
                          makeResume,
                          makeSummary,
                          makeLoo,
                          makePredict,
                          makeEffects,
                          makeContrasts,
                          makeMarginalEffects,
                          makeExplainedVariance,
                          makeSensitivity,
                          makeCalibrate,
                          makeShow,
                          makeConvert,
                          makeSweepPlan,
                          makeSweepRun,
                          makeSweepResume,
                          makeSweepResults,
                          makeSweepDraws,
                          makeSweepWorker,
                          makeProfileDistributions,
                          makeProfileModel,
                          makeDevices})
    commands.push_back(make());
  return commands;
}

}  // namespace credence::cli
