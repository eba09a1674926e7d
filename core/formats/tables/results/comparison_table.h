#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/formats/tables/results/result_table.h"
#include "core/stats/loo.h"

namespace credence::formats {

struct ComparedModel {
  std::string name;
  const stats::Loo& loo;
  std::optional<stats::Standing> standing{};
};

/// The best first, and those with no standing last.
ResultTable comparisonTable(std::span<const ComparedModel> models);

}  // namespace credence::formats
