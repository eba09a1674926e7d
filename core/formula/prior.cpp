#include "core/formula/prior.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formula/literals.h"
#include "core/formula/syntax.h"
#include "core/lang/stan_library.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/distribution.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::formula {
namespace {

using Kind = Prior::Kind;
using stanlib::Distribution;

constexpr double inf = HUGE_VAL;

/// Those of Stan's that are continuous and have a cdf.
bool suitsPrior(const Distribution& distribution) {
  return !distribution.isDiscrete() && distribution.logTail != nullptr &&
         lang::isStanFunction(fmt::format("{}_lpdf", distribution.name));
}

std::vector<ir::Value> valuesOf(std::span<const double> numbers) {
  return {numbers.begin(), numbers.end()};
}

/// From the parameter's lower bound to `x`, before the distribution is cut off.
double massUpTo(const Prior& prior, double x) {
  const auto mass = [](std::string_view name, std::span<const double> arguments, double from, double to) {
    return stanlib::massWithin(*stanlib::findDistribution(name), valuesOf(arguments), from, to)
        .at(0)
        .number();
  };
  if (prior.kind != Kind::Correlations && prior.kind != Kind::Simplex)
    return mass(prior.distribution, prior.arguments, prior.lower, x);
  const auto size = static_cast<double>(prior.dimension);
  const double concentration = prior.arguments[0];
  if (prior.kind == Kind::Simplex)
    return mass("beta", std::array{concentration, concentration * (size - 1)}, 0, x);
  const double shape = concentration - 1 + size / 2;
  return mass("beta", std::array{shape, shape}, 0, (x + 1) / 2);
}

double cdfOf(const Prior& prior, double x) {
  return massUpTo(prior, x) / massUpTo(prior, prior.upper);
}

/// Where a rising function crosses zero.
double rootOf(const std::function<double(double)>& rising, double low, double high, int steps = 28) {
  for (int step = 0; step < steps; ++step) {
    const double middle = std::midpoint(low, high);
    (rising(middle) < 0 ? low : high) = middle;
  }
  return high;
}

double quantileOf(const Prior& prior, double probability) {
  // Bisects every order of magnitude alike.
  const auto [lower, upper] = prior.support();
  const auto valueAt = [&](double t) { return std::clamp(1e-150 * std::sinh(t), lower, upper); };
  return valueAt(rootOf([&](double t) { return cdfOf(prior, valueAt(t)) - probability; }, -700, 700, 64));
}

/// Normal, lognormal or beta, as its bounds suggest, with `tail` on each side.
void placeBetween(Prior& prior, double a, double b, double tail) {
  const bool isShare = prior.lower == 0 && prior.upper == 1;
  prior.distribution = isShare ? "beta" : prior.lower >= 0 ? "lognormal" : "normal";
  const auto unbounded = [&](double x) {
    return isShare ? std::log(x / (1 - x)) : prior.lower >= 0 ? std::log(x) : x;
  };
  const double middle = std::midpoint(unbounded(a), unbounded(b));
  const auto set = [&](double shift, double spread) {
    const double location = middle + shift * spread;
    prior.arguments = {location, spread};
    if (isShare)
      prior.arguments = {(1 + std::exp(location)) / spread / spread,
                         (1 + std::exp(-location)) / spread / spread};
  };
  const auto excessAbove = [&](double stretch) {
    const double spread = (unbounded(b) - middle) * std::exp(stretch);
    rootOf([&](double shift) { return set(shift, spread), tail - cdfOf(prior, a); }, -6, 6);
    return 1 - cdfOf(prior, b) - tail;
  };
  rootOf(excessAbove, -3, 3);
  const double spread = prior.arguments[1];
  for (double& argument : prior.arguments) argument = rounded(argument, isShare ? argument : spread, 4);
}

void setInterval(Prior& prior, double share, double a, double b) {
  if (!(share > 0 && share < 1 && a < b && std::isfinite(b - a)))
    throw Error("expected a share between 0 and 100 %, and then the lower end before the upper");
  if (prior.kind == Kind::Simplex) throw Error("this takes dirichlet(concentration)");
  const bool startsAtZero = a == 0 && prior.lower == 0 && prior.upper == inf;
  if ((a <= prior.lower && !startsAtZero) || b >= prior.upper) {
    throw Error(fmt::format("both ends must lie between {} and {}", formatExact(prior.lower),
                            formatExact(prior.upper)));
  }
  const double tail = (1 - share) / 2;
  if (prior.kind == Kind::Correlations) {
    if (a != -b) throw Error("a prior for correlations is symmetric, as in 90% between -0.6 and 0.6");
    const double shape = std::exp(
        rootOf([&](double t) { return prior.arguments = {std::exp(t)}, tail - cdfOf(prior, a); }, -7, 14));
    prior.arguments = {rounded(shape, shape, 4)};
  } else if (startsAtZero) {
    const double scale = b / simd::normalQuantile(1 - tail);
    prior.distribution = "normal";
    prior.arguments = {0, rounded(scale, scale, 4)};
  } else {
    placeBetween(prior, a, b, tail);
  }
  if (!(std::abs(cdfOf(prior, b) - cdfOf(prior, a) - share) < tail / 20))
    throw Error(
        fmt::format("no {} prior is that wide here; give a distribution by name", prior.distribution));
}

/// `90% between 1 and 4`, with or without spaces.
bool readInterval(Prior& prior, std::string_view text) {
  const std::size_t percent = text.find('%');
  if (percent == std::string_view::npos) return false;
  const std::string rest = toLowerAscii(trim(text.substr(percent + 1)));
  const std::size_t middle = rest.find("and");
  constexpr std::string_view between = "between";
  const auto number = [](std::string_view part) {
    if (const std::optional<double> value = parseDouble(trim(part))) return *value;
    throw Error(fmt::format("expected a number, but found \"{}\"", printable(trim(part))));
  };
  if (!rest.starts_with(between) || middle == std::string::npos)
    throw Error("expected an interval such as 90% between 1 and 4");
  setInterval(prior, number(text.substr(0, percent)) / 100,
              number(rest.substr(between.size(), middle - between.size())), number(rest.substr(middle + 3)));
  return true;
}

double numberOf(const Node& node) {
  if (node.kind == Node::Kind::Number && node.keyword.empty()) return node.number;
  if (node.isName("pi") && node.keyword.empty()) return std::numbers::pi;
  if (node.text == "-" && node.arguments.size() == 1 && node.keyword.empty())
    return -numberOf(node.arguments[0]);
  throw Error(fmt::format("expected a plain number, but found {}", printable(spell(node))));
}

void checkDistribution(const Prior& prior, const Node& call) {
  const Distribution* found = stanlib::findDistribution(call.text);
  if (found == nullptr || !suitsPrior(*found) || call.kind != Node::Kind::Call)
    throw Error(
        "expected an interval such as 90% between 1 and 4, or one of Stan's continuous distributions, such "
        "as normal(0, 5)");
  const auto parameters = std::span(found->arguments).subspan(1);
  if (prior.arguments.size() != parameters.size())
    throw Error(fmt::format("expected {}({})", call.text, join(parameters, ", ", &stanlib::Argument::name)));
  stanlib::checkParameters(*found, valuesOf(prior.arguments));
}

}  // namespace

