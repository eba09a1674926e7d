#include "ui/sweep/domain_look.h"

#include <QObject>
#include <QPainter>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/sweep/spec/domain.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

constexpr int bins = 32;
constexpr int draws = 1024;

std::vector<double> valuesOf(const sweep::SpaceRow& row) {
  const sweep::Json given = sweep::parseTypedList(row.values);
  std::vector<double> values;
  if (const sweep::DomainKind* kind = sweep::findDomainKind(row.kind)) {
    try {
      const sweep::Domain domain(*kind, {&given});
      for (int i = 0; i < draws; ++i) values.push_back(domain.at((i + 0.5) / draws).get<double>());
    } catch (const Error&) {
      // The check says what is wrong.
    }
  } else if (row.kind != sweep::constantKind) {
    const bool areNumbers = std::ranges::all_of(given, &sweep::Json::is_number);
    for (const sweep::Json& value : given)
      values.push_back(areNumbers ? value.get<double>() : static_cast<double>(values.size()));
  }
  return values;
}

}  // namespace

QStringList rowKinds() {
  QStringList kinds{"grid_search", "choice", fromUtf8(sweep::constantKind)};
  for (const sweep::DomainKind& kind : sweep::domainKinds()) kinds << fromUtf8(kind.name);
  return kinds;
}

QString wordsFor(const QString& kind) {
  using Shape = sweep::DomainKind::Shape;
  const sweep::DomainKind* domain = sweep::findDomainKind(kind.toStdString());
  if (domain == nullptr) {
    return kind == "grid_search" ? QObject::tr("each of")
           : kind == "choice"    ? QObject::tr("any one of")
                                 : QObject::tr("always");
  }
  QString words = domain->isInteger ? QObject::tr("whole numbers") : QObject::tr("numbers");
  if (domain->shape == Shape::LogUniform) words = QObject::tr("%1 on a log scale").arg(words);
  if (domain->shape == Shape::Normal) words = QObject::tr("%1 around a mean").arg(words);
  return domain->isQuantised ? QObject::tr("%1, in steps").arg(words) : words;
}

QString hintFor(const QString& kind) {
  if (const sweep::DomainKind* domain = sweep::findDomainKind(kind.toStdString())) {
    return domain->isInteger && !domain->isQuantised ? QObject::tr("low, one past the highest")
                                                     : fromUtf8(domain->arguments());
  }
  return kind == fromUtf8(sweep::constantKind) ? QObject::tr("one value") : QObject::tr("a, b, c");
}

void paintDomain(QPainter& painter, const QRect& area, const sweep::SpaceRow& row, const QColor& colour) {
  const std::vector<double> values = valuesOf(row);
  if (values.empty()) return;
  const auto [low, high] = std::ranges::minmax(values);
  std::array<double, bins> counts{};
  for (const double value : values) {
    const double share = (value - low) / (high - low);
    ++counts.at(static_cast<std::size_t>(std::isfinite(share) ? std::min(share * bins, bins - 1.0) : 0));
  }
  const double most = std::ranges::max(counts);
  const double width = area.width() / double{bins};
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const double height = std::max(1.0, area.height() * std::sqrt(counts.at(bin) / most));
    painter.fillRect(
        QRectF(area.left() + static_cast<double>(bin) * width, area.bottom() + 1 - height, width, height),
        colour);
  }
}

}  // namespace credence::ui
