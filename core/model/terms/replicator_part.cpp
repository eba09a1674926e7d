// Draws some observations of a variable.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "core/model/terms/component_draws.h"
#include "core/simd/special.h"

namespace credence::model {

using ir::Cell;
using ir::Value;

struct Replicator::Part::State {
  using Whole = Replicator::State;

  /// The components that one call in the program gives. The formula has their parameters, and then their
  /// lower bounds, upper bounds and log weights.
  struct Group {
    std::vector<const Whole::Drawn*> components{};
    std::vector<std::size_t> observations{};
    std::vector<std::size_t> lanes{};  ///< Of each parameter.
  };

  State(std::shared_ptr<const Whole> all, array::Range range) : whole(std::move(all)), count(range.count) {
    std::map<std::pair<const lang::Call*, std::vector<std::size_t>>, std::size_t> positions;
    for (std::size_t i = range.first; i < range.end(); ++i) {
      isPlain = isPlain && whole->starts[i + 1] == whole->starts[i] + 1;
      for (const Whole::Drawn& drawn :
           std::span(whole->components).subspan(whole->starts[i], whole->starts[i + 1] - whole->starts[i])) {
        std::vector<std::size_t> sizes;
        for (const Value& parameter : drawn.family->parameters) sizes.push_back(parameter.size());
        const auto [entry, isNew] = positions.try_emplace({drawn.call, std::move(sizes)}, groups.size());
        Group& group = isNew ? groups.emplace_back() : groups[entry->second];
        group.components.push_back(&drawn);
        group.observations.push_back(i - range.first);
        isPlain = isPlain && drawn.logWeight.is(0) && drawn.lower.is(-simd::infinity) &&
                  drawn.upper.is(simd::infinity);
      }
    }
    isPlain = isPlain && whole->atoms.empty();
    if (!groups.empty() && groups[0].components[0]->family->name == "von_mises")
      leastAngle = std::ranges::min(whole->observed.values) < 0 ? -std::numbers::pi : 0;
    std::vector<Cell> cells;
    for (Group& group : groups) addCells(group, cells);
    const passes::Passes& passes = whole->source.prepared.options.passes;
    formulas.emplace_back(whole->traced->recorder.graph(), cells, passes);
    for (const Whole::Atom& atom : whole->atoms)
      formulas.emplace_back(atom.traced->recorder.graph(),
                            std::span(atom.logMasses).subspan(range.first, count), passes);
  }

  void addCells(Group& group, std::vector<Cell>& cells) const {
    const Whole::Drawn& first = *group.components.front();
    for (std::size_t k = 0; k < first.family->parameters.size(); ++k) {
      const Value& leader = first.family->parameters[k];
      const bool isShared = std::ranges::all_of(group.components, [&](const Whole::Drawn* drawn) {
        const Value& own = drawn->family->parameters[k];
        return own.lanes() == 1 && leader.lanes() == 1 &&
               (&own == &leader || std::ranges::equal(own.cells(), leader.cells()));
      });
      group.lanes.push_back(isShared ? 1 : group.components.size());
      for (std::size_t element = 0; element < leader.size(); ++element) {
        for (const Whole::Drawn* drawn : std::span(group.components).first(group.lanes.back()))
          cells.push_back(drawn->family->parameters[k].at(element, drawn->row));
      }
    }
    for (Cell Whole::Drawn::*member :
         {&Whole::Drawn::lower, &Whole::Drawn::upper, &Whole::Drawn::logWeight}) {
      for (const Whole::Drawn* drawn : group.components) cells.push_back(drawn->*member);
    }
  }

  /// Takes the group's values from the front.
  ComponentRows rowsOf(const Group& group, std::span<const double>& values) const {
    const auto take = [&](std::size_t size) {
      return std::exchange(values, values.subspan(size)).first(size);
    };
    const Whole::Family& family = *group.components.front()->family;
    std::vector<Value> parameters;
    for (std::size_t k = 0; k < family.parameters.size(); ++k) {
      const Value& form = family.parameters[k];
      parameters.push_back(
          vectorOf(take(form.size() * group.lanes[k])).as(form.kind(), form.shape(), group.lanes[k]));
    }
    const std::span<const double> lower = take(group.components.size());
    const std::span<const double> upper = take(group.components.size());
    return {family.name,
            *family.generator,
            family.univariate,
            std::move(parameters),
            lower,
            upper,
            whole->observed.isInteger && !whole->atoms.empty()};
  }

