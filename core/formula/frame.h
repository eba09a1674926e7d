#pragma once

#include <memory>

#include "core/formula/draft.h"
#include "core/formula/specification.h"

namespace credence::formula {

using Values = std::shared_ptr<const std::vector<double>>;

inline Values shared(std::vector<double> values) {
  return std::make_shared<const std::vector<double>>(std::move(values));
}

/// How tightly a piece of Stan holds together.
enum class Binding : std::uint8_t { Choice, Or, And, Comparison, Sum, Product, Sign, Power, Atom };

/// A number for each row, and the Stan that gives it in row `n`.
struct Quantity {
  std::string code{};
  Values values{};
  Binding binding = Binding::Atom;
  bool isInt = false;
  bool isTruth = false;
  bool isConstant = false;
  std::string variable{};  ///< If the code is just an element of one.

  /// The code, in parentheses if it holds together less tightly than that.
  [[nodiscard]] std::string within(Binding least) const { return binding < least ? '(' + code + ')' : code; }
};

/// A level for each row.
struct Categories {
  std::vector<std::string> levels{};
  Values indices{};  ///< From 1.
  bool isOrdered = false;
  std::string name{};  ///< Of its variable and that one's size, once it is declared.
  std::string size{};
};

/// The columns and rows that a model uses. A column enters the data block and the bindings when it is first
/// asked for. Anything that the table does not allow is a Mistake.
class Frame {
public:
  /// Reports every unknown or incomplete column in the draft's messages, and is then of no use.
  Frame(const Request& request, const run::DataFile& file, std::span<const Use> uses, Draft& draft);

  [[nodiscard]] std::size_t rowCount() const { return rows_.size(); }
  /// The name of that count.
  [[nodiscard]] const std::string& rows() const { return size_; }
  /// What a spreadsheet calls one of the rows that are used.
  [[nodiscard]] std::uint32_t rowNumber(std::size_t row) const { return table_->rowNumbers[rows_[row]]; }
  [[nodiscard]] Draft& draft() const { return draft_; }

  [[nodiscard]] const array::Column& column(const Node& name) const;
  /// Whether it is a column of categories or a call that makes them.
  [[nodiscard]] bool isCategorical(const Node& node) const;
  /// Only true, false, yes and no.
  [[nodiscard]] bool holdsTruths(const Node& node) const;

  /// `bounds`, such as `<lower=0>`, go into the declaration if this makes it.
  Quantity numbers(const Node& name, std::string_view bounds = {});
  /// A column of texts as the numbers that they are given.
  Quantity coded(const Node& node, const run::TextValues& values, std::string_view bounds, bool isInt = true);
  /// Of any column, or of a call that makes categories. Nothing is declared.
  [[nodiscard]] Categories levelsOf(const Node& node) const;
  /// The same, declared. Several give the combinations that occur.
  const Categories& categories(std::span<const Node> nodes);
  /// The same for one whose order matters.
  const Categories& orderedCategories(const Node& node);

  /// The name of a vector, or an array of ints, that holds the quantity. It is declared if need be.
  std::string vectorOf(const Quantity& quantity, std::string_view wanted);
  std::string intsOf(const Quantity& quantity, std::string_view wanted, std::string_view bounds = {});

private:
  void readExactly(const run::DataFile& file, std::span<const Use> uses);
  void keepCompleteRows(std::span<const Use> uses, bool mayDrop);
  [[nodiscard]] std::size_t positionOf(const Node& name) const;
  [[nodiscard]] Categories crossed(std::span<const Node> nodes) const;
  Quantity declare(const array::Column& cells, std::vector<double> values, bool isInt,
                   std::string_view bounds, const run::TextValues& texts);
  std::string derive(const std::string& type, std::string_view wanted, const std::string& code);

  Draft& draft_;
  std::span<const std::string> names_;
  std::shared_ptr<const array::Table> table_;
  bool declaresText_;  ///< The file says which columns are text, whatever they spell.
  std::vector<std::uint32_t> rows_;
  std::string size_;
  std::set<std::size_t> wantedAsInts_;
  std::map<std::size_t, Quantity> numbers_;
  std::map<std::pair<std::vector<std::string>, std::vector<std::string>>, Categories> categories_;
};

}  // namespace credence::formula
