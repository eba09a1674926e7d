#include "core/analysis/effects/conditional.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/numbers.h"
#include "core/base/text/display.h"

namespace credence::analysis {
namespace {

using Kind = Predictor::Kind;
using Settings = std::map<const Predictor*, double>;

/// Whether it has no bearing on the mean, or goes with the outcome, so that a row keeps its own.
bool staysWithRow(const Predictor& predictor) {
  return predictor.kind == Kind::Other && !predictor.variable->roles.contains(formula::Role::Offset);
}

Settings parseHeld(const Regression& regression, std::span<const std::string> texts) {
  Settings held;
  for (const std::string& text : texts) {
    const std::string name = text.substr(0, text.find('='));
    const std::string value = text.substr(std::min(text.size(), name.size() + 1));
    const auto offset = std::ranges::find_if(regression.predictors(), [&](const Predictor& each) {
      return each.name == name && each.kind == Kind::Other && !staysWithRow(each);
    });
    const Predictor& predictor =
        offset != regression.predictors().end() ? *offset : regression.predictor(name);
    if (predictor.kind == Kind::Group) throw Error(fmt::format("{} is a group; ask for curves by it", name));
    const auto level = std::ranges::find(predictor.levels, value);
    const std::optional<double> number = predictor.levels.empty() ? parseDouble(value) : std::nullopt;
    if (level == predictor.levels.end() && !(number && std::isfinite(*number))) {
      throw Error(
          fmt::format("{} needs {}, not \"{}\"", name,
                      predictor.levels.empty()
                          ? "a number"
                          : printable(fmt::format("one of {}", fmt::join(predictor.levels, ", ")), 200),
                      printable(value)));
    }
    held[&predictor] =
        number ? *number : predictor.codes[static_cast<std::size_t>(level - predictor.levels.begin())];
  }
  return held;
}

std::vector<double> valuesIn(const Predictor& predictor, std::span<const std::size_t> rows) {
  std::vector<double> values;
  for (const std::size_t row : rows) values.push_back(predictor.values[row]);
  return values;
}

/// Of the rows of one group, whose own level of a factor may not be the reference.
double typicalIn(const Predictor& predictor, std::span<const std::size_t> rows) {
  const std::vector<double> values = valuesIn(predictor, rows);
  return predictor.levels.empty()
             ? std::reduce(values.begin(), values.end()) / static_cast<double>(rows.size())
             : std::ranges::min(values);
}

std::vector<double> gridOver(const Predictor& predictor, std::span<const double> values, std::size_t points) {
  if (!predictor.levels.empty()) {
    const std::set<double> codes(values.begin(), values.end());
    return {codes.begin(), codes.end()};
  }
  const auto [least, most] = std::ranges::minmax(values);
  std::vector<double> grid{least};
  while (least < most && grid.size() < points)
    grid.push_back(
        std::lerp(least, most, static_cast<double>(grid.size()) / static_cast<double>(points - 1)));
  return grid;
}

/// The sizes of a grouping and of those that it lies within.
std::set<std::string> groupingsOf(const Regression& regression, const Predictor& group) {
  std::set<std::string> sizes;
  for (const Predictor& other : regression.predictors()) {
    if (!other.variable->roles.contains(formula::Role::Group)) continue;
    std::map<double, double> parents;
    bool isNested = true;
    for (std::size_t row = 0; isNested && row < group.values.size(); ++row)
      isNested = parents.emplace(group.values[row], other.values[row]).first->second == other.values[row];
    if (isNested) sizes.insert(other.variable->size);
  }
  return sizes;
}

/// The rows at which the curves are evaluated.
class Grid {
public:
  Grid(const Regression& regression, EffectChoice choice, const ConditionalOptions& options)
      : regression_(regression), held_(parseHeld(regression, options.held)), points_(options.points) {
    result.choice = choice;
    const Predictor* by = choice.by;
    std::map<double, std::vector<std::size_t>> rowsAt;
    for (std::size_t row = 0; row < regression.rowCount() && (by == nullptr || !by->levels.empty()); ++row)
      rowsAt[by != nullptr ? by->values[row] : 0].push_back(row);
    for (const double level : by != nullptr ? by->usualValues() : std::vector{0.0}) {
      if (result.curves.size() == options.mostLevels) {
        ++result.levelsLeftOut;
      } else if (!isByGroup() || rowsAt.contains(level)) {
        addCurve(level, std::move(rowsAt[level]));
      }
    }
    std::vector<std::string> parts;
    for (const Predictor& other : regression.predictors()) {
      if (&other == choice.x || &other == by || other.kind == Kind::Group) continue;
      const std::set<formula::Role>& roles = other.variable->roles;
      if (staysWithRow(other) && !roles.contains(formula::Role::Bound) &&
          (!roles.contains(formula::Role::Trials) || regression.isPerTrial()))
        continue;
      const bool isOwn = isByGroup() && !held_.contains(&other);
      parts.push_back(isOwn ? other.name + " as in each group"
                            : other.name + " = " + other.spell(valueOf(other, {})));
    }
    result.held = fmt::to_string(fmt::join(parts, ", "));
  }

