// What the fit of a formula says of its predictors.

#include <QObject>
#include <cmath>

#include "core/analysis/effects/answers.h"
#include "core/analysis/effects/conditional.h"
#include "ui/common/text.h"
#include "ui/trace/plots/checked_variable.h"
#include "ui/trace/plots/plot_kinds.h"

namespace credence::ui {
namespace {

using analysis::ConditionalEffect;
using analysis::Predictor;
using analysis::Regression;
using Style = Series::Style;

/// As many as the palette tells apart.
constexpr std::size_t mostColours = 8;
constexpr std::size_t mostLevels = 100;
constexpr std::size_t mostDots = 5000;

std::shared_ptr<const Regression> regressionOf(const PlotRequest& request) {
  const PlotSource& source = request.sources.front();
  if (source.isPreview) throw Error("this plot begins when warm-up ends");
  return source.fit ? Regression::require(source.fit->get(request.stop), source.fit->folder())
                    : Regression::require(nullptr, {});
}

/// An Error becomes the caption.
Sheet drawOrExcuse(const PlotRequest& request, Sheet (*draw)(const PlotRequest&, const Regression&)) {
  try {
    return draw(request, *regressionOf(request));
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    return {.caption = reasonOf(error)};
  }
}

/// Lines lie over dots, and dots over bands.
int layerOf(const Series& series) {
  return series.style == Style::Band ? 0 : (series.style == Style::Points ? 1 : 2);
}

Axis axisAlong(const Predictor& x) {
  Axis axis{.label = fromUtf8(x.name)};
  for (std::size_t k = 0; k < (x.isTerm() ? x.levels.size() : std::min(x.levels.size(), mostLevels)); ++k)
    axis.ticks.push_back({static_cast<double>(k), fromUtf8(x.levels[k])});
  return axis;
}

class EffectFigures {
public:
  /// `plain` is for the curves that stand for no level.
  EffectFigures(const PlotRequest& request, const Regression& regression, Ink plain)
      : request_(request), regression_(regression), plain_(plain), observed_(regression.observed()) {}

  /// Categories, or else the values of a second predictor, get colours. What is left gets panels.
  [[nodiscard]] std::vector<Figure> of(const ConditionalEffect& effect) const {
    const auto [x, by] = effect.choice;
    const bool hasCategories = !regression_.categories().empty();
    const bool hasPanels =
        by != nullptr && (hasCategories || !by->isTerm() || effect.curves.size() > mostColours);
    const std::size_t panels =
        hasPanels ? effect.curves.size() / std::max<std::size_t>(1, regression_.categories().size()) : 1;
    const std::size_t colours = effect.curves.size() / panels;
    std::vector<Figure> figures(panels,
                                {.x = axisAlong(*x), .y = {.label = fromUtf8(regression_.meanName())}});
    for (std::size_t i = 0; i < effect.curves.size(); ++i) {
      const ConditionalEffect::Curve& curve = effect.curves[i];
      Figure& figure = figures[i % panels];
      const QString level = by != nullptr ? fromUtf8(by->name + " = " + curve.level) : QString();
      if (by != nullptr && !hasPanels) figure.title = QObject::tr("By %1").arg(fromUtf8(by->name));
      if (hasPanels) figure.title = by->isTerm() ? level : fromUtf8(curve.level);
      if (!effect.held.empty() && panels == 1) figure.note = QObject::tr("at %1").arg(fromUtf8(effect.held));
      const QString name = hasCategories ? fromUtf8(curve.category) : (hasPanels ? QString() : level);
      addCurve(figure, *x, curve, name, i / panels, colours);
    }
    for (Figure& figure : figures) std::ranges::stable_sort(figure.series, {}, layerOf);
    if (panels > 1) shareAxes(figures, SharedAxes::Both, 2 * links_++);
    return figures;
  }

private:
  void addCurve(Figure& figure, const Predictor& x, const ConditionalEffect::Curve& curve,
                const QString& name, std::size_t colour, std::size_t colours) const {
    const bool isLine = x.levels.empty() && curve.x.size() > 1;
    const double shift =
        x.levels.empty() ? 0
                         : 0.6 * ((static_cast<double>(colour) + 0.5) / static_cast<double>(colours) - 0.5);
    const auto place = [&](double value) {
      return x.levels.empty()
                 ? value
                 : static_cast<double>(std::ranges::lower_bound(x.codes, value) - x.codes.begin()) + shift;
    };
    const Ink ink = name.isEmpty() ? plain_ : Ink::palette(colour);
    const QString interval = fromUtf8(stats::describe(request_.interval));
    const QString title = name.isEmpty() ? QObject::tr("Expected") : name;
    Series range{.style = isLine ? Style::Band : Style::Intervals,
                 .name = isLine ? interval : title,
                 .ink = ink,
                 .weight = 1.6,
                 .opacity = isLine ? 0.22 : 1,
                 .isInLegend = !isLine || name.isEmpty()};
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      range.x.push_back(place(curve.x[i]));
      range.y.push_back(curve.y[i].median);
      range.low.push_back(curve.y[i].chosen.lower);
      range.high.push_back(curve.y[i].chosen.upper);
    }
    if (isLine) figure.series.push_back({Style::Curve, title, ink, range.x, std::exchange(range.y, {})});
    figure.series.push_back(std::move(range));
    if (observed_.empty() || observed_.size() > mostDots || curve.rows.empty()) return;
    const bool isCrowd = curve.rows.size() > 100;
    Series dots{.style = Style::Points,
                .name = QObject::tr("Observed"),
                .ink = name.isEmpty() ? Ink{Ink::Role::Muted} : ink,
                .weight = isCrowd ? 0.55 : 0.75,
                .opacity = isCrowd || !isLine ? 0.4 : 0.8,
                .isInLegend = name.isEmpty()};
    for (const std::size_t row : curve.rows) {
      // The golden ratio spreads the dots of a level evenly.
      const double aside = std::fmod(0.618034 * static_cast<double>(dots.x.size()), 1) - 0.5;
      dots.x.push_back(place(x.values[row]) +
                       (x.levels.empty() ? 0 : 0.3 * aside / static_cast<double>(colours)));
      dots.y.push_back(observed_[row]);
    }
    figure.series.push_back(std::move(dots));
  }

