#pragma once

#include <set>
#include <stop_token>

#include "core/ir/procedure.h"

namespace credence::exec {

struct ProcedureOptions {
  bool isNative = true;
  bool mayUseLanes = false;
  /// The states that must be added up in the program's order.
  std::vector<ir::Procedure::ArrayId> exactStates{};
  bool hasAdjoint = false;
  bool drawsLater = false;  ///< Its effects happen each time that the graph runs, and not now.
  std::stop_token stop{};
};

/// Rough figures for one run in both directions, which are the same on every machine.
struct ProcedureCost {
  double nanoseconds = 0;
  double copiedValues = 0;
  double unrolledOps = 0;
  /// What those would take if all of them filled lanes. Infinite if indices depend on parameters.
  double leastUnrolledNanoseconds = 0;
};

/// A procedure as machine code. What data alone decide runs at once, and the rest becomes one op.
class CompiledProcedure {
public:
  /// The procedure must outlive this.
  CompiledProcedure(const ir::Procedure& procedure, const ProcedureOptions& options);

  /// False if the data alone make it fail, in which case nothing else may be asked.
  [[nodiscard]] bool suitsData() const { return suitsData_; }
  [[nodiscard]] const ProcedureCost& cost() const { return cost_; }
  /// How often the body of a loop runs. Zero if parameters decide that.
  [[nodiscard]] double passesOf(ir::Procedure::ScopeId loop) const { return passes_[loop]; }
  [[nodiscard]] bool isInLanes() const { return op_ && whyNoLanes_.empty(); }
  /// Of the passes of its outermost loop.
  [[nodiscard]] std::string_view whyNoLanes() const { return whyNoLanes_; }
  /// Whether lanes add up a state that varies in another order.
  [[nodiscard]] bool regroups(ir::Procedure::ArrayId array) const { return regrouped_.contains(array); }
  /// Null if data decide everything. It must outlive the graph that `record` adds it to.
  [[nodiscard]] const std::shared_ptr<const ops::Op>& op() const { return op_; }

  /// Adds the op and its checks to the graph that the procedure was given values of.
  void record(ir::Recorder& recorder);
  /// What an array of the role State holds in the end.
  [[nodiscard]] const ir::Value& result(ir::Procedure::ArrayId array) const { return results_[array]; }

private:
  const ir::Procedure& procedure_;
  bool suitsData_ = false;
  std::string_view whyNoLanes_;
  std::set<ir::Procedure::ArrayId> regrouped_;
  ProcedureCost cost_;
  std::vector<double> passes_;
  std::vector<bool> varies_;
  std::vector<ir::Value> results_;
  std::shared_ptr<const ops::Op> op_;
};

}  // namespace credence::exec
