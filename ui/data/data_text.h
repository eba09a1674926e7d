#pragma once

#include <QStringList>

namespace credence::run {
struct DataFile;
}

namespace credence::ui {

/// The usual names of all that a program's data may come from: `*.csv` and so on.
QStringList dataFilePatterns();
bool isTableName(const QString& path);
/// Whether the Data page is the one for a file, by its name. Workbooks are, so that it can say what to do.
bool isDataName(const QString& path);

/// "919 rows × 5 columns", "4 variables", "2 arrays".
QString describeContents(const run::DataFile& file);

}  // namespace credence::ui
