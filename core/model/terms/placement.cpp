#include "core/model/terms/placement.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_set>

#include "core/base/text/display.h"
#include "core/model/terms/observations.h"
#include "core/passes/slice.h"

namespace credence::model {
namespace {

using interpret::Contribution;
using interpret::DensityCall;
using ir::Cell;
using Form = DensityCall::Form;

/// A term with no density of an observation or a parameter in it. What is around it must tell what it is.
struct Leftover {
  Term term;
  const Contribution* contribution;
  std::size_t element;
  std::size_t lane;
  Extent beside;  ///< The observations in the same sum.
  bool isBesidePrior;
};

/// The terms of one expression that has no variate and is taken as a prior.
struct PriorFormula {
  const lang::Expression* expression;
  std::vector<Cell> cells{};
  bool isApart = true;
  double leastWeight = 0;
};

/// What one lane of a scope holds.
struct Content {
  Extent observed;
  bool hasPrior = false;
};

class Placer {
public:
  Placer(const lang::Program& program, const lang::DataFlow& flow, const ir::Graph& graph,
         const interpret::TermLog& log, ir::Cells parameters, const std::vector<bool>& isObserved,
         bool isTold)
      : program_(program),
        flow_(flow),
        graph_(graph),
        log_(log),
        isTold_(isTold),
        reaches_(graph, log, isObserved) {
    placed.isObserved = isObserved;
    for (const Cell cell : parameters) parameters_.insert(cell.bits());
    for (const interpret::TermScope& scope : log.scopes) {
      firstContent_.push_back(contents_.size());
      contents_.resize(contents_.size() + scope.lanes);
    }
    for (const Contribution& contribution : log.contributions) {
      for (std::size_t element = 0; element < contribution.value.size(); ++element) {
        for (std::size_t lane = 0; lane < contribution.value.lanes(); ++lane)
          split(contribution, element, lane);
      }
    }
    for (const Leftover& leftover : leftovers_) {
      if (!place(leftover)) unplaced.push_back(leftover);
    }
    if (unplaced.empty()) refuseNormalisers();
  }

  PlacedTerms placed;
  std::vector<ObservedTerm> observed;
  std::vector<Leftover> unplaced;

private:
  static bool isMixed(const Reach& reach) {
    const bool hasPrior = reach.prior.node != CallRow::none;
    if (!reach.observed.empty()) return hasPrior || reach.observed.first != reach.observed.last;
    return hasPrior || reach.loose.node == CallRow::several;
  }

  Content& content(std::size_t scope, std::size_t lane) {
    return contents_[firstContent_[scope] + (log_.scopes[scope].lanes == 1 ? 0 : lane)];
  }

  void split(const Contribution& contribution, std::size_t element, std::size_t lane) {
    const Cell mask = contribution.mask ? contribution.mask->at(0, lane) : Cell(1.0);
    pending_.assign(1, {contribution.value.at(element, lane)});
    if (contribution.expression == nullptr) return placed.jacobian.push_back({pending_[0], mask});
    const std::size_t firstLeftover = leftovers_.size();
    Content whole;
    while (!pending_.empty()) {
      const Term term{pending_.back(), mask};
      pending_.pop_back();
      const Reach reach = reaches_.of(term.piece.cell);
      if (term.piece.cell.is(0) || (isMixed(reach) && openSum(graph_, term.piece, pending_))) continue;
      const bool hasPrior = reach.prior.node != CallRow::none;
      whole.observed.add(reach.observed);
      whole.hasPrior = whole.hasPrior || hasPrior;
      const lang::Span span = contribution.expression->span;
      if (!reach.observed.empty()) {
        observed.push_back({term, reach.observed, span});
        if (hasPrior) doubt(span, "this joins a prior to the likelihood, and they cannot be told apart");
      } else if (hasPrior) {
        addPrior(term, reach.prior, span);
      } else {
        leftovers_.push_back(
            {{withoutFactors(graph_, term.piece), mask}, &contribution, element, lane, {}, false});
      }
    }
    for (Leftover& leftover : std::span(leftovers_).subspan(firstLeftover)) {
      leftover.beside = whole.observed;
      leftover.isBesidePrior = whole.hasPrior;
    }
    if (whole.observed.empty() && !whole.hasPrior)
      whole.observed = observedIn(contribution.reads, element, lane);
    for (std::size_t scope = contribution.scope; scope != 0; scope = log_.scopes[scope].parent) {
      content(scope, lane).observed.add(whole.observed);
      content(scope, lane).hasPrior |= whole.hasPrior;
    }
  }

