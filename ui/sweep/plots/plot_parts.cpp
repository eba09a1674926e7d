#include "ui/sweep/plots/plot_parts.h"

#include <algorithm>

#include "ui/common/text.h"

namespace credence::ui {

QString countOf(std::size_t shown, std::size_t all) {
  return shown == all
             ? QString()
             : QObject::tr("A sample of %1 from %2 trials").arg(formatCount(shown), formatCount(all));
}

QString tagOf(const sweep::Results& results, const sweep::Row& row) {
  const QString values = fromUtf8(results.spec->variant(row.index).tag()).section('_', 1).left(90);
  return values.isEmpty() ? QString::number(row.index) : QString::number(row.index) + ": " + values;
}

QString quantityOf(const sweep::Results& results, std::size_t column) {
  return fromUtf8(results.columns[column].name).section('/', 0, -2);
}

QString settingOf(const QString& path, const QString& value) {
  const QStringList parts = path.split('/');
  if (parts.size() < 2 || parts[0] != "priors") return parts.back() + " = " + value;
  if (parts.size() == 2) return parts[1] + " ~ " + value;
  const int before = std::clamp(parts[2].toInt() - 1, 0, 9);
  return QString("%1 ~ (%2%3)")
      .arg(parts[1], QString("·, ").repeated(before), before == 0 ? value + ", …" : value);
}

std::optional<std::pair<std::size_t, std::size_t>> intervalOf(const sweep::Results& results,
                                                              std::size_t column) {
  const std::string stem = quantityOf(results, column).toStdString();
  const auto low = results.find(stem + "/q5", sweep::Column::Role::Metric);
  const auto high = results.find(stem + "/q95", sweep::Column::Role::Metric);
  if (!results.columns[column].name.ends_with("/mean") || !low || !high) return {};
  return std::pair(*low, *high);
}

Grouping::Grouping(const TrialView& view, std::optional<std::size_t> column) {
  constexpr std::size_t mostGroups = 8;
  if (column) dimension_.emplace(*view.results, *column, view.filtered);
  if (dimension_) names_ = dimension_->binNames();
  if (names_.size() > mostGroups && dimension_->levels().empty())
    merge_ = (names_.size() - 1) / mostGroups + 1;
}

std::size_t Grouping::of(const sweep::Row& row) const {
  const int bin = dimension_ ? dimension_->binOf(row) : -1;
  return bin < 0 ? count() - 1 : static_cast<std::size_t>(bin) / merge_;
}

Series Grouping::series(std::size_t group, Series::Style style) const {
  if (group + 1 == count())
    return {.style = style, .ink = dimension_ ? Ink{Ink::Role::Muted} : Ink::palette(0)};
  QString name = names_[group * merge_];
  if (merge_ > 1) {
    name = name.section(u'–', 0, 0) + "–" +
           names_[std::min(names_.size(), (group + 1) * merge_) - 1].section(u'–', 1);
  }
  return {.style = style, .name = settingOf(dimension_->name(), name), .ink = Ink::palette(group)};
}

}  // namespace credence::ui
