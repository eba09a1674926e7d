#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "core/array/dataset.h"
#include "core/base/parallel.h"

// Reduces a dataset of any size to what a plot can show. Every value is read, so no outlier is missed.
namespace credence::array {

/// The finite values among some elements.
struct Extent {
  std::size_t count = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double sum = 0;

  void merge(const Extent& other);
  /// NaN if there are none.
  [[nodiscard]] double mean() const;
};

struct Cells {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t rowsPerCell = 1;
  std::size_t columnsPerCell = 1;
  std::vector<Extent> cells{};  ///< Row by row.
};

/// Lays the values out in C order as rows of `rowLength`, and pools neighbours into at most this many cells.
Cells poolCells(const Dataset& source, std::size_t rowLength, std::size_t mostRows, std::size_t mostColumns,
                const WorkOptions& work = {});

struct Histogram {
  double start = 0;
  double width = 1;
  std::vector<std::size_t> counts{};  ///< Empty if no value is finite.
  std::size_t leftOut = 0;            ///< NaN and infinite values.
};

/// Bins for whole numbers hold equally many of them, and are centred on them.
Histogram histogram(const Dataset& source, const WorkOptions& work = {});

}  // namespace credence::array
