#include "core/profile/loop_advice.h"

#include <fmt/core.h>

#include <array>

namespace credence::profile {
namespace {

struct Advice {
  std::string_view phrase;  ///< Of the obstacle.
  std::string_view text;
};

/// The first that matches is given.
constexpr std::array advice{
    Advice{
        "another one assigns",
        "If that is a running sum, use cumulative_sum; if it is scratch, declare it inside the loop. A "
        "true recurrence needs no change: only the steps that depend on an earlier iteration wait for it."},
    Advice{"while loop", "If the data fix the number of iterations, write a for loop."},
    Advice{"prints or rejects",
           "Move print and reject out of the loop, or put the condition in a declared constraint."},
    Advice{"leaves it early",
           "Work out in transformed data where it ends, and loop that far, without break or return."},
    Advice{"upper bound", "Copy the bound to a variable that the loop leaves alone."},
    Advice{"that it goes through", "Loop over the indices instead, or write to another variable."},
    Advice{"changes the size", "Declare the variable with its final size, and assign its elements."},
    Advice{"same path",
           "Conditions or sizes that depend on the data split it into many small groups. Use one loop over "
           "all observations, with an index for the group."},
    Advice{"too much memory", "Declare smaller variables inside it, or split it into several loops."},
    Advice{"inside it is much longer", "Nothing needs changing if the inner loop is vectorised."},
    Advice{"already works on", "Each iteration is vectorised within itself, so nothing needs changing."},
    Advice{"too short", "Nothing needs changing."},
    Advice{"of its own", "If that work is the same in every iteration, do it once before the loop."},
    Advice{
        "solver",
        "Solves that do not wait for each other still run together. Beyond that, only fewer calls or looser "
        "tolerances will make it faster."},
};

std::string iterations(std::size_t count) {
  return fmt::format("{} {}", count, count == 1 ? "iteration" : "iterations");
}

}  // namespace

std::string explainLoop(const interpret::LoopReport& loop) {
  const std::size_t together = loop.vectorisedIterations + loop.nestedIterations;
  if (loop.isCompiled) {
    if (loop.compiledIterations == 0)
      return "It stays a loop, whose course the parameters or the draws decide.";
    const std::string text = fmt::format("It stays a loop, of {}", iterations(loop.compiledIterations));
    if (loop.isInLanes) return text + ", which run side by side.";
    return loop.whyNoLanes.empty()
               ? text + "."
               : fmt::format("{}. They do not run side by side, because {}.", text, loop.whyNoLanes);
  }
  if (loop.unrolledIterations == 0) {
    return fmt::format(
        "{} ran {}.", iterations(together),
        loop.vectorisedIterations > 0 ? "together" : "as part of the vectorised loop around it");
  }
  std::string text = fmt::format("{}{} ran one at a time, because {}.",
                                 together > 0 ? fmt::format("{} of ", loop.unrolledIterations) : "",
                                 iterations(together + loop.unrolledIterations), loop.obstacle);
  if (!loop.refusal.empty()) text += fmt::format(" It was not compiled, because {}.", loop.refusal);
  for (const Advice& entry : advice) {
    if (loop.obstacle.find(entry.phrase) != std::string::npos) return text.append(" ").append(entry.text);
  }
  return text;
}

}  // namespace credence::profile
