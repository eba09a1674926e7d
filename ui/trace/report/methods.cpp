#include <QLocale>
#include <QObject>
#include <cmath>

#include "ui/common/text.h"
#include "ui/trace/report/report.h"

namespace credence::ui {
namespace {

QString tr(const char* text) {
  return QObject::tr(text);
}

QString fittingOf(const run::RunInfo& run, const stats::Summary& summary) {
  const run::Settings& settings = run.settings;
  const QString program =
      tr("The model was written in the Stan language (Carpenter et al., 2017) and %1 with "
         "Credence %2 (seed %3). ")
          .arg(settings.priorOnly ? tr("its prior was sampled, without the likelihood,") : tr("fitted"),
               fromUtf8(run.credenceVersion), QString::number(settings.seed));
  const QString draws = formatCount(summary.chains * summary.draws);
  switch (settings.method) {
    case run::MethodKind::Laplace:
      return program + tr("We approximated the posterior by a normal distribution at its mode, on the "
                          "unconstrained scale, and took %1 draws.")
                           .arg(draws);
    case run::MethodKind::Pathfinder:
      return program +
             tr("We approximated the posterior by Pathfinder (Zhang et al., 2022) with %1 paths, and "
                "took %2 draws.")
                 .arg(formatCount(settings.starts), draws);
    case run::MethodKind::Optimize:
      return program + tr("We found the mode by L-BFGS from %1 starts, %2 the Jacobian of the constraints.")
                           .arg(formatCount(settings.starts), settings.jacobian ? tr("with") : tr("without"));
    case run::MethodKind::Nuts:
      break;
  }
  return program +
         tr("We ran %1 of the No-U-Turn sampler (Hoffman and Gelman, 2014), with a target acceptance of %2 "
            "and "
            "%3 iterations of warm-up%4.")
             .arg(formatCount(settings.chains, tr("chain"), tr("chains")),
                  QLocale().toString(settings.sampler.targetAcceptance), formatCount(settings.sampler.warmup),
                  settings.thin > 1 ? tr(", and kept one iteration in %1").arg(settings.thin) : QString());
}

QString drawsOf(const Report& report) {
  const stats::Summary& summary = report.assessment->summary;
  const trace::Selection& selection = report.source.selection;
  QString text = tr("The results rest on %1 of %2")
                     .arg(formatCount(summary.chains, tr("chain"), tr("chains")),
                          formatCount(summary.draws, tr("draw"), tr("draws")));
  if (selection.burn > 0) text += tr(", after a burn-in of %1").arg(formatCount(selection.burn));
  if (selection.thin > 1) text += tr(", thinned by %1").arg(formatCount(selection.thin));
  return text + '.';
}

QString convergenceOf(const stats::Assessment& assessment) {
  double rHat = stats::undefined;
  double bulk = rHat;
  double tail = rHat;
  for (const stats::SummaryRow& row : assessment.summary.rows) {
    rHat = std::fmax(rHat, row.rHat);
    bulk = std::fmin(bulk, row.essBulk);
    tail = std::fmin(tail, row.essTail);
  }
  QStringList sentences;
  if (!std::isnan(rHat + bulk + tail)) {
    sentences << tr("The largest rank-normalised split R-hat (Vehtari et al., 2021) of any quantity was %1, "
                    "and the smallest effective sample sizes were %2 in the bulk and %3 in the tails.")
                     .arg(formatFixed(rHat, 3), formatFixed(bulk, 0), formatFixed(tail, 0));
  }
  if (const std::optional<std::size_t> divergences = assessment.sampler.divergences) {
    sentences << (*divergences == 0
                      ? tr("No transition diverged.")
                      : tr("Of %1 transitions, %2 diverged.")
                            .arg(formatCount(assessment.sampler.transitions), formatCount(*divergences)));
  }
  return sentences.join(' ');
}

}  // namespace

QString methodsOf(const Report& report) {
  const stats::Assessment& assessment = *report.assessment;
  const run::MethodKind method = report.run ? report.run->settings.method : run::MethodKind::Nuts;
  QStringList sentences;
  if (report.run) sentences << fittingOf(*report.run, assessment.summary);
  if (method == run::MethodKind::Optimize) return sentences.join(' ');
  if (const auto& approximation = assessment.sampler.approximation; !approximation) {
    sentences << drawsOf(report) << convergenceOf(assessment);
  } else if (!std::isnan(approximation->paretoK)) {
    sentences << tr("The approximation's importance ratios had a Pareto k of %1.")
                     .arg(formatFixed(approximation->paretoK, 2));
  }
  const stats::IntervalChoice interval = assessment.summary.interval;
  sentences << tr("Intervals are %1 %2 intervals.")
                   .arg(interval.kind == stats::IntervalChoice::Kind::HighestDensity ? tr("highest-density")
                                                                                     : tr("central"),
                        withLocalDecimals(stats::percent(interval.level)));
  if (const std::optional<stats::Loo>& loo = assessment.loo) {
    sentences
        << tr("Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari et al., "
              "2017) gave an expected log predictive density of %1 (standard error %2); the Pareto k was "
              "above %3 for %4 of the %5 observations.")
               .arg(formatFixed(loo->elpd, 1), formatFixed(loo->se, 1), formatFixed(loo->highestGoodK, 2),
                    loo->countHighK() == 0 ? tr("none") : formatCount(loo->countHighK()),
                    formatCount(loo->paretoK.size()));
  }
  sentences.removeAll(QString());
  return sentences.join(' ');
}

QStringList referencesOf(const QString& methods) {
  QStringList references;
  for (const auto& [citation, reference] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Carpenter et al., 2017",
            "Carpenter, B. and others (2017). Stan: a probabilistic programming language. Journal of "
            "Statistical Software 76(1)."},
           {"Hoffman and Gelman, 2014",
            "Hoffman, M. D. and Gelman, A. (2014). The No-U-Turn sampler: adaptively setting path lengths in "
            "Hamiltonian Monte Carlo. Journal of Machine Learning Research 15, 1593–1623."},
           {"Vehtari et al., 2017",
            "Vehtari, A., Gelman, A. and Gabry, J. (2017). Practical Bayesian model evaluation using "
            "leave-one-out cross-validation and WAIC. Statistics and Computing 27, 1413–1432."},
           {"Vehtari et al., 2021",
            "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B. and Bürkner, P.-C. (2021). "
            "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of "
            "MCMC. Bayesian Analysis 16, 667–718."},
           {"Zhang et al., 2022",
            "Zhang, L., Carpenter, B., Gelman, A. and Vehtari, A. (2022). Pathfinder: parallel quasi-Newton "
            "variational inference. Journal of Machine Learning Research 23(306), 1–49."}}) {
    if (methods.contains(citation)) references << reference;
  }
  return references;
}

}  // namespace credence::ui
