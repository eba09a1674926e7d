#include "core/run/target.h"

#include <algorithm>

#include "core/model/device_use.h"
#include "core/model/terms/terms.h"
#include "core/run/flat_directions.h"

namespace credence::run {

model::Model modelOf(const Inputs& inputs, const Settings& settings, model::ModelOptions options) {
  options.seed = settings.seed;
  options.device = settings.device;
  options.jacobian = settings.method != MethodKind::Optimize || settings.jacobian;
  if (settings.priorOnly) options.leftOut = {.observed = settings.observed, .isAll = true};
  // What the program prints while it is being examined belongs to no draw.
  const auto isQuiet = std::make_shared<bool>(false);
  if (options.print && settings.priorOnly) {
    options.print = [isQuiet, print = options.print](std::string_view line) {
      if (!*isQuiet) print(line);
    };
  }
  model::Model model(inputs.program, inputs.data, options);
  if (!settings.priorOnly && (settings.observed.empty() || options.leftOut)) return model;
  const model::Terms terms(model, settings.observed);
  if (!settings.priorOnly) return model;
  terms.requireProperPrior();
  // A program that reads data and has no observations has its likelihood in some other form.
  const auto isContainer = [](const auto& entry) { return entry.second.values.size() > 1; };
  if (terms.observed().empty() && std::ranges::any_of(inputs.data, isContainer))
    throw Error(
        "no term has an observation, so there is nothing for a run of the prior to leave out; sample the "
        "program as it is");
  *isQuiet = true;
  if (options.jacobian) refuseFlatDirections(model, *inputs.program, options.stop);
  *isQuiet = false;
  return model;
}

std::optional<std::string> warnOfIdleDevice(const model::Model& model, const std::string& chosen) {
  if (model.deviceUse().name == device::resolve(chosen)) return std::nullopt;
  return chosen +
         " was not used, since the model has no large stage that it can run. Profiling the model on it says "
         "more.";
}

}  // namespace credence::run
