#include "core/model/hierarchy/hierarchy.h"

#include <numeric>
#include <ranges>
#include <set>

#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/ir/retracing.h"
#include "core/model/hierarchy/affine.h"
#include "core/model/hierarchy/continuity.h"
#include "core/model/hierarchy/plain_loops.h"
#include "core/model/hierarchy/priors.h"
#include "core/model/prepared_model.h"
#include "core/passes/finiteness.h"
#include "core/passes/slice.h"

namespace credence::model {
namespace {

using ir::Cell;
using ir::Value;
using Domain = Level::Domain;

/// The scale that stands for no prior at all.
constexpr double flatScale = 1e8;
constexpr std::size_t mostLevels = 64;
constexpr std::size_t largestDense = 50;

const ops::Op* linkOf(Domain domain) {
  if (domain == Domain::Real) return nullptr;
  return domain == Domain::Unit ? &ops::op<"inv_logit">() : &ops::op<"exp">();
}

/// An element's effect, in terms of those of the elements before it.
struct Effect {
  Affine location{};
  Cell scale{1.0};
  Cell freedom{Level::normal};
  std::optional<std::uint32_t> place{};  ///< Of its prior, if that is what makes it one of a level.
};

/// A level, while its coefficients are still cells.
struct Draft {
  std::size_t output = 0;
  bool isCentred = true;
  Domain domain = Domain::Real;
  std::map<std::uint32_t, Effect> effects{};  ///< By coordinate.

  [[nodiscard]] std::vector<Cell> cells() const {
    std::vector<Cell> all;
    for (const auto& [coordinate, effect] : effects) {
      all.insert(all.end(), {effect.location.offset, effect.scale, effect.freedom});
      for (const auto& [parent, slope] : effect.location.slopes) all.push_back(slope);
    }
    return all;
  }
};

/// Reads the priors of one parameter.
class Drafter {
public:
  Drafter(ir::Recorder& recorder, std::vector<bool> isUnknown, Domain domain)
      : recorder_(recorder), domain_(domain), forms_(recorder, std::move(isUnknown), linkOf(domain)) {}

  void add(const Prior& prior) {
    std::vector<Affine> residuals;
    for (std::size_t i = 0; i < prior.variate.size(); ++i) {
      std::optional<Affine> variate = forms_.of(prior.variate[i]);
      const std::optional<Affine> location = forms_.of(prior.location[i]);
      if (!variate || !location) return;
      // So it is with <offset=location, multiplier=scale> too.
      if (prior.variate.size() == 1 && variate->slopes.size() == 1 && variate->offset == prior.location[0] &&
          variate->slopes.begin()->second == prior.factor.at(0))
        standard_[variate->slopes.begin()->first] = {.freedom = prior.freedom, .place = prior.place};
      forms_.add(*variate, Cell(-1.0), *location);
      residuals.push_back(std::move(*variate));
    }
    const bool isFixed =
        prior.factor.isConstant() && std::ranges::none_of(prior.location, &Cell::isReference);
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      auto solved = solve(residuals, prior.factor, i);
      if (!solved || peaksAtBound(solved->second.location)) continue;
      solved->second.freedom = prior.freedom;
      if (!isFixed) solved->second.place = prior.place;
      (isFixed ? fixed_ : centred_).insert(std::move(*solved));
    }
  }

  Draft finish(std::size_t output, ir::Cells sinks, ir::Cells unfollowed, const std::vector<bool>& isVital) {
    Draft draft{output, !centred_.empty() || domain_ != Domain::Real, domain_};
    draft.effects = draft.isCentred ? std::move(centred_) : scaledEffects(sinks, unfollowed, isVital);
    // What an element is linked to is an element too. Links lead backwards, so this meets those that it adds.
    for (auto entry = draft.effects.end(); entry != draft.effects.begin();) {
      for (const auto& [parent, slope] : (--entry)->second.location.slopes) {
        draft.effects.emplace(parent,
                              fixed_.contains(parent) ? fixed_[parent] : Effect{.scale = Cell(flatScale)});
      }
    }
    return draft;
  }

private:
  /// As a half-normal does. The effects would press against the bound, which other coordinates do not suit.
  [[nodiscard]] bool peaksAtBound(const Affine& location) const {
    if (domain_ == Domain::Real || !location.slopes.empty() || location.offset.isReference()) return false;
    return location.offset.number() <= 0 || (domain_ == Domain::Unit && location.offset.number() >= 1);
  }

