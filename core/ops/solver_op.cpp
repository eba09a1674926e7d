#include "core/ops/solver_op.h"

namespace credence::ops {
namespace {

const OpDefinition& definitionOfAll() {
  static const OpDefinition definition{
      .name = "solver",
      .arity = 1,
      .block = {
          .size = [](const Op& op, std::span<const std::size_t>) { return SolverOp::of(&op)->resultCount(); },
          .forward = [](const Op& op, KernelArguments x,
                        double* results) { SolverOp::of(&op)->forward(x[0].values, results); },
          .backward =
              [](const Op& op, KernelArguments x, const double* results, const double* adjoints) {
                if (x[0].adjoints != nullptr) SolverOp::of(&op)->backward(results, adjoints, x[0].adjoints);
              }}};
  return definition;
}

}  // namespace

SolverOp::SolverOp(std::size_t resultCount, Family* family)
    : Op(definitionOfAll(), {}), resultCount_(resultCount), family_(family) {}

const SolverOp* SolverOp::of(const Op* op) {
  return op != nullptr && &op->definition() == &definitionOfAll() ? static_cast<const SolverOp*>(op)
                                                                  : nullptr;
}

}  // namespace credence::ops
