#include <fmt/core.h>

#include "app/cli/console.h"
#include "app/cli/model_options.h"
#include "core/formats/json/json_text.h"

namespace credence::cli {
namespace {

class Check final : public Command {
public:
  Check() : Command("check", "Check a program, and its data if any is given") {}

  void declare(Options& options) override {
    declareInputs(options, files_);
    engine_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    const run::Inputs inputs = run::loadInputs(files_);
    for (const std::string& warning : inputs.warnings) printWarning(warning);
    const bool hasData = !files_.data.empty() || !files_.assignments.empty();
    std::optional<graph::Model> model;
    if (hasData || engine_.showGraph || run::dataNames(*inputs.program).empty()) {
      model = engine_.prepare(inputs, context);
    }
    printResult(context.json ? asJson(inputs, model) : asText(model));
    return ExitStatus::Success;
  }

private:
  [[nodiscard]] std::string asText(const std::optional<graph::Model>& model) const {
    const std::string program = files_.program.string();
    if (!model) return program + " is a valid program. Give --data to check its data too.\n";
    return fmt::format("{}{} is ready to sample, with {} unconstrained parameter{}.\n",
                       engine_.showGraph ? model->describeGraph() : "", program, model->dimension(),
                       model->dimension() == 1 ? "" : "s");
  }

  [[nodiscard]] std::string asJson(const run::Inputs& inputs,
                                   const std::optional<graph::Model>& model) const {
    std::string text =
        fmt::format(R"({{"ok": true, "dim": {}, "warnings": {})",
                    model ? std::to_string(model->dimension()) : "null", jsonList(inputs.warnings));
    if (model && engine_.showGraph) text += ", \"graph\": " + formats::jsonString(model->describeGraph());
    return text + "}\n";
  }

  run::InputFiles files_;
  EngineOptions engine_;
};

}  // namespace

std::unique_ptr<Command> makeCheck() {
  return std::make_unique<Check>();
}

}  // namespace credence::cli
