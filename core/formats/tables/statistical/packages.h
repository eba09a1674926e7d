#pragma once

#include <stop_token>

#include "core/formats/tables/table_file.h"

namespace credence::formats {

/// The columns of an SPSS, Stata or SAS file, through ReadStat.
array::Table readPackageFile(const std::filesystem::path& path, TableFormat format, const std::string& origin,
                             const CsvOptions& options, const std::stop_token& stop);

/// The catalogue beside a SAS file that holds its value labels. Empty if there is none.
std::filesystem::path sasCatalogueOf(const std::filesystem::path& table);

}  // namespace credence::formats
