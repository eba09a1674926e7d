#include "core/formula/likelihood.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/formula/expression.h"
#include "core/formula/literals.h"
#include "core/formula/predictor.h"

namespace credence::formula {
namespace {

/// An autoregression of the residuals.
struct Series {
  std::string coefficients;
  std::string order;    ///< How many there are.
  std::string inTime;   ///< What a loop runs over to meet the rows in time.
  std::string earlier;  ///< For each lag and row, the row that far back, or one past the last.
};

void requireDistinctTimes(const Node& node, const Quantity& time, const Categories* groups,
                          const Frame& frame) {
  std::set<std::pair<double, double>> seen;
  const auto isNew = [&](double value, std::size_t row) {
    return seen.emplace(groups == nullptr ? 0 : (*groups->indices)[row], value).second;
  };
  require(node, time, frame, isNew,
          groups == nullptr ? "so is an earlier row; name the series, as in ar(time, gr = subject)"
                            : "so is an earlier row of its series");
}

Series writeSeries(const Node& call, Frame& frame) {
  Draft& draft = frame.draft();
  const std::string& rows = frame.rows();
  const std::vector<const Node*> arguments = argumentsOf(call, {"time", "gr", "p"}, 0);
  const std::size_t order = countOf(arguments[2], 1, 1, 24);
  const Categories* groups = arguments[1] == nullptr ? nullptr : &frame.categories({arguments[1], 1});
  Series series{draft.claim("ar"), draft.claim("N_lags"), "1:" + rows, draft.claim("earlier")};
  draft.add(Part::TransformedData, fmt::format("int {} = {};", series.order, order));
  if (const Node* node = arguments[0]) {
    const Categories* steps = frame.isCategorical(*node) ? &frame.orderedCategories(*node) : nullptr;
    const Quantity time = steps == nullptr ? evaluate(*node, frame)
                                           : Quantity{.values = steps->indices, .variable = steps->name};
    requireDistinctTimes(*node, time, groups, frame);
    const std::string times = time.variable.empty() ? frame.vectorOf(time, "time") : time.variable;
    series.inTime = draft.claim("in_time");
    draft.add(Part::TransformedData,
              fmt::format("array[{}] int {} = sort_indices_asc({});", rows, series.inTime, times));
  }
  const std::string latest = draft.claim("latest");
  const std::string sizes = (groups == nullptr ? "" : groups->size + ", ") + series.order;
  const std::string own = groups == nullptr ? latest : fmt::format("{}[{}[n]]", latest, groups->name);
  draft.add(Part::TransformedData, fmt::format("array[{}, {}] int {};", series.order, rows, series.earlier),
            fmt::format("the rows before each in its series, or {} + 1 for none", rows));
  const std::string step = fmt::format("{0}[:, n] = {1};\n{1} = head(append_array({{n}}, {1}), {2});",
                                       series.earlier, own, series.order);
  draft.add(Part::TransformedData,
            braced("", fmt::format("array[{0}] int {1} = rep_array({2} + 1, {0});\n{3}", sizes, latest, rows,
                                   braced(fmt::format("for (n in {})", series.inTime), step))));

  Parameter ar{.name = series.coefficients,
               .comment = "the autoregression of the residuals",
               .type = "vector",
               .size = series.order};
  for (std::size_t i = 1; i <= order; ++i) {
    ar.labels.push_back(std::to_string(i));
    // Only the first order is stationary within bounds so simple.
    ar.priors.push_back(order == 1
                            ? Prior{.distribution = "uniform", .arguments = {-1, 1}, .lower = -1, .upper = 1}
                            : locationPrior(0, 1));
    ar.units.push_back(0.2);
  }
  draft.add(std::move(ar));
  return series;
}

class Writer {
public:
  Writer(const Likelihood& likelihood, Frame& frame)
      : likelihood_(likelihood),
        outcome_(likelihood.outcome),
        draft_(frame.draft()),
        rows_(frame.rows()),
        isDiscrete_(likelihood.family.support >= Support::Binary) {}

