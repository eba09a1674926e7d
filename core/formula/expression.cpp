#include "core/formula/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formula/literals.h"
#include "core/formula/moments.h"
#include "core/lang/suggest.h"

namespace credence::formula {
namespace {

using Kind = Node::Kind;

/// The digits of a centre or a scale that is learnt from the rows.
constexpr int keptDigits = 12;

struct Unary {
  std::string_view name;
  std::string_view stan;
  double (*apply)(double);
};

constexpr auto unaries = std::to_array<Unary>({
    {"log", "log", [](double x) { return std::log(x); }},
    {"log2", "log2", [](double x) { return std::log2(x); }},
    {"log10", "log10", [](double x) { return std::log10(x); }},
    {"log1p", "log1p", [](double x) { return std::log1p(x); }},
    {"exp", "exp", [](double x) { return std::exp(x); }},
    {"sqrt", "sqrt", [](double x) { return std::sqrt(x); }},
    {"abs", "abs", [](double x) { return std::abs(x); }},
    {"sin", "sin", [](double x) { return std::sin(x); }},
    {"cos", "cos", [](double x) { return std::cos(x); }},
    {"floor", "floor", [](double x) { return std::floor(x); }},
    {"ceiling", "ceil", [](double x) { return std::ceil(x); }},
});

struct Binary {
  std::string_view name;
  std::string_view stan;
  Binding binding;  ///< Atom for a function.
  double (*apply)(double, double);
};

template <class Operation>
double as(double a, double b) {
  return static_cast<double>(Operation()(a, b));
}

constexpr auto binaries = std::to_array<Binary>({
    {"+", "+", Binding::Sum, as<std::plus<>>},
    {"-", "-", Binding::Sum, as<std::minus<>>},
    {"*", "*", Binding::Product, as<std::multiplies<>>},
    {"/", "/", Binding::Product, as<std::divides<>>},
    {"^", "^", Binding::Power, [](double a, double b) { return std::pow(a, b); }},
    {"==", "==", Binding::Comparison, as<std::equal_to<>>},
    {"!=", "!=", Binding::Comparison, as<std::not_equal_to<>>},
    {"<", "<", Binding::Comparison, as<std::less<>>},
    {"<=", "<=", Binding::Comparison, as<std::less_equal<>>},
    {">", ">", Binding::Comparison, as<std::greater<>>},
    {">=", ">=", Binding::Comparison, as<std::greater_equal<>>},
    {"&", "&&", Binding::And, as<std::logical_and<>>},
    {"|", "||", Binding::Or, as<std::logical_or<>>},
    {"pmin", "fmin", Binding::Atom, [](double a, double b) { return std::min(a, b); }},
    {"pmax", "fmax", Binding::Atom, [](double a, double b) { return std::max(a, b); }},
});

Values mapped(const Values& values, const auto& apply) {
  std::vector<double> results(values->size());
  for (std::size_t row = 0; row < results.size(); ++row) results[row] = apply((*values)[row], row);
  return shared(std::move(results));
}

Quantity constant(double value, const Frame& frame) {
  return {.code = literal(value),
          .values = shared(std::vector<double>(frame.rowCount(), value)),
          .binding = value < 0 ? Binding::Sign : Binding::Atom,
          .isInt = isExactInteger(value) && std::abs(value) < 0x1p31,
          .isConstant = true};
}

Quantity learnt(double scale, const Frame& frame) {
  return constant(rounded(scale, scale, keptDigits), frame);
}

Quantity combine(std::string_view name, Quantity a, const Quantity& b) {
  const Binary& binary = *std::ranges::find(binaries, name, &Binary::name);
  Quantity result{.values = mapped(
                      a.values, [&](double x, std::size_t row) { return binary.apply(x, (*b.values)[row]); }),
                  .binding = binary.binding,
                  .isTruth = binary.binding <= Binding::Comparison,
                  .isConstant = a.isConstant && b.isConstant};
  const auto isSmall = [](double x) { return std::abs(x) < 0x1p31; };
  result.isInt = result.isTruth || (a.isInt && b.isInt && binary.binding < Binding::Power);
  if (result.isInt && (name == "/" || !std::ranges::all_of(*result.values, isSmall))) {
    // Stan would divide them as ints, or overflow.
    a.code = a.isConstant && a.binding == Binding::Atom && parseInteger(a.code)
                 ? a.code + ".0"
                 : "1.0 * " + a.within(Binding::Sign);
    a.binding = Binding::Product;
    result.isInt = false;
  }
  const auto tighter = static_cast<Binding>(static_cast<int>(binary.binding) + 1);
  const bool chains = binary.binding != Binding::Comparison && binary.binding != Binding::Power;
  result.code = binary.binding == Binding::Atom
                    ? fmt::format("{}({}, {})", binary.stan, a.code, b.code)
                    : fmt::format("{} {} {}", a.within(chains ? binary.binding : tighter), binary.stan,
                                  b.within(tighter));
  return result;
}

Quantity centred(const Quantity& x, double centre, const Frame& frame) {
  return centre == 0 ? x : combine(centre > 0 ? "-" : "+", x, constant(std::abs(centre), frame));
}

class Evaluator {
public:
  explicit Evaluator(Frame& frame) : frame_(frame) {}

