#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/array/named_arrays.h"
#include "core/array/table.h"
#include "core/run/binding/bind.h"
#include "core/run/binding/data_block.h"
#include "core/run/binding/question.h"

// From a table's cells to a variable's numbers. A cell that will not do is an Error that names row and
// column.
namespace credence::run {

using RowList = std::vector<std::uint32_t>;

/// What a column holds, apart from missing values.
enum class Content : std::uint8_t {
  Numbers,   ///< Or what was meant to be: amounts of money, or numbers with a slip among them.
  Truths,    ///< Only true, false, yes and no.
  Measures,  ///< Only numbers with a unit, which may be amounts or the names of doses.
  Words,
};
Content contentOf(const array::Column& column);

/// The same for labels that differ only in case, spaces, a final dot, or how accents and wide letters are
/// encoded.
std::string skeletonOf(std::string_view label);

/// Labels and their indices, from 1.
class Levels {
public:
  Levels() = default;
  /// If they are fixed, no others can be added.
  explicit Levels(const std::vector<std::string>& labels, bool areFixed = true);

  /// 0 for a label that cannot be added.
  std::uint32_t indexOf(const std::string& label);
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] bool isFixed() const { return isFixed_; }

private:
  std::vector<std::string> labels_;
  std::unordered_map<std::string, std::uint32_t> indices_;
  bool isFixed_ = false;
};

/// Some rows of some columns of one table, for one variable.
struct Cells {
  const array::Table& table;
  std::vector<const array::Column*> columns;  ///< Null for a column of ones.
  const RowList& rows;
  const DataVariable& variable;
  const TextValues& given;

  /// Row by row. True and false become 1 and 0, and other text its given value. Throws Unclear if it has
  /// none.
  [[nodiscard]] std::vector<double> numbers() const;
  /// The texts that are no numbers, with the values that they have been given.
  [[nodiscard]] Arrangement valuesToGive() const;
  /// As they first appear, passing over cells that are no labels.
  void addLabels(Levels& levels) const;
  /// Row by row, adding labels as they first appear.
  [[nodiscard]] std::vector<double> indices(Levels& levels) const;
  /// The first of `rows` in each group, where `groups` gives each one's group from 1. A group's cells must
  /// agree.
  [[nodiscard]] RowList oneRowPerGroup(const std::vector<double>& groups, std::string_view grouping) const;
};

Answer useAsLabels(const DataVariable& variable);

/// Makes a vector, or each column of a matrix from `firstColumn` on, have mean 0 and a sample standard
/// deviation of 1.
std::vector<Scaling> standardize(array::DataArray& array, std::size_t firstColumn, std::string_view variable);

}  // namespace credence::run
