#include "core/formula/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formula/expression.h"

namespace credence::formula {
namespace {

constexpr std::size_t mostCategories = 100;

bool isCount(double value, std::size_t /*row*/ = 0) {
  return isExactInteger(value) && value >= 0 && value < 0x1p31;
}

class Reader {
public:
  Reader(const Specification& specification, const Family& family, Frame& frame)
      : specification_(specification),
        node_(specification.outcome),
        family_(family),
        frame_(frame),
        isDiscrete_(family.support >= Support::Binary) {}

  Outcome read() && {
    if (family_.support >= Support::Ordered) {
      readCategories();
    } else {
      readNumbers();
    }
    readTrials();
    if (const Node* call = specification_.modifier("weights")) {
      outcome_.weights = modifier(
          *argumentsOf(*call, {"x"})[0], "weight", false, "<lower=0>",
          [](double w, std::size_t) { return w >= 0; }, "a weight cannot be negative");
    }
    if (const Node* call = specification_.modifier("se")) readStandardErrors(*call);
    if (const Node* call = specification_.modifier("cens")) readCensoring(*call);
    if (const Node* call = specification_.modifier("trunc")) readTruncation(*call);
    return std::move(outcome_);
  }

private:
  using Test = std::function<bool(double, std::size_t)>;

  [[nodiscard]] double y(std::size_t row) const { return (*outcome_.values)[row]; }

  /// What would suit the outcome, if that is another family.
  [[nodiscard]] std::string advice() const {
    if (node_.kind != Node::Kind::Name) return "";
    const Suggestion suggestion = suggestFamily(frame_.column(node_));
    return suggestion.family == family_.name
               ? ""
               : fmt::format("; the family {} suits {}", suggestion.family, suggestion.reason);
  }

  Operand operandOf(const Quantity& quantity, std::string_view wanted, bool isInt,
                    std::string_view bounds = {}) {
    if (quantity.isConstant && (quantity.isInt || !isInt))
      return Operand::ofOne(quantity.within(Binding::Sign));
    return Operand::ofRows(isInt ? frame_.intsOf(quantity, wanted, bounds)
                                 : frame_.vectorOf(quantity, wanted));
  }

  Operand modifier(const Node& node, std::string_view wanted, bool isInt, std::string_view bounds,
                   const Test& test, std::string_view need) {
    last_ = evaluate(node, frame_, bounds);
    require(node, last_, frame_, test, need);
    if (isInt)
      require(
          node, last_, frame_, [](double x, std::size_t) { return isCount(std::abs(x)); },
          "it must be a whole number");
    return operandOf(last_, wanted, isInt, bounds);
  }

  /// A modifier on the outcome's own scale, at which a cdf is taken.
  Operand bound(const Node& node, std::string_view wanted, const Test& test, std::string_view need) {
    Operand operand = modifier(node, wanted, isDiscrete_, "", test, need);
    const bool isShare = family_.support == Support::Share;
    if (family_.support != Support::Real) {
      require(
          node, last_, frame_, [isShare](double x, std::size_t) { return x >= 0 && (x <= 1 || !isShare); },
          fmt::format("the family {} has no such value", family_.name));
    }
    return operand;
  }

  void readCategories() {
    const Categories& categories = family_.support == Support::Ordered ? frame_.orderedCategories(node_)
                                                                       : frame_.categories({&node_, 1});
    const std::size_t count = categories.levels.size();
    if (count < 2 || count > mostCategories) {
      throw Mistake(node_.place, fmt::format("{} has {} level{}, but the family {} needs 2 to {}{}",
                                             printable(spell(node_)), count, count == 1 ? "" : "s",
                                             family_.name, mostCategories, advice()));
    }
    outcome_ = {Operand::ofRows(categories.name), categories.indices, categories.levels};
  }

  /// Two categories are a failure and a success, in the order of their levels.
  Quantity numbersOrTwoLevels(std::string_view bounds) {
    const bool isBinary = family_.support == Support::Binary;
    if (!frame_.isCategorical(node_) || (isDiscrete_ && frame_.holdsTruths(node_)))
      return evaluate(node_, frame_, bounds);
    const std::vector<std::string> levels = frame_.levelsOf(node_).levels;
    if (isBinary && levels.size() == 2) return frame_.coded(node_, {{levels[0], 0}, {levels[1], 1}}, bounds);
    throw Mistake(node_.place,
                  fmt::format("{} has {} categories, but the family {} needs {}{}", printable(spell(node_)),
                              levels.size(), family_.name, isBinary ? "two" : "numbers", advice()));
  }

  void readNumbers() {
    struct Rule {
      std::string_view bounds;
      Test test;
      std::string_view need;
    };
    const Rule counts{"<lower=0>", isCount, "whole numbers from 0"};
    const std::array rules{Rule{"", [](double, std::size_t) { return true; }, ""},
                           Rule{"<lower=0>", [](double x, std::size_t) { return x > 0; }, "positive numbers"},
                           Rule{"<lower=0, upper=1>", [](double x, std::size_t) { return x > 0 && x < 1; },
                                "numbers strictly between 0 and 1"},
                           Rule{"<lower=0, upper=1>", [](double x, std::size_t) { return x == 0 || x == 1; },
                                "0 or 1, or two categories"},
                           counts,
                           counts};
    const Rule& rule = rules.at(static_cast<std::size_t>(family_.support));
    const Quantity quantity = numbersOrTwoLevels(rule.bounds);
    const auto passes = [&rule](double x) { return rule.test(x, 0); };
    if (!std::ranges::all_of(*quantity.values, passes))
      require(node_, quantity, frame_, rule.test,
              fmt::format("the family {} needs {}{}", family_.name, rule.need, advice()));
    if (const auto [least, most] = std::ranges::minmax(*quantity.values); least == most) {
      const std::string text =
          fmt::format("{} is {} in every row", printable(spell(node_)), formatExact(least));
      if (!isDiscrete_ || quantity.isConstant)
        throw Mistake(node_.place, text + ", so there is nothing to explain");
      frame_.draft().warn(node_.place, text);
    }
    const std::string wanted = quantity.variable.empty() ? spell(node_) : "y";
    outcome_ = {operandOf(quantity, wanted, isDiscrete_, rule.bounds), quantity.values};
  }

