#include "ui/trace/remedies.h"

#include <QLocale>
#include <QObject>
#include <algorithm>
#include <cmath>

#include "core/stats/doubts.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// From 2 to 10: by how much the draws must grow for the worst ESS to suffice.
std::size_t growthFor(const stats::Summary& summary) {
  const auto needed = static_cast<double>(stats::leastEssPerChain * summary.chains);
  double least = needed;
  for (const stats::SummaryRow& row : summary.rows) {
    if (!row.isConstant) least = std::fmin(least, std::fmin(row.essBulk, row.essTail));
  }
  return static_cast<std::size_t>(std::clamp(std::ceil(needed / least), 2.0, 10.0));
}

}  // namespace

std::optional<RunRemedy> remedyFor(stats::Remedy remedy, const run::Settings& settings,
                                   const stats::Summary& summary) {
  constexpr int greatestUsefulDepth = 15;
  RunRemedy result{.settings = settings};
  infer::SamplerOptions& sampler = result.settings.sampler;
  switch (remedy) {
    case stats::Remedy::MoreDraws:
      result.settings.draws =
          std::max<std::size_t>(settings.draws * growthFor(summary), stats::leastEssPerChain);
      if (result.settings.draws > run::limits::iterations / settings.thin) break;
      result.text = QObject::tr("Continue to %1 draws").arg(formatCount(result.settings.draws));
      result.continues = true;
      return result;
    case stats::Remedy::HigherAcceptance:
      for (const double target : {0.95, 0.99, 0.999}) {
        if (target <= sampler.targetAcceptance || sampler.adaptation == infer::AdaptationKind::None) continue;
        sampler.targetAcceptance = target;
        result.text = QObject::tr("Run again with acceptance %1").arg(QLocale().toString(target));
        return result;
      }
      break;
    case stats::Remedy::GreaterDepth:
      if (sampler.maxDepth >= greatestUsefulDepth) break;
      sampler.maxDepth = std::clamp(sampler.maxDepth + 2, 10, greatestUsefulDepth);
      result.text = QObject::tr("Run again with depth %1").arg(sampler.maxDepth);
      return result;
    case stats::Remedy::None:
      break;
  }
  return std::nullopt;
}

std::string_view plotFor(const stats::Finding& finding) {
  if (finding.check == "divergences" || finding.check == "tree_depth") return "pair";
  if (finding.check == "e_bfmi") return "energy";
  if (finding.check == "pareto_k") return "pareto-k";
  return finding.check == "ess" ? "ess" : "overview";
}

}  // namespace credence::ui