  [[nodiscard]] bool isByGroup() const {
    return result.choice.by != nullptr && result.choice.by->kind == Kind::Group;
  }

  [[nodiscard]] array::NamedArrays data() const {
    array::NamedArrays data = regression_.dataOf(sources_);
    for (const auto& [predictor, values] : columns_) data.at(predictor->variable->name).values = values;
    return data;
  }

  ConditionalEffect result;

private:
  [[nodiscard]] double valueOf(const Predictor& predictor, std::span<const std::size_t> groupRows) const {
    if (held_.contains(&predictor)) return held_.at(&predictor);
    if (staysWithRow(predictor)) return predictor.values.front();
    return groupRows.empty() ? predictor.typical() : typicalIn(predictor, groupRows);
  }

  void addCurve(double level, std::vector<std::size_t> rows) {
    const auto [x, by] = result.choice;
    const std::span<const std::size_t> own = isByGroup() ? rows : std::span<const std::size_t>();
    std::vector<double> grid =
        own.empty() ? gridOver(*x, x->values, points_) : gridOver(*x, valuesIn(*x, own), points_);
    sources_.insert(sources_.end(), grid.size(), own.empty() ? 0 : own.front());
    for (const Predictor& predictor : regression_.predictors()) {
      if (&predictor == x) {
        columns_[x].insert(columns_[x].end(), grid.begin(), grid.end());
      } else if (predictor.kind != Kind::Group && !staysWithRow(predictor)) {
        columns_[&predictor].resize(sources_.size(), &predictor == by ? level : valueOf(predictor, own));
      }
    }
    result.curves.push_back(
        {.level = by != nullptr ? by->spell(level) : "", .x = std::move(grid), .rows = std::move(rows)});
  }

  const Regression& regression_;
  Settings held_;
  std::size_t points_;
  std::vector<std::size_t> sources_;
  std::map<const Predictor*, std::vector<double>> columns_;
};

}  // namespace

std::vector<EffectChoice> effectsOf(const Regression& regression) {
  std::vector<EffectChoice> choices;
  for (const Predictor& predictor : regression.predictors()) {
    if (predictor.isTerm()) choices.push_back({&predictor});
  }
  const std::size_t count = choices.size();
  for (std::size_t second = 1; second < count; ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      EffectChoice pair{choices[first].x, choices[second].x};
      const auto hasBoth = [&](const std::vector<std::string>& term) {
        return std::ranges::count(term, pair.x->variable->name) > 0 &&
               std::ranges::count(term, pair.by->variable->name) > 0;
      };
      if (pair.x->kind == Kind::Factor && pair.by->kind == Kind::Number) std::swap(pair.x, pair.by);
      if (std::ranges::any_of(regression.outline().terms, hasBoth)) choices.push_back(pair);
    }
  }
  return choices;
}

