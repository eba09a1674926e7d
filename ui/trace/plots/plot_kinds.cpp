#include "ui/trace/plots/plot_kinds.h"

#include <QObject>
#include <algorithm>
#include <array>

#include "core/lang/diagnostic.h"
#include "core/stats/histograms.h"
#include "core/trace/approximation.h"
#include "core/trace/prior.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// The draws that one sheet may hold: 32 MB.
constexpr std::size_t mostValues = std::size_t{1} << 22U;

constexpr PlotKind check(std::string_view id, const char* title, const char* help,
                         Sheet (*draw)(const PlotRequest&), unsigned options = 0) {
  return {.id = id, .title = title, .help = help, .draw = draw, .options = options | PlotKind::Groups};
}

constexpr PlotKind list(std::string_view id, const char* title, const char* help,
                        Sheet (*draw)(const PlotRequest&), std::size_t usual) {
  return {id, title, help, draw, usual, 10 * usual, true, false, 0, true};
}

constexpr std::array kinds{
    PlotKind{"overview", "Density and trace",
             "Chains that have mixed have the same density, and traces that look like noise. Red ticks are "
             "divergences.",
             drawOverview, 12, 60, true},
    PlotKind{"trace", "Trace", "The draws in order. Red ticks are divergences.", drawTraces, 12, 60, true},
    PlotKind{"density", "Density", "A smooth estimate for each chain or trace, or bars for integers.",
             drawDensities, 12, 60, true},
    PlotKind{"histogram", "Histogram", "All chains together, with the interval and the median on the axis.",
             drawHistograms, 12, 60, true},
    PlotKind{"prior", "Prior and posterior", "Where the two differ, the data have had their say.",
             drawPriorAndPosterior, 12, 60, true},
    list("forest", "Forest", "Medians, with the 50% interval and the chosen one.", drawForest, 40),
    list("half-eye", "Half-eye", "Densities at equal heights, over medians and intervals.", drawHalfEyes, 20),
    list("ridge", "Ridges", "Densities on one scale, at equal heights.", drawRidges, 20),
    PlotKind{"pair", "Pairs", "Divergences that gather in one place show where the sampler struggles.",
             drawPairs, 4, 8, true},
    PlotKind{"pair-unconstrained", "Pairs, unconstrained",
             "On the scale that has no bounds, the neck of a funnel shows. Divergences gather where the "
             "sampler struggles.",
             drawUnconstrainedPairs, 4, 8},
    PlotKind{"rank", "Rank", "Chains that have mixed have level bars, near the dashed line.", drawRanks, 12,
             60},
    PlotKind{"autocorrelation", "Autocorrelation",
             "The sooner it falls into the grey band, the more each draw is worth.", drawAutocorrelations, 12,
             60},
    PlotKind{"ess", "ESS against draws",
             "Effective draws should grow in a straight line, and pass the dashed one.", drawEssGrowth, 12,
             60},
    PlotKind{"energy", "Energy",
             "If the transitions are much narrower than the energy itself, the tails are explored slowly.",
             drawEnergy},
    check("fit", "Fit to the data", "The bands hold the mean, and need not hold the observations.", drawFit,
          PlotKind::X | PlotKind::Colours),
    check("effects", "Conditional effects",
          "What a formula's fit expects, with the other predictors held still.", drawConditionalEffects,
          PlotKind::X | PlotKind::Terms),
    check("contrasts", "Contrasts", "Differences between levels, averaged over the rows.", drawContrasts,
          PlotKind::X | PlotKind::Terms),
    PlotKind{"marginal-effects", "Average marginal effects",
             "The change for one unit of a number, or from a factor's reference level.", drawMarginalEffects,
             0, 0, false, false, PlotKind::Terms},
    check("ppc", "Predictive check",
          "The observations should look like one of the data sets that the model simulates.",
          drawPredictiveCheck),
    check("ppc-ecdf", "Predictive ECDF", "The observed steps should run among the simulated ones.",
          drawEcdfCheck),
    check("ppc-stat", "Predictive statistics",
          "An observed statistic far out among the simulated ones is a feature that the model misses.",
          drawStatisticCheck, PlotKind::Statistic),
    check("ppc-intervals", "Predictive intervals",
          "About half of the observations should lie in their thick intervals.", drawIntervalCheck,
          PlotKind::X),
    check("ppc-rootogram", "Rootogram", "Each bar should end within its interval. The first is the zeros'.",
          drawRootogram),
    check("ppc-calibration", "Binary calibration",
          "Where the line leaves the band, the predicted probabilities are off.", drawCalibrationCheck),
    check("ppc-residuals", "Residuals", "They should scatter around zero with no pattern.", drawResiduals,
          PlotKind::X),
    check("loo-pit", "LOO-PIT",
          "A line that leaves the band up and then down means predictions that are too narrow; down and then "
          "up, too wide.",
          drawLooPit),
    PlotKind{"pareto-k", "Pareto k", "Observations above the dashed line sway the fit too much for LOO.",
             drawParetoK},
    PlotKind{"compare", "Comparison by LOO", "Higher predicts better. Lines are one standard error each way.",
             drawComparison, 0, 0, true},
    PlotKind{"categories", "Category probabilities", "The probability of each value of an integer.",
             drawCategories, 12, 60, true, true},
    PlotKind{"category-map", "Category map", "The probability of each value along an array of integers.",
             drawCategoryMap, 2000, 20000, false, true}};

