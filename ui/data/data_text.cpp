#include "ui/data/data_text.h"

#include <QObject>
#include <algorithm>

#include "core/run/binding/data_file.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

bool endsInOneOf(const QString& path, std::initializer_list<QLatin1StringView> endings) {
  return std::ranges::any_of(endings,
                             [&path](auto ending) { return path.endsWith(ending, Qt::CaseInsensitive); });
}

}  // namespace

using namespace Qt::StringLiterals;

QStringList dataFilePatterns() {
  return {"*.csv", "*.tsv", "*.txt", "*.dat",  "*.json", "*.data.R", "*.rdump",
          "*.npy", "*.npz", "*.h5",  "*.hdf5", "*.nc",   "*.zarr"};
}

bool isTableName(const QString& path) {
  return endsInOneOf(path, {".csv"_L1, ".tsv"_L1, ".txt"_L1, ".dat"_L1});
}

bool isDataName(const QString& path) {
  return endsInOneOf(path, {".csv"_L1, ".tsv"_L1, ".json"_L1, ".data.R"_L1, ".rdump"_L1, ".xlsx"_L1,
                            ".xls"_L1, ".ods"_L1, ".parquet"_L1});
}

QString describeContents(const run::DataFile& file) {
  const std::size_t count = file.names.size();
  if (file.container) return formatCount(count, QObject::tr("array"), QObject::tr("arrays"));
  if (!file.table) return formatCount(count, QObject::tr("variable"), QObject::tr("variables"));
  return formatCount(file.table->rowCount(), QObject::tr("row"), QObject::tr("rows")) + " × " +
         formatCount(count, QObject::tr("column"), QObject::tr("columns"));
}

}  // namespace credence::ui
