#include "core/formula/prior.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formula/literals.h"
#include "core/formula/syntax.h"
#include "core/simd/special.h"
#include "core/simd/special/functions.h"

namespace credence::formula {
namespace {

using Arguments = std::span<const double>;
using Kind = Prior::Kind;

double betaCdf(double x, double a, double b) {
  return x <= 0 ? 0 : x >= 1 ? 1 : std::exp(simd::logIncompleteBeta(a, b, std::log(x / (1 - x))));
}

struct Distribution {
  std::string_view name;
  std::string_view arguments;  ///< All but a location and bounds must be positive.
  double lower;
  double upper;
  double (*cdf)(double x, Arguments a);  ///< Within the bounds.
};

constexpr double inf = HUGE_VAL;
constexpr auto distributions = std::to_array<Distribution>({
    {"normal", "location, scale", -inf, inf,
     [](double x, Arguments a) { return simd::normalCdf((x - a[0]) / a[1]); }},
    {"student_t", "freedom, location, scale", -inf, inf,
     [](double x, Arguments a) { return std::exp(simd::logStudentCdf((x - a[1]) / a[2], a[0])); }},
    {"cauchy", "location, scale", -inf, inf,
     [](double x, Arguments a) { return 0.5 + std::atan((x - a[0]) / a[1]) / std::numbers::pi; }},
    {"logistic", "location, scale", -inf, inf,
     [](double x, Arguments a) { return 1 / (1 + std::exp((a[0] - x) / a[1])); }},
    {"double_exponential", "location, scale", -inf, inf,
     [](double x, Arguments a) {
       return 0.5 + std::copysign(std::expm1(-std::abs(x - a[0]) / a[1]) / 2, x - a[0]);
     }},
    {"lognormal", "location, scale", 0, inf,
     [](double x, Arguments a) { return simd::normalCdf((std::log(x) - a[0]) / a[1]); }},
    {"exponential", "rate", 0, inf, [](double x, Arguments a) { return -std::expm1(-a[0] * x); }},
    {"gamma", "shape, rate", 0, inf,
     [](double x, Arguments a) { return std::exp(simd::logGammaP(a[0], a[1] * x)); }},
    {"inv_gamma", "shape, scale", 0, inf,
     [](double x, Arguments a) { return std::exp(simd::logGammaQ(a[0], a[1] / x)); }},
    {"beta", "successes, failures", 0, 1, [](double x, Arguments a) { return betaCdf(x, a[0], a[1]); }},
    {"uniform", "lower, upper", -inf, inf,
     [](double x, Arguments a) { return std::clamp((x - a[0]) / (a[1] - a[0]), 0.0, 1.0); }},
});

const Distribution* findDistribution(std::string_view name) {
  const auto* found = std::ranges::find(distributions, name, &Distribution::name);
  return found == distributions.end() ? nullptr : found;
}

/// Before it is cut off at the parameter's bounds.
double wholeCdf(const Prior& prior, double x) {
  const auto size = static_cast<double>(prior.dimension);
  const double first = prior.arguments[0];
  if (prior.kind == Kind::Correlations)
    return betaCdf((x + 1) / 2, first - 1 + size / 2, first - 1 + size / 2);
  if (prior.kind == Kind::Simplex) return betaCdf(x, first, first * (size - 1));
  const Distribution& distribution = *findDistribution(prior.distribution);
  return x <= distribution.lower ? 0 : x >= distribution.upper ? 1 : distribution.cdf(x, prior.arguments);
}

double cdfOf(const Prior& prior, double x) {
  const double below = wholeCdf(prior, prior.lower);
  return (wholeCdf(prior, x) - below) / (wholeCdf(prior, prior.upper) - below);
}

/// Where a rising function crosses zero.
double rootOf(const std::function<double(double)>& rising, double low, double high) {
  for (int step = 0; step < 64; ++step) {
    const double middle = std::midpoint(low, high);
    (rising(middle) < 0 ? low : high) = middle;
  }
  return high;
}

double quantileOf(const Prior& prior, double probability) {
  // Bisects every order of magnitude alike.
  const auto [lower, upper] = prior.support();
  const auto valueAt = [&](double t) { return std::clamp(1e-150 * std::sinh(t), lower, upper); };
  return valueAt(rootOf([&](double t) { return cdfOf(prior, valueAt(t)) - probability; }, -700, 700));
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
  if (node.text == "-" && node.arguments.size() == 1 && node.keyword.empty())
    return -numberOf(node.arguments[0]);
  throw Error(fmt::format("expected a plain number, but found {}", printable(spell(node))));
}

/// The names of the arguments of a distribution that suits the prior.
std::string_view signatureOf(const Prior& prior, const Node& call) {
  if (prior.kind == Kind::Correlations || prior.kind == Kind::Simplex) {
    if (!call.isCall(prior.distribution))
      throw Error(fmt::format("this takes {}(concentration)", prior.distribution));
    return "concentration";
  }
  if (const Distribution* found = findDistribution(call.text);
      found != nullptr && call.kind == Node::Kind::Call)
    return found->arguments;
  throw Error(fmt::format(
      "expected an interval such as 90% between 1 and 4, or one of {}",
      join(distributions, ", ", [](const Distribution& one) { return std::string(one.name) + "()"; })));
}

}  // namespace

std::string Prior::text() const {
  return fmt::format("{}({})", distribution, join(arguments, ", ", literal));
}

std::pair<double, double> Prior::support() const {
  if (distribution == "uniform") return {std::max(lower, arguments[0]), std::min(upper, arguments[1])};
  const Distribution* own = findDistribution(distribution);
  return own == nullptr ? std::pair(lower, upper)
                        : std::pair(std::max(lower, own->lower), std::min(upper, own->upper));
}

Prior withText(Prior prior, std::string_view text) {
  prior.isDefault = false;
  if (readInterval(prior, text)) return prior;
  const Node call = parse(text);
  const std::string_view signature = signatureOf(prior, call);
  const std::vector<std::string_view> names = split(signature, ",");
  if (call.arguments.size() != names.size())
    throw Error(fmt::format("expected {}({})", call.text, signature));
  prior.distribution = call.text;
  prior.arguments.clear();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (prior.arguments.emplace_back(numberOf(call.arguments[i])) <= 0 && trim(names[i]) != "location" &&
        call.text != "uniform")
      throw Error(fmt::format("the {} must be positive", trim(names[i])));
  }
  const auto [lower, upper] = prior.support();
  if (!(lower < upper && wholeCdf(prior, upper) > wholeCdf(prior, lower))) {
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
