#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/passes/passes.h"

namespace credence::exec {
struct Plan;
class Workspace;
}  // namespace credence::exec
namespace credence::ir {
class Cell;
class Graph;
}  // namespace credence::ir

namespace credence::model {

/// Some numbers as functions of the unconstrained parameters, with their gradient. Threads may share one.
class Coefficients {
public:
  /// One thread's working memory.
  class Evaluator {
  public:
    explicit Evaluator(const Coefficients& coefficients);
    Evaluator(Evaluator&&) noexcept;
    ~Evaluator();

    /// Clamps the values, so that their squares are finite. NaN gives 1, and leaves the program to reject.
    void evaluate(std::span<const double> point);
    [[nodiscard]] const double* values() const { return values_.data(); }
    /// One for each value, and 0 after `evaluate`.
    [[nodiscard]] double* adjoints() { return arguments_.data() + source_.inputs_.size(); }
    /// Adds what the adjoints make of the gradient at the last point.
    void pullBack(std::span<double> gradient);

  private:
    const Coefficients& source_;
    std::unique_ptr<exec::Workspace> forward_;
    std::unique_ptr<exec::Workspace> backward_;
    std::vector<double> arguments_;  ///< The inputs, then the adjoints.
    std::vector<double> results_;
    std::vector<double> values_;
    std::vector<double> slopes_;
  };

  Coefficients() = default;
  Coefficients(const ir::Graph& graph, std::span<const ir::Cell> cells, const passes::Passes& passes);

  /// The coordinates that they depend on, in order.
  [[nodiscard]] std::span<const std::uint32_t> inputs() const { return inputs_; }
  /// For the values and a gradient.
  [[nodiscard]] double estimatedNanoseconds() const;

private:
  std::vector<std::uint32_t> inputs_;
  std::size_t size_ = 0;
  std::shared_ptr<const exec::Plan> values_;
  std::shared_ptr<const exec::Plan> weightedSum_;  ///< Of the inputs, followed by a weight for each value.
};

}  // namespace credence::model