/// Text formats do not say which variables are integers, so a few draws decide.
bool holdsIntegers(const trace::Group& group, const trace::Variable& variable) {
  constexpr std::size_t looked = 50;
  if (variable.isDiscrete()) return true;
  const auto longest = std::ranges::max_element(group.lengths);
  const trace::DrawSlice slice{static_cast<std::size_t>(longest - group.lengths.begin()), 0,
                               std::min(*longest, looked)};
  return stats::areWhole(trace::readSeries(variable, {0, std::min(variable.size(), looked)}, {&slice, 1}));
}

std::size_t countDraws(const PlotSource& source) {
  return trace::countDraws(trace::selectDraws(source.trace->posterior(), source.selection));
}

/// Picks the choice's labels, and returns those that the group lacks.
QStringList pickLabels(const trace::Group& group, PlotChoice& choice) {
  std::map<std::string, std::optional<Element>> places;
  for (const std::string& label : choice.labels) places[label];
  for (const trace::Variable& variable : group.variables) {
    const auto next = places.lower_bound(variable.name);
    if (next == places.end() || !next->first.starts_with(variable.name)) continue;
    for (std::size_t element = 0; element < variable.size(); ++element) {
      if (const auto place = places.find(variable.label(element)); place != places.end())
        place->second.emplace(variable.name, element);
    }
  }
  QStringList missing;
  choice.picked.clear();
  choice.isImplied = false;
  for (const std::string& label : choice.labels) {
    if (const auto& place = places[label]) {
      choice.picked.push_back(*place);
    } else {
      missing << fromUtf8(label);
    }
  }
  return missing;
}

/// Returns what there is to say about the choice.
QString choose(const PlotKind& kind, const PlotChoice& choice, PlotRequest& request) {
  const trace::Group& group = request.sources.front().trace->posterior();
  std::size_t draws = 0;
  for (const PlotSource& source : request.sources) draws += countDraws(source);
  const bool isAsked = (!choice.picked.empty() && !choice.isImplied) || choice.filter.namesQuantities();
  const std::size_t most =
      std::clamp<std::size_t>(mostValues / draws, 2, isAsked ? kind.mostQuantities : kind.usualQuantities);
  const auto suits = [&](const trace::Variable& variable) {
    return !kind.needsIntegers || holdsIntegers(group, variable);
  };
  const auto isParameter = [&](const trace::Variable& variable) {
    return variable.name != trace::stanLikelihood && suits(variable);
  };

  std::vector<Quantity>& quantities = request.quantities;
  for (const auto& [name, element] : choice.picked) {
    const trace::Variable* variable = group.find(name);
    if (variable != nullptr && element < variable->size() && suits(*variable))
      quantities.push_back({static_cast<std::size_t>(variable - group.variables.data()), element});
  }
  bool hasMore = quantities.size() > most;
  if (choice.picked.empty()) {
    QuantityFilter::Sample sample = choice.filter.sample(group, most, suits);
    if (sample.hasMore && !isAsked) {
      // Where room is short, the terms of the likelihood give way to the parameters.
      std::vector<Quantity> others = choice.filter.sample(group, most, isParameter).quantities;
      if (!others.empty()) sample.quantities = std::move(others);
    }
    quantities = sample.quantities;
    hasMore = sample.hasMore;
  }
  quantities.resize(std::min(quantities.size(), most));
  if (quantities.empty())
    return kind.needsIntegers ? QObject::tr("No integer quantity matches.")
                              : QObject::tr("No quantity matches.");
  if (!hasMore) return {};
  return QObject::tr("The plot shows %1 of the quantities. %2")
      .arg(formatCount(quantities.size()), choice.advice)
      .trimmed();
}

