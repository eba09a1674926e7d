#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/array/dataset.h"
#include "core/base/parallel.h"

namespace credence::array {
class Accelerator;
}

namespace credence::formats {

struct NamedDataset {
  std::string name;
  array::DatasetPtr dataset;
};

/// Writes CSV with a column for each dataset, flattened in C order and spelt in its own type. Throws Error
/// unless they are of equal size. What is at `path` is replaced once all is written.
void writeFlatTable(const std::filesystem::path& path, std::span<const NamedDataset> columns,
                    const WorkOptions& work = {}, array::Accelerator* accelerator = nullptr);

}  // namespace credence::formats
