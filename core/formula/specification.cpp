#include "core/formula/specification.h"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/base/text/display.h"
#include "core/run/binding/matching.h"

namespace credence::formula {
namespace {

using Kind = Node::Kind;
using Term = Terms::Term;
using TermList = std::vector<Term>;

bool isBar(const Node& node) {
  return node.isBinary("|") || node.isBinary("||");
}

/// What stands for more than columns of the design.
bool isSpecial(const Node& node) {
  return isBar(node) || node.isCall("offset") || node.isCall("s") || node.isCall("mo") || node.isCall("ar");
}

/// The algebra of Wilkinson and Rogers, with R's order of the results.
class Expander {
public:
  explicit Expander(std::span<const std::string> dot) : dot_(dot) {}

  Terms expand(const Node& node) && {
    result_.terms = termsOf(node);
    std::ranges::stable_sort(result_.terms, {}, &Term::size);
    return std::move(result_);
  }

private:
  static void append(TermList& list, const TermList& more, const Node& at) {
    for (const Term& term : more) {
      if (std::ranges::find(list, term) == list.end()) list.push_back(term);
      if (list.size() > mostCoefficients)
        throw Mistake(at.place, fmt::format("this makes more than {} terms", mostCoefficients));
    }
  }

  static Term product(const Term& a, const Term& b) {
    Term both;
    std::ranges::set_union(a, b, std::back_inserter(both));
    return both;
  }

  static TermList products(const TermList& left, const TermList& right, const Node& at) {
    TermList list;
    for (const Term& a : left) {
      for (const Term& b : right) append(list, {product(a, b)}, at);
    }
    return list;
  }

  static Term productOfAll(const TermList& list) {
    return std::accumulate(list.begin(), list.end(), Term(), product);
  }

  Term variable(const Node& node) {
    const auto [known, isNew] = positions_.emplace(spell(node), positions_.size());
    if (isNew) result_.variables.push_back(node);
    return {known->second};
  }

  TermList removed(const Node& node) {
    isRemoving_ = !isRemoving_;
    TermList list = termsOf(node);
    isRemoving_ = !isRemoving_;
    return list;
  }

  TermList termsOf(const Node& node) {
    if (node.kind == Kind::Parentheses)
      return isBar(node.bare()) ? TermList{variable(node.bare())} : termsOf(node.bare());
    if (node.kind == Kind::Operator) return ofOperator(node);
    if (node.kind == Kind::Number && (node.number == 0 || node.number == 1)) {
      result_.hasIntercept = (node.number == 1) != isRemoving_;
      return {};
    }
    if (node.kind == Kind::Number)
      throw Mistake(node.place, "a number is no term; arithmetic goes inside I(), as in I(2 * x)");
    if (node.kind == Kind::Text)
      throw Mistake(node.place, fmt::format("write a column's name as {}", printable(quoteName(node.text))));
    if (!node.isName(".")) return {variable(node)};
    TermList list;
    for (const std::string& column : dot_)
      append(list, {variable({.text = column, .place = node.place})}, node);
    return list;
  }

  TermList ofOperator(const Node& node) {
    const std::string& symbol = node.text;
    if (isBar(node)) throw Mistake(node.place, "a group's terms go between parentheses, as in (1 + x | g)");
    if (node.arguments.size() == 1 && symbol == "+") return termsOf(node.arguments[0]);
    if (node.arguments.size() == 1 && symbol == "-") return removed(node.arguments[0]), TermList();
    if (symbol != "%in%" && std::string_view("+-*/:^").find(symbol) == std::string_view::npos)
      throw Mistake(node.place, fmt::format("{} does not join terms; arithmetic goes inside I()", symbol));
    TermList left = termsOf(node.arguments[0]);
    if (symbol == "^") return power(left, node);
    const TermList right = symbol == "-" ? removed(node.arguments[1]) : termsOf(node.arguments[1]);
    if (symbol == ":") return products(left, right, node);
    if (symbol == "%in%") return products(left, {productOfAll(right)}, node);
    if (symbol == "-") {
      std::erase_if(left, [&right](const Term& term) { return std::ranges::count(right, term) > 0; });
    } else if (symbol == "/") {
      append(left, products({productOfAll(left)}, right, node), node);
    } else {
      const TermList crossed = symbol == "*" ? products(left, right, node) : TermList();
      append(left, right, node);
      append(left, crossed, node);
    }
    return left;
  }

