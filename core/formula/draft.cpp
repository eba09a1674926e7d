#include "core/formula/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/formula/literals.h"
#include "core/formula/outline.h"
#include "core/lang/lexer.h"
#include "core/lang/stan_library.h"

namespace credence::formula {
namespace {

constexpr std::size_t widestLine = 100;

/// Only letters, digits and single underscores, from a letter on.
std::string identifierFor(std::string_view text) {
  constexpr std::size_t longest = 60;
  const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::string name;
  for (const char c : text.substr(0, longest)) {
    const bool isKept = isLetter(c) || (c >= '0' && c <= '9');
    if (isKept || (!name.empty() && !name.ends_with('_'))) name += isKept ? c : '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() || !isLetter(name[0]) ? 'x' + name : name;
}

bool isAllowed(const std::string& name) {
  return lang::tokenise(name)[0].kind == lang::TokenKind::Identifier && !lang::isUnnormalised(name);
}

/// Breaks a long line before a sign or after a comma, as far outside brackets as it can.
std::string wrapped(std::string_view line) {
  const std::size_t margin = line.find_first_not_of(' ');
  if (margin == std::string_view::npos || line.substr(margin).starts_with("//")) return std::string(line);
  const std::size_t end = std::min(line.find("  //"), line.size());
  std::string text;
  std::size_t start = 0;
  std::size_t room = widestLine;
  std::size_t best = 0;
  int bestDepth = 0;
  int depth = 0;
  for (std::size_t i = margin + 1; i < end; ++i) {
    if (line[i] == '(' || line[i] == '[') ++depth;
    if (line[i] == ')' || line[i] == ']') --depth;
    const bool canBreak = line[i] == ' ' && (line[i - 1] == ',' || line.substr(i).starts_with(" + ") ||
                                             line.substr(i).starts_with(" - "));
    if (canBreak && (best == 0 || depth <= bestDepth || best < start + room / 3))
      std::tie(best, bestDepth) = std::pair(i, depth);
    if (i - start < room || best == 0) continue;
    text.append(line.substr(start, best - start)).append("\n").append(margin + 4, ' ');
    start = std::exchange(best, 0) + 1;
    room = widestLine - margin - 4;
  }
  return text.append(line.substr(start));
}

/// One number if they are all the same, and otherwise a vector.
std::string oneOrEach(std::span<const double> values) {
  return std::ranges::count(values, values[0]) == std::ssize(values) ? literal(values[0])
                                                                     : rowLiteral(values) + '\'';
}

std::string constraintOf(const Parameter& parameter) {
  if (parameter.type != "real" && parameter.type != "vector") return "";
  std::vector<double> lowers;
  std::vector<double> uppers;
  for (const Prior& prior : parameter.priors)
    std::tie(lowers.emplace_back(), uppers.emplace_back()) = prior.support();
  std::vector<std::string> parts;
  if (std::ranges::max(lowers) > -HUGE_VAL) parts.push_back("lower=" + oneOrEach(lowers));
  if (std::ranges::min(uppers) < HUGE_VAL) parts.push_back("upper=" + oneOrEach(uppers));
  if (parts.empty()) {
    if (std::abs(parameter.offset) > 3) parts.push_back("offset=" + literal(parameter.offset));
    std::vector<double> units = parameter.units;
    for (double& unit : units) unit = rounded(unit, unit, 1);
    if (std::ranges::any_of(units, [](double unit) { return unit < 0.1 || unit > 10; })) {
      if (parts.empty() && parameter.offset != 0) parts.push_back("offset=" + literal(parameter.offset));
      parts.push_back("multiplier=" + oneOrEach(units));
    }
  }
  return parts.empty() ? "" : '<' + join(parts, ", ") + '>';
}

}  // namespace

Draft::Draft(const Request& request, std::span<const std::string> columns, const std::stop_token& stop)
    : request_(request), columns_(columns), stop_(stop), names_{"n", "i", "j"} {}

std::string Draft::claim(std::string_view wanted) {
  const std::string stem = identifierFor(wanted);
  std::string name = stem;
  for (int count = 2; !isAllowed(name) || !names_.insert(name).second; ++count)
    name = fmt::format("{}_{}", stem, count);
  return name;
}

std::string Draft::claimForColumn(std::string_view column, std::string_view endingIfTaken) {
  const std::string name = identifierFor(column);
  const bool isFree = isAllowed(name) && !names_.contains(name) && !reserved_.contains(name);
  return claim(isFree ? name : fmt::format("{}_{}", name, endingIfTaken));
}

std::string Draft::claimSize(std::string_view wanted) {
  const std::string name = claim(wanted);
  return std::ranges::count(columns_, name) == 0 ? name : claimSize(name + "_all");
}

std::string Draft::addSize(std::string_view wanted, const std::vector<std::string>& labels,
                           std::string_view comment) {
  std::string name = claim(wanted);
  add(Part::TransformedData, fmt::format("int {} = {};", name, labels.size()), comment);
  model.bindings.labels[name] = labels;
  return name;
}

void Draft::add(Part part, std::string_view code, std::string_view comment) {
  std::string& text = parts_.at(static_cast<std::size_t>(part));
  if (code.find('\n') == std::string_view::npos && code.size() + comment.size() + 7 <= widestLine) {
    text += commented(code, comment) + '\n';
    return;
  }
  if (!comment.empty()) text += "// " + printable(comment, 2 * widestLine) + '\n';
  text.append(code).append("\n");
}

void Draft::choosePrior(Prior& prior, const std::string& family) {
  auto chosen = request_.priors.find(prior.name);
  if (chosen == request_.priors.end()) chosen = request_.priors.find(family);
  if (chosen == request_.priors.end()) return;
  usedPriors_.insert({prior.name, family});
  try {
    prior = withText(prior, chosen->second);
  } catch (const Error& error) {
    if (std::ranges::count(model.messages, chosen->first, &Message::prior) > 0) return;
    model.messages.push_back(
        {.text = fmt::format("the prior of {}: {}", printable(chosen->first), error.what()),
         .prior = chosen->first});
  }
}

void Draft::addPriorStatements(const Parameter& parameter) {
  const std::vector<Prior>& priors = parameter.priors;
  const std::string first = priors[0].text();
  const std::string concentration = join(priors[0].arguments, "", literal);
  if (priors[0].kind == Prior::Kind::Correlations) {
    add(Part::Priors, fmt::format("{} ~ lkj_corr_cholesky({});", parameter.name, concentration));
  } else if (priors[0].kind == Prior::Kind::Simplex) {
    add(Part::Priors,
        fmt::format("{} ~ dirichlet(rep_vector({}, {}));", parameter.name, concentration, parameter.size));
  } else if (std::ranges::count(priors, first, &Prior::text) == std::ssize(priors)) {
    add(Part::Priors, fmt::format("{} ~ {};", parameter.name, first));
  } else {
    for (std::size_t i = 0; i < priors.size(); ++i)
      add(Part::Priors, fmt::format("{}[{}] ~ {};", parameter.name, i + 1, priors[i].text()),
          parameter.labels[i]);
  }
}

void Draft::add(Parameter parameter) {
  const std::string& family = parameter.shownAs.empty() ? parameter.name : parameter.shownAs;
  for (std::size_t i = 0; i < parameter.priors.size(); ++i) {
    Prior& prior = parameter.priors[i];
    prior.name = parameter.labels.empty() ? family : fmt::format("{}[{}]", family, parameter.labels[i]);
    if (prior.description.empty()) prior.description = parameter.comment;
    choosePrior(prior, family);
    model.priors.push_back(prior);
  }
  add(Part::Parameters,
      fmt::format("{}{}{} {};", parameter.type, constraintOf(parameter),
                  parameter.size.empty() ? "" : '[' + parameter.size + ']', parameter.name),
      parameter.comment);
  addPriorStatements(parameter);
}

const std::string& Draft::once(const std::string& key, const std::function<std::string()>& define) {
  if (const auto known = defined_.find(key); known != defined_.end()) return known->second;
  return defined_.emplace(key, define()).first->second;
}

std::string Draft::function(std::string_view wanted, std::string_view comment, std::string_view code) {
  return once(std::string(code), [&] {
    std::string name = claim(wanted);
    add(Part::Functions, replaced(std::string(code), "{}", name), comment);
    return name;
  });
}

void Draft::warn(Place place, std::string text) {
  if (std::ranges::count(model.messages, text, &Message::text) == 0)
    model.messages.push_back({lang::Severity::Warning, place, std::move(text)});
}

void Draft::checkStop() const {
  if (stop_.stop_requested()) throw Cancelled();
}

bool Draft::hasError() const {
  return std::ranges::count(model.messages, lang::Severity::Error, &Message::severity) > 0;
}

Model Draft::finish() && {
  if (!text(Part::Likelihood).empty()) {
    for (const auto& [name, prior] : request_.priors) {
      if (!usedPriors_.contains(name)) model.unusedPriors.push_back(name);
    }
  }
  if (hasError()) return std::move(model);
  const std::string density = fmt::format("{}\n// Priors\n{}\n// Likelihood\n{}", text(Part::Predictors),
                                          text(Part::Priors), text(Part::Likelihood));
  std::string body;
  for (const auto& [head, code] : {std::pair("functions", text(Part::Functions)),
                                   {"data", text(Part::Data)},
                                   {"transformed data", text(Part::TransformedData)},
                                   {"parameters", text(Part::Parameters)},
                                   {"transformed parameters", text(Part::TransformedParameters)},
                                   {"model", density},
                                   {"generated quantities", text(Part::Quantities)}}) {
    if (!code.empty()) body += join(splitLines(braced(head, code)), "\n", wrapped) + '\n';
  }
  Request used = request_;
  for (const std::string& name : model.unusedPriors) used.priors.erase(name);
  model.program = withHeader(used, body);
  return std::move(model);
}

std::string indented(std::string_view code) {
  return join(splitLines(code), "\n",
              [](std::string_view line) { return (line.empty() ? "" : "  ") + std::string(line); });
}

std::string braced(std::string_view head, std::string_view body) {
  return fmt::format("{}{}{{\n{}\n}}", head, head.empty() ? "" : " ", indented(body));
}

std::string commented(std::string_view code, std::string_view comment) {
  return comment.empty() ? std::string(code) : fmt::format("{}  // {}", code, printable(comment, widestLine));
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace credence::formula
