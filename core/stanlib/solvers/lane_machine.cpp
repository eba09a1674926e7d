#include "core/stanlib/solvers/lane_machine.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ir/retracing.h"

namespace credence::stanlib {

// If the callback is at fault, a single solve meets that too and can say where.
std::unique_ptr<LaneProgram> LaneProgram::of(const Callback& callback, std::size_t directions) {
  const RowLayout layout = RowLayout::abreast(directions);
  Recorder recorder(callback.inputCount(), {.select = true});
  try {
    std::unique_ptr<Subprogram> code = compileSubprogram(callback, recorder, layout);
    // In an arm that is not taken, a solver could take very long, or call itself for ever.
    for (NodeId id = 1; recorder.hasGuards && id < recorder.graph().end(); ++id) {
      if (SolverOp::of(recorder.graph()[id].op) != nullptr) return nullptr;
    }
    return std::make_unique<LaneProgram>(LaneProgram{callback, layout, std::move(code)});
  } catch (const Cancelled&) {
    throw;
  } catch (const Error&) {
    return nullptr;
  } catch (const NeedsPoint&) {
    return nullptr;
  } catch (const NeedsUnrolling&) {
    return nullptr;
  }
}

LaneMachine::LaneMachine(const LaneProgram& program)
    : program_(program),
      code_(*program.code),
      machine_(std::make_unique<exec::scalar::Machine>(*code_.body.quick.program().resources,
                                                       program.callback.stop)) {}

LaneSet LaneMachine::runSlowly(const Subprogram::Part& part, double* results) {
  if (calls_ % callsPerPoll == 0) {
    if (program_.callback.stop.stop_requested()) throw Cancelled();
    return run(part, results);
  }
  machine_->runOn(part.careful, results);
  LaneSet failed = 0;
  for (std::size_t lane = 0; lane < layout().lanes; ++lane)
    failed |= std::signbit(variables()[code_.verdict + lane]) ? 0 : 1U << lane;
  return failed;
}

}  // namespace credence::stanlib
