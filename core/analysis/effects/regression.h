#pragma once

#include "core/analysis/fit.h"
#include "core/formula/outline.h"

namespace credence::analysis {

/// A column that a formula's mean depends on.
struct Predictor {
  /// A number with two values is a Factor. Others are offsets, trials, bounds and the like.
  enum class Kind : std::uint8_t { Number, Factor, Group, Other };

  std::string name{};  ///< The table's.
  const formula::Outline::Variable* variable = nullptr;
  Kind kind = Kind::Number;
  std::span<const double> values{};   ///< In the run's rows.
  std::vector<double> codes{};        ///< The value of each level, from the reference on.
  std::vector<std::string> levels{};  ///< None for a number.
  bool hasSteps = false;              ///< A formula compares or rounds it, so that it has no slope.

  [[nodiscard]] bool isTerm() const { return kind == Kind::Number || kind == Kind::Factor; }
  /// The mean, or the reference level.
  [[nodiscard]] double typical() const;
  /// A level's name, or a number to four digits.
  [[nodiscard]] std::string spell(double value) const;
  /// Its levels, or for a number its mean and a standard deviation to each side, within its range.
  [[nodiscard]] std::vector<double> usualValues() const;
};

/// The fit of a program that was written from formulas, and what it expects of other rows. Threads may share
/// one.
class Regression {
public:
  /// Null for the fit of any other program. `folder` is its run's. Throws Error.
  static std::shared_ptr<const Regression> of(std::shared_ptr<const Fit> fit,
                                              const std::filesystem::path& folder);
  /// The same, but it throws in place of null.
  static std::shared_ptr<const Regression> require(std::shared_ptr<const Fit> fit,
                                                   const std::filesystem::path& folder);
  Regression(std::shared_ptr<const Fit> fit, formula::Outline outline, const run::Bindings& bindings);
  Regression(const Regression&) = delete;
  Regression& operator=(const Regression&) = delete;

  [[nodiscard]] const Fit& fit() const { return *fit_; }
  [[nodiscard]] const formula::Outline& outline() const { return outline_; }
  [[nodiscard]] std::size_t rowCount() const;
  [[nodiscard]] std::span<const Predictor> predictors() const { return predictors_; }
  /// A term or a group, by the table's name or the program's. Throws an Error that lists them.
  [[nodiscard]] const Predictor& predictor(std::string_view name) const;
  /// Throws Error if its column is in the model twice, so that it cannot be changed alone. It may be null.
  void requireSettable(const Predictor* predictor) const;
  /// The values of the first variable that has this role; none if there is none.
  [[nodiscard]] std::span<const double> valuesOf(formula::Role role) const;

  /// As the formula has it.
  [[nodiscard]] const std::string& outcome() const { return outcome_; }
  /// What `means` gives, for people: `Reaction`, `Probability of yes`.
  [[nodiscard]] const std::string& meanName() const { return meanName_; }
  /// Whether those are of one trial, which they are if columns give the successes and the trials or failures.
  [[nodiscard]] bool isPerTrial() const { return !trials_.empty(); }
  /// None unless they are a column as it is.
  [[nodiscard]] std::span<const double> weights() const { return weights_; }
  /// Of an ordered or a categorical outcome.
  [[nodiscard]] const std::vector<std::string>& categories() const { return categories_; }
  /// On the scale of `means`, for each row. None for categories.
  [[nodiscard]] std::vector<double> observed() const;

  /// The run's data with just these of its rows, which may repeat.
  [[nodiscard]] array::NamedArrays dataOf(std::span<const std::size_t> rows) const;
  /// The same draws for other data, with no effects of the groupings whose sizes are not `kept`.
  [[nodiscard]] std::unique_ptr<const Fit> fitFor(array::NamedArrays data, const std::set<std::string>& kept,
                                                  const std::stop_token& stop) const;
  /// For each row of that data, the expected outcome (of one trial), or a variable for each category with its
  /// probability. They are computed when they are read.
  [[nodiscard]] std::vector<trace::Variable> means(array::NamedArrays data, const std::set<std::string>& kept,
                                                   const std::stop_token& stop) const;

private:
  [[nodiscard]] const formula::Outline::Variable* variableWith(formula::Role role) const;
  [[nodiscard]] std::vector<std::string> labelsOf(const formula::Outline::Variable& variable) const;
  void addPredictor(const formula::Outline::Variable& variable, bool isInt, const run::TextValues& names);
  [[nodiscard]] const std::string& observedName() const;
  void readOutcome(const run::TextValues& names);

  std::shared_ptr<const Fit> fit_;
  formula::Outline outline_;
  std::shared_ptr<const lang::Program> program_;
  std::set<std::string> rowVariables_;
  std::vector<Predictor> predictors_;
  std::string outcome_;
  std::string meanName_;
  bool isTransformed_ = false;
  std::string trials_;  ///< The variable.
  bool holdsFailures_ = false;
  std::span<const double> weights_;
  std::vector<std::string> categories_;
};

/// The draws of the mean of a fit's outcome: those that its program writes, or else those of its density.
trace::Variable meanOf(const Fit& fit, const std::string& outcome);

}  // namespace credence::analysis
