#include "core/sweep/results/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/sweep/results/dimension.h"

namespace credence::sweep {
namespace {

using Role = Column::Role;

/// A mean that moves by less of its posterior sd changes no conclusion.
constexpr double negligibleMovement = 0.1;

Rows doneWith(const Rows& rows, std::span<const std::size_t> columns) {
  Rows done = rows;
  std::erase_if(done, [](const auto& row) { return row->status != TrialStatus::Done; });
  for (const std::size_t column : columns) done = having(done, column);
  return done;
}

std::string describeLeaders(const Results& results) {
  const std::vector<Objective>& objectives = results.spec->search().objectives;
  const Leaders leaders = leadersOf(results, results.rows);
  if (leaders.front.empty()) {
    if (doneWith(results.rows, {}).empty()) return {};
    const bool lacksFirst = !results.find(objectives.front().metric, Role::Metric);
    return fmt::format("No trial that is done has a finite number for the objective \"{}\".",
                       printable((lacksFirst ? objectives.front() : objectives.back()).metric));
  }
  const auto figure = [&](const Row& row, std::size_t objective) {
    return fmt::format("{} = {}", printable(objectives[objective].metric),
                       formatSignificant(row[leaders.columns[objective]].number, 4));
  };
  const Row& best = *leaders.front.front();
  if (objectives.size() > 1) {
    const Row& last = *leaders.front.back();
    return fmt::format("The Pareto front has {} of the trials, from trial {} ({}, {}) to trial {} ({}, {}).",
                       leaders.front.size(), best.index, figure(best, 0), figure(best, 1), last.index,
                       figure(last, 0), figure(last, 1));
  }
  const std::string tag = results.spec->variant(best.index).tag();
  const std::size_t start = tag.find('_');
  std::string text = fmt::format(
      "The best is trial {}{}, with {}", best.index,
      start == std::string::npos ? "" : " (" + printable(tag.substr(start + 1), 200) + ")", figure(best, 0));
  if (!leaders.error) return text + '.';
  text += fmt::format(" ± {}. ", formatSignificant(*leaders.error, 2));
  if (leaders.rivals.empty()) return text + "It leads by more than its error.";
  return text + fmt::format("That lead may be noise: {} other{} within twice the error of the difference.",
                            leaders.rivals.size(), leaders.rivals.size() == 1 ? " is" : "s are");
}

std::string describeMovements(const Results& results) {
  const std::vector<Movement> movements = movementsOf(results, results.rows);
  if (movements.empty()) return {};
  const Movement& most = movements.front();
  if (most.isNoise) return "No estimate moves between trials by more than its Monte Carlo error allows.";
  const auto steady = std::ranges::count_if(movements, [](const Movement& movement) {
    return movement.isNoise || movement.sds < negligibleMovement;
  });
  std::string text = fmt::format("The mean of {} moves most: from {} to {}, or {} of its posterior sd.",
                                 printable(most.quantity), formatSignificant(most.low, 3),
                                 formatSignificant(most.high, 3), formatSignificant(most.sds, 2));
  if (movements.size() == 1) return text;
  return text + fmt::format(" {} of {} estimates stay within {} sd or their Monte Carlo error.", steady,
                            movements.size(), negligibleMovement);
}

/// Centred. Equal values share their mean rank.
std::vector<double> ranksOf(const Rows& rows, std::size_t column) {
  std::vector<double> ranks;
  for (const auto& row : rows) ranks.push_back((*row)[column].number);
  std::vector<double> sorted = ranks;
  std::ranges::sort(sorted);
  for (double& rank : ranks) {
    const auto ties = std::ranges::equal_range(sorted, rank);
    rank = static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end()));
  }
  return ranks;
}

}  // namespace

Leaders leadersOf(const Results& results, const Rows& rows) {
  const std::vector<Objective>& objectives = results.spec->search().objectives;
  Leaders leaders;
  for (const Objective& objective : objectives) {
    const std::optional<std::size_t> column = results.find(objective.metric, Role::Metric);
    if (!column && objective.metric != "seconds") return {};
    leaders.columns.push_back(column.value_or(column::seconds));
  }
  if (objectives.empty()) return leaders;
  const auto lossesOf = [&](const std::shared_ptr<const Row>& row) {
    return std::tuple(objectives.front().lossOf((*row)[leaders.columns.front()].number),
                      objectives.back().lossOf((*row)[leaders.columns.back()].number), row->index);
  };
  Rows done = doneWith(rows, leaders.columns);
  std::ranges::sort(done, {}, lossesOf);
  for (const auto& row : done) {
    if (leaders.front.empty() || std::get<1>(lossesOf(row)) < std::get<1>(lossesOf(leaders.front.back())))
      leaders.front.push_back(row);
  }
  const std::optional<std::size_t> errors = results.find(objectives.front().error, Role::Metric);
  if (done.empty() || !errors || !std::isfinite((*done[0])[*errors].number)) return leaders;
  leaders.error = (*done[0])[*errors].number;
  for (const auto& row : std::span(done).subspan(1)) {
    const double behind = std::get<0>(lossesOf(row)) - std::get<0>(lossesOf(done[0]));
    if (behind <= 2 * std::hypot(*leaders.error, std::fmax(0, (*row)[*errors].number)))
      leaders.rivals.push_back(row);
  }
  return leaders;
}