  void readTrials() {
    const Node* call = specification_.modifier("trials");
    if (call == nullptr && family_.support != Support::Successes) return;
    if (call == nullptr) {
      throw Mistake(
          node_.place,
          fmt::format("the family {} needs the number of trials, as in {} | trials(n) ~ ...{}", family_.name,
                      printable(spell(node_)),
                      std::ranges::max(*outcome_.values) <= 1 ? "; for 0 and 1, choose bernoulli" : ""));
    }
    allow(*call, family_.support == Support::Successes, "a binomial family");
    outcome_.trials = modifier(
        *argumentsOf(*call, {"x"})[0], "trials", true, "<lower=0>",
        [this](double count, std::size_t row) { return count >= y(row); }, "that row has more successes");
    outcome_.trialCounts = last_.values;
    outcome_.givesTrials = last_.code.find(outcome_.y.row) != std::string::npos;
  }

  void allow(const Node& call, bool isAllowed, std::string_view need) const {
    if (!isAllowed)
      throw Mistake(call.place, fmt::format("{}() needs {}, and not {}", call.text, need, family_.name));
  }

  void allowBounds(const Node& call) const {
    allow(call,
          family_.support < Support::Ordered && family_.support != Support::Binary && !family_.modelsZeros(),
          "a family of amounts or plain counts");
  }

  void readStandardErrors(const Node& call) {
    allow(call, family_.support == Support::Real, "the family gaussian or student");
    const std::vector<const Node*> arguments = argumentsOf(call, {"x", "sigma"});
    outcome_.hasSigma = flagOf(arguments[1], false);
    outcome_.standardErrors = modifier(
        *arguments[0], "standard_error", false, "<lower=0>",
        [this](double se, std::size_t) { return se > 0 || (se == 0 && outcome_.hasSigma); },
        "a standard error must be positive");
  }

  Quantity censoringCodes(const Node& node) {
    if (!frame_.isCategorical(node) || frame_.holdsTruths(node)) return evaluate(node, frame_);
    static const run::TextValues words{
        {"left", Left}, {"none", Observed}, {"right", Right}, {"interval", Interval}};
    run::TextValues codes;
    for (const std::string& level : frame_.levelsOf(node).levels) {
      const auto word = words.find(toLowerAscii(level));
      if (word == words.end()) {
        throw Mistake(
            node.place,
            fmt::format(
                R"(expected none, right, left or interval, but found "{1}". To say which rows are right-censored, write cens({0} == "{1}"))",
                printable(spell(node)), printable(level)));
      }
      codes[level] = word->second;
    }
    return frame_.coded(node, codes, "");
  }

  void readCensoring(const Node& call) {
    allowBounds(call);
    const std::vector<const Node*> arguments = argumentsOf(call, {"x", "y2"});
    const Quantity codes = censoringCodes(*arguments[0]);
    require(
        *arguments[0], codes, frame_,
        [](double code, std::size_t) { return isCount(code + 1) && code <= +Interval; },
        "censoring is 0 for none, 1 for right, -1 for left or 2 for an interval");
    const auto [least, most] = std::ranges::minmax(*codes.values);
    outcome_.firstCensoring = std::min<int>(static_cast<int>(least), Observed);
    outcome_.lastCensoring = std::max<int>(static_cast<int>(most), Observed);
    outcome_.censoring = Operand::ofRows(frame_.intsOf(codes, "censoring"));
    if (arguments[1] == nullptr && most == +Interval)
      throw Mistake(call.place, "intervals need their upper ends, as in cens(censoring, upper)");
    if (arguments[1] == nullptr) return;
    outcome_.intervalEnds = bound(
        *arguments[1], "interval_end",
        [&](double end, std::size_t row) { return (*codes.values)[row] != +Interval || end > y(row); },
        "an interval must end above the outcome");
  }

  void readTruncation(const Node& call) {
    allowBounds(call);
    const std::vector<const Node*> bounds = argumentsOf(call, {"lb", "ub"}, 0);
    if (bounds[0] == nullptr && bounds[1] == nullptr)
      throw Mistake(call.place, "expected a bound, as in trunc(lb = 0)");
    if (bounds[0] != nullptr) {
      outcome_.lower = bound(
          *bounds[0], "lower_bound", [this](double bound, std::size_t row) { return bound <= y(row); },
          "the outcome lies below that bound");
    }
    if (bounds[1] != nullptr) {
      outcome_.upper = bound(
          *bounds[1], "upper_bound", [this](double bound, std::size_t row) { return bound >= y(row); },
          "the outcome lies above that bound");
    }
  }

  const Specification& specification_;
  const Node& node_;
  const Family& family_;
  Frame& frame_;
  bool isDiscrete_;
  Outcome outcome_;
  Quantity last_;  ///< What `modifier` read.
};

}  // namespace

Outcome readOutcome(const Specification& specification, const Family& family, Frame& frame) {
  return Reader(specification, family, frame).read();
}

}  // namespace credence::formula
