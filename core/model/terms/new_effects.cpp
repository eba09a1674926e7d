#include "core/model/terms/new_effects.h"

#include <fmt/core.h>

#include <cmath>
#include <deque>

#include "core/lang/walk.h"
#include "core/model/terms/component_draws.h"
#include "core/passes/slice.h"
#include "core/simd/special.h"
#include "core/stanlib/distributions/observations.h"

namespace credence::model {
namespace {

using interpret::DensityCall;
using ir::Cell;
using ir::Value;

/// A call of a density, with a lane for each of the variates that it sums over.
struct Prior {
  const DensityCall* call;
  std::vector<Value> parameters;
  const stanlib::Function* generator;
  const stanlib::Function* density;
  const stanlib::Distribution* univariate;
};

/// One variate of a prior.
struct Site {
  const Prior* prior;
  std::vector<std::uint32_t> elements{};
  std::vector<Cell> cells{};  ///< Its parameters, and then the bounds of its truncation.
  double lower = -simd::infinity;
  double upper = simd::infinity;
};

/// Sites that need only those of earlier layers.
struct Layer {
  std::vector<Site> sites;
  Formula formula;
};

std::vector<Cell> cellsAt(std::span<const Value> values, std::size_t lane) {
  std::vector<Cell> cells;
  for (const Value& value : values) {
    for (std::size_t i = 0; i < value.size(); ++i) cells.push_back(value.at(i, lane));
  }
  return cells;
}

/// Takes the site's values from the front, and calls `use` with its distribution.
void withDistribution(const Site& site, std::span<const double>& values, const auto& use) {
  const auto take = [&](std::size_t size) { return std::exchange(values, values.subspan(size)).first(size); };
  const Prior& prior = *site.prior;
  std::vector<Value> parameters;
  for (const Value& form : prior.parameters)
    parameters.push_back(vectorOf(take(form.size())).as(form.kind(), form.shape()));
  const double lower = std::max(site.lower, take(1)[0]);
  const double upper = std::min(site.upper, take(1)[0]);
  use(ComponentRows{prior.call->family,
                    *prior.generator,
                    prior.univariate,
                    std::move(parameters),
                    {&lower, 1},
                    {&upper, 1},
                    false});
}

}  // namespace

struct NewEffects::State {
  State(Terms whole, const std::vector<bool>& isNew) : terms(std::move(whole)), source(*terms.state_) {
    std::vector<Site> sites;
    for (const DensityCall& call : source.traced.log.calls) addSites(call, isNew, sites);
    std::vector<const Site*> owners(isNew.size());
    for (const Site& site : sites) {
      for (const std::uint32_t element : site.elements) {
        if (std::exchange(owners[element], &site) != nullptr)
          refuse(site.prior->call->call->nameSpan, "they have more than one density");
      }
    }
    for (std::uint32_t element = 0; element < isNew.size(); ++element) {
      if (isNew[element] && owners[element] == nullptr)
        refuse(declarationOf(element).nameSpan, "they are not themselves the variate of a density");
    }
    applyDeclarations(sites);
    arrange(sites, isNew);
  }

  [[noreturn]] void refuse(lang::Span span, std::string_view why) const {
    throw lang::ProgramError(
        source.prepared.program->source,
        {.span = span, .message = fmt::format("the effects of a new group cannot be drawn: {}", why)});
  }

  [[nodiscard]] std::size_t outputOf(std::size_t element) const {
    const std::vector<Output>& outputs = source.prepared.outputs;
    const auto holds = [element](const Output& output) { return element < output.offset + output.size; };
    return static_cast<std::size_t>(std::ranges::find_if(outputs, holds) - outputs.begin());
  }

  [[nodiscard]] const lang::Declaration& declarationOf(std::size_t element) const {
    return *source.prepared.outputDeclarations[outputOf(element)];
  }

