// Contrasts and marginal effects: means over the run's own rows, with a predictor changed in all of them.

#include <fmt/core.h>

#include <numeric>

#include "core/analysis/effects/answers.h"
#include "core/analysis/effects/draw_values.h"
#include "core/formula/family.h"

namespace credence::analysis {
namespace {

/// With more levels than this, each is compared with the reference alone.
constexpr std::size_t mostPaired = 10;

class Averager {
public:
  /// Progress runs through so many passes over the rows.
  Averager(const Regression& regression, std::size_t passes, const WorkOptions& work)
      : regression_(regression), passes_(passes), work_(work), shares_(regression.rowCount(), 1) {
    std::ranges::copy(regression.weights(), shares_.begin());
    const double total = std::reduce(shares_.begin(), shares_.end());
    for (double& share : shares_) share /= total;
    for (const formula::Outline::Effects& effects : regression.outline().effects)
      groupings_.insert(effects.size);
  }

  using Change = std::pair<const Predictor*, std::function<double(double)>>;

  /// For each category, the mean over the rows of what is expected of each once it is changed, times
  /// `factor`.
  std::vector<DrawValues> mean(std::span<const Change> changes,
                               const std::function<double(std::size_t row)>& factor = {}) {
    constexpr std::size_t block = 2048;
    const std::vector<std::size_t>& lengths = regression_.fit().trace().posterior().lengths;
    std::vector<DrawValues> totals(std::max<std::size_t>(1, regression_.categories().size()),
                                   zerosFor(lengths));
    for (std::size_t first = 0; first < shares_.size(); first += block) {
      std::vector<std::size_t> rows(std::min(block, shares_.size() - first));
      std::iota(rows.begin(), rows.end(), first);
      std::vector<double> weights;
      for (const std::size_t row : rows) weights.push_back(shares_[row] * (factor ? factor(row) : 1));
      array::NamedArrays data = regression_.dataOf(rows);
      for (const auto& [predictor, change] : changes) {
        regression_.requireSettable(predictor);
        for (double& value : data.at(predictor->variable->name).values) value = change(value);
      }
      const std::vector<trace::Variable> means = regression_.means(std::move(data), groupings_, work_.stop);
      for (std::size_t category = 0; category < means.size(); ++category) {
        forEachDraw(means[category], {0, rows.size()}, lengths, work_,
                    [&](std::size_t chain, std::size_t draw, std::span<const double> values) {
                      totals[category][chain][draw] +=
                          std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
                    });
      }
      done_ += rows.size();
      if (work_.progress) work_.progress(done_, passes_ * shares_.size());
    }
    return totals;
  }

  static Change setting(const Predictor& predictor, double value) {
    return {&predictor, [value](double /*own*/) { return value; }};
  }

