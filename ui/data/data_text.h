#pragma once

#include <QDateTime>
#include <QStringList>
#include <filesystem>

#include "core/array/table_view.h"

namespace credence::run {
struct DataFile;
}

namespace credence::ui {

/// The usual names of all that a program's data may come from: `*.csv` and so on.
QStringList dataFilePatterns();
bool isTableName(const QString& path);
/// Whether the Data page is the one for a file, by its name. Some that it cannot read are, so that it can say
/// what to do.
bool isDataName(const QString& path);

/// "919 rows × 5 columns", "4 variables", "2 arrays".
QString describeContents(const run::DataFile& file);
/// When a file last changed, and then the settings of its columns.
QList<QDateTime> versionsOf(const std::filesystem::path& file);

QString nameOf(array::ColumnType type);
/// Its label, its range or number of levels, and how much of it is missing, each on a line.
QString describeColumn(const array::Column& column, const array::ColumnProfile& profile);
QString formatCell(double value);

}  // namespace credence::ui