  void doubt(lang::Span span, std::string message) {
    if (!placed.doubt) placed.doubt = {.span = span, .message = std::move(message)};
  }

  /// An observed variable that these data depend on, or null.
  const lang::Declaration* observedIn(const lang::DataFlow::Slots& slots) const {
    for (std::size_t i = 0; i < log_.data.size(); ++i) {
      const lang::Declaration& declaration = *log_.data[i].declaration;
      if (placed.isObserved[i] && dependsOnObserved(flow_, log_, slots, declaration.slot))
        return &declaration;
    }
    return nullptr;
  }

  /// A variate that is computed from data may be a residual.
  void checkVariate(const DensityCall& call, std::uint32_t row) {
    const ir::Value& variate = call.arguments[0];
    bool isComputed = false;
    for (std::size_t i = 0; i < variate.size(); ++i)
      isComputed = isComputed ||
                   (variate.at(i, row).isReference() && !parameters_.contains(variate.at(i, row).bits()));
    if (!isComputed || !checked_.insert(call.call->nameSpan.end).second) return;
    const lang::Expression& expression = call.call->arguments[0];
    const lang::DataFlow::Slots slots = flow_.of(expression);
    const lang::Declaration* read = observedIn(slots);
    // Observed ints mostly give sizes and positions, and are seldom in a residual.
    if (read != nullptr && read->declared->type.kind != ir::Kind::Int) {
      throw lang::ProgramError(
          program_.source,
          {.span = expression.span,
           .message = fmt::format("this variate depends on both parameters and the observed {}, "
                                  "so its term is neither a prior nor that of an observation",
                                  read->name)});
    }
    const auto isContainer = [&](const interpret::DataVariable& data) {
      return slots.contains(data.declaration->slot) && !data.value.isScalar() &&
             data.value.kind() != ir::Kind::Int;
    };
    if (!isTold_ && (read != nullptr || std::ranges::any_of(log_.data, isContainer))) {
      doubt(expression.span,
            "this variate depends on both parameters and data, so its term may be a prior or a "
            "likelihood. If it is a prior, name the observed variables");
    }
  }

  void addPrior(const Term& term, CallRow row, lang::Span span) {
    if (row.isOne()) {
      const DensityCall& call = *callAt(log_, row.node);
      checkVariate(call, row.row);
      span = call.call->nameSpan;
    } else if (row.node == CallRow::several && checked_.insert(span.begin).second) {
      forEachCallIn(graph_, log_, {&term.piece.cell, 1}, [&](const DensityCall& call) {
        if (call.form == Form::Density) checkVariate(call, 0);
      });
    }
    const std::size_t lineStart = program_.source.text.rfind('\n', span.begin) + 1;
    const auto [entry, isNew] = priorAt_.try_emplace(lineStart, placed.priors.size());
    if (isNew) placed.priors.push_back({span, {}});
    placed.priors[entry->second].terms.push_back(term);
  }

  /// The density whose mass a cdf measures: that of the same family and parameters.
  const DensityCall* densityOf(const DensityCall& tail) {
    const auto isSame = [&](const DensityCall& call) {
      const auto equal = [](const ir::Value& a, const ir::Value& b) {
        return std::ranges::equal(a.cells(), b.cells());
      };
      return call.form == Form::Density && call.family == tail.family &&
             std::ranges::equal(std::span(call.arguments).subspan(1), std::span(tail.arguments).subspan(1),
                                equal);
    };
    const auto [entry, isNew] = densities_.try_emplace(tail.node, nullptr);
    if (!isNew) return entry->second;
    // The nearest one before it, or else after it.
    const auto at = log_.calls.begin() + (&tail - log_.calls.data());
    const auto before = std::find_if(std::reverse_iterator(at), log_.calls.rend(), isSame);
    const auto after =
        before == log_.calls.rend() ? std::find_if(at, log_.calls.end(), isSame) : before.base() - 1;
    return entry->second = after != log_.calls.end() ? &*after : nullptr;
  }