  static TermList power(const TermList& base, const Node& node) {
    // R takes x^2 for x, which is never what was meant.
    if (base.size() == 1) {
      throw Mistake(node.place, fmt::format("^ crosses the terms of a sum; for a power, write I({})",
                                            printable(spell(node))));
    }
    TermList list = base;
    for (std::size_t i = countOf(&node.arguments[1], 0, 1, 10); i > 1; --i) list = products(base, list, node);
    return list;
  }

  std::span<const std::string> dot_;
  Terms result_;
  std::map<std::string, std::size_t> positions_;
  bool isRemoving_ = false;
};

void addGroups(const Node& bar, Predictor& predictor) {
  if (isBar(bar.arguments[0]))
    throw Mistake(bar.place, "group terms of different formulas cannot be correlated; write (terms | group)");
  const Terms effects = Expander({}).expand(bar.arguments[0]);
  if (const auto special = std::ranges::find_if(effects.variables, isSpecial);
      special != effects.variables.end())
    throw Mistake(special->place, "this cannot vary by group");
  if (!effects.hasIntercept && effects.terms.empty()) throw Mistake(bar.place, "this has no terms");
  const Terms groupings = Expander({}).expand(bar.arguments[1]);
  if (groupings.terms.empty())
    throw Mistake(bar.arguments[1].place, "expected the column that names the groups");
  for (const Term& term : groupings.terms) {
    GroupTerm& group = predictor.groups.emplace_back(GroupTerm{effects, {}, bar.text == "|", bar.place});
    for (const std::size_t i : term) group.grouping.push_back(groupings.variables[i]);
  }
}

void addSpecial(const Node& node, Predictor& predictor) {
  if (isBar(node)) {
    addGroups(node, predictor);
  } else if (node.isCall("s")) {
    predictor.smooths.push_back(node);
  } else if (node.isCall("ar")) {
    if (predictor.autoregression) throw Mistake(node.place, "a formula can have only one ar()");
    predictor.autoregression = node;
  } else {
    (node.isCall("mo") ? predictor.monotonics : predictor.offsets).push_back(*argumentsOf(node, {"x"})[0]);
  }
}

Predictor predictorOf(const Node& formula, std::span<const std::string> dot) {
  Predictor predictor{formula.arguments[0], Expander(dot).expand(formula.arguments[1])};
  Terms& terms = predictor.population;
  TermList plain;
  for (const Term& term : terms.terms) {
    const auto special =
        std::ranges::find_if(term, [&](std::size_t i) { return isSpecial(terms.variables[i]); });
    if (special == term.end()) {
      plain.push_back(term);
    } else if (term.size() == 1) {
      addSpecial(terms.variables[*special], predictor);
    } else {
      const Node& node = terms.variables[*special];
      throw Mistake(
          node.place,
          fmt::format("{} cannot be part of an interaction{}", printable(spell(node)),
                      node.isCall("s") ? "; for a curve in each level of f, write s(x, by = f)" : ""));
    }
  }
  terms.terms = std::move(plain);
  return predictor;
}

void addModifiers(const Node& node, Specification& specification) {
  if (node.isBinary("+")) {
    for (const Node& part : node.arguments) addModifiers(part, specification);
    return;
  }
  const auto isIt = [&node](const Function& one) { return one.modifiesOutcome && node.isCall(one.name); };
  if (std::ranges::none_of(functions(), isIt))
    throw Mistake(node.place, "expected trials(), cens(), trunc(), weights() or se(), joined by +");
  if (!specification.modifiers.emplace(node.text, node).second)
    throw Mistake(node.place, fmt::format("{}() is given twice", node.text));
}

void readLeft(const Node& left, Specification& specification) {
  specification.outcome = left.isBinary("|") ? left.arguments[0] : left;
  if (const Node counts = specification.outcome; counts.isCall("cbind")) {
    // As lme4 has it, and often as cbind(y, n - y).
    const std::vector<const Node*> parts = argumentsOf(counts, {"successes", "failures"}, 2);
    specification.outcome = *parts[0];
    Node sum{.kind = Kind::Operator, .text = "+", .arguments = counts.arguments, .place = counts.place};
    if (parts[1]->isBinary("-") && spell(parts[1]->arguments[1]) == spell(*parts[0]))
      sum = parts[1]->arguments[0];
    addModifiers({.kind = Kind::Call, .text = "trials", .arguments = {sum}, .place = counts.place},
                 specification);
  }
  if (left.isBinary("|")) addModifiers(left.arguments[1], specification);
}

/// Adds a use like `use` for each column in the expression.
void collect(const Node& node, Use use, std::vector<Use>& uses) {
  use.name = &node;
  const bool isFlag = !node.keyword.empty() && (node.isName("T") || node.isName("F"));
  if (node.kind == Kind::Name && !isFlag) uses.push_back(use);
  if (makesFactor(node)) use.form = Use::Form::Levels;
  for (const Node& argument : node.arguments) collect(argument, use, uses);
}

class UseList {
public:
  void addLeft(const Specification& specification, Support support) {
    const Form ofValues = support >= Support::Binary ? Form::Ints : Form::Any;
    add(specification.outcome, Role::Outcome, support >= Support::Ordered ? Form::Levels : ofValues);
    for (const auto& [name, call] : specification.modifiers) {
      if (name == "trials") add(call, Role::Trials, Form::Ints);
      if (name == "trunc") add(call, Role::Bound, ofValues);
      if (name == "se") add(call, Role::StandardError);
      if (name == "weights") add(call, Role::Weight);
      if (name != "cens") continue;
      for (const Node& part : call.arguments)
        add(part, Role::Censoring, &part == call.arguments.data() ? Form::Ints : ofValues);
    }
  }