  /// Solves row `row` of residuals = factor * innovations for the last coordinate in it.
  std::optional<std::pair<std::uint32_t, Effect>> solve(std::span<const Affine> residuals,
                                                        const Value& factor, std::size_t row) {
    const std::size_t size = residuals.size();
    const Cell scale = factor.at(row * size + row);
    Affine scaled = residuals[row];
    for (std::size_t k = 0; k < row; ++k) {
      if (k == 0 && !std::ranges::equal(factor.cells(), inverted_.cells())) {
        inverted_ = factor;
        unitInverse_ =
            ir::scaleRows(ir::diagonalOf(factor), ir::solveLower(factor, ir::identityMatrix(size)));
      }
      forms_.add(scaled, unitInverse_.at(row * size + k), residuals[k]);
    }
    if (scaled.slopes.empty()) return std::nullopt;
    const auto [coordinate, slope] = *scaled.slopes.rbegin();
    if (slope.isReference() || slope.is(0)) return std::nullopt;
    scaled.slopes.erase(coordinate);
    Effect effect{.scale = forms_.quotient(scale, Cell(std::abs(slope.number())))};
    forms_.add(effect.location, Cell(-1 / slope.number()), scaled);
    return std::pair(coordinate, std::move(effect));
  }

  /// Of a program that is not centred: what it makes of each standard innovation.
  std::map<std::uint32_t, Effect> scaledEffects(ir::Cells sinks, ir::Cells unfollowed,
                                                const std::vector<bool>& isVital) {
    if (standard_.size() < 2) return {};
    std::map<std::uint32_t, Affine> rows;
    const passes::Finiteness finiteness(recorder_.graph());
    const auto isStandard = [this](const auto& slope) { return standard_.contains(slope.first); };
    const auto scaled = forms_.scaledUnknowns(sinks, unfollowed);
    if (!scaled) throw NeedsAllLoops();
    for (const Cell cell : *scaled) {
      const std::optional<Affine> form = forms_.of(cell);
      if (!form || form->slopes.empty() || !std::ranges::all_of(form->slopes, isStandard) ||
          !form->slopes.rbegin()->second.isReference())
        continue;
      // Under a condition, the program may well accept a point at which the scale is NaN.
      if (cell.node() < isVital.size() && (isVital[cell.node()] || finiteness.holds({&cell, 1}))) {
        rows.emplace(form->slopes.rbegin()->first, *form);
      } else if (!unfollowed.empty()) {
        throw NeedsAllLoops();
      }
    }
    std::map<std::uint32_t, Effect> effects;
    for (const auto& [coordinate, last] : std::views::reverse(rows)) {
      if (effects.contains(coordinate)) continue;
      std::vector<Affine> residuals;
      std::vector<Cell> factor;
      for (const auto& [i, unused] : last.slopes) {
        residuals.push_back({.slopes = {{i, Cell(1.0)}}});
        const auto& slopes = rows.contains(i) ? rows[i].slopes : residuals.back().slopes;
        for (const auto& [j, alsoUnused] : last.slopes)
          factor.push_back(slopes.contains(j) ? slopes.at(j) : Cell(0.0));
      }
      const std::size_t size = residuals.size();
      const Value matrix = ir::vectorOfCells(factor, &recorder_).as(ir::Kind::Matrix, {size, size});
      for (std::size_t row = 0; row < size; ++row) {
        auto [i, effect] = *solve(residuals, matrix, row);
        effect.freedom = standard_[i].freedom;
        effect.place = standard_[i].place;
        effects.emplace(i, std::move(effect));
      }
    }
    return effects;
  }

