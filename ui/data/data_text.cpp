#include "ui/data/data_text.h"

#include <QFileInfo>
#include <QLocale>
#include <QObject>
#include <algorithm>

#include "core/formats/tables/column_builder.h"
#include "core/run/binding/data_file.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

bool endsInOneOf(const QString& path, std::initializer_list<QLatin1StringView> endings) {
  return std::ranges::any_of(endings,
                             [&path](auto ending) { return path.endsWith(ending, Qt::CaseInsensitive); });
}

bool isBinaryTableName(const QString& path) {
  return std::ranges::any_of(formats::tableFileEndings(), [&path](std::string_view ending) {
    return path.endsWith(fromUtf8(ending), Qt::CaseInsensitive);
  });
}

}  // namespace

using namespace Qt::StringLiterals;

QStringList dataFilePatterns() {
  QStringList patterns{"*.csv", "*.tsv", "*.txt", "*.dat",  "*.json", "*.data.R", "*.rdump",
                       "*.npy", "*.npz", "*.h5",  "*.hdf5", "*.nc",   "*.zarr"};
  for (const std::string_view ending : formats::tableFileEndings()) patterns << '*' + fromUtf8(ending);
  return patterns;
}

bool isTableName(const QString& path) {
  return isBinaryTableName(path) || endsInOneOf(path, {".csv"_L1, ".tsv"_L1, ".txt"_L1, ".dat"_L1});
}

bool isDataName(const QString& path) {
  return isBinaryTableName(path) || endsInOneOf(path, {".csv"_L1, ".tsv"_L1, ".json"_L1, ".data.R"_L1,
                                                       ".rdump"_L1, ".xls"_L1, ".parquet"_L1});
}

QString describeContents(const run::DataFile& file) {
  const std::size_t count = file.names.size();
  if (file.container) return formatCount(count, QObject::tr("array"), QObject::tr("arrays"));
  if (!file.table) return formatCount(count, QObject::tr("variable"), QObject::tr("variables"));
  return formatCount(file.table->rowCount(), QObject::tr("row"), QObject::tr("rows")) + " × " +
         formatCount(count, QObject::tr("column"), QObject::tr("columns"));
}

QList<QDateTime> versionsOf(const std::filesystem::path& file) {
  return {QFileInfo(fromPath(file)).lastModified(),
          QFileInfo(fromPath(formats::settingsFileOf(file))).lastModified()};
}

QString nameOf(array::ColumnType type) {
  return QStringList{QObject::tr("Number"), QObject::tr("Category"), QObject::tr("Ordered"),
                     QObject::tr("Date")}
      .at(static_cast<int>(type));
}

QString describeColumn(const array::Column& column, const array::ColumnProfile& profile) {
  const auto spell = [&profile](double value) {
    if (profile.type == array::ColumnType::Date)
      return fromUtf8(formats::isoDate(value).value_or("")).left(10);
    return formatCell(QString::number(value, 'g', 7).toDouble());
  };
  QStringList lines;
  if (!column.description.empty()) lines << fromUtf8(column.description);
  if (profile.levelCount > 0) {
    lines << formatCount(profile.levelCount, QObject::tr("level"), QObject::tr("levels"));
  } else if (!profile.counts.empty()) {
    lines << QObject::tr("From %1 to %2").arg(spell(profile.least), spell(profile.greatest));
  }
  lines << (profile.missing == 0
                ? QObject::tr("No missing values")
                : formatCount(profile.missing, QObject::tr("missing value"), QObject::tr("missing values")));
  return lines.join('\n');
}

QString formatCell(double value) {
  QLocale locale;
  // A year or a code is not 2,019.
  locale.setNumberOptions(QLocale::OmitGroupSeparator);
  return locale.toString(value, 'g', 15);
}

}  // namespace credence::ui
