#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/cli/placement_options.h"
#include "app/cli/sweep_report.h"
#include "core/run/named_files.h"
#include "core/run/settings.h"
#include "core/sweep/spec/outline.h"

namespace credence::cli {
namespace {

namespace fs = std::filesystem;
using sweep::Json;

constexpr std::uint64_t mostSimulations = 1'000'000;

Json absolutePaths(const std::vector<fs::path>& paths) {
  Json list = Json::array();
  for (const fs::path& path : paths) list.push_back(fs::absolute(path).string());
  return list;
}

class Calibrate final : public Command {
public:
  Calibrate() : Command("calibrate", "Check that fits recover parameters that were drawn from the prior") {}

  void declare(Options& options) override {
    options.argument("MODEL", files_.program, "The Stan program that simulates, and by default is fitted");
    options.add("--data", "FILE", files_.data,
                "As for sample; its observed values are replaced; may be repeated");
    options.add({"--set", "NAME=JSON", "Set one data variable, over any file; may be repeated",
                 [this](const std::string& text) { assign(text); }, true});
    options.add("--include-path", "DIR", files_.includePaths,
                "A folder in which #include looks; may be repeated");
    options.add("--fit", "OTHER_MODEL", fit_, "Fit this program to the simulated data");
    options.add("--simulations", "N", simulations_, "Data sets to simulate and fit (default 500)");
    options.add("-o,--output", "DIR", request_.folder, "The sweep folder to create").required = true;
    options.flag("--overwrite", request_.overwrite, "Replace a sweep that is already there");
    options.add("--var", "NAME", variables_,
                "Rank this variable (default: parameters and transformed parameters); takes * and ?; may be "
                "repeated");
    options.add("--observed", "NAME", observed_, "As for sample; may be repeated");
    options.add("--seed", "N", seed_, "The same seed gives the same simulations (default: a new one)");
    for (std::string key : {"method", "chains", "warmup", "adaptation", "target_accept", "max_depth"}) {
      const auto take = [this, key](const std::string& text) {
        space_["sampler"][key] = sweep::parseTypedValue(text);
      };
      std::ranges::replace(key, '_', '-');
      options.add({"--" + key, "VALUE",
                   key == "chains" ? "For each fit (default 2)" : "For each fit, as for sample", take});
    }
    options.add({"--no-reparameterise", "", "As for sample",
                 [this](const std::string&) { space_["sampler"]["reparameterise"] = false; }});
    placement_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    if (simulations_ == 0 || simulations_ > mostSimulations)
      throw UsageError("--simulations must be between 1 and " + std::to_string(mostSimulations));
    Json calibration = Json::object();
    if (!fit_.empty()) calibration["fit"] = fs::absolute(fit_).string();
    if (!observed_.empty()) calibration["observed"] = observed_;
    Json runnable{{"model", fs::absolute(files_.program).string()}, {"data", absolutePaths(files_.data)}};
    if (!files_.includePaths.empty()) runnable["include_paths"] = absolutePaths(files_.includePaths);
    if (!variables_.empty()) runnable["quantities"] = variables_;
    runnable["calibrate"] = std::move(calibration);
    request_.text = sweep::spellIndented(
        {{"run", std::move(runnable)}, {"space", space_}, {"num_samples", simulations_}, {"seed", seed_}});
    request_.namedFiles = run::filesBehind(files_);
    if (!fit_.empty()) request_.namedFiles.push_back(fit_);
    placement_.applyTo(request_.placement);
    return watchSweep(context, request_.folder, placement_.detaches,
                      [this](const sweep::Control& control) { return sweep::startSweep(request_, control); });
  }

private:
  void assign(const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0) throw UsageError("expected NAME=JSON, such as N=10");
    space_["data"][text.substr(0, equals)] = sweep::parseTypedValue(text.substr(equals + 1));
  }

  run::InputFiles files_;
  fs::path fit_;
  std::uint64_t simulations_ = 500;
  std::uint64_t seed_ = run::freshSeed();
  std::vector<std::string> variables_;
  std::vector<std::string> observed_;
  Json space_ = Json::object();
  sweep::NewSweep request_;
  PlacementOptions placement_;
};

}  // namespace

std::unique_ptr<Command> makeCalibrate() {
  return std::make_unique<Calibrate>();
}

}  // namespace credence::cli