  /// One of the cdfs that a cell is made of, if they are all of one density and it is made of nothing else.
  const DensityCall* tailIn(Cell cell) {
    const auto [entry, isNew] = tails_.try_emplace(cell.node(), nullptr);
    if (!isNew) return entry->second;
    const DensityCall* tail = nullptr;
    bool areTails = true;
    forEachCallIn(graph_, log_, {&cell, 1}, [&](const DensityCall& call) {
      areTails =
          areTails && call.form != Form::Density && (tail == nullptr || densityOf(call) == densityOf(*tail));
      tail = &call;
    });
    return entry->second = areTails ? tail : nullptr;
  }

  /// Places the normaliser of a truncation with what it normalises.
  bool placeWithDensity(const Leftover& leftover) {
    const DensityCall* tail = leftover.term.piece.weight < 0 ? tailIn(leftover.term.piece.cell) : nullptr;
    const DensityCall* density = tail != nullptr ? densityOf(*tail) : nullptr;
    if (density == nullptr) return false;
    const lang::Span span = leftover.contribution->expression->span;
    const auto reachOf = [&](std::size_t row) { return reaches_.of(Cell(density->node, row)); };
    if (reachOf(0).prior.isOne()) {
      addPrior(leftover.term, reachOf(0).prior, span);
      return true;
    }
    const CallRow loose = reaches_.of(leftover.term.piece.cell).loose;
    const bool isPaired = loose.isOne() && tail->rows == density->rows;
    if (!isPaired && (tail->rows != 1 || leftover.term.piece.weight != -static_cast<double>(density->rows)))
      return false;
    const std::size_t first = isPaired ? loose.row : 0;
    const std::size_t end = isPaired ? first + 1 : density->rows;
    for (std::size_t row = first; row < end; ++row) {
      if (reachOf(row).observed.empty()) return false;
    }
    Term share = leftover.term;
    share.piece.weight /= static_cast<double>(end - first);
    for (std::size_t row = first; row < end; ++row) observed.push_back({share, reachOf(row).observed, span});
    return true;
  }

  [[nodiscard]] Extent observedIn(std::span<const interpret::DataRead> reads, std::size_t element,
                                  std::size_t lane) const {
    Extent extent;
    for (const auto& [sources, isByElement] : reads)
      extent.add(reaches_.observedIn(sources, lane, isByElement ? std::optional(element) : std::nullopt));
    return extent;
  }

  /// The observations that the term reads, that decide whether it is added, or that share its iteration.
  Extent contextOf(const Leftover& leftover, bool isBare) {
    Extent extent = observedIn(leftover.contribution->reads, leftover.element, leftover.lane);
    for (std::size_t scope = leftover.contribution->scope; extent.empty() && scope != 0;
         scope = log_.scopes[scope].parent) {
      extent = observedIn(log_.scopes[scope].condition, 0, leftover.lane);
      const Content& shared = content(scope, leftover.lane);
      if (!extent.empty() || !log_.scopes[scope].isIteration || (shared.observed.empty() && !shared.hasPrior))
        continue;
      // A formula beside an observation may as well be a Jacobian.
      return isBare && (shared.hasPrior || !isTold_) ? Extent() : shared.observed;
    }
    return extent;
  }

  /// Whether no data decides that a formula is added, or how often. A loop of priors may hold their
  /// Jacobians.
  bool standsApart(const Leftover& leftover) {
    for (std::size_t scope = leftover.contribution->scope; scope != 0; scope = log_.scopes[scope].parent) {
      const Content& shared = content(scope, leftover.lane);
      if (!log_.scopes[scope].condition.empty() ||
          (log_.scopes[scope].isIteration && (!shared.hasPrior || !shared.observed.empty())))
        return false;
    }
    return true;
  }

