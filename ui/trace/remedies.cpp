#include "ui/trace/remedies.h"

#include <QLocale>
#include <QObject>
#include <algorithm>
#include <cmath>

#include "core/run/assessment.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// At least twice the worst ESS so far, since R-hat may ask for more where the ESS suffices.
std::size_t essToReach(const stats::Summary& summary) {
  const std::size_t step = run::raisedEssPerChain * summary.chains;
  double least = stats::undefined;
  for (const stats::SummaryRow& row : summary.rows) {
    if (!row.isConstant) least = std::fmin(least, std::fmin(row.essBulk, row.essTail));
  }
  return step * static_cast<std::size_t>(std::fmax(1, std::ceil(2 * least / static_cast<double>(step))));
}

}  // namespace

std::optional<RunRemedy> remedyFor(stats::Remedy remedy, const run::Settings& settings,
                                   const stats::Summary& summary) {
  RunRemedy result{.settings = settings};
  infer::SamplerOptions& sampler = result.settings.sampler;
  switch (remedy) {
    case stats::Remedy::MoreDraws: {
      const std::size_t ess = std::max(essToReach(summary), run::raisedEssPerChain * settings.chains);
      const std::size_t limit =
          std::min(10 * std::max(settings.draws, run::Settings().draws), run::limits::iterations);
      result.settings.goal = {.ess = static_cast<double>(ess), .mostDraws = limit};
      result.text = QObject::tr("Continue until ESS is %1").arg(formatCount(ess));
      result.continues = true;
      return result;
    }
    case stats::Remedy::HigherAcceptance:
      if (sampler.adaptation == infer::AdaptationKind::None) break;
      sampler.targetAcceptance = run::raisedAcceptance;
      result.text =
          QObject::tr("Run again with acceptance %1").arg(QLocale().toString(run::raisedAcceptance));
      return result;
    case stats::Remedy::GreaterDepth:
      sampler.maxDepth = run::raisedDepth;
      result.text = QObject::tr("Run again with depth %1").arg(sampler.maxDepth);
      return result;
    case stats::Remedy::Reparameterise:
      sampler.reparameterise = true;
      result.text = QObject::tr("Run again, reparameterised");
      return result;
    case stats::Remedy::Nuts:
      result.settings = run::withNuts(settings);
      result.text = QObject::tr("Sample with NUTS");
      return result;
    case stats::Remedy::None:
      break;
  }
  return std::nullopt;
}

std::string_view plotFor(const stats::Finding& finding, bool isRun) {
  if (finding.check == "divergences" || finding.check == "tree_depth")
    return isRun ? "pair-unconstrained" : "pair";
  if (finding.check == "e_bfmi") return "energy";
  if (finding.check == "pareto_k") return "pareto-k";
  return finding.check == "ess" ? "ess" : "overview";
}

}  // namespace credence::ui