  /// By central differences, which stay within the predictor's range.
  std::vector<DrawValues> slope(const Predictor& predictor) {
    const auto range = std::ranges::minmax(predictor.values);
    const double step = 1e-6 * (range.max - range.min);
    const auto above = [&](double x) { return std::min(x + step, range.max); };
    const auto below = [&](double x) { return std::max(x - step, range.min); };
    const auto perUnit = [&](std::size_t row) {
      return 1 / (above(predictor.values[row]) - below(predictor.values[row]));
    };
    std::vector<DrawValues> slopes = mean({{{&predictor, above}}}, perUnit);
    const std::vector<DrawValues> lower = mean({{{&predictor, below}}}, perUnit);
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = combine(slopes[i], lower[i], std::minus());
    return slopes;
  }

private:
  const Regression& regression_;
  std::size_t passes_;
  const WorkOptions& work_;
  std::vector<double> shares_;
  std::set<std::string> groupings_;
  std::size_t done_ = 0;
};

std::string ofCategory(const Regression& regression, std::size_t category) {
  return regression.categories().empty() ? "" : fmt::format("P({}): ", regression.categories()[category]);
}

std::string describeRows(const Regression& regression) {
  return fmt::format("averaged over the {} rows{}{}", regression.rowCount(),
                     regression.weights().empty() ? "" : " by their weights",
                     regression.outline().effects.empty() ? "" : ", each with the effects of its groups");
}

bool hasLogLink(const formula::Request& request) {
  return formula::linkOf(request.family, request.link) == "log";
}

/// `means` are by level and then by category.
void addComparisons(Answer& answer, const Regression& regression, const Predictor& factor,
                    std::span<const std::vector<DrawValues>> means, std::size_t category,
                    const std::string& where) {
  const std::size_t count = means.size();
  const bool hasRatios = hasLogLink(regression.outline().header.request);
  for (std::size_t level = 0; level < count; ++level)
    addQuantity(answer,
                fmt::format("{}{} = {}{}", ofCategory(regression, category), factor.name,
                            factor.levels[level], where),
                means[level][category]);
  for (std::size_t first = 0; first < (count <= mostPaired ? count : 1); ++first) {
    for (std::size_t second = first + 1; second < count; ++second) {
      const auto label = [&](std::string_view sign) {
        return fmt::format("{}{} {} {}{}", ofCategory(regression, category), factor.levels[second], sign,
                           factor.levels[first], where);
      };
      addQuantity(answer, label("-"), combine(means[second][category], means[first][category], std::minus()),
                  true);
      if (hasRatios)
        addQuantity(answer, label("/"),
                    combine(means[second][category], means[first][category], std::divides()));
    }
  }
}

}  // namespace

Answer contrasts(const Regression& regression, const Predictor& factor, const Predictor* by,
                 const WorkOptions& work) {
  if (factor.kind != Predictor::Kind::Factor)
    throw Error(fmt::format("{} is a {}, and contrasts are between the levels of a factor", factor.name,
                            factor.isTerm() ? "number" : "group"));
  if (by != nullptr && (by == &factor || !by->isTerm()))
    throw Error(fmt::format("the contrasts of {} can only be split by another predictor", factor.name));
  const std::vector<double> places = by != nullptr ? by->usualValues() : std::vector{0.0};
  Averager averager(regression, places.size() * factor.codes.size(), work);
  Answer answer =
      blankAnswer(regression.fit(), fmt::format("{} if every row had that {}, {}.", regression.meanName(),
                                                factor.name, describeRows(regression)));
  for (const double place : places) {
    std::vector<std::vector<DrawValues>> means;
    for (const double code : factor.codes) {
      std::vector changes{Averager::setting(factor, code)};
      if (by != nullptr) changes.push_back(Averager::setting(*by, place));
      means.push_back(averager.mean(changes));
    }
    for (std::size_t category = 0; category < means[0].size(); ++category)
      addComparisons(answer, regression, factor, means, category,
                     by != nullptr ? fmt::format(" at {} = {}", by->name, by->spell(place)) : "");
  }
  return answer;
}

Answer marginalEffects(const Regression& regression, const WorkOptions& work) {
  std::vector<const Predictor*> terms;
  std::size_t passes = 0;
  for (const Predictor& predictor : regression.predictors()) {
    if (predictor.isTerm()) passes += std::max<std::size_t>(2, terms.emplace_back(&predictor)->codes.size());
  }
  if (terms.empty()) throw Error("the model has no predictors");
  Averager averager(regression, passes, work);
  Answer answer =
      blankAnswer(regression.fit(),
                  fmt::format("{}: its change for one unit of a number, or from a factor's reference, {}.",
                              regression.meanName(), describeRows(regression)));
  const auto add = [&](const std::string& label, const std::vector<DrawValues>& effects) {
    for (std::size_t category = 0; category < effects.size(); ++category)
      addQuantity(answer, ofCategory(regression, category) + label, effects[category], true);
  };
  for (const Predictor* term : terms) {
    if (term->levels.empty() && term->hasSteps) {
      answer.note += fmt::format(" {} enters in steps, and so has no slope.", term->name);
      continue;
    }
    if (term->levels.empty()) {
      add(term->name, averager.slope(*term));
      continue;
    }
    const std::vector<DrawValues> reference = averager.mean({{Averager::setting(*term, term->codes[0])}});
    for (std::size_t level = 1; level < term->codes.size(); ++level) {
      std::vector<DrawValues> effects = averager.mean({{Averager::setting(*term, term->codes[level])}});
      for (std::size_t i = 0; i < effects.size(); ++i)
        effects[i] = combine(effects[i], reference[i], std::minus());
      add(fmt::format("{}: {} - {}", term->name, term->levels[level], term->levels[0]), effects);
    }
  }
  if (answer.differences.empty()) throw Error("each predictor enters in steps, and so has no slope");
  return answer;
}

}  // namespace credence::analysis
