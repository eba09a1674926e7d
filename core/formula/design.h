#pragma once

#include "core/formula/frame.h"

// The columns of R's model.matrix, with treatment coding.
namespace credence::formula {

struct DesignColumn {
  /// Some numbers, or with a level whether they equal it.
  struct Factor {
    Values values;
    double level = 0;
  };

  std::string label{};
  Place place{};
  std::vector<Factor> factors{};  ///< None for an intercept.
  Quantity quantity{};            ///< Without values.

  [[nodiscard]] double at(std::size_t row) const {
    double product = 1;
    for (const auto& [values, level] : factors)
      product *= level == 0 ? (*values)[row] : (*values)[row] == level ? 1 : 0;
    return product;
  }
};

DesignColumn columnOf(std::string label, Place place, const Quantity& quantity);

/// All but the intercept. Throws Mistake.
std::vector<DesignColumn> designOf(const Terms& terms, Frame& frame);

struct ColumnScale {
  double mean = 0;
  /// The coefficient at which the column alone could account for a change of 1 in the predictor. It grows as
  /// the other columns can stand in for this one, as beside an interaction with a year.
  double unit = 1;
};

/// Beside an intercept the columns count by their deviations. Throws Mistake at the first that is redundant.
std::vector<ColumnScale> scalesOf(std::span<const DesignColumn> columns, bool hasIntercept,
                                  const Frame& frame);

/// The statements that fill row `n` of a matrix with the columns.
std::string fillRow(std::string_view matrix, std::span<const DesignColumn> columns);

}  // namespace credence::formula
