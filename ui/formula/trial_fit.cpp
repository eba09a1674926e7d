#include "ui/formula/trial_fit.h"

#include <QTemporaryDir>

#include "core/analysis/effects/conditional.h"
#include "core/formats/traces/registry.h"
#include "core/formula/picks.h"
#include "core/run/assessment.h"
#include "core/run/sample.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using analysis::Predictor;

constexpr std::size_t mostRows = 100'000;
/// For one gradient. A fit takes some 200,000 of them, and so a few seconds at most.
constexpr double mostNanoseconds = 40'000;

struct Held {
  QTemporaryDir folder{QDir::temp().filePath("credence-fit-XXXXXX")};
  trace::Trace trace{};
};

std::vector<TrialFit::Plot> plotsOf(const analysis::Regression& regression) {
  const formula::Picks picks =
      formula::picksOf(regression.outline().header.request.formulas.at(0)).value_or(formula::Picks());
  const std::span<const Predictor> all = regression.predictors();
  std::vector<TrialFit::Plot> plots;
  if (std::ranges::any_of(all, &Predictor::isTerm)) {
    plots.push_back({QObject::tr("Effect of each predictor"), "effects"});
    if (!analysis::contrastsOf(regression).empty()) plots.push_back({QObject::tr("Contrasts"), "contrasts"});
    plots.push_back({QObject::tr("Average marginal effects"), "marginal-effects"});
  }
  std::ptrdiff_t leading = 0;
  for (const Predictor& group : all) {
    if (group.kind != Predictor::Kind::Group) continue;
    const QString by = fromUtf8(group.variable->name);
    for (const Predictor& term : all) {
      if (!term.isTerm()) continue;
      const bool varies =
          picks.groups.contains(group.name) && picks.groups.at(group.name).contains(term.name);
      plots.insert(varies ? plots.begin() + leading++ : plots.end(),
                   {QObject::tr("%1 by %2").arg(fromUtf8(term.name), fromUtf8(group.name)),
                    "effects",
                    {.x = fromUtf8(term.variable->name), .by = by}});
    }
    plots.push_back({QObject::tr("Each %1").arg(fromUtf8(group.name)), "effects", {.x = by}});
  }
  plots.push_back({QObject::tr("Predictive check"), "ppc"});
  plots.push_back({QObject::tr("Residuals"), "ppc-residuals"});
  return plots;
}

}  // namespace

run::Settings builderSettings() {
  return {.seed = 1};
}

TrialFit fitIfSmall(const formula::Model& model, const std::stop_token& stop) {
  if (model.rows > mostRows) return {};
  const auto held = std::make_shared<Held>();
  if (!held->folder.isValid())
    throw Error("cannot create a temporary folder: " + held->folder.errorString().toStdString());
  const std::filesystem::path program = toPath(held->folder.filePath("model.stan"));
  formula::saveModel(model, program, {});
  run::NewRun request{.inputs = run::InputFiles{program, {run::bindingsFileOf(program)}},
                      .settings = builderSettings(),
                      .folder = toPath(held->folder.filePath("fit"))};
  const run::Inputs inputs = run::loadInputs(request.inputs, {.stop = stop});
  if (model::Model(inputs.program, inputs.data, {.stop = stop}).estimatedNanoseconds() > mostNanoseconds)
    return {};
  request.loaded = &inputs;
  const run::RunInfo run = run::startRun(request, {.stop = stop});
  if (run.status != run::Status::Finished) throw Cancelled();
  held->trace = formats::openTrace(run.folder);
  const auto fit = std::make_shared<const LazyFit>(run.folder);
  // Not as one list: g++ 12 destroys a nested aggregate twice if a later member throws.
  TrialFit result{
      {.trace = {held, &held->trace}, .name = fromPath(model.bindings.files.at(0).path.stem()), .fit = fit}};
  result.verdict = run::judgeRun(run, {.stop = stop});
  result.plots = plotsOf(*analysis::Regression::require(fit->get(stop), run.folder));
  return result;
}

}  // namespace credence::ui