  ir::Recorder& recorder_;
  Domain domain_;
  AffineForms forms_;
  std::map<std::uint32_t, Effect> centred_;
  std::map<std::uint32_t, Effect> fixed_;
  std::map<std::uint32_t, Effect> standard_;
  Value inverted_;
  Value unitInverse_;  ///< Of `inverted_`, with its rows scaled to a diagonal of ones.
};

/// The last coordinate that stands under `link` in a short expression of sums and products.
std::optional<std::uint32_t> lastCoordinate(const ir::Graph& graph, Cell cell, const ops::Op* link,
                                            int depth) {
  std::optional<std::uint32_t> last = coordinateUnder(graph, cell, link);
  if (last) return last;
  const auto products = depth > 0 ? productsIn(graph, cell) : std::nullopt;
  for (std::size_t i = 0; products && products->size() <= 4 && i < products->size(); ++i) {
    for (const Cell factor : {(*products)[i].first, (*products)[i].second})
      last = std::max(last, lastCoordinate(graph, factor, link, depth - 1));
  }
  return last;
}

/// Lays out the links with all that eliminating the elements from the last adds. False if they are too many.
bool addElements(Level& level, Draft& draft, bool linksAll,
                 const std::function<std::uint32_t(Cell)>& indexOf) {
  std::size_t pairs = 0;
  for (auto entry = draft.effects.rbegin(); entry != draft.effects.rend(); ++entry) {
    auto& slopes = entry->second.location.slopes;
    for (auto other = std::next(entry); linksAll && other != draft.effects.rend(); ++other)
      slopes.emplace(other->first, 0.0);
    pairs += slopes.size() * (slopes.size() + 1) / 2;
    if (pairs > 200'000 + 100 * draft.effects.size()) return false;
    for (auto slope = slopes.begin(); slope != slopes.end() && std::next(slope) != slopes.end(); ++slope)
      draft.effects[slopes.rbegin()->first].location.slopes.emplace(slope->first, 0.0);
  }
  const auto sizeOf = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
  for (const auto& [coordinate, effect] : draft.effects) {
    const std::uint32_t firstLink = sizeOf(level.links);
    const std::uint32_t firstPair = sizeOf(level.pairs);
    for (const auto& [parentCoordinate, slope] : effect.location.slopes) {
      const auto parent =
          std::ranges::lower_bound(level.elements, parentCoordinate, {}, &Level::Element::coordinate);
      std::uint32_t shared = parent->firstLink;
      for (std::uint32_t link = firstLink; link < level.links.size(); ++link) {
        while (level.links[shared].element != level.links[link].element) ++shared;
        level.pairs.push_back(sizeOf(draft.effects) + shared);
      }
      level.links.push_back({static_cast<std::uint32_t>(parent - level.elements.begin()), indexOf(slope)});
      level.pairs.push_back(level.links.back().element);
    }
    level.elements.push_back({coordinate, indexOf(effect.location.offset), indexOf(effect.scale),
                              indexOf(effect.freedom), firstLink, sizeOf(level.links), firstPair});
  }
  return true;
}

class Finder {
public:
  Finder(const PreparedModel& model, HierarchyEdition edition, bool skipsPlainLoops)
      : model_(model), edition_(edition), recorder_(model.inputCount(), {.select = true}) {
    interpret::Interpreter interpreter(*model.program, model.data, model.settings());
    for (std::size_t i = 0; i < model.outputs.size() && model.outputs[i].role == Output::Role::Parameter; ++i)
      owners_.insert(owners_.end(), interpreter.freeSizeOf(*model.outputDeclarations[i]), i);
    const std::vector<std::uint32_t> order = interpreter.freeOrder();
    std::ranges::transform(order, owners_.begin(),
                           [declared = owners_](std::uint32_t i) { return declared[i]; });
    interpreter.settings().recorder = &recorder_;
    // Loops that parameters end must be compiled, which cannot be done while terms are logged.
    interpret::LoopPolicy policy{.compilesLongLoops = false, .needed = model.loopPolicy.needed};
    interpreter.settings().loops = policy.needed.empty() ? nullptr : &policy;
    std::optional<interpret::TermLogger> logger;
    if (policy.needed.empty()) logger.emplace(interpreter, false);
    interpreter.bindParameters(recorder_.parameters(), model.dimension);
    interpreter.run(lang::Block::TransformedParameters);
    if (!logger) logger.emplace(interpreter, false);
    if (skipsPlainLoops) {
      unfollowed_ = traceBesidePlainLoops(*model.program, interpreter, *logger);
    } else {
      interpreter.run(lang::Block::Model);
    }
    log_ = logger->finish();
    if (dependOnScaledDensity(recorder_.graph(), log_, unfollowed_)) throw NeedsAllLoops();
    isVital_ = vitalNodes(recorder_.graph(), log_);
    priors_ = findPriors(recorder_, log_, edition);
    for (std::size_t i = 0; edition == HierarchyEdition::Latest && i < model.outputs.size(); ++i) {
      const Output& output = model.outputs[i];
      if (output.role != Output::Role::Parameter || output.coordinates == 0) continue;
      const lang::Declaration& declaration = *model.outputDeclarations[i];
      if (!lang::sumsToZero(declaration) || declaration.tuple) continue;
      const auto sizes = std::span(output.shape).first(declaration.declared->arraySizes.size());
      rotatePriors(priors_, output, interpreter.variables().values[declaration.slot].cells(),
                   std::reduce(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies()));
    }
  }

  std::vector<Level> find() {
    std::vector<Draft> drafts = draftAll(Domain::Real);
    std::vector<std::vector<std::uint32_t>> inputs;
    // Integer parameters are never known.
    std::vector<bool> isPending(model_.inputCount(), true);
    std::fill_n(isPending.begin(), model_.dimension, false);
    for (const Draft& draft : drafts) {
      inputs.push_back(passes::inputsOf(recorder_.graph(), draft.cells()));
      for (const auto& [coordinate, effect] : draft.effects) isPending[coordinate] = true;
    }
    const auto areKnown = [&](const std::vector<std::uint32_t>& coordinates) {
      return std::ranges::none_of(coordinates, [&](std::uint32_t i) { return isPending[i]; });
    };
    Cell noise = observationScale(log_, isVital_);
    if (!areKnown(passes::inputsOf(recorder_.graph(), {&noise, 1})) ||
        continuityOf(recorder_.graph(), {&noise, 1}, model_.options.passes) == Continuity::Jumps)
      noise = Cell(1.0);

    std::vector<Level> levels;
    while (!drafts.empty()) {
      // Where each waits for another, the first is given up.
      const auto ready = std::ranges::find_if(inputs, areKnown);
      const std::ptrdiff_t next = ready == inputs.end() ? 0 : ready - inputs.begin();
      Draft& draft = drafts[static_cast<std::size_t>(next)];
      if (ready != inputs.end() && !ready->empty()) addLevel(draft, noise, levels, levels.end());
      for (const auto& [coordinate, effect] : draft.effects) isPending[coordinate] = false;
      drafts.erase(drafts.begin() + next);
      inputs.erase(inputs.begin() + next);
    }
    if (edition_ == HierarchyEdition::First) return levels;
    for (const Domain domain : {Domain::Positive, Domain::Unit}) {
      for (Draft& draft : draftAll(domain)) insertLevel(draft, noise, levels);
    }
    return levels;
  }

private:
  /// Of the parameters that have no draft yet, from the smallest.
  std::vector<Draft> draftAll(Domain domain) {
    const int depth = domain == Domain::Real ? 3 : 4;
    std::map<std::size_t, std::vector<Prior>> priors;
    for (const Prior& prior : priors_) {
      // A vector may be put together from several parameters.
      std::set<std::size_t> outputs;
      for (const Cell cell : prior.variate) {
        const auto last = lastCoordinate(recorder_.graph(), cell, linkOf(domain), depth);
        if (last && *last < model_.dimension && outputs.insert(owners_[*last]).second)
          priors[owners_[*last]].push_back(prior);
      }
    }
    std::erase_if(priors, [this](const auto& entry) { return drafted_.contains(entry.first); });
    if (priors.empty()) return {};
    std::vector<Cell> sinks;
    for (const interpret::DensityCall& call : log_.calls) {
      for (const Value& argument : call.arguments)
        std::ranges::copy_if(argument.cells(), std::back_inserter(sinks), &Cell::isReference);
    }
    std::vector<Draft> drafts;
    for (const auto& [output, own] : priors) {
      std::vector<bool> isUnknown(model_.inputCount());
      for (std::size_t i = 0; i < owners_.size(); ++i) isUnknown[i] = owners_[i] == output;
      // One element may set the scale of the others.
      std::vector<Cell> scales;
      for (const Prior& prior : own) std::ranges::copy(prior.factor.cells(), std::back_inserter(scales));
      for (const std::uint32_t i : passes::inputsOf(recorder_.graph(), scales)) isUnknown[i] = false;
      Drafter drafter(recorder_, std::move(isUnknown), domain);
      for (const Prior& prior : own) drafter.add(prior);
      Draft draft = drafter.finish(output, sinks, unfollowed_, isVital_);
      if (draft.effects.empty() || drafted_.size() >= mostLevels || !isContinuous(draft)) continue;
      drafted_.insert(output);
      drafts.push_back(std::move(draft));
    }
    std::ranges::stable_sort(drafts, {}, [](const Draft& draft) { return draft.effects.size(); });
    return drafts;
  }

  /// After the levels that it reads and before those that read it, if there is such a place.
  void insertLevel(Draft& draft, Cell noise, std::vector<Level>& levels) {
    std::vector<Cell> cells = draft.cells();
    if (passes::inputsOf(recorder_.graph(), cells).empty()) return;
    cells.push_back(noise);
    const std::vector<std::uint32_t> inputs = passes::inputsOf(recorder_.graph(), cells);
    const auto isOwn = [&](std::uint32_t i) { return draft.effects.contains(i); };
    if (inputs.back() >= model_.dimension || std::ranges::any_of(inputs, isOwn)) return;
    const auto isRead = [&](const Level& level) {
      return std::ranges::any_of(level.elements, [&](const Level::Element& element) {
        return std::ranges::binary_search(inputs, element.coordinate);
      });
    };
    const auto first = std::find_if(levels.rbegin(), levels.rend(), isRead).base();
    const auto last = std::ranges::find_if(
        levels, [&](const Level& level) { return std::ranges::any_of(level.coefficients.inputs(), isOwn); });
    const auto isLarger =
        [own = std::pair(draft.effects.size(), draft.effects.begin()->first)](const Level& level) {
          return std::pair(level.elements.size(), level.elements[0].coordinate) > own;
        };
    if (first <= last) addLevel(draft, noise, levels, std::find_if(first, last, isLarger));
  }

  [[nodiscard]] bool isContinuous(const Draft& draft) const {
    // The links of a program that is not centred are quotients by its scales, which must not rest at zero.
    const auto isLinked = [](const auto& entry) { return !entry.second.location.slopes.empty(); };
    const bool divides = !draft.isCentred && std::ranges::any_of(draft.effects, isLinked);
    return continuityOf(recorder_.graph(), draft.cells(), model_.options.passes) >=
           (divides ? Continuity::Sound : Continuity::Bends);
  }

  void addLevel(Draft& draft, Cell noise, std::vector<Level>& levels, std::vector<Level>::iterator place) {
    std::set<int> lines;
    std::set<std::uint32_t> places;
    for (const auto& [coordinate, effect] : draft.effects) {
      if (effect.place && places.insert(*effect.place).second)
        lines.insert(lang::positionOf(model_.program->source, *effect.place).line);
    }
    Level level{
        model_.outputs[draft.output].name, {lines.begin(), lines.end()}, draft.isCentred, draft.domain};
    std::vector<Cell> cells;
    std::unordered_map<std::uint64_t, std::uint32_t> positions;
    const auto indexOf = [&](Cell cell) {
      const auto [entry, isNew] = positions.emplace(cell.bits(), cells.size());
      if (isNew) cells.push_back(cell);
      return entry->second;
    };
    Level dense = level;
    if (!addElements(level, draft, false, indexOf)) return;
    const std::size_t size = level.elements.size();
    const bool hasDense = size <= largestDense && level.links.size() < size * (size - 1) / 2 &&
                          addElements(dense, draft, true, indexOf);
    dense.sharpness = level.sharpness = indexOf(applyToCells(
        recorder_, ops::op<"divide">(), {Cell(1.0), applyToCells(recorder_, ops::op<"square">(), {noise})}));
    dense.coefficients = level.coefficients = {recorder_.graph(), cells, model_.options.passes};
    if (hasDense) level.dense = std::make_shared<Level>(std::move(dense));
    levels.insert(place, std::move(level));
  }

  const PreparedModel& model_;
  HierarchyEdition edition_;
  ir::Recorder recorder_;
  interpret::TermLog log_;
  std::vector<Cell> unfollowed_;  ///< What the loops that were left out read.
  std::vector<Prior> priors_;
  std::set<std::size_t> drafted_;    ///< Outputs.
  std::vector<bool> isVital_;        ///< By node of the program.
  std::vector<std::size_t> owners_;  ///< The output that each coordinate belongs to.
};

std::vector<Level> levelsOf(const PreparedModel& model, HierarchyEdition edition) {
  const interpret::LoopPolicy& loops = model.loopPolicy;
  const bool hasLongLoops = loops.chosen.count > 0 || !loops.compilesLongLoops;
  try {
    return Finder(model, edition, hasLongLoops && loops.needed.empty() && !model.hasIntegers()).find();
  } catch (const NeedsAllLoops&) {
    return Finder(model, edition, false).find();
  }
}

}  // namespace

std::vector<Level> findHierarchy(const Model& model, HierarchyEdition edition) {
  const PreparedModel& prepared = *model.prepared_;
  if (!mayHaveHierarchy(*prepared.program)) return {};
  try {
    return levelsOf(prepared, edition);
  } catch (const Cancelled&) {
    throw;
  } catch (const ir::NeedsPoint&) {
    // A trace at one point does not tell which cells its decisions chose, so none can be trusted elsewhere.
    return {};
  } catch (const interpret::Rejected&) {
    return {};
  } catch (const Error&) {
    return {};  // The program's own coordinates will do.
  }
}

}  // namespace credence::model
