#include "ui/trace/trace_facts.h"

#include <QDateTime>
#include <QHash>
#include <QLocale>

#include "core/analysis/derived.h"
#include "core/base/files.h"
#include "core/base/text/lists.h"
#include "core/run/binding/recipe.h"
#include "core/run/folder/run_info.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// The files that the data came from, whatever named them, and then the values that were typed.
QStringList originsOf(const run::RunInfo& run) {
  const run::Recipe recipe = run::readRecipe(run.folder).value_or(run::Recipe());
  QStringList origins;
  for (const auto& [variable, file] : recipe.files) origins << fromUtf8(file);
  origins.removeDuplicates();
  for (const auto& [variable, value] : recipe.typed) origins << fromUtf8(variable + " = " + value);
  if (!origins.isEmpty()) return origins;
  for (const std::filesystem::path& file : run.dataFiles) origins << fromPath(file.filename());
  return origins;
}

TraceFacts factsOf(const run::RunInfo& run) {
  const run::Settings& settings = run.settings;
  const infer::SamplerOptions& sampler = settings.sampler;
  const QStringList files = originsOf(run);
  QStringList stepSizes;
  for (const run::ChainProgress& chain : run.progress.chains) stepSizes << formatNumber(chain.stepSize);
  QStringList options;
  for (const std::string& argument : run::toArguments(settings)) options << fromUtf8(argument);
  const run::Seconds& seconds = run.progress.seconds;
  TraceFacts facts{
      {{QObject::tr("Program"), fromPath(run.programFile.filename())},
       {QObject::tr("Data"), files.isEmpty() ? QObject::tr("none") : files.join(", ")},
       {QObject::tr("Started"), QDateTime::fromMSecsSinceEpoch(run.started).toString("yyyy-MM-dd HH:mm")},
       {QObject::tr("Method"), fromUtf8(run::nameOf(settings.method))},
       {QObject::tr("Chains"), formatCount(settings.chains)},
       {QObject::tr("Draws"), formatCount(settings.draws)},
       {QObject::tr("Seed"), QString::number(settings.seed)}},
      fromUtf8(readText(run.folder / run::files::program))};
  if (settings.isNuts()) {
    facts.settings.append({{QObject::tr("Warm-up"), formatCount(sampler.warmup)},
                           {QObject::tr("Thinning"), formatCount(settings.thin)},
                           {QObject::tr("Adaptation"), fromUtf8(infer::adaptationNames.at(
                                                           static_cast<std::size_t>(sampler.adaptation)))},
                           {QObject::tr("Target acceptance"), QLocale().toString(sampler.targetAcceptance)},
                           {QObject::tr("Maximum depth"), QString::number(sampler.maxDepth)},
                           {QObject::tr("Step sizes"), stepSizes.join(", ")}});
    for (const std::string& sentence : run.progress.reparameterised)
      facts.settings.append({QObject::tr("Reparameterised"), fromUtf8(sentence)});
  }
  facts.settings.append(
      {{QObject::tr("Device"), fromUtf8(join(run.devices, ", then "))},
       {QObject::tr("Time"), formatDuration(seconds.prepare + seconds.warmup + seconds.sampling)},
       {QObject::tr("Options"), options.join(' ')},
       {QObject::tr("Credence"), fromUtf8(run.credenceVersion)}});
  return facts;
}

}  // namespace

TraceFacts readFacts(const trace::Trace& trace, const run::RunInfo* run) {
  constexpr qsizetype longestValue = 2000;
  TraceFacts facts = run != nullptr ? factsOf(*run) : TraceFacts();
  if (const auto derived = trace.attributes.find(analysis::derivedAttribute);
      derived != trace.attributes.end())
    facts.settings.append({QObject::tr("Derived quantities"), fromUtf8(derived->second)});
  if (run != nullptr) return facts;
  for (const auto& [name, value] : trace.attributes) {
    if (name == trace::programAttribute) {
      facts.program = fromUtf8(value);
    } else if (name != analysis::derivedAttribute) {
      facts.settings.append({fromUtf8(name), fromUtf8(value).left(longestValue)});
    }
  }
  QStringList groups;
  for (const trace::Group& group : trace.groups) groups << fromUtf8(group.name);
  facts.settings.append({QObject::tr("Groups"), groups.join(", ")});
  return facts;
}

QList<std::pair<QString, QString>> describeChecks(const stats::Assessment& assessment) {
  const stats::SamplerChecks& sampler = assessment.sampler;
  QList<std::pair<QString, QString>> lines;
  for (const auto& [title, count] : {std::pair(QObject::tr("Divergences"), sampler.divergences),
                                     {QObject::tr("At the depth limit"), sampler.atMaxDepth}}) {
    if (count)
      lines.append(
          {title, QObject::tr("%1 of %2").arg(formatCount(*count), formatCount(sampler.transitions))});
  }
  QStringList fractions;
  for (const auto& chain : sampler.energies) fractions << formatNumber(chain.bfmi, 2);
  if (!fractions.isEmpty()) lines.append({QObject::tr("E-BFMI by chain"), fractions.join(", ")});
  if (const auto& loo = assessment.loo) {
    lines.append({QObject::tr("LOO elpd"), formatNumber(loo->elpd, 4) + " ± " + formatNumber(loo->se, 2)});
    lines.append({QObject::tr("Effective parameters"), formatNumber(loo->p)});
    lines.append(
        {QObject::tr("Largest Pareto k"),
         QObject::tr("%1 (limit %2)").arg(formatNumber(loo->maxK, 2), formatNumber(loo->highestGoodK, 2))});
  }
  return lines;
}

QString explainFact(const QString& name) {
  const QHash<QString, QString> meanings{
      {QObject::tr("Target acceptance"),
       QObject::tr("Warm-up tunes the step size to it. Higher means smaller steps.")},
      {QObject::tr("Maximum depth"), QObject::tr("A transition takes at most 2 to this power of steps.")},
      {QObject::tr("Divergences"),
       QObject::tr(
           "Transitions that met curvature too sharp for the step size. Even a few can bias the draws.")},
      {QObject::tr("At the depth limit"),
       QObject::tr("Transitions that were cut short. They cost efficiency, not correctness.")},
      {QObject::tr("E-BFMI by chain"), QObject::tr("How freely a chain moves between levels of energy. A low "
                                                   "value points to heavy tails or a funnel.")},
      {QObject::tr("LOO elpd"), QObject::tr("How well each observation is predicted from the others, with "
                                            "its standard error. Higher is better.")},
      {QObject::tr("Effective parameters"),
       QObject::tr("Far above the model's own count, it points to a poor fit.")},
      {QObject::tr("Largest Pareto k"),
       QObject::tr("Above the limit, which is lower for fewer draws, an observation has too much influence "
                   "for LOO to be relied on.")}};
  return meanings.value(name);
}

QString describeSize(const stats::Summary& summary) {
  return formatCount(summary.chains, QObject::tr("chain"), QObject::tr("chains")) + " × " +
         formatCount(summary.draws, QObject::tr("draw"), QObject::tr("draws")) +
         (summary.isPrior ? QObject::tr(" from the prior") : QString());
}

}  // namespace credence::ui
