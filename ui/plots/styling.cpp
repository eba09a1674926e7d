#include "ui/plots/styling.h"

#include <QObject>
#include <QRegularExpression>
#include <algorithm>

#include "ui/common/text.h"

namespace credence::ui {
namespace {

template <class AnySheet, class Visit>
void forEachName(AnySheet& sheet, Visit visit) {
  for (auto& figure : sheet.figures) {
    visit(figure.title);
    for (auto* axis : {&figure.x, &figure.y}) {
      visit(axis->label);
      for (auto& tick : axis->ticks) visit(tick.text);
    }
    for (auto& series : figure.series) visit(series.name);
    if (figure.heatMap) visit(figure.heatMap->label);
  }
}

/// Shows one axis's label where the figure beside it, to the left or below, does not show the same.
void showOuterLabels(Sheet& sheet, Axis Figure::*which) {
  std::vector<Figure>& figures = sheet.figures;
  const std::size_t columns = sheet.widths.size();
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const bool isAcross = which == &Figure::x;
    const std::size_t beside = isAcross ? i + columns : (i % columns > 0 ? i - 1 : figures.size());
    Axis& axis = figures[i].*which;
    axis.showsLabel = (beside >= figures.size() || (figures[beside].*which).label != axis.label) &&
                      axis.label != figures[i].title;
  }
}

bool reachesBelowZero(const Figure& figure, Axis Figure::*which) {
  const auto hasNegative = [](const std::vector<double>& values) {
    return std::ranges::any_of(values, [](double value) { return value < 0; });
  };
  return std::ranges::any_of(figure.series, [&](const Series& series) {
    const bool isAcross = which == &Figure::x;
    return hasNegative(isAcross ? series.x : series.y) ||
           (series.isSideways == isAcross && hasNegative(series.low));
  });
}

void restyle(Sheet& sheet, Axis Figure::*which, const formats::AxisStyle& style) {
  for (Figure& figure : sheet.figures) {
    if (figure.isEmpty()) continue;
    Axis& axis = figure.*which;
    if (!style.label.empty()) axis.label = fromUtf8(style.label);
    if (style.lower) axis.lower = style.lower;
    if (style.upper) axis.upper = style.upper;
    if (style.isLog && !axis.isLog && axis.ticks.empty() && !figure.heatMap) {
      axis.isLog = true;
      if (reachesBelowZero(figure, which)) figure.note = QObject::tr("negative values left out");
    }
    if (style.lines.empty()) continue;
    Series& rules =
        figure.series.emplace_back(Series{.style = Series::Style::Rules, .ink = {Ink::Role::Muted}});
    (which == &Figure::x ? rules.x : rules.y) = style.lines;
  }
  if (!style.label.empty()) showOuterLabels(sheet, which);
}

void regrid(Sheet& sheet, std::size_t columns) {
  // A matrix of pairs, or a density beside its trace, has a layout that means something.
  const bool isList = std::ranges::none_of(sheet.figures, &Figure::isEmpty) &&
                      std::ranges::count(sheet.widths, sheet.widths.front()) == std::ssize(sheet.widths);
  if (columns == 0 || !isList || sheet.figures.size() < 2) return;
  sheet.widths.assign(std::min(columns, sheet.figures.size()), 1);
  for (Axis Figure::*which : {&Figure::x, &Figure::y}) showOuterLabels(sheet, which);
}

QString greekNamed(const QString& name) {
  static const QStringList letters =
      QString(
          "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
          "varsigma sigma tau upsilon phi chi psi omega")
          .split(' ');
  const auto index = static_cast<int>(letters.indexOf(name.toLower()));
  const bool isCapital = name.front().isUpper() && name != "Varsigma";
  return index < 0 ? QString() : QString(QChar((isCapital ? u'Α' : u'α') + index));
}

QString shifted(const QString& text, bool isRaised) {
  const QString from = isRaised ? "0123456789+-=()in" : "0123456789+-=()aehijklmnoprstuvx";
  const QString to = isRaised ? "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿ" : "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ";
  QString result;
  for (const QChar letter : text) {
    if (!from.contains(letter)) return {};
    result += to[from.indexOf(letter)];
  }
  return result;
}

}  // namespace

std::shared_ptr<const Sheet> styled(std::shared_ptr<const Sheet> sheet, const FigureStyle& style,
                                    const Names& names) {
  if (sheet->figures.empty() || (style == FigureStyle() && names.given.empty())) return sheet;
  auto copy = std::make_shared<Sheet>(*sheet);
  forEachName(*copy, [&](QString& text) { text = fromUtf8(names.of(text.toStdString())); });
  regrid(*copy, style.columns);
  restyle(*copy, &Figure::x, style.x);
  restyle(*copy, &Figure::y, style.y);
  for (Figure& figure : copy->figures) {
    if (!style.hasNotes) figure.note.clear();
  }
  return copy;
}

QStringList namesIn(const Sheet& sheet) {
  constexpr qsizetype mostNames = 1000;
  QStringList names = sheet.quantities;
  for (const QString& label : sheet.quantities) names << label.section('[', 0, 0);
  forEachName(sheet, [&](const QString& text) {
    for (const QString& name : {text.section(" = ", 0, 0), text}) {
      if (!name.isEmpty() && names.size() < mostNames && !names.contains(name)) names << name;
    }
  });
  names.removeDuplicates();
  return names;
}

QString typeset(const QString& text) {
  static const QRegularExpression command(R"(\\(?:([A-Za-z]+)|([_^])(?:\{([^{}]+)\}|([^{]))))");
  QString result;
  qsizetype done = 0;
  for (const QRegularExpressionMatch& match : command.globalMatch(text)) {
    const QString set = match.hasCaptured(1)
                            ? greekNamed(match.captured(1))
                            : shifted(match.captured(3) + match.captured(4), match.captured(2) == "^");
    if (set.isEmpty()) continue;
    result += text.mid(done, match.capturedStart() - done) + set;
    done = match.capturedEnd();
  }
  return result + text.mid(done);
}

}  // namespace credence::ui
