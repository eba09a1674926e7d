#pragma once

#include "core/run/inputs.h"
#include "core/stats/replicates.h"

namespace credence::analysis {

/// A value for each of some observations.
struct DataColumn {
  std::string name{};
  std::vector<double> values{};
  std::vector<std::string> labels{};  ///< Of the values 1, 2 and so on; usually none.
};

/// Observations with the same value in a column.
struct DataGroup {
  std::string label{};
  std::vector<std::size_t> positions{};
};

/// By rising value. A column of many fractions is cut at its quartiles. Missing values are in no group.
std::vector<DataGroup> groupsOf(const DataColumn& column);

/// The data that has a value for each element of an observed variable: a vector under its name, a matrix's
/// column as `X[,2]` or by its label, and the element's own `row` and `column`.
class DataColumns {
public:
  /// `inputs` must outlive this, and may have no program.
  DataColumns(const run::Inputs& inputs, const stats::Replicated& replicated);

  /// In the program's order, without those that are constant.
  [[nodiscard]] std::vector<std::string> names() const;
  /// `X[2]` and `X[:,2]` also name a column, as does its label alone.
  [[nodiscard]] std::optional<DataColumn> find(std::string_view name) const;

private:
  struct Entry {
    [[nodiscard]] double at(std::size_t element) const;

    std::vector<std::string> names{};
    const array::DataArray* data = nullptr;  ///< Null for the index itself.
    std::size_t inner = 1;                   ///< So many elements in a row share a value,
    std::size_t count = 1;                   ///< of which there are so many.
    std::size_t column = 0;
    std::vector<std::string> labels{};
  };

  [[nodiscard]] DataColumn read(const Entry& entry) const;

  std::vector<std::size_t> elements_;
  std::vector<Entry> entries_;
};

}  // namespace credence::analysis