  void takeAtoms(std::span<const std::span<const double>> values, const auto& takes,
                 std::span<double> replicates, std::span<double> means) const {
    for (std::size_t k = 0; k < whole->atoms.size(); ++k) {
      for (std::size_t i = 0; i < count; ++i) {
        const double mass = std::exp(values[k + 1][i]);
        if (takes(i, mass)) replicates[i] = whole->atoms[k].value;
        if (!means.empty()) means[i] += mass * whole->atoms[k].value;
      }
    }
  }

  void finish(std::span<double> replicates, std::span<const double> totals) const {
    if (leastAngle) {
      constexpr double turn = 2 * std::numbers::pi;
      for (double& angle : replicates) angle -= turn * std::floor((angle - *leastAngle) / turn);
    }
    for (const double total : totals) {
      if (std::abs(total - 1) > 1e-5 && std::isfinite(total))
        whole->refuse(fmt::format("the probabilities of an observation's values add up to {:.6g}", total));
    }
  }

  /// `values` are the results of each formula.
  void draw(simd::Random& random, std::span<const std::span<const double>> values,
            std::span<double> replicates, std::span<double> means) const {
    const std::size_t size = whole->observed.rowSize;
    // Each observation takes the part in which its uniform number falls.
    std::vector<double> picks(isPlain || replicates.empty() ? 0 : count);
    std::ranges::generate(picks, [&] { return random.uniform(); });
    std::vector<double> totals(isPlain ? 0 : count);
    const auto takes = [&](std::size_t observation, double share) {
      const double before = std::exchange(totals[observation], totals[observation] + share);
      return !picks.empty() && share > 0 && before <= picks[observation];
    };
    std::ranges::fill(replicates, simd::notANumber);
    std::ranges::fill(means, 0.0);
    takeAtoms(values, takes, replicates, means);
    std::span<const double> rest = values[0];
    for (const Group& group : groups) {
      const ComponentRows rows = rowsOf(group, rest);
      const std::span<const double> logWeights = std::exchange(rest, rest.subspan(group.components.size()));
      const auto [range, zero] = isPlain ? std::pair<Value, Value>(1.0, 0.0) : rows.masses();
      const Value mean = means.empty() ? Value() : rows.partialMeans();
      std::vector<std::uint32_t> taken;
      for (std::uint32_t row = 0; row < group.components.size(); ++row) {
        const std::size_t observation = group.observations[row];
        const double inRange = range.at(0, row).number();
        const double weight =
            isPlain ? 1
                    : std::exp(logWeights[row]) / (group.components[row]->family->isNormalised ? inRange : 1);
        if (isPlain || takes(observation, weight * (inRange - zero.at(0, row).number())))
          taken.push_back(row);
        for (std::size_t i = 0; !means.empty() && weight != 0 && i < size; ++i)
          means[observation * size + i] += weight * mean.at(i, row).number();
      }
      if (!replicates.empty()) rows.draw(random, std::move(taken), group.observations, size, replicates);
    }
    finish(replicates, totals);
  }

  std::shared_ptr<const Whole> whole;
  std::size_t count;
  bool isPlain = true;               ///< Each observation is one draw from one distribution.
  std::optional<double> leastAngle;  ///< Angles go in the turn that the observed ones are in.
  std::vector<Group> groups;
  std::vector<Formula> formulas;  ///< Of the groups, then of each atom.
};

Replicator::Part Replicator::part(array::Range observations) const {
  Part made;
  made.state_ = std::make_shared<Part::State>(state_, observations);
  return made;
}

void Replicator::Part::draw(std::span<simd::Random> streams, std::span<const double> parameters,
                            std::span<double> replicates, std::span<double> means) const {
  const State& state = *state_;
  CREDENCE_ASSERT(means.empty() || state.whole->hasMean);
  std::vector<std::vector<double>> results;
  for (const Formula& formula : state.formulas)
    formula.evaluate(streams.size(), parameters, results.emplace_back(streams.size() * formula.size()));
  std::vector<std::span<const double>> values(results.size());
  for (std::size_t draw = 0; draw < streams.size(); ++draw) {
    const auto rowOf = [&](std::span<double> all) {
      return all.subspan(draw * (all.size() / streams.size()), all.size() / streams.size());
    };
    std::ranges::transform(results, values.begin(), rowOf);
    state.draw(streams[draw], values, rowOf(replicates), rowOf(means));
  }
}

}  // namespace credence::model