std::vector<EffectChoice> effectsOf(const Regression& regression, std::string_view x, std::string_view by) {
  const Predictor* second = by.empty() ? nullptr : &regression.predictor(by);
  if (!x.empty()) return {{&regression.predictor(x), second}};
  std::vector<EffectChoice> choices = effectsOf(regression);
  if (second != nullptr) {
    std::erase_if(choices,
                  [second](EffectChoice choice) { return choice.by != nullptr || choice.x == second; });
    for (EffectChoice& choice : choices) choice.by = second;
  }
  if (choices.empty() && second != nullptr) return {{second}};
  const bool hasTerms = !choices.empty();
  for (const Predictor& group : regression.predictors()) {
    if (!hasTerms && group.kind == Kind::Group) choices.push_back({&group});
  }
  if (choices.empty()) throw Error("the model has no predictors");
  return choices;
}

std::vector<EffectChoice> contrastsOf(const Regression& regression) {
  std::vector<EffectChoice> choices;
  for (const auto [x, by] : effectsOf(regression)) {
    if (x->kind == Kind::Factor) choices.push_back({x, by});
    if (by != nullptr && by->kind == Kind::Factor) choices.push_back({by, x});
  }
  return choices;
}

std::vector<EffectChoice> contrastsOf(const Regression& regression, std::string_view x, std::string_view by) {
  std::vector<EffectChoice> choices = effectsOf(regression, x, by);
  std::erase_if(choices, [&](EffectChoice choice) {
    return x.empty() && (choice.x->kind != Kind::Factor || (by.empty() != (choice.by == nullptr)));
  });
  if (choices.empty()) throw Error("the model has no factor whose levels could be compared");
  return choices;
}

ConditionalEffect conditionalEffect(const Regression& regression, EffectChoice choice,
                                    const ConditionalOptions& options, const WorkOptions& work) {
  regression.requireSettable(choice.x);
  regression.requireSettable(choice.by);
  if (choice.x == choice.by) throw Error(fmt::format("{} cannot be shown by itself", choice.x->name));
  // Groups along the axis are curves of one point each.
  const bool isOfGroups = choice.x->kind == Kind::Group;
  if (isOfGroups && choice.by != nullptr)
    throw Error(fmt::format("{} is a group; show {} by it", choice.x->name, choice.by->name));
  const Grid grid(regression, {choice.x, isOfGroups ? choice.x : choice.by}, options);
  const std::vector<trace::Variable> means = regression.means(
      grid.data(),
      grid.isByGroup() ? groupingsOf(regression, *grid.result.choice.by) : std::set<std::string>(),
      work.stop);
  const std::vector<trace::DrawSlice> slices =
      trace::selectDraws(regression.fit().trace().posterior(), options.selection);
  const std::size_t draws = trace::countDraws(slices);

  ConditionalEffect result = grid.result;
  result.choice = choice;
  result.curves.clear();
  for (std::size_t category = 0; category < means.size(); ++category) {
    constexpr std::size_t block = 128;
    std::vector<stats::Spread> spreads(means[category].size());
    parallelFor((spreads.size() + block - 1) / block, work, [&](std::size_t index, std::size_t /*worker*/) {
      const array::Range some{index * block, std::min(block, spreads.size() - index * block)};
      const std::vector<double> values = trace::readSeries(means[category], some, slices);
      for (std::size_t i = 0; i < some.count; ++i)
        spreads[some.first + i] =
            stats::spreadOf(std::span(values).subspan(i * draws, draws), options.interval);
    });
    auto next = spreads.begin();
    for (const ConditionalEffect::Curve& blank : grid.result.curves) {
      const bool continues = isOfGroups && next != spreads.begin();
      ConditionalEffect::Curve& curve = continues ? result.curves.back() : result.curves.emplace_back();
      curve.level = isOfGroups ? "" : blank.level;
      curve.category = regression.categories().empty() ? "" : regression.categories()[category];
      curve.x.insert(curve.x.end(), blank.x.begin(), blank.x.end());
      curve.rows.insert(curve.rows.end(), blank.rows.begin(), blank.rows.end());
      while (curve.y.size() < curve.x.size()) curve.y.push_back(*next++);
    }
  }
  return result;
}

}  // namespace credence::analysis
