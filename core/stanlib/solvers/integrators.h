#pragma once

// Steps through initial value problems: one, or one in each lane. A state is a row per equation, so each step
// carries the forward sensitivities along, under the same control of the error.

#include "core/stanlib/solvers/solver.h"

namespace credence::stanlib {

/// What each problem has for itself.
struct Course {
  double start;
  std::span<const double> times;
  double* states;  ///< Receives the state at each time, in the rows of a single problem.
  Ending ending;   ///< A lane runs if this starts as Solved.
};

template <class Evaluator>
struct InitialValueProblems {
  Evaluator& slope;  ///< Its variables hold the initial state, after the row of the time.
  /// For a stiff problem, the slope with a direction for each equation. Else `wholeStep`, or null.
  Evaluator* helper;
  std::size_t size;           ///< The number of equations.
  std::span<Course> courses;  ///< One for each lane.
  OdeControls controls;
  double* memory;  ///< As much as integratorMemory says.
};

std::size_t integratorMemory(std::size_t size, RowLayout layout, bool isStiff);

// A single problem throws Rejection if it cannot reach the last time.
void integrateByRungeKutta(const InitialValueProblems<Machine>& problem);
void integrateByRungeKutta(const InitialValueProblems<LaneMachine>& problems);
void integrateByDifferences(const InitialValueProblems<Machine>& problem);
void integrateByDifferences(const InitialValueProblems<LaneMachine>& problems);

/// All the stages of a Runge-Kutta step as one callback, whose values can stay in registers. Its variables
/// are the time, the step, the state and its slope. Its results are the next state and slope, and the
/// weighted sums of slopes for the error and for interpolation.
Callback wholeStep(const Callback& slope);

[[noreturn]] void failForSteps(double wantedTime, double maxSteps);
[[noreturn]] void failForProgress(double time);

}  // namespace credence::stanlib
