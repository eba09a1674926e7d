#include "core/formula/picks.h"

#include <algorithm>
#include <functional>

#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formula/syntax.h"

namespace credence::formula {
namespace {

using Kind = Node::Kind;
using Kept = std::optional<Node>;

bool isGrouping(const Node& node) {
  return node.bare().isBinary("|") || node.bare().isBinary("||");
}

/// These say nothing of the mean's predictors.
bool isAside(const Node& node) {
  return node.isCall("offset") || node.isCall("ar");
}

Names namesIn(const Node& node) {
  Names names;
  if (node.kind == Kind::Name) names.insert(node.text);
  for (const Node& part : node.arguments) names.merge(namesIn(part));
  return names;
}

std::set<Names> pairsOf(const Names& left, const Names& right) {
  std::set<Names> pairs;
  for (const std::string& first : left) {
    for (const std::string& second : right) {
      if (first != second) pairs.insert({first, second});
    }
  }
  return pairs;
}

/// Those that this very operator makes.
std::set<Names> pairsMadeBy(const Node& node) {
  if (node.isBinary("^")) return pairsOf(namesIn(node), namesIn(node));
  const bool crosses =
      node.isBinary(":") || node.isBinary("*") || node.isBinary("/") || node.isBinary("%in%");
  return crosses ? pairsOf(namesIn(node.arguments[0]), namesIn(node.arguments[1])) : std::set<Names>();
}

void read(const Node& node, Picks& picks) {
  if (isGrouping(node)) {
    for (const std::string& group : namesIn(node.bare().arguments[1]))
      picks.groups[group].merge(namesIn(node.bare().arguments[0]));
  } else if (node.isBinary("-")) {
    read(node.arguments[0], picks);
    for (const Names& pair : pairsMadeBy(node.arguments[1])) picks.pairs.erase(pair);
  } else if (node.kind == Kind::Operator || node.kind == Kind::Parentheses) {
    picks.pairs.merge(pairsMadeBy(node));
    for (const Node& part : node.arguments) read(part, picks);
  } else if (!isAside(node)) {
    picks.predictors.merge(namesIn(node));
  }
}

Node twoSided(std::string_view formula) {
  Node whole = parse(formula);
  if (!whole.isBinary("~")) throw Mistake(whole.place, "expected an outcome, a ~ and terms");
  return whole;
}

Node joined(std::string symbol, Node left, Node right) {
  return {
      .kind = Kind::Operator, .text = std::move(symbol), .arguments = {std::move(left), std::move(right)}};
}

Node plus(Node terms, std::string_view term) {
  return terms.kind == Kind::Number && terms.number == 1 ? parse(term)
                                                         : joined("+", std::move(terms), parse(term));
}

/// Passes each part of a sum or a crossing through `change`, from the inside out, and mends what is left.
Kept rewrite(Node node, const std::function<Kept(Node)>& change) {
  if (isGrouping(node) || (node.kind != Kind::Operator && node.kind != Kind::Parentheses))
    return change(std::move(node));
  Kept left = rewrite(node.arguments[0], change);
  if (node.arguments.size() == 1 || node.isBinary("^")) {
    if (!left || (node.kind == Kind::Parentheses && left->kind == Kind::Name)) return left;
    node.arguments[0] = std::move(*left);
    return change(std::move(node));
  }
  Kept right = rewrite(node.arguments[1], change);
  if (left && right) return change(joined(node.text, std::move(*left), std::move(*right)));
  if (node.isBinary(":") || node.isBinary("%in%")) return std::nullopt;
  return node.isBinary("-") && right ? joined("-", parse("1"), std::move(*right)) : (left ? left : right);
}

std::string rewritten(std::string_view formula, const std::function<Kept(Node)>& change) {
  Node whole = twoSided(formula);
  whole.arguments[1] = rewrite(whole.arguments[1], change).value_or(parse("1"));
  return spell(whole);
}

std::string withMore(std::string_view formula, std::string_view term) {
  Node whole = twoSided(formula);
  whole.arguments[1] = plus(whole.arguments[1], term);
  return spell(whole);
}

Node& barOf(Node& grouping) {
  return grouping.kind == Kind::Parentheses ? barOf(grouping.arguments[0]) : grouping;
}

Kept without(Node node, const std::string& column) {
  if (!isGrouping(node))
    return !isAside(node) && node.kind != Kind::Operator && node.kind != Kind::Parentheses &&
                   namesIn(node).contains(column)
               ? Kept()
               : node;
  Node& slopes = barOf(node).arguments[0];
  slopes = rewrite(slopes, [&](Node part) { return without(std::move(part), column); }).value_or(parse("1"));
  return slopes.kind == Kind::Number && slopes.number == 0 ? Kept() : node;
}

/// Only among the terms of the sum itself, where no other operator binds what is left.
Kept withoutPair(const Node& node, const Names& pair) {
  if (node.isBinary("+")) {
    const Kept left = withoutPair(node.arguments[0], pair);
    const Kept right = withoutPair(node.arguments[1], pair);
    return left && right ? joined("+", *left, *right) : (left ? left : right);
  }
  if (namesIn(node) != pair) return node;
  if (node.isBinary("*")) return joined("+", node.arguments[0], node.arguments[1]);
  return node.isBinary(":") ? Kept() : node;
}

}  // namespace

std::optional<Picks> picksOf(std::string_view formula) {
  try {
    const Node whole = twoSided(formula);
    const Node& left = whole.arguments[0];
    const Node& outcome = left.isBinary("|") ? left.arguments[0] : left;
    Picks picks{outcome.kind == Kind::Name ? outcome.text : "", outcome.isCall("cbind"), namesIn(outcome)};
    rewrite(left.isBinary("|") ? left.arguments[1] : Node(), [&picks](Node part) {
      if (!part.isCall("trials")) return part;
      picks.hasTrials = true;
      if (part.arguments.size() == 1 && part.arguments[0].kind == Kind::Name)
        picks.trials = part.arguments[0].text;
      return part;
    });
    read(whole.arguments[1], picks);
    return picks;
  } catch (const Mistake&) {
    return std::nullopt;
  }
}

std::string withOutcome(std::string_view formula, const std::string& column) {
  if (trim(formula).empty()) return quoteName(column) + " ~ 1";
  Node whole = twoSided(withGroup(withTerm(formula, {column}, false), column, false));
  whole.arguments[0] = {.text = column};
  return spell(whole);
}

std::string withTrials(std::string_view formula, const std::string& column) {
  Node whole = twoSided(formula);
  Node& left = whole.arguments[0];
  Kept others;
  if (left.isBinary("|")) {
    others = rewrite(left.arguments[1], [](Node part) { return part.isCall("trials") ? Kept() : part; });
    left = Node(left.arguments[0]);
  }
  const std::string trials = "trials(" + quoteName(column) + ")";
  if (!column.empty()) others = others ? plus(*others, trials) : parse(trials);
  if (others) left = joined("|", left, *others);
  return spell(whole);
}

std::string withTerm(std::string_view formula, const Names& columns, bool isIn) {
  if (isIn) {
    // Groups stay at the end, where they are looked for.
    std::string groupings;
    const std::string fixed = rewritten(formula, [&groupings](Node part) {
      if (!isGrouping(part)) return Kept(part);
      groupings += " + " + spell(part);
      return Kept();
    });
    return withMore(fixed, join(columns, ":", quoteName)) + groupings;
  }
  if (columns.size() == 1)
    return rewritten(formula, [&](Node part) { return without(std::move(part), *columns.begin()); });
  Node whole = twoSided(formula);
  whole.arguments[1] = withoutPair(whole.arguments[1], columns).value_or(parse("1"));
  const std::string simpler = spell(whole);
  // A wider crossing keeps its other pairs.
  return picksOf(simpler).value().pairs.contains(columns) ? simpler + " - " + join(columns, ":", quoteName)
                                                          : simpler;
}

std::string withGroup(std::string_view formula, const std::string& group, bool isIn) {
  if (isIn) return withMore(formula, "(1 | " + quoteName(group) + ")");
  return rewritten(formula, [&](Node part) {
    if (!isGrouping(part)) return Kept(part);
    Node& groups = barOf(part).arguments[1];
    const Kept rest = rewrite(groups, [&](Node one) { return without(std::move(one), group); });
    if (rest) groups = *rest;
    return rest ? Kept(part) : Kept();
  });
}

std::string withSlope(std::string_view formula, const std::string& group, const std::string& column,
                      bool isIn) {
  bool isAdded = false;
  return rewritten(formula, [&](Node part) -> Kept {
    if (!isGrouping(part) || !namesIn(part.bare().arguments[1]).contains(group)) return part;
    if (!isIn) return without(std::move(part), column);
    Node& slopes = barOf(part).arguments[0];
    if (!std::exchange(isAdded, true)) slopes = plus(slopes, quoteName(column));
    return part;
  });
}

}  // namespace credence::formula