  bool place(const Leftover& leftover) {
    const Term& term = leftover.term;
    const lang::Expression& expression = *leftover.contribution->expression;
    const bool isConstant = !term.piece.cell.isReference() && !term.mask.isReference();
    const CallRow loose = reaches_.of(term.piece.cell).loose;
    const bool isBare = loose.node == CallRow::none;
    Extent extent = leftover.isBesidePrior ? Extent() : leftover.beside;
    if (leftover.beside.empty() && !leftover.isBesidePrior)
      extent = contextOf(leftover, isBare && !isConstant);
    if ((extent.empty() || extent.first != extent.last) && !isBare && placeWithDensity(leftover)) return true;
    if (!extent.empty()) {
      observed.push_back({term, extent, expression.span});
    } else if (isConstant) {
      placed.constants.push_back(term);
    } else {
      const auto [known, isNew] = isPrior_.try_emplace(&expression);
      if (isNew) {
        const lang::DataFlow::Slots slots = flow_.of(expression);
        known->second = isTold_ ? observedIn(slots) == nullptr : slots.empty();
      }
      const DensityCall* call = loose.isOne() ? callAt(log_, loose.node) : nullptr;
      const bool isOfParameter = call != nullptr && !call->arguments[0].isConstant();
      const bool isApart = (isBare || isOfParameter) && standsApart(leftover);
      if (!known->second || !(isTold_ || isApart)) return false;
      addPrior(term, {}, expression.span);
      PriorFormula& formula =
          formulas_.try_emplace(expression.span.begin, PriorFormula{&expression}).first->second;
      formula.cells.push_back(term.piece.cell);
      formula.isApart = formula.isApart && isApart;
      formula.leastWeight = std::min(formula.leastWeight, term.piece.weight);
    }
    return true;
  }

  /// A formula that was taken as a prior may instead be the likelihood's normaliser, such as a Poisson
  /// process's integral or the mass of a truncation.
  void refuseNormalisers() {
    if (formulas_.empty()) return;
    const auto refuse = [this](const PriorFormula& formula, std::string_view why) {
      throw lang::ProgramError(
          program_.source,
          {.span = formula.expression->span,
           .message = fmt::format("this term may be a prior or a part of the likelihood, since {}. Write "
                                  "it as a density, or within the terms of the observations",
                                  why)});
    };
    const auto isDensity = [this](const ObservedTerm& term) {
      const Reach reach = reaches_.of(term.term.piece.cell);
      return !reach.observed.empty() || reach.loose.node != CallRow::none;
    };
    if (!observed.empty() && std::ranges::none_of(observed, isDensity))
      refuse(formulas_.begin()->second, "the likelihood is a formula too");

    std::vector<Cell> variates;
    for (const DensityCall& call : log_.calls) {
      if (call.form != Form::Density) continue;
      std::ranges::copy_if(call.arguments[0].cells(), std::back_inserter(variates),
                           [this](Cell cell) { return parameters_.contains(cell.bits()); });
    }
    const std::vector<std::uint32_t> covered = passes::inputsOf(graph_, variates);
    // A normaliser depends on all that its density does. A few observations stand for the rest.
    constexpr std::size_t tried = 8;
    std::vector<std::vector<std::uint32_t>> wholes;
    for (std::size_t i = 0; i < observed.size(); i += observed.size() / tried + 1)
      wholes.push_back(passes::inputsOf(graph_, {&observed[i].term.piece.cell, 1}));
    for (const auto& [begin, formula] : formulas_) {
      const std::vector<std::uint32_t> inputs = passes::inputsOf(graph_, formula.cells);
      const bool isOfData = !formula.isApart || !flow_.of(*formula.expression).empty();
      const bool mayCount = formula.leastWeight == std::floor(formula.leastWeight) &&
                            formula.leastWeight <= (observed.size() == 1 ? -1 : -2);
      const auto isWithin = [&](const auto& whole) {
        return !whole.empty() && std::ranges::includes(inputs, whole);
      };
      if ((isOfData || mayCount) && std::ranges::any_of(wholes, isWithin))
        refuse(formula, "it depends on all the parameters of an observation");
      if (isOfData && std::ranges::includes(covered, inputs))
        refuse(formula, "it depends on data and its parameters have priors of their own");
    }
  }