  void addSites(const DensityCall& call, const std::vector<bool>& isNew, std::vector<Site>& sites) {
    const auto isNewCell = [&isNew](Cell cell) {
      return cell.isReference() && cell.node() == ir::Graph::parameterNode && isNew[cell.element()];
    };
    if (call.form != DensityCall::Form::Density || std::ranges::none_of(call.arguments[0].cells(), isNewCell))
      return;
    const lang::Span span = call.call->nameSpan;
    if (!call.isLibrary) refuse(span, "their density is the program's own");
    const std::uint32_t axes = stanlib::observationAxes(*call.call->builtin, call.arguments, true);
    const std::size_t count = axes != 0 ? call.arguments[0].shape()[0] : 1;
    const auto inLanes = [&](const Value& value, std::size_t k) {
      return stanlib::observationsInLanes(value, ((axes >> k) & 1U) != 0, 0, count, call.rows);
    };
    const Value variate = inLanes(call.arguments[0], 0);
    Prior& prior = priors.emplace_back(Prior{&call,
                                             {},
                                             stanlib::findFunction(call.family + "_rng"),
                                             stanlib::findFunction(call.family + "_lpdf"),
                                             stanlib::findDistribution(call.family)});
    std::vector<ir::Type> types;
    for (std::size_t k = 1; k < call.arguments.size(); ++k) {
      const Value& parameter = prior.parameters.emplace_back(inLanes(call.arguments[k], k));
      types.push_back({parameter.kind(), static_cast<int>(parameter.arrayDims())});
    }
    const auto result = prior.generator != nullptr ? prior.generator->resultType(types) : std::nullopt;
    if (!result || prior.density == nullptr || result->isScalar() != variate.isScalar())
      refuse(span, fmt::format("{} has no generator for them", call.family));
    if (std::ranges::count(statements, span.begin, &lang::Span::begin) == 0) statements.push_back(span);

    for (std::size_t lane = 0; lane < count * call.rows; ++lane) {
      Site site{&prior};
      for (std::size_t i = 0; i < variate.size(); ++i) {
        if (isNewCell(variate.at(i, lane))) site.elements.push_back(variate.at(i, lane).element());
      }
      if (site.elements.empty()) continue;
      if (site.elements.size() < variate.size()) refuse(span, "this density joins them to other values");
      site.cells = cellsAt(prior.parameters, lane);
      if (std::ranges::none_of(site.cells, &Cell::isReference))
        fixedPriors.emplace(outputOf(site.elements[0]), span);
      site.cells.push_back(call.lower ? call.lower->at(0, lane % call.rows) : Cell(-simd::infinity));
      site.cells.push_back(call.upper ? call.upper->at(0, lane % call.rows) : Cell(simd::infinity));
      sites.push_back(std::move(site));
    }
  }

  [[nodiscard]] stanlib::Bounds boundsOf(const lang::Declaration& declaration) const {
    const PreparedModel& model = source.prepared;
    const lang::DeclaredType& type = *declaration.declared;
    if (!type.lower && !type.upper) return {};
    if (lang::hasMovingBound(*model.program, type))
      refuse(declaration.nameSpan, "their bounds depend on parameters");
    return interpret::Interpreter(*model.program, model.data, model.settings())
        .constraintOf(declaration)
        .bounds();
  }

  void applyDeclarations(std::span<Site> sites) const {
    static const std::set<std::string_view> plain{"real", "vector", "row_vector", "matrix"};
    std::map<std::size_t, stanlib::Bounds> known;
    for (Site& site : sites) {
      const Prior& prior = *site.prior;
      for (const std::uint32_t element : site.elements) {
        const std::size_t index = outputOf(element);
        const Output& output = source.prepared.outputs[index];
        const lang::Declaration& declaration = declarationOf(element);
        const std::string& keyword = declaration.declared->keyword;
        const bool isWholeSimplex = keyword == "simplex" && prior.call->family == "dirichlet" &&
                                    site.elements.size() == output.shape.back();
        if (!plain.contains(keyword) && !isWholeSimplex)
          refuse(declaration.nameSpan, fmt::format("their density does not keep to the type {}", keyword));
        if (!known.contains(index)) known[index] = boundsOf(declaration);
        const auto at = [&](const Value& bound) {
          return bound.at(bound.isScalar() ? 0 : element - output.offset).number();
        };
        if (known[index].lower) site.lower = at(*known[index].lower);
        if (known[index].upper) site.upper = at(*known[index].upper);
      }
      const bool isCut =
          !std::isinf(site.lower) || !std::isinf(site.upper) || prior.call->lower || prior.call->upper;
      if (isCut && (prior.univariate == nullptr || prior.univariate->logTail == nullptr))
        refuse(prior.call->call->nameSpan, "they have bounds, and this density has no cdf");
    }
  }