  void addRight(const Predictor& predictor) {
    addTerms(predictor.population);
    for (const Node& smooth : predictor.smooths) add(smooth, Role::Predictor);
    for (const Node& steps : predictor.monotonics) add(steps, Role::Predictor, Form::Ints);
    for (const Node& offset : predictor.offsets) add(offset, Role::Offset);
    for (const GroupTerm& group : predictor.groups) {
      addTerms(group.effects);
      for (const Node& grouping : group.grouping) add(grouping, Role::Group, Form::Levels);
    }
    if (!predictor.autoregression) return;
    const std::vector<const Node*> series = argumentsOf(*predictor.autoregression, {"time", "gr", "p"}, 0);
    if (series[0] != nullptr) add(*series[0], Role::Series);
    if (series[1] != nullptr) add(*series[1], Role::Series, Form::Levels);
  }

  std::vector<Use> uses;

private:
  using Form = Use::Form;

  void add(const Node& node, Role role, Form form = Form::Any) {
    collect(node, {nullptr, role, form, ++count_}, uses);
  }

  void addTerms(const Terms& terms) {
    for (const Term& term : terms.terms) {
      ++count_;
      for (const std::size_t i : term)
        collect(terms.variables[i], {nullptr, Role::Predictor, Form::Any, count_}, uses);
    }
  }

  std::size_t count_ = 0;
};

void makePiConstant(Node& node) {
  if (node.isName("pi")) {
    node.kind = Node::Kind::Number;
    node.number = std::numbers::pi;
  }
  for (Node& argument : node.arguments) makePiConstant(argument);
}

}  // namespace

Specification specify(std::span<const std::string> formulas, std::span<const std::string> columns) {
  Specification specification;
  std::vector<std::string> dot(columns.begin(), columns.end());
  if (formulas.empty()) throw Mistake({}, "expected a formula, such as y ~ x");
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    Node formula = parse(formulas[i], i);
    if (std::ranges::count(columns, "pi") == 0) makePiConstant(formula);
    if (!formula.isBinary("~") || formula.arguments[0].isBinary("~"))
      throw Mistake(formula.place, "expected an outcome, one ~ and then the terms, as in y ~ x");
    if (i == 0) {
      readLeft(formula.arguments[0], specification);
      std::vector<Use> left;
      collect(formula.arguments[0], {}, left);
      for (const Use& use : left) {
        if (const auto column = findColumn(use.name->text, columns)) std::erase(dot, columns[*column]);
      }
    }
    specification.predictors.push_back(predictorOf(formula, dot));
  }
  return specification;
}

std::vector<Use> usesOf(const Specification& specification, Support support) {
  UseList list;
  list.addLeft(specification, support);
  for (const Predictor& predictor : specification.predictors) list.addRight(predictor);
  return std::move(list.uses);
}

bool makesFactor(const Node& node) {
  return node.isCall("factor") || node.isCall("as.factor") || node.isCall("ordered") ||
         node.isCall("relevel");
}

std::optional<std::size_t> findColumn(std::string_view name, std::span<const std::string> columns) {
  if (std::ranges::count(columns, name) == 1) return std::ranges::find(columns, name) - columns.begin();
  const std::string loose = run::looseName(name);
  if (std::ranges::count(columns, loose, run::looseName) != 1) return std::nullopt;
  return std::ranges::find(columns, loose, run::looseName) - columns.begin();
}

}  // namespace credence::formula