  Quantity of(const Node& whole) {
    frame_.draft().checkStop();
    const Node& node = whole.bare();
    if (node.kind == Kind::Name) return frame_.numbers(node);
    if (node.kind == Kind::Number) {
      Quantity number = constant(node.number, frame_);
      if (node.text == "pi") number.code = "pi()";
      return number;
    }
    if (node.kind == Kind::Text)
      throw Mistake(node.place, "text can only be compared with a column of categories");
    if (node.kind == Kind::Call) return ofCall(node);
    if (node.arguments.size() == 1) return ofPrefix(node);
    if (std::ranges::count(binaries, node.text, &Binary::name) == 0)
      throw Mistake(node.place, fmt::format("{} is no arithmetic", node.text));
    const Node& left = node.arguments[0];
    const Node& right = node.arguments[1];
    if (node.text == "&" || node.text == "|")
      return inOrder(node.text, truthOf(left), [&] { return truthOf(right); });
    if (right.kind == Kind::Text && (node.text == "==" || node.text == "!=")) return ofLevel(node);
    return inOrder(node.text, of(left), [&] { return of(right); });
  }

private:
  /// Columns are declared as they are met, which must not depend on the compiler.
  static Quantity inOrder(std::string_view name, const Quantity& left,
                          const std::function<Quantity()>& right) {
    return combine(name, left, right());
  }

  Quantity truthOf(const Node& node) {
    const Quantity value = of(node);
    return value.isInt ? value : combine("!=", value, constant(0, frame_));
  }

  Quantity ofPrefix(const Node& node) {
    if (node.text == "~") throw Mistake(node.place, "~ is no arithmetic");
    if (node.text == "!") return combine("==", of(node.arguments[0]), constant(0, frame_));
    Quantity x = of(node.arguments[0]);
    if (node.text == "+") return x;
    return {'-' + x.within(Binding::Power),
            mapped(x.values, [](double value, std::size_t) { return -value; }),
            Binding::Sign,
            x.isInt,
            false,
            x.isConstant};
  }

  /// `arm == "placebo"`.
  Quantity ofLevel(const Node& node) {
    const Categories& categories = frame_.categories(std::span(node.arguments).first(1));
    const Node& level = node.arguments[1];
    const auto found = std::ranges::find(categories.levels, level.text);
    if (found == categories.levels.end())
      throw Mistake(level.place, fmt::format("no row has the level \"{}\"", printable(level.text)));
    return combine(node.text, {.code = categories.name + "[n]", .values = categories.indices, .isInt = true},
                   constant(static_cast<double>(found - categories.levels.begin() + 1), frame_));
  }

  Quantity ofChoice(const Node& call) {
    const std::vector<const Node*> arguments = argumentsOf(call, {"test", "yes", "no"}, 3);
    const Quantity test = truthOf(*arguments[0]);
    const Quantity yes = of(*arguments[1]);
    const Quantity no = of(*arguments[2]);
    return {fmt::format("{} ? {} : {}", test.within(Binding::Or), yes.within(Binding::Or),
                        no.within(Binding::Or)),
            mapped(test.values,
                   [&](double holds, std::size_t row) { return (*(holds != 0 ? yes : no).values)[row]; }),
            Binding::Choice, yes.isInt && no.isInt};
  }

  Quantity ofScale(const Node& call) {
    const std::vector<const Node*> arguments = argumentsOf(call, {"x", "center", "scale"});
    Quantity x = evaluate(*arguments[0], frame_);
    const auto [mean, sd] = momentsOf(*x.values);
    if (sd == 0) throw Mistake(call.place, "this is the same in every row, so it cannot be scaled");
    const bool isCentred = flagOf(arguments[1], true);
    if (isCentred) x = centred(x, rounded(mean, sd, keptDigits), frame_);
    const auto count = static_cast<double>(frame_.rowCount());
    const double spread = isCentred ? sd : std::hypot(sd, mean * std::sqrt(count / (count - 1)));
    return flagOf(arguments[2], true) ? combine("/", x, learnt(spread, frame_)) : x;
  }