  void arrange(std::span<const Site> sites, std::vector<bool> isOpen) {
    const ir::Graph& graph = source.traced.recorder.graph();
    std::vector<std::pair<const Site*, std::vector<std::uint32_t>>> waiting;
    for (const Site& site : sites) {
      const bool isRepeat = !waiting.empty() && waiting.back().first->cells == site.cells;
      waiting.emplace_back(&site, isRepeat ? waiting.back().second : passes::inputsOf(graph, site.cells));
    }
    while (!waiting.empty()) {
      std::vector<Site> ready;
      std::vector<Cell> cells;
      std::erase_if(waiting, [&](const auto& entry) {
        if (std::ranges::any_of(entry.second, [&](std::uint32_t input) -> bool { return isOpen[input]; }))
          return false;
        std::ranges::copy(ready.emplace_back(*entry.first).cells, std::back_inserter(cells));
        return true;
      });
      if (ready.empty())
        refuse(waiting[0].first->prior->call->call->nameSpan, "their distribution depends on themselves");
      for (const Site& site : ready) {
        for (const std::uint32_t element : site.elements) isOpen[element] = false;
      }
      layers.push_back({std::move(ready), Formula(graph, cells, source.prepared.options.passes)});
    }
  }

  Terms terms;
  const Terms::State& source;
  std::deque<Prior> priors;
  std::vector<Layer> layers;
  std::vector<lang::Span> statements;
  std::map<std::size_t, lang::Span> fixedPriors;
};

NewEffects::NewEffects(const Terms& terms, const std::vector<bool>& isNew)
    : state_(std::make_shared<State>(terms, isNew)) {}

std::span<const lang::Span> NewEffects::statements() const {
  return state_->statements;
}

const std::map<std::size_t, lang::Span>& NewEffects::fixedPriors() const {
  return state_->fixedPriors;
}

void NewEffects::draw(std::span<simd::Random> streams, std::span<double> parameters) const {
  const std::size_t size = state_->terms.parameterCount();
  std::vector<double> values;
  std::vector<double> drawn;
  for (const auto& [sites, formula] : state_->layers) {
    values.resize(streams.size() * formula.size());
    formula.evaluate(streams.size(), parameters, values);
    std::span<const double> rest = values;
    for (std::size_t row = 0; row < streams.size(); ++row) {
      for (const Site& site : sites) {
        drawn.resize(site.elements.size());
        withDistribution(site, rest, [&](const ComponentRows& distribution) {
          distribution.draw(streams[row], {0}, std::array{std::size_t{0}}, drawn.size(), drawn);
        });
        for (std::size_t i = 0; i < drawn.size(); ++i) parameters[row * size + site.elements[i]] = drawn[i];
      }
    }
  }
}

NewEffects::Density NewEffects::logDensity(std::span<const double> parameters) const {
  Density total;
  for (const auto& [sites, formula] : state_->layers) {
    std::vector<double> values(formula.size());
    formula.evaluate(1, parameters, values);
    std::span<const double> rest = values;
    for (const Site& site : sites) {
      std::vector<double> variate;
      for (const std::uint32_t element : site.elements) variate.push_back(parameters[element]);
      withDistribution(site, rest, [&](const ComponentRows& distribution) {
        const Value& form = site.prior->call->arguments[0];
        std::vector<Value> x{distribution.univariate != nullptr ? Value(variate[0])
                             : form.kind() == ir::Kind::Matrix
                                 ? vectorOf(variate).as(form.kind(), form.shape())
                                 : vectorOf(variate)};
        x.insert(x.end(), distribution.parameters.begin(), distribution.parameters.end());
        total.uncut += site.prior->density->bodies[x.size()]({}, x).at(0).number();
        total.logMass += std::log(distribution.masses().first.at(0).number());
      });
    }
  }
  return total;
}

}  // namespace credence::model