  void write(const std::optional<Series>& series) {
    if (series) {
      residual_ = draft_.claim("residual");
      add(fmt::format("vector[{} + 1] {} = append_row({} - {}, 0);", rows_, residual_, outcome_.y.whole,
                      mean().whole));
      add(fmt::format("for (i in 1:{}) {} += {}[i] * {}[{}[i]];", series->order, mean().whole,
                      series->coefficients, residual_, series->earlier));
    }
    const Family& family = likelihood_.family;
    const Operand& lower = outcome_.lower;
    const Operand& upper = outcome_.upper;
    const auto truncation = [&](std::string Operand::*form) {
      return lower || upper ? fmt::format(" T[{}, {}]", lower.*form, upper.*form) : "";
    };
    if (outcome_.weights || outcome_.censoring || family.modelsZeros()) {
      add(forEachRow(rowByRow()));
    } else if (!lower.isOne() || !upper.isOne() || mean().whole.empty()) {
      add(forEachRow(fmt::format("{} ~ {}({}){};", outcome_.y.row, likelihood_.distribution,
                                 arguments(&Operand::row), truncation(&Operand::row))));
    } else {
      add(fmt::format("{} ~ {}({}){};", outcome_.y.whole, likelihood_.distribution,
                      arguments(&Operand::whole), truncation(&Operand::whole)));
    }
    if (series || outcome_.needsReplicates()) writeReplicates(series);
  }

private:
  [[nodiscard]] const Operand& mean() const { return likelihood_.operands.at("mu"); }
  void add(std::string_view code) { draft_.add(Part::Likelihood, code); }
  [[nodiscard]] std::string forEachRow(std::string_view body) const {
    return braced(fmt::format("for (n in 1:{})", rows_), body);
  }

  [[nodiscard]] std::string arguments(std::string Operand::*form) const {
    std::string text(likelihood_.family.arguments);
    // Stan has no elementwise product of a vector and a number.
    const auto phi = likelihood_.operands.find("phi");
    if (form == &Operand::row || (phi != likelihood_.operands.end() && phi->second.isOne()))
      text = replaced(replaced(text, ".*", "*"), "./", "/");
    for (const auto& [name, operand] : likelihood_.operands)
      text = replaced(text, '{' + name + '}', operand.*form);
    return text;
  }

  [[nodiscard]] std::string call(std::string_view ending, const std::string& value) const {
    return fmt::format("{}_{}({} | {})", likelihood_.distribution, ending, value, arguments(&Operand::row));
  }

  [[nodiscard]] std::string density(const std::string& value) const {
    return call(isDiscrete_ ? "lpmf" : "lpdf", value);
  }

  /// The log probability above one value and up to another. Either may be empty.
  [[nodiscard]] std::string between(const std::string& above, const std::string& upTo) const {
    if (above.empty()) return call("lcdf", upTo);
    if (upTo.empty()) return call("lccdf", above);
    return fmt::format("log_diff_exp({}, {})", call("lcdf", upTo), call("lcdf", above));
  }

  /// A tail from the outcome on, as far as any end. In this form the engine sees a censored value.
  [[nodiscard]] std::string censored(std::string_view tail, const std::string& end) const {
    const std::string whole = call(tail, outcome_.y.row);
    return end.empty() ? whole : fmt::format("{0} + log1m_exp({1} - {0})", whole, call(tail, end));
  }

  /// What lies just outside the lower bound, which a count may equal.
  [[nodiscard]] std::string belowLower() const {
    const std::string& bound = outcome_.lower.row;
    if (bound.empty() || !isDiscrete_) return bound;
    const std::optional<std::int64_t> number = parseInteger(bound);
    return number ? std::to_string(*number - 1) : less(bound, 1);
  }

  [[nodiscard]] std::string statement(std::string term) const {
    if (outcome_.lower || outcome_.upper) term += " - " + between(belowLower(), outcome_.upper.row);
    if (!outcome_.weights) return fmt::format("target += {};", term);
    const bool isOneCall = std::ranges::count(term, '|') == 1 && !likelihood_.family.modelsZeros();
    return fmt::format("target += {} * {};", outcome_.weights.row, isOneCall ? term : '(' + term + ')');
  }