  Quantity ofCall(const Node& call) {
    const auto only = [&call]() -> const Node& { return *argumentsOf(call, {"x"})[0]; };
    if (call.text == "I") return of(only());
    if (call.text == "scale") return ofScale(call);
    if (call.text == "ifelse") return ofChoice(call);
    if (call.text == "mean" || call.text == "sd") {
      const auto [mean, sd] = momentsOf(*evaluate(only(), frame_).values);
      return constant(rounded(call.text == "sd" ? sd : mean, sd, keptDigits), frame_);
    }
    if (call.text == "pmin" || call.text == "pmax") {
      const std::vector<const Node*> arguments = argumentsOf(call, {"x", "y"}, 2);
      return inOrder(call.text, of(*arguments[0]), [&] { return of(*arguments[1]); });
    }
    const auto* unary = std::ranges::find(unaries, call.text, &Unary::name);
    if (unary == unaries.end()) refuse(call);
    const Quantity x = of(only());
    return {.code = fmt::format("{}({})", unary->stan, x.code),
            .values = mapped(x.values, [unary](double value, std::size_t) { return unary->apply(value); }),
            .isInt = x.isInt && call.text == "abs",
            .isConstant = x.isConstant};
  }

  [[noreturn]] static void refuse(const Node& call) {
    std::vector<std::string_view> names;
    for (const Function& function : functions()) {
      if (function.name == call.text)
        throw Mistake(call.place, fmt::format("{}() cannot stand here; it is used as in {}", call.text,
                                              function.example));
      names.push_back(function.name);
    }
    throw Mistake(call.place, fmt::format("formulas have no function {}{}", printable(call.text),
                                          lang::suggest(call.text, names)));
  }

  Frame& frame_;
};

}  // namespace

Quantity evaluate(const Node& node, Frame& frame, std::string_view bounds) {
  Quantity quantity =
      node.bare().kind == Kind::Name ? frame.numbers(node.bare(), bounds) : Evaluator(frame).of(node);
  require(
      node, quantity, frame, [](double value, std::size_t) { return std::abs(value) < 1e100; },
      "it must be finite, and below 1e100");
  return quantity;
}

std::vector<Quantity> polynomials(const Node& call, Frame& frame) {
  const std::vector<const Node*> arguments = argumentsOf(call, {"x", "degree", "raw"});
  const Quantity x = evaluate(*arguments[0], frame);
  const std::size_t degree = countOf(arguments[1], 1, 1, 10);
  std::vector<Quantity> columns;
  if (flagOf(arguments[2], false)) {
    for (std::size_t i = 1; i <= degree; ++i)
      columns.push_back(i == 1 ? x : combine("^", x, constant(static_cast<double>(i), frame)));
    return columns;
  }
  std::set<double> distinct;
  for (std::size_t row = 0; row < frame.rowCount() && distinct.size() <= degree; ++row)
    distinct.insert((*x.values)[row]);
  if (distinct.size() <= degree)
    throw Mistake(call.place, fmt::format("the degree must be below the {} different values that there are",
                                          distinct.size()));

  // Orthonormal over the rows, by the three-term recurrence. That of degree 0 is a constant.
  const double sd = momentsOf(*x.values).sd;
  const double first = 1 / std::sqrt(static_cast<double>(frame.rowCount()));
  double lastNorm = 0;
  for (std::size_t i = 0; i < degree; ++i) {
    double centre = 0;
    for (std::size_t row = 0; row < frame.rowCount(); ++row)
      centre += (*x.values)[row] * std::pow(i == 0 ? first : (*columns[i - 1].values)[row], 2);
    Quantity next = centred(x, rounded(centre, sd, keptDigits), frame);
    if (i > 0) {
      const Quantity weight = learnt(i == 1 ? lastNorm * first * first : lastNorm, frame);
      next = combine("-", combine("*", next, columns[i - 1]),
                     i == 1 ? weight : combine("*", weight, columns[i - 2]));
    }
    lastNorm =
        std::sqrt(std::inner_product(next.values->begin(), next.values->end(), next.values->begin(), 0.0));
    next = combine("/", next, learnt(lastNorm, frame));
    const std::string name = frame.vectorOf(next, fmt::format("poly_{}_{}", spell(*arguments[0]), i + 1));
    columns.push_back({.code = name + "[n]", .values = next.values, .variable = name});
  }
  return columns;
}

void require(const Node& node, const Quantity& quantity, const Frame& frame,
             const std::function<bool(double value, std::size_t row)>& test, std::string_view need) {
  for (std::size_t row = 0; row < frame.rowCount(); ++row) {
    if (const double value = (*quantity.values)[row]; !test(value, row)) {
      throw Mistake(node.place, fmt::format("{} is {} in row {}, but {}", printable(spell(node)),
                                            formatExact(value), frame.rowNumber(row), need));
    }
  }
}

}  // namespace credence::formula
