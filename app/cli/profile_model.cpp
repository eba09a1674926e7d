#include <fmt/core.h>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "core/base/files.h"
#include "core/base/text/display.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/profile/model_profile.h"
#include "core/profile/notation.h"
#include "core/profile/profile_file.h"
#include "core/run/named_files.h"

namespace credence::cli {
namespace {

using TextTable = std::vector<std::vector<std::string>>;
using profile::formatSeconds;
using profile::formatShare;

/// Smaller shares are left to the JSON.
constexpr double leastShown = 0.001;

std::string toText(const profile::ModelProfile& result) {
  const auto timeOf = [&](double share) { return formatSeconds(share * result.gradientSeconds); };
  TextTable lines{{"LINE  CODE", "SHARE", "TIME"}};
  for (const profile::LineCost& line : result.lines) {
    if (line.share >= leastShown)
      lines.push_back({fmt::format("{:4}  {}", line.line, printable(line.text, 80)), formatShare(line.share),
                       timeOf(line.share)});
  }
  if (result.otherShare >= leastShown)
    lines.push_back(
        {"      (work that belongs to no line)", formatShare(result.otherShare), timeOf(result.otherShare)});
  TextTable ops{{"OP", "SHARE", "TIME"}};
  for (const profile::OpCost& op : result.ops) {
    if (op.share >= leastShown) ops.push_back({op.name, formatShare(op.share), timeOf(op.share)});
  }

  std::string text = alignedTable(TextTable{{"Gradient", timeOf(1)},
                                            {"Writing a draw", formatSeconds(result.drawSeconds)},
                                            {"Preparation", formatSeconds(result.preparationSeconds)},
                                            {"Parameters", std::to_string(result.dimension)},
                                            {"Device", result.device}});
  if (lines.size() > 1) text += '\n' + alignedTable(lines) + '\n' + alignedTable(ops);
  if (!result.loops.empty()) text += '\n';
  for (const profile::LoopNote& loop : result.loops)
    text += fmt::format("The loop at line {} is {}. {}\n", loop.line,
                        loop.isCompiled     ? "compiled"
                        : loop.isVectorised ? "vectorised"
                                            : "not vectorised",
                        loop.explanation);
  for (const std::string& note : result.notes) text += '\n' + note + '\n';
  return text + '\n' + result.checkVerdict + '\n';
}

class ProfileModel final : public Command {
public:
  ProfileModel() : Command("profile model", "Show where a model's gradient takes its time, and check it") {}

  void declare(Options& options) override {
    declareInputs(options, files_);
    options.add("--at", "FILE", pointFile_,
                "Measure at this unconstrained vector, a JSON list [a random one]");
    options.add("--seconds", "X", request_.seconds, "Time gradients for about this long [0.5]");
    options.add("--seed", "N", request_.options.seed, "Seed the point and transformed data [0]");
    declareDevice(options, request_.options.device, "Where large likelihoods run");
    options.add("-o,--output", "FILE", output_,
                "Also save the profile: as CSV if the name ends in .csv, else as JSON");
    options.flag("--overwrite", overwrite_, "Replace the output if it exists");
  }

  ExitStatus run(const Context& context) override {
    if (!(request_.seconds > 0 && request_.seconds <= 10))
      throw UsageError("--seconds must be above 0 and at most 10");
    const auto read = [this] {
      formats::Paths files = run::filesBehind(files_);
      if (pointFile_) files.push_back(*pointFile_);
      return files;
    };
    std::optional<formats::Destination> output;
    if (output_) output.emplace(*output_, formats::Replacing{overwrite_, read});
    const run::Inputs inputs = run::loadInputs(files_, {.stop = context.stop});
    for (const std::string& warning : inputs.warnings) printWarning(warning);
    if (pointFile_) request_.point = readPoint(*pointFile_);
    request_.options.stop = context.stop;

    const profile::ModelProfile result = profile::profileModel(inputs.program, inputs.data, request_);
    if (output)
      output->writeBytes(profile::namesCsv(output->name()) ? profile::toCsv(result)
                                                           : profile::toJson(result));
    printResult(context.json ? profile::toJson(result) : toText(result));
    if (!result.check.passes()) printWarning("the gradient disagrees with differences");
    return ExitStatus::Success;
  }

private:
  static std::vector<double> readPoint(const std::filesystem::path& file) {
    array::DataArray point = formats::parseStanValue(readText(file), "the point", file.string());
    if (point.values.empty() || point.shape.empty() || point.shape.back() != point.values.size())
      throw Error(fmt::format("{}: expected one point, as a list of numbers", file.string()));
    return std::move(point.values);
  }

  run::InputFiles files_;
  profile::ModelRequest request_;
  std::optional<std::filesystem::path> pointFile_;
  std::optional<std::filesystem::path> output_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> makeProfileModel() {
  return std::make_unique<ProfileModel>();
}

}  // namespace credence::cli