/// What the draws are, unless they are plainly the posterior's.
QString markOf(const trace::Trace& trace, const QString& ifPrior) {
  QStringList words;
  if (trace::isPrior(trace) && !ifPrior.isEmpty()) words << ifPrior;
  if (const auto approximation = trace::approximationOf(trace)) words << fromUtf8(approximation->describe());
  return words.join(", ");
}

}  // namespace

std::span<const PlotKind> plotKinds() {
  return kinds;
}

const PlotKind* findPlotKind(std::string_view id) {
  const auto* found = std::ranges::find(kinds, id, &PlotKind::id);
  return found == kinds.end() ? nullptr : found;
}

QString sheetName(const PlotSource& source, const PlotKind& kind) {
  return source.name + ' ' + fromUtf8(kind.id);
}

Sheet drawPlot(const PlotKind& kind, PlotRequest request, const PlotChoice& choice) {
  if (countDraws(request.sources.front()) == 0)
    return {.caption = QObject::tr("There are no draws to plot.")};
  QStringList remarks;
  if (!kind.overlays && request.sources.size() > 1) {
    request.sources.resize(1);
    remarks << QObject::tr("This plot shows %1 alone.").arg(request.sources.front().name);
  }
  if (kind.usualQuantities > 0) {
    PlotChoice own = choice;
    const trace::Group& group = request.sources.front().trace->posterior();
    if (const QStringList missing = own.labels.empty() ? QStringList() : pickLabels(group, own);
        !missing.isEmpty())
      remarks << QObject::tr("This trace has no %1.").arg(missing.join(", "));
    if (own.labels.empty() || !own.picked.empty()) remarks << choose(kind, own, request);
    if (request.quantities.empty()) return {.caption = remarks.back()};
  }
  const QString name = sheetName(request.sources.front(), kind);
  for (PlotSource& source : request.sources) {
    if (const QString mark = markOf(*source.trace, QObject::tr("prior"));
        request.sources.size() > 1 && !mark.isEmpty())
      source.name += " (" + mark + ')';
  }
  Sheet sheet;
  try {
    sheet = kind.draw(request);
  } catch (const lang::ProgramError& error) {
    sheet.caption = reasonOf(error);
  }
  sheet.name = name;
  for (const auto& [variable, element] : request.quantities)
    sheet.quantities << fromUtf8(
        request.sources.front().trace->posterior().variables[variable].label(element));
  if (sheet.figures.empty()) return sheet;
  // A caption is not exported, and a note is.
  const QString mark =
      markOf(*request.sources.front().trace, kind.id != "prior" ? QObject::tr("prior only") : QString());
  if (QString& note = sheet.figures.front().note; request.sources.size() == 1 && !mark.isEmpty())
    note = mark + (note.isEmpty() ? note : ", " + note);
  if (request.sources.front().isPreview)
    remarks = QStringList{QObject::tr("Warm-up: these are not yet draws from the posterior.")};
  remarks.prepend(sheet.caption);
  remarks.removeAll(QString());
  sheet.caption = remarks.join(' ');
  return sheet;
}

}  // namespace credence::ui
