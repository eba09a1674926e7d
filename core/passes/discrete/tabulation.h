#pragma once

#include <deque>
#include <set>

#include "core/passes/discrete/exclusions.h"
#include "core/passes/rewriter.h"

namespace credence::passes::discrete {

/// The program fails for some values of the variables, in a way that is no rejection.
struct BadState : std::exception {
  explicit BadState(const ir::Check& check) : message(*check.error), origin(check.origin) {}
  std::string message;
  ir::Origin origin;
};

/// Takes a computation whose last inputs are integer variables, and gives each cell that depends on some of
/// them a table with those as its axes. The entries are cells of a graph of the other inputs alone.
class Tabulation {
public:
  /// Throws TooLarge and BadState.
  Tabulation(ir::Computation source, std::span<const Variable> variables, const Passes& passes);

  [[nodiscard]] std::span<const Factor> factors() const { return factors_; }
  [[nodiscard]] ir::Recorder& recorder() { return rewriter_.recorder(); }
  /// The graph, with the terms and checks that depend on no variable.
  ir::Computation finish() && { return std::move(rewriter_).finish(); }

private:
  struct Table {
    const Scope* scope;
    const ir::Cell* entries;
    std::size_t size;
    /// If not zero, the scope is one variable, and the two entries hold below this state and from it on.
    std::size_t threshold = 0;
  };

  void markDependent();
  [[nodiscard]] bool hasOneVariable(ir::Cell cell) const;
  bool distributeProducts();
  const Scope* intern(Scope scope, ir::NodeId user);
  Table tableOf(ir::Cell cell);
  std::span<ir::Cell> allocate(std::size_t count, const Scope& scope, ir::NodeId user);
  /// Where a comparison of a number with a table that only rises or only falls changes. Zero for anything
  /// else.
  std::size_t crossing(ir::NodeId id, std::uint32_t row);
  /// That of a row's table, if it can have one.
  std::size_t thresholdOf(ir::NodeId id, std::uint32_t row, const Scope& scope);
  /// For each entry of `whole`, the entry of `part` that goes with it.
  void match(const Table& whole, const Table& part, std::vector<std::uint32_t>& entries) const;
  /// With an entry for every state.
  Table expanded(const Table& table, ir::NodeId user);
  void tabulateElementwise(ir::NodeId id);
  void tabulateRows(ir::NodeId id, std::span<const std::uint32_t> rows);
  void tabulateBlock(ir::NodeId id);
  void collectTerms();
  void joinThresholds();
  void collectChecks();
  void ruleOutStates(const ir::Check& check, Exclusions& exclusions);
  void checkPossibleStates(const ir::Check& check, const Exclusions& exclusions);

  ir::Computation source_;
  std::span<const Variable> variables_;
  std::size_t continuous_;
  Rewriter rewriter_;
  std::vector<bool> isDependent_;  ///< By node.
  std::set<Scope> scopes_{Scope()};
  std::deque<std::vector<ir::Cell>> storage_;
  double stored_ = 0;
  std::vector<Table> ofVariables_;
  std::vector<std::vector<Table>> ofNodes_;
  ir::Cell lone_{0.0};
  std::vector<Factor> factors_;
  bool usesThresholds_;
  std::map<const ir::Cell*, bool> isMonotone_;  ///< By a table's entries.
};

}  // namespace credence::passes::discrete