std::vector<Movement> movementsOf(const Results& results, const Rows& rows) {
  std::vector<Movement> movements;
  for (std::size_t mean = 0; mean < results.columns.size(); ++mean) {
    const std::string& name = results.columns[mean].name;
    if (results.columns[mean].role != Role::Metric || !name.ends_with("/mean")) continue;
    const std::string quantity = name.substr(0, name.rfind('/'));
    const auto sd = results.find(quantity + "/sd", Role::Metric);
    const auto mcse = results.find(quantity + "/mcse", Role::Metric);
    const Rows done = sd && mcse ? doneWith(rows, std::array{mean, *sd, *mcse}) : Rows();
    if (done.size() < 2) continue;
    const auto [low, high] =
        std::ranges::minmax(done, {}, [mean](const auto& row) { return (*row)[mean].number; });
    std::vector<double> sds;
    for (const auto& row : done) sds.push_back((*row)[*sd].number);
    const auto middle = sds.begin() + std::ssize(sds) / 2;
    std::ranges::nth_element(sds, middle);
    const double range = (*high)[mean].number - (*low)[mean].number;
    // The extremes of n errors lie about sqrt(2 log n) of them from their mean.
    const double reach = 0.75 + std::sqrt(2 * std::log(static_cast<double>(done.size())));
    movements.push_back({mean, quantity, (*low)[mean].number, (*high)[mean].number,
                         range > 0 ? range / *middle : 0,
                         range <= reach * ((*low)[*mcse].number + (*high)[*mcse].number)});
  }
  std::ranges::stable_sort(movements, {},
                           [](const Movement& one) { return std::pair(one.isNoise, -one.sds); });
  return movements;
}

std::vector<double> importanceOf(const Results& results, const Rows& rows,
                                 std::span<const std::size_t> parameters, std::size_t metric) {
  const Rows used = someOf(doneWith(rows, {&metric, 1}), 5000);
  std::vector<double> rest = ranksOf(used, metric);
  const auto squares = [&rest] { return std::inner_product(rest.begin(), rest.end(), rest.begin(), 0.0); };
  const double total = squares();
  struct Effect {
    std::vector<std::size_t> bins;  ///< By trial. The first is for those that lack the parameter.
    std::vector<double> counts;
    std::vector<double> values;
  };
  std::vector<Effect> effects;
  double spare = static_cast<double>(used.size()) - 1;
  for (const std::size_t parameter : parameters) {
    const Dimension dimension(results, parameter, used);
    Effect& effect = effects.emplace_back();
    effect.counts = effect.values = std::vector<double>(dimension.bins() + 2);
    for (const auto& row : used) ++effect.counts[effect.bins.emplace_back(dimension.binOf(*row) + 1)];
    spare -= static_cast<double>(std::ssize(effect.counts) - std::ranges::count(effect.counts, 0) - 1);
  }
  for (int round = 0; round < 20; ++round) {
    for (auto& [bins, counts, values] : effects) {
      // Half steps share out what two parameters that go together could each explain.
      std::vector<double> steps(values.size());
      for (std::size_t i = 0; i < rest.size(); ++i) steps[bins[i]] += rest[i] / counts[bins[i]] / 2;
      for (std::size_t i = 0; i < rest.size(); ++i) rest[i] -= steps[bins[i]];
      std::ranges::transform(values, steps, values.begin(), std::plus());
    }
  }
  const double noise = squares() / std::max(1.0, spare);
  std::vector<double> shares;
  for (const auto& [bins, counts, values] : effects) {
    // Each bin but one would explain this much of pure noise.
    double explained = noise;
    for (std::size_t bin = 0; bin < counts.size(); ++bin)
      explained += counts[bin] > 0 ? counts[bin] * values[bin] * values[bin] - noise : 0;
    shares.push_back(total > 0 ? std::clamp(explained / total, 0.0, 1.0) : 0);
  }
  return shares;
}

std::string describeFindings(const Results& results) {
  return results.spec->search().objectives.empty() ? describeMovements(results) : describeLeaders(results);
}

std::vector<std::size_t> leadingColumns(const Results& results) {
  const std::vector<std::size_t> objectives = leadersOf(results, {}).columns;
  const std::optional<Runnable>& runnable = results.spec->parts().front().run;
  const bool isModel = runnable && runnable->command.empty() && !runnable->calibration;
  constexpr std::array health{"loo_elpd", "verdict", "divergences", "max_r_hat", "min_ess", "seconds"};
  constexpr int hidden = 5;
  int estimates = 0;
  std::vector<std::pair<int, std::size_t>> placed;
  for (const std::size_t position : results.readingOrder(false)) {
    const Column& column = results.columns[position];
    int place = position <= column::status ? 0 : column.role == Role::Parameter ? 2 : 4;
    if (isModel && column.role == Role::Metric && std::ranges::count(health, column.name) == 0)
      place = column.name.ends_with("/mean") && ++estimates <= 4 ? 3 : hidden;
    if (std::ranges::count(objectives, position) > 0) place = 1;
    if (place != hidden) placed.emplace_back(place, position);
  }
  std::ranges::stable_sort(placed, {}, &std::pair<int, std::size_t>::first);
  std::vector<std::size_t> order;
  for (const auto& [place, position] : placed) order.push_back(position);
  return order;
}

}  // namespace credence::sweep
