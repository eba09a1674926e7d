#include "ui/formula/table_facts.h"

#include <QObject>
#include <algorithm>
#include <cmath>

#include "core/array/column_type.h"
#include "core/base/error.h"
#include "ui/common/text.h"
#include "ui/data/data_text.h"

namespace credence::ui {

TableFacts::TableFacts(const run::BoundFile& bound, const std::stop_token& stop)
    : versions_(versionsOf(bound.path)) {
  file = run::openDataFile(bound, {.stop = stop}, bound.path.filename().string());
  if (!file->table) throw Error(file->origin + " is no table");
  for (const array::Column& column : file->table->columns) {
    if (stop.stop_requested()) throw Cancelled();
    const array::ColumnType type = array::typeOf(column);
    const bool isNumber = type == array::ColumnType::Number;
    const bool isWhole = isNumber && std::ranges::all_of(column.numbers, [](double x) {
                           return std::isnan(x) || x == std::floor(x);
                         });
    const std::size_t levels = isNumber && !isWhole ? 0 : array::factorOf(column).levels.size();
    QString kind =
        isNumber ? QObject::tr("number") : formatCount(levels, QObject::tr("level"), QObject::tr("levels"));
    if (type == array::ColumnType::Date) kind = QObject::tr("date");
    columns.push_back({column.name, kind, levels > 1 && (!isNumber || 2 * levels <= column.numbers.size()),
                       isWhole, formula::suggestFamily(column)});
  }
}

const TableFacts::Column* TableFacts::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found != columns.end() ? &*found : nullptr;
}

bool TableFacts::isStale() const {
  return versions_ != versionsOf(file->path);
}

}  // namespace credence::ui
