#include "core/model/hierarchy/priors.h"

#include <set>
#include <unordered_map>

#include "core/interpret/terms/term_logger.h"
#include "core/ir/arrange.h"
#include "core/ir/matrix.h"
#include "core/lang/walk.h"
#include "core/model/hierarchy/affine.h"
#include "core/model/terms/reach.h"
#include "core/ops/algebra.h"

namespace credence::model {
namespace {

using interpret::DensityCall;
using ir::Cell;
using ir::Value;

/// The last two arguments of each are its location and its scale, if it has more than the variate.
struct Family {
  std::string_view name;
  std::optional<double> freedom = Level::normal;  ///< Empty if it is the argument after the variate.
  HierarchyEdition since = HierarchyEdition::First;
};

constexpr auto families =
    std::to_array<Family>({{"normal"},
                           {"std_normal"},
                           {"student_t", std::nullopt},
                           {"cauchy", 1},
                           {"lognormal"},
                           {"double_exponential", Level::laplace, HierarchyEdition::Latest},
                           {"logistic", Level::logistic, HierarchyEdition::Latest},
                           {"multi_normal"},
                           {"multi_normal_cholesky"},
                           {"multi_normal_prec"},
                           {"multi_student_t", std::nullopt, HierarchyEdition::Latest},
                           {"multi_student_t_cholesky", std::nullopt, HierarchyEdition::Latest}});

/// Null if that edition does not know it.
const Family* familyOf(std::string_view name, HierarchyEdition edition = HierarchyEdition::Latest) {
  const auto* found = std::ranges::find(families, name, &Family::name);
  return found != families.end() && found->since <= edition ? found : nullptr;
}

/// The `index`th `size` elements of one lane. A value with no more stands for every index.
std::vector<Cell> cellsAt(const Value& value, std::size_t lane, std::size_t index, std::size_t size) {
  std::vector<Cell> cells(size);
  for (std::size_t i = 0; i < size; ++i)
    cells[i] = value.at((value.size() > size ? index * size : 0) + i, lane);
  return cells;
}

/// The nodes that reach the target through sums and constant multiples alone.
std::vector<bool> summedNodes(const ir::Graph& graph, const interpret::TermLog& log) {
  std::vector<bool> isSummed(graph.end());
  for (const interpret::Contribution& contribution : log.contributions) {
    for (const Cell cell : contribution.value.cells()) {
      if (cell.isReference() && !contribution.mask) isSummed[cell.node()] = true;
    }
  }
  for (ir::NodeId id = graph.end() - 1; id > ir::Graph::parameterNode; --id) {
    if (std::vector<Piece> parts;
        isSummed[id] && (graph[id].op == nullptr || openSum(graph, {Cell(id, 0)}, parts)))
      graph.forEachInput(id, [&](ir::NodeId input) { isSummed[input] = true; });
  }
  return isSummed;
}

Value factorOf(std::string_view family, Value scale) {
  if (family == "multi_normal_prec")
    scale = ir::fromLowerTriangle(ir::solve(scale, ir::identityMatrix(ir::rowCount(scale))));
  return scale.isScalar() || family.ends_with("cholesky") ? scale : ir::choleskyFactor(scale, "");
}

void addRows(ir::Recorder& recorder, const DensityCall& call, std::vector<Prior>& priors) {
  std::vector<Value> given = call.arguments;
  if (given.size() == 1) given.insert(given.end(), {0.0, 1.0});
  const bool isOfVectors = call.family.starts_with("multi");
  const std::size_t size = isOfVectors ? ir::rowCount(given.back()) : 1;
  if (size == 0 || size > longestVector || std::ranges::count(given, 0U, &Value::size) > 0) return;
  const std::size_t count = given[0].size() / size;
  const std::optional<double> freedom = familyOf(call.family)->freedom;
  Prior prior{.place = call.call->arguments[0].span.begin};
  std::vector<Cell> scale;
  for (std::size_t row = 0; row < call.rows * count; ++row) {
    const auto at = [&](const Value& value, std::size_t some) {
      return cellsAt(value, row / count, row % count, some);
    };
    if (std::vector<Cell> next = at(given.back(), size * size); next != scale) {
      scale = std::move(next);
      const Value cells = ir::vectorOfCells(scale, &recorder);
      prior.factor = factorOf(
          call.family, isOfVectors ? cells.as(ir::Kind::Matrix, {size, size}) : cells.as(ir::Kind::Real, {}));
    }
    prior.variate = at(given[0], size);
    prior.location = at(given.end()[-2], size);
    if (call.family == "lognormal")
      prior.variate[0] = applyToCells(recorder, ops::op<"log">(), {prior.variate[0]});
    prior.freedom = freedom ? Cell(*freedom) : at(given[1], 1)[0];
    priors.push_back(prior);
  }
}

}  // namespace

bool isLocationScale(std::string_view family) {
  return familyOf(family) != nullptr;
}

lang::ExpressionTest testOfVarying(const lang::Program& program) {
  using lang::Block;
  std::set<std::string> data;
  for (const Block block : {Block::Data, Block::TransformedData}) {
    for (const lang::Declaration* declaration : lang::declarationsOf(program, block))
      data.insert(declaration->name);
  }
  return [data = std::move(data)](const lang::Expression& whole) {
    return lang::findWithin(whole, [&](const lang::Expression& part) {
             const auto* variable = std::get_if<lang::Variable>(&part.node);
             return variable != nullptr && part.type.kind != ir::Kind::Int && !data.contains(variable->name);
           }) != nullptr;
  };
}

bool mayHaveHierarchy(const lang::Program& program) {
  using lang::Block;
  const lang::ExpressionTest varies = testOfVarying(program);
  bool hasStandard = false;
  bool hasProduct = false;
  const auto isHierarchical = [&](const lang::Expression& expression) {
    const auto* call = std::get_if<lang::Call>(&expression.node);
    if (call == nullptr || call->builtin == nullptr) return false;
    const auto density = interpret::parseDensityName(call->builtin->name);
    const auto varying = std::ranges::count_if(call->arguments, std::cref(varies));
    const std::string& name = call->name;
    hasProduct = hasProduct || (varying > 1 && (name.ends_with("multiply") || name.ends_with("divide")));
    if (!density || !isLocationScale(density->second) || !varies(call->arguments[0])) return false;
    const auto* scale = std::get_if<lang::NumberLiteral>(&call->arguments.back().node);
    hasStandard = hasStandard || scale == nullptr || scale->value == 1;
    return varying > 1;
  };
  const auto* found =
      lang::findInFunctionsAnd(program, {Block::TransformedParameters, Block::Model}, isHierarchical);
  const auto multiplies = [](const lang::Statement& statement) {
    const auto* declaration = std::get_if<lang::Declaration>(&statement.node);
    return declaration != nullptr && declaration->declared && declaration->declared->multiplier;
  };
  return found != nullptr ||
         (hasStandard && (hasProduct || std::ranges::any_of(program.block(Block::Parameters), multiplies)));
}

std::vector<Prior> findPriors(ir::Recorder& recorder, const interpret::TermLog& log,
                              HierarchyEdition edition) {
  const std::vector<bool> isSummed = summedNodes(recorder.graph(), log);
  std::vector<Prior> priors;
  for (const DensityCall& call : log.calls) {
    if (isSummed[call.node] && call.isLibrary && call.form == DensityCall::Form::Density &&
        familyOf(call.family, edition) != nullptr && !call.arguments[0].isConstant())
      addRows(recorder, call, priors);
  }
  return priors;
}

void rotatePriors(std::vector<Prior>& priors, const Output& output, ir::Cells elements, std::size_t count) {
  const std::size_t size = elements.size() / count;
  std::unordered_map<std::uint64_t, std::size_t> owners;
  for (std::size_t i = 0; i < elements.size(); ++i) owners.emplace(elements[i].bits(), i / size);
  std::vector<std::vector<Prior>> groups(count);
  std::erase_if(priors, [&](const Prior& prior) {
    const auto owner = owners.find(prior.variate[0].bits());
    if (owner != owners.end()) groups[owner->second].push_back(prior);
    return owner != owners.end();
  });
  const std::size_t coordinates = output.coordinates / count;
  for (std::size_t k = 0; k < count; ++k) {
    if (groups[k].size() != size) continue;
    const Prior& first = groups[k].front();
    const auto isAlike = [&](const Prior& prior) {
      return prior.variate.size() == 1 && prior.location == first.location &&
             prior.factor.at(0) == first.factor.at(0);
    };
    if (first.factor.isConstant() || !std::ranges::all_of(groups[k], isAlike)) continue;
    for (std::size_t i = 0; i < coordinates; ++i) {
      const Cell coordinate(ir::Graph::parameterNode, output.firstCoordinate + k * coordinates + i);
      priors.push_back({{coordinate}, {Cell(0.0)}, first.factor, Cell(Level::normal), first.place});
    }
  }
}

Cell observationScale(const interpret::TermLog& log, const std::vector<bool>& isVital) {
  std::optional<Cell> shared;
  for (const DensityCall& call : log.calls) {
    const bool hasScale =
        (familyOf(call.family, HierarchyEdition::First) != nullptr && !call.family.starts_with("multi")) ||
        call.family == "normal_id_glm";
    if (!hasScale || !isVital[call.node] || !call.sources || !call.arguments[0].isConstant()) continue;
    for (const Cell cell : call.arguments.back().cells()) {
      if (cell != shared.value_or(cell)) return Cell(1.0);
      shared = cell;
    }
  }
  return shared && shared->isReference() ? *shared : Cell(1.0);
}

}  // namespace credence::model