  [[nodiscard]] std::string rowByRow() const {
    const std::string& y = outcome_.y.row;
    std::vector<std::pair<std::string, std::string>> cases;
    const auto& operands = likelihood_.operands;
    if (const auto zi = operands.find("zi"); zi != operands.end()) {
      cases = {{y + " == 0", statement(fmt::format("log_mix({}, 0, {})", zi->second.row, density("0")))},
               {"", statement(fmt::format("log1m({}) + {}", zi->second.row, density(y)))}};
    } else if (const auto hu = operands.find("hu"); hu != operands.end()) {
      cases = {{y + " == 0", statement(fmt::format("log({})", hu->second.row))},
               {"", statement(fmt::format("log1m({}) + {} - log1m_exp({})", hu->second.row, density(y),
                                          density("0")))}};
    } else {
      for (int code = outcome_.lastCensoring; code >= outcome_.firstCensoring; --code) {
        if (code == Observed) continue;
        const std::string term =
            code == Left ? censored("lcdf", belowLower())
                         : censored("lccdf", (code == Right ? outcome_.upper : outcome_.intervalEnds).row);
        const std::string_view meaning = code == Left    ? "at or below"
                                         : code == Right ? "above"
                                                         : "in an interval from";
        cases.emplace_back(fmt::format("{} == {}", outcome_.censoring.row, code),
                           fmt::format("// Known only to lie {} this value\n{}", meaning, statement(term)));
      }
      if (cases.empty()) return statement(density(y));
      cases.emplace_back("", statement(density(y)));
    }
    return join(cases, " else ", [](const auto& one) {
      return braced(one.first.empty() ? "" : "if (" + one.first + ')', one.second);
    });
  }

  [[nodiscard]] std::string expectation() const {
    const auto& operands = likelihood_.operands;
    return (operands.contains("zi") ? fmt::format("(1 - {}) * ", operands.at("zi").row) : "") +
           (outcome_.trials ? outcome_.trials.row + " * " : "") + mean().row;
  }

  /// For the terms that the engine cannot draw from by itself.
  void writeReplicates(const std::optional<Series>& series) {
    const std::string replicate = draft_.claim(outcome_.y.whole + "_rep");
    const std::string expected = draft_.claim(outcome_.y.whole + "_mean");
    draft_.add(
        Part::Quantities,
        fmt::format(fmt::runtime(isDiscrete_ ? "array[{}] int {};" : "vector[{}] {};"), rows_, replicate),
        series ? "a new series from the same model" : "a new outcome for each row");
    draft_.add(Part::Quantities, fmt::format("vector[{}] {};", rows_, expected));
    const auto zi = likelihood_.operands.find("zi");
    std::string draw =
        fmt::format("{}[n] = {}{}_rng({});", replicate,
                    zi == likelihood_.operands.end() ? "" : "bernoulli_rng(" + zi->second.row + ") ? 0 : ",
                    likelihood_.distribution, arguments(&Operand::row));
    std::string body = draft_.text(Part::Predictors);
    if (series) {
      body += fmt::format("vector[{0} + 1] {1} = rep_vector(0, {0} + 1);\n", rows_, residual_);
      draw =
          fmt::format("{0} += dot_product({1}, {2}[{3}[:, n]]);\n{4}\n{2}[n] = {5}[n] - {6}[n];", mean().row,
                      series->coefficients, residual_, series->earlier, draw, replicate, expected);
    }
    body += braced(fmt::format("for (n in {})", series ? series->inTime : "1:" + rows_),
                   fmt::format("{}[n] = {};\n{}", expected, expectation(), draw));
    draft_.add(Part::Quantities, braced("", body));
  }

  const Likelihood& likelihood_;
  const Outcome& outcome_;
  Draft& draft_;
  const std::string& rows_;
  bool isDiscrete_;
  std::string residual_;
};

}  // namespace

void writeLikelihood(const Likelihood& likelihood, const std::optional<Node>& autoregression, Frame& frame) {
  std::optional<Series> series;
  if (autoregression) {
    const Outcome& outcome = likelihood.outcome;
    if (likelihood.family.support != Support::Real || outcome.censoring || outcome.lower || outcome.upper)
      throw Mistake(autoregression->place,
                    "ar() needs residuals: the family gaussian or student, without cens() or trunc()");
    series = writeSeries(*autoregression, frame);
  }
  Writer(likelihood, frame).write(series);
}

}  // namespace credence::formula
