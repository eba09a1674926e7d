#include "core/model/terms/mixtures.h"

#include <cmath>

#include "core/ir/apply.h"
#include "core/ir/arrange.h"
#include "core/ops/algebra.h"

namespace credence::model {
namespace {

using interpret::DensityCall;
using ir::Cell;

class Reader {
public:
  Reader(TracedTerms& traced, const Reaches& reaches)
      : recorder_(traced.recorder), graph_(traced.recorder.graph()), log_(traced.log), reaches_(reaches) {}

  /// One of the terms holds the observation, and the others add to the weights of what is in it.
  bool read(std::span<const Term> terms, std::vector<Term> logWeight) {
    const Term* inner = nullptr;
    for (const Term& term : terms) {
      if (!term.mask.is(1)) return false;
      if (reaches_.of(term.piece.cell).observed.empty()) {
        logWeight.push_back(term);
      } else if (!endsTail(term, terms) &&
                 (std::exchange(inner, &term) != nullptr || term.piece.weight != 1)) {
        return false;
      }
    }
    return inner != nullptr && readCell(inner->piece.cell, std::move(logWeight));
  }

  std::vector<Component> components;

private:
  /// Whether the term is the share of a censored value's tail that an interval takes.
  [[nodiscard]] bool endsTail(const Term& term, std::span<const Term> terms) const {
    const auto isTail = [this](const Term& other) {
      const ir::Cell cell = other.piece.cell;
      const DensityCall* call = reaches_.of(cell).observed.empty() ? nullptr : callAt(log_, cell.node());
      return call != nullptr && call->form != DensityCall::Form::Density;
    };
    return graph_[term.piece.cell.node()].op == &ops::op<"log1m_exp">() && std::ranges::any_of(terms, isTail);
  }

  bool readCell(Cell cell, std::vector<Term> logWeight) {
    if (const DensityCall* call = callAt(log_, cell.node())) {
      if (!call->isLibrary)
        return !call->lower && !call->upper &&
               read(std::array{Term{{unmarked(graph_, cell)}}}, std::move(logWeight));
      Component& component = components.emplace_back(Component{call, cell.element(), std::move(logWeight)});
      for (const Term& term : component.logWeight) cut(component, term.piece.cell);
      return true;
    }
    if (std::vector<Piece> pieces; openSum(graph_, {cell}, pieces)) {
      std::vector<Term> terms;
      for (const Piece& piece : pieces) terms.push_back({piece});
      return read(terms, std::move(logWeight));
    }
    const ops::Op* op = graph_[cell.node()].op;
    const ops::Monoid& mixing = ops::monoidOf(ops::op<"log_sum_exp">());
    std::vector<Cell> operands;
    for (const ir::Operand operand : graph_.operands(cell.node()))
      operands.push_back(graph_.cellAt(operand, cell.element()));
    if (op == &ops::op<"log_mix">()) {
      const Cell rest = (1.0 - ir::vectorOfCells({operands.data(), 1}, &recorder_)).at(0);
      return readShares(std::array{operands[0], operands[1], rest, operands[2]}, logWeight);
    }
    if (op == &ops::op<"log_mix_of">()) return readShares(operands, logWeight);
    return (op == mixing.combine || op == mixing.finitaryForm) &&
           std::ranges::all_of(operands,
                               [&](Cell operand) { return read(std::array{Term{{operand}}}, logWeight); });
  }

  /// Each share is followed by its log density.
  bool readShares(ir::Cells pairs, const std::vector<Term>& logWeight) {
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      const Cell logShare = ir::log(ir::vectorOfCells(pairs.subspan(i, 1), &recorder_)).at(0);
      if (!read(std::array<Term, 2>{{{{pairs[i + 1]}}, {{logShare}}}}, logWeight)) return false;
    }
    return true;
  }

  /// Takes the variates of the cdfs in a weight as bounds. The total mass shows later whether they are.
  void cut(Component& component, Cell cell) const {
    if (reaches_.of(cell).loose.node == CallRow::none) return;
    const DensityCall* tail = callAt(log_, cell.node());
    if (tail == nullptr) {
      for (const ir::Operand operand : graph_.operands(cell.node())) {
        if (graph_[cell.node()].op->isElementwise()) cut(component, graph_.cellAt(operand, cell.element()));
      }
      return;
    }
    const Cell bound = tail->arguments[0].at(0, cell.element());
    if (tail->form == DensityCall::Form::Density || bound == component.upper) return;
    if (tail->form == DensityCall::Form::UpperTail) {
      component.lower = bound;
    } else if (std::isinf(component.upper.number())) {
      component.upper = bound;
    } else {
      component.lower =
          bound.number() > component.upper.number() ? std::exchange(component.upper, bound) : bound;
    }
  }

  ir::Recorder& recorder_;
  const ir::Graph& graph_;
  const interpret::TermLog& log_;
  const Reaches& reaches_;
};

}  // namespace

std::vector<Term> unweighted(const ir::Graph& graph, std::span<const Term> terms) {
  if (terms.size() != 1) return {terms.begin(), terms.end()};
  Term term{withoutFactors(graph, terms[0].piece), terms[0].mask};
  if (term.piece.weight >= 0) term.piece.weight = 1;
  return {term};
}

std::vector<Component> componentsOf(TracedTerms& traced, const Reaches& reaches,
                                    std::span<const Term> terms) {
  Reader reader(traced, reaches);
  if (!reader.read(unweighted(traced.recorder.graph(), terms), {})) reader.components.clear();
  return std::move(reader.components);
}

}  // namespace credence::model