  const lang::Program& program_;
  const lang::DataFlow& flow_;
  const ir::Graph& graph_;
  const interpret::TermLog& log_;
  bool isTold_;
  Reaches reaches_;
  std::unordered_set<std::uint64_t> parameters_;
  std::vector<std::size_t> firstContent_;  ///< By scope.
  std::vector<Content> contents_;
  std::vector<Piece> pending_;
  std::vector<Leftover> leftovers_;
  std::unordered_set<std::uint32_t> checked_;   ///< Places in the text.
  std::map<std::size_t, std::size_t> priorAt_;  ///< By where a line starts.
  std::unordered_map<ir::NodeId, const DensityCall*> densities_;
  std::unordered_map<ir::NodeId, const DensityCall*> tails_;
  std::unordered_map<const lang::Expression*, bool> isPrior_;
  std::map<std::size_t, PriorFormula> formulas_;  ///< By where they start.
};

/// Marks the variables of a call's variate, and returns whether any was new.
bool observe(const interpret::TermLog& log, const DensityCall& call, std::vector<bool>& isObserved) {
  bool isNew = false;
  for (const Cell source : call.sources ? call.sources->cells() : ir::Cells()) {
    if (source.is(0)) continue;
    const std::size_t variable = log.variableOf(static_cast<std::size_t>(std::abs(source.number())));
    // The cdf at one number, such as a limit of detection, stands for observations that the data leave out.
    if (isObserved[variable] || (call.form != Form::Density && log.data[variable].value.isScalar())) continue;
    isObserved[variable] = isNew = true;
  }
  return isNew;
}

std::vector<bool> firstObserved(const ir::Graph& graph, const interpret::TermLog& log,
                                std::span<const std::string> names) {
  std::vector<bool> isObserved(log.data.size());
  for (const std::string& name : names) {
    const auto found =
        std::ranges::find(log.data, name, [](const auto& data) { return data.declaration->name; });
    if (found == log.data.end())
      throw Error(fmt::format("{} cannot be observed: the program has no such data", printable(name)));
    isObserved[static_cast<std::size_t>(found - log.data.begin())] = true;
  }
  if (!names.empty()) return isObserved;
  std::vector<Cell> all;
  for (const Contribution& contribution : log.contributions)
    std::ranges::copy(contribution.value.cells(), std::back_inserter(all));
  forEachCallIn(graph, log, all, [&](const DensityCall& call) {
    if (call.form == Form::Density) observe(log, call, isObserved);
  });
  return isObserved;
}

}  // namespace

bool dependsOnObserved(const lang::DataFlow& flow, const interpret::TermLog& log,
                       const lang::DataFlow::Slots& slots, lang::Slot observed) {
  if (slots.contains(observed)) return true;
  // Transformed data stands for the containers of the data that it is made of.
  const lang::DataFlow::Slots roots = flow.of(observed);
  bool hasRoot = false;
  for (const interpret::DataVariable& data : log.data) {
    const lang::Slot slot = data.declaration->slot;
    if (slot == observed || !roots.contains(slot) || data.value.isScalar() || flow.of(slot).size() > 1)
      continue;
    if (!slots.contains(slot)) return false;
    hasRoot = true;
  }
  return hasRoot;
}

PlacedTerms placeTerms(const lang::Program& program, const lang::DataFlow& flow, const ir::Graph& graph,
                       const interpret::TermLog& log, ir::Cells parameters,
                       std::span<const std::string> observed) {
  std::vector<bool> isObserved = firstObserved(graph, log, observed);
  while (true) {
    Placer placer(program, flow, graph, log, parameters, isObserved, !observed.empty());
    if (placer.unplaced.empty()) {
      groupObservations(program, log, std::move(placer.observed), placer.placed);
      for (const std::string& name : observed) {
        const auto hasName = [&](const auto& variable) {
          return log.data[variable.data].declaration->name == name;
        };
        if (std::ranges::none_of(placer.placed.variables, hasName))
          throw Error(fmt::format("{} cannot be observed: it is the variate of no term", name));
      }
      return std::move(placer.placed);
    }
    // Censored observations may have an array of their own, which only a cdf reads.
    std::vector<Cell> added;
    for (const Leftover& leftover : placer.unplaced) {
      if (observed.empty() && leftover.term.piece.weight > 0) added.push_back(leftover.term.piece.cell);
    }
    bool hasGrown = false;
    std::vector<bool> wider = isObserved;
    forEachCallIn(graph, log, added,
                  [&](const DensityCall& call) { hasGrown = observe(log, call, wider) || hasGrown; });
    if (!hasGrown) {
      throw lang::ProgramError(
          program.source,
          {.span = placer.unplaced.front().contribution->expression->span,
           .message = observed.empty()
                          ? "this term has no variate that tells whether it is a prior or the likelihood of "
                            "an observation. Name the observed variables, or write it as a density"
                          : "this term depends on the observations, but belongs to none of them alone"});
    }
    isObserved = std::move(wider);
  }
}

}  // namespace credence::model