std::string Prior::text() const {
  return fmt::format("{}({})", distribution, join(arguments, ", ", literal));
}

std::pair<double, double> Prior::support() const {
  const Distribution* own =
      kind == Kind::Number || kind == Kind::Threshold ? stanlib::findDistribution(distribution) : nullptr;
  if (own == nullptr || own->support == nullptr) return {lower, upper};
  std::vector<ir::Value> x = valuesOf(arguments);
  x.emplace(x.begin());
  const stanlib::Support ends = own->support(x);
  return {std::max(lower, ends.lower.at(0).number()), std::min(upper, ends.upper.at(0).number())};
}

Prior withText(Prior prior, std::string_view text) {
  prior.isDefault = false;
  if (readInterval(prior, text)) return prior;
  const Node call = parse(text);
  prior.arguments.clear();
  for (const Node& argument : call.arguments) prior.arguments.push_back(numberOf(argument));
  if (prior.kind == Kind::Number || prior.kind == Kind::Threshold) {
    checkDistribution(prior, call);
    prior.distribution = call.text;
  } else if (!call.isCall(prior.distribution) || prior.arguments.size() != 1 || prior.arguments[0] <= 0) {
    throw Error(fmt::format("this takes {}(concentration), with a positive number", prior.distribution));
  }
  const auto [lower, upper] = prior.support();
  if (!(lower < upper && massUpTo(prior, upper) > 0)) {
    throw Error(fmt::format("this has no mass between {} and {}", formatExact(prior.lower),
                            formatExact(prior.upper)));
  }
  if (prior.kind == Kind::Threshold && (lower > -inf || upper < inf))
    throw Error("a threshold takes a distribution with no bounds, such as normal()");
  return prior;
}

PriorCurve curveOf(const Prior& prior) {
  constexpr int points = 200;
  PriorCurve curve{.q5 = quantileOf(prior, 0.05), .q95 = quantileOf(prior, 0.95)};
  const auto [lower, upper] = prior.support();
  const double margin = (curve.q95 - curve.q5) / 2;
  const double first = std::max(lower, curve.q5 - margin);
  const double width = (std::min(upper, curve.q95 + margin) - first) / points;
  // The mass of each narrow bin, which stays finite at a pole.
  for (int i = 0; i < points && width > 0; ++i) {
    curve.x.push_back(first + (i + 0.5) * width);
    curve.density.push_back((cdfOf(prior, first + (i + 1) * width) - cdfOf(prior, first + i * width)) /
                            width);
  }
  return curve;
}

}  // namespace credence::formula
