#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/ir/graph.h"

namespace credence::ir {

class Procedure;

/// The condition that some elements of a node lie in a closed interval. NaN fails it.
struct Check {
  Operand cells;
  double lower = 0;
  double upper = 0;
  Origin origin = 0;
  bool isGuard = false;                ///< The cells are the mask of an arm that fails.
  const std::string* error = nullptr;  ///< If failing is a fault of the program, and no rejection.
  /// What failing means, for the checks that a plan can be asked about.
  enum class Signal : std::uint8_t { None, Print, Fault };
  Signal signal = Signal::None;  ///< A check for a print rejects nothing.
};

/// Collects the ops applied to values that depend on parameters, and the checks on their results.
class Recorder {
public:
  struct Options {
    bool share = true;
    bool simplify = true;
    bool merge = true;    ///< Apply an op to the few cells that a gather repeats, and gather the results.
    bool select = false;  ///< Ints may depend on parameters, and decisions on them stay in the graph.
  };

  Recorder(std::size_t dimension, Options options) : graph_(dimension, options.share), options_(options) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Lets the program look at values, which are then those at `point`. The graph holds for every point that
  /// passes its checks.
  void traceAt(std::span<const double> point);
  [[nodiscard]] bool hasPoint() const { return !values_.empty(); }
  /// Throws NeedsPoint if there is none.
  double valueOf(Cell cell);

  /// A vector of all the unconstrained parameters.
  Value parameters();
  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] bool simplifies() const { return options_.simplify; }
  [[nodiscard]] bool selects() const { return options_.select; }
  [[nodiscard]] bool merges() const { return options_.merge; }

  /// Ignores the cells that are numbers.
  void addChecks(Cells cells, double lower, double upper);
  [[nodiscard]] std::vector<Check>& checks() { return checks_; }
  /// Checks that a mask is zero. With a message, it is an error at `origin` if it is not.
  void addGuard(const Value& taken, std::string error, Origin origin = 0);
  /// Makes errors of the checks from number `first` on.
  void makeErrors(std::size_t first, std::string message);

  /// In an arm of a branch on parameters: a scalar that is zero wherever the arm is not taken.
  const Value* mask = nullptr;
  Procedure* procedure = nullptr;  ///< That the graph is part of, if any.
  bool hasGuards = false;          ///< A failed check need not mean that the program rejects the point.
  bool isForOutput = false;        ///< What follows is saved or compared, and no part of the log density.
  std::deque<std::string> errors;

private:
  Graph graph_;
  Options options_;
  std::vector<Check> checks_;
  std::vector<std::vector<Cell>> values_;  ///< By node, at the point, as far as they were needed.
};

/// Gives the nodes recorded in its scope a place in the program.
class AtOrigin {
public:
  AtOrigin(Recorder* recorder, Origin origin)
      : recorder_(recorder), outer_(recorder != nullptr ? recorder->graph().setOrigin(origin) : 0) {}
  AtOrigin(const AtOrigin&) = delete;
  AtOrigin& operator=(const AtOrigin&) = delete;
  ~AtOrigin() {
    if (recorder_ != nullptr) recorder_->graph().setOrigin(outer_);
  }

private:
  Recorder* recorder_;
  Origin outer_;
};

/// Runs an op's kernels on numbers. Runs of several cells, `results` included, are followed by spare ones.
void fold(const ops::Op& op, std::span<const Cells> arguments, std::span<Cell> results);

}  // namespace credence::ir
