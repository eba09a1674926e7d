#pragma once

#include "core/formats/tables/results/result_table.h"
#include "core/sweep/results/results.h"

namespace credence::sweep {

/// These trials, with the columns of the CSV export. A quantity's figures are rounded to its Monte Carlo
/// error.
formats::ResultTable trialTable(const Results& results, std::span<const std::shared_ptr<const Row>> rows);

}  // namespace credence::sweep
