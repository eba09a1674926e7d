#pragma once

#include <deque>
#include <set>

#include "core/graph/discrete/exclusions.h"
#include "core/graph/rewriter.h"

namespace credence::graph::discrete {

/// The program fails for some values of the variables, in a way that is no rejection.
struct BadState : std::exception {
  explicit BadState(const ops::Check& check) : message(*check.error), origin(check.origin) {}
  std::string message;
  ops::Origin origin;
};

/// Takes a computation whose last inputs are integer variables, and gives each cell that depends on some of
/// them a table with those as its axes. The entries are cells of a graph of the other inputs alone.
class Tabulation {
public:
  /// Throws TooLarge and BadState.
  Tabulation(Computation source, std::span<const Variable> variables, const Passes& passes);

  [[nodiscard]] std::span<const Factor> factors() const { return factors_; }
  [[nodiscard]] ops::Recorder& recorder() { return rewriter_.recorder(); }
  /// The graph, with the terms and checks that depend on no variable.
  Computation finish() && { return std::move(rewriter_).finish(); }

private:
  struct Table {
    const Scope* scope;
    const ops::Cell* entries;
    std::size_t size;
  };

  void markDependent();
  [[nodiscard]] bool hasOneVariable(ops::Cell cell) const;
  bool distributeProducts();
  const Scope* intern(Scope scope, ops::NodeId user);
  Table tableOf(ops::Cell cell);
  std::span<ops::Cell> allocate(std::size_t count, const Scope& scope, ops::NodeId user);
  void tabulateElementwise(ops::NodeId id);
  void tabulateRows(ops::NodeId id, std::span<const std::uint32_t> rows);
  void tabulateBlock(ops::NodeId id);
  void collectTerms();
  void joinThresholds();
  void collectChecks();
  void ruleOutStates(const ops::Check& check, Exclusions& exclusions);
  void checkPossibleStates(const ops::Check& check, const Exclusions& exclusions);

  Computation source_;
  std::span<const Variable> variables_;
  std::size_t continuous_;
  Rewriter rewriter_;
  std::vector<bool> isDependent_;  ///< By node.
  std::set<Scope> scopes_{Scope()};
  std::deque<std::vector<ops::Cell>> storage_;
  double stored_ = 0;
  std::vector<Table> ofVariables_;
  std::vector<std::vector<Table>> ofNodes_;
  ops::Cell lone_{0.0};
  std::vector<Factor> factors_;
};

}  // namespace credence::graph::discrete
