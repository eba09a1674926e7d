#include "ui/profile/profile_figures.h"

#include <QObject>
#include <algorithm>

#include "core/profile/notation.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

using profile::DistributionProfile;
using profile::Row;
using profile::Task;
using Style = Series::Style;

/// Beyond this, the palette repeats.
constexpr std::size_t mostCurves = 8;

QString titleOf(Task task) {
  return fromUtf8(profile::nameOf(task)).toUpper();
}

/// The row of `source` that measures what `row` does, or null.
const Row* matchOf(const Row* row, const DistributionProfile& source) {
  const Row* other = row != nullptr ? source.find(row->distribution, row->batchSize) : nullptr;
  return other != nullptr && other->parameters == row->parameters ? other : nullptr;
}

Figure barsAt(const DistributionProfile& profile, const DistributionProfile* baseline, std::size_t size,
              Task task) {
  const std::vector<std::string> names = profile.distributions();
  std::vector<QString> labels;
  std::ranges::transform(names, std::back_inserter(labels), fromUtf8);
  Figure figure{.title = QObject::tr("%1, batch of %2").arg(titleOf(task), formatCount(size)),
                .x = {.label = QObject::tr("Milliseconds"), .lower = 0},
                .y = {.ticks = ticksNamed(labels), .isReversed = true}};
  const auto add = [&](const DistributionProfile& source, const QString& name, Ink ink, double shift) {
    Series bars{.style = Style::Bars,
                .name = name,
                .ink = ink,
                .isSideways = true,
                .barWidth = baseline != nullptr ? 0.38 : 0.7,
                .shift = shift,
                .isInLegend = baseline != nullptr};
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Row* row = matchOf(profile.find(names[i], size), source);
      if (row == nullptr) continue;
      bars.x.push_back(1e3 * row->of(task).least);
      bars.y.push_back(static_cast<double>(i));
      bars.notes.push_back(labels[i] + ": " + fromUtf8(profile::formatSeconds(row->of(task).least)));
    }
    figure.series.push_back(std::move(bars));
  };
  add(profile, QObject::tr("This profile"), Ink::palette(0), baseline != nullptr ? -0.2 : 0);
  if (baseline != nullptr) add(*baseline, QObject::tr("Baseline"), {Ink::Role::Muted}, 0.2);
  return figure;
}

Series curveOf(const DistributionProfile& profile, const DistributionProfile& source, const std::string& name,
               Task task) {
  std::vector<std::size_t> sizes = profile.batchSizes();
  std::ranges::sort(sizes);
  Series curve{.style = Style::Curve, .name = fromUtf8(name)};
  for (const std::size_t size : sizes) {
    const Row* row = matchOf(profile.find(name, size), source);
    if (row == nullptr) continue;
    curve.x.push_back(static_cast<double>(size));
    curve.y.push_back(static_cast<double>(row->values) / row->of(task).least / 1e6);
  }
  return curve;
}

}  // namespace

Sheet timeBars(const DistributionProfile& profile, const DistributionProfile* baseline) {
  const int barHeight = baseline != nullptr ? 24 : 19;
  Sheet sheet{.name = "profile-times",
              .widths = {1, 1},
              .rowHeight = 80 + barHeight * static_cast<int>(profile.distributions().size())};
  std::vector<std::size_t> sizes = profile.batchSizes();
  std::ranges::sort(sizes, std::greater());
  for (const std::size_t size : sizes) {
    for (const Task task : profile::tasks) sheet.figures.push_back(barsAt(profile, baseline, size, task));
  }
  return sheet;
}

Sheet throughputCurves(const DistributionProfile& profile, const DistributionProfile* baseline,
                       std::vector<std::string> chosen) {
  if (chosen.empty()) chosen = profile.distributions();
  Sheet sheet{.name = "profile-throughput", .widths = {1, 1}};
  if (chosen.size() > mostCurves) {
    sheet.caption = QObject::tr("The first %1 of %2. Select rows of the table to see others.")
                        .arg(mostCurves)
                        .arg(chosen.size());
    chosen.resize(mostCurves);
  }
  if (baseline != nullptr)
    sheet.caption = (sheet.caption + ' ' + QObject::tr("Pale lines are the baseline.")).trimmed();
  for (const Task task : profile::tasks) {
    Figure& figure = sheet.figures.emplace_back(
        Figure{.title = titleOf(task),
               .x = {.label = QObject::tr("Batch size"), .isLog = true, .link = 1},
               .y = {.label = QObject::tr("Million values per second"), .isLog = true}});
    const auto add = [&](Series curve, std::size_t colour) {
      curve.ink = Ink::palette(colour);
      figure.series.push_back(curve);
      curve.style = Style::Points;
      figure.series.push_back(std::move(curve));
    };
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      add(curveOf(profile, profile, chosen[i], task), i);
      if (baseline == nullptr) continue;
      Series earlier = curveOf(profile, *baseline, chosen[i], task);
      earlier.name = QObject::tr("%1, baseline").arg(earlier.name);
      earlier.opacity = 0.35;
      earlier.isInLegend = false;
      add(std::move(earlier), i);
    }
  }
  return sheet;
}

Sheet densityOverDraws(const profile::Subject& subject, const profile::Preview& preview) {
  const bool isMass = preview.isDiscrete;
  Figure figure{.title = fromUtf8(subject.name + '(' + subject.describeParameters() + ')'),
                .x = {.label = QObject::tr("Value"), .isWhole = isMass},
                .y = {.label = isMass ? QObject::tr("Probability") : QObject::tr("Density"), .lower = 0}};
  figure.series.push_back({.style = Style::Bars,
                           .name = formatCount(preview.draws, QObject::tr("draw"), QObject::tr("draws")),
                           .ink = Ink::palette(0),
                           .y = preview.heights,
                           .firstX = preview.first + preview.binWidth / 2,
                           .stepX = preview.binWidth,
                           .barWidth = preview.binWidth * (isMass ? 0.8 : 1),
                           .opacity = 0.45});
  QStringList remarks;
  if (preview.shareOutside > 0)
    remarks << QObject::tr("%1 of the draws lie further out.")
                   .arg(preview.shareOutside < 5e-4 ? QObject::tr("Under 0.1%")
                                                    : fromUtf8(profile::formatShare(preview.shareOutside)));
  if (preview.points.empty()) {
    remarks << QObject::tr("The density of a single element is not available.");
  } else {
    figure.series.push_back({.style = isMass ? Style::Points : Style::Curve,
                             .name = figure.y.label,
                             .ink = {Ink::Role::Strong},
                             .x = preview.points,
                             .y = preview.densities,
                             .weight = isMass ? 1.6 : 1});
    // A pole would flatten all the rest.
    const double tallest = std::ranges::max(preview.heights);
    if (std::ranges::max(preview.densities) > 1.5 * tallest) figure.y.upper = 1.5 * tallest;
  }
  return {.name = fromUtf8(subject.name), .caption = remarks.join(' '), .figures = {std::move(figure)}};
}

}  // namespace credence::ui