  const PlotRequest& request_;
  const Regression& regression_;
  Ink plain_;
  std::vector<double> observed_;
  mutable int links_ = 0;
};

Sheet conditionalEffects(const PlotRequest& request, const Regression& regression) {
  const std::vector<analysis::EffectChoice> choices =
      analysis::effectsOf(regression, request.check.x.toStdString(), request.check.by.toStdString());
  // One legend serves all figures, so a level's colour must mean nothing else.
  const bool hasLevels =
      std::ranges::any_of(choices, [](auto choice) { return choice.by != nullptr && choice.by->isTerm(); });
  const EffectFigures maker(request, regression, hasLevels ? Ink{Ink::Role::Strong} : Ink());
  std::vector<Figure> figures;
  QStringList remarks;
  for (const analysis::EffectChoice choice : choices) {
    const bool isByGroup = choice.by != nullptr && !choice.by->isTerm();
    const ConditionalEffect effect = analysis::conditionalEffect(
        regression, choice,
        {request.sources.front().selection, request.interval, {}, isByGroup ? 20U : 50U, mostLevels},
        {.stop = request.stop});
    std::ranges::move(maker.of(effect), std::back_inserter(figures));
    if (effect.levelsLeftOut > 0)
      remarks << QObject::tr("The plot shows the first %1 of %2 levels.")
                     .arg(mostLevels)
                     .arg(mostLevels + effect.levelsLeftOut);
    if (isByGroup && !effect.held.empty()) remarks << QObject::tr("With %1.").arg(fromUtf8(effect.held));
  }
  Sheet sheet = panelsOf(std::move(figures));
  remarks.removeDuplicates();
  sheet.caption = remarks.join(' ');
  return sheet;
}

/// The differences alone, beside a line at 0.
Figure forestOf(const PlotRequest& request, analysis::Answer answer, const Regression& regression) {
  std::erase_if(answer.trace.groups[0].variables,
                [&](const trace::Variable& one) { return !answer.differences.contains(one.name); });
  PlotRequest own{.interval = request.interval, .stop = request.stop};
  while (own.quantities.size() < answer.trace.posterior().variables.size())
    own.quantities.push_back({own.quantities.size()});
  own.sources = {
      {std::make_shared<const trace::Trace>(std::move(answer.trace)), request.sources.front().selection}};
  Figure figure = drawForest(own).figures.front();
  figure.note = figure.x.label;
  figure.x.label = QObject::tr("%1: difference").arg(fromUtf8(regression.meanName()));
  figure.series.insert(figure.series.begin(), {.style = Style::Rules, .ink = {Ink::Role::Muted}, .x = {0}});
  return figure;
}

Sheet columnOf(std::vector<Figure> figures) {
  std::size_t rows = 0;
  for (const Figure& figure : figures) rows = std::max(rows, figure.y.ticks.size());
  return {.figures = std::move(figures), .rowHeight = static_cast<int>(100 + 17 * rows)};
}

Sheet contrasts(const PlotRequest& request, const Regression& regression) {
  std::vector<Figure> figures;
  for (const auto [factor, by] :
       analysis::contrastsOf(regression, request.check.x.toStdString(), request.check.by.toStdString())) {
    figures.push_back(
        forestOf(request, analysis::contrasts(regression, *factor, by, {.stop = request.stop}), regression));
    figures.back().title = fromUtf8(factor->name);
  }
  return columnOf(std::move(figures));
}

Sheet marginalEffects(const PlotRequest& request, const Regression& regression) {
  return columnOf(
      {forestOf(request, analysis::marginalEffects(regression, {.stop = request.stop}), regression)});
}

}  // namespace

Sheet drawConditionalEffects(const PlotRequest& request) {
  return drawOrExcuse(request, conditionalEffects);
}

Sheet drawContrasts(const PlotRequest& request) {
  return drawOrExcuse(request, contrasts);
}

Sheet drawMarginalEffects(const PlotRequest& request) {
  return drawOrExcuse(request, marginalEffects);
}

}  // namespace credence::ui
