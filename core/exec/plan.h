#pragma once

// A computation laid out for running. A slot is a position in a workspace's values, and in its adjoints.

#include <cstdint>
#include <memory>
#include <vector>

#include "core/ops/op.h"
#include "core/simd/aligned.h"

namespace credence::ir {
struct Computation;
}

namespace credence::exec {

class ScalarCode;

using SlotIndex = std::uint32_t;

struct Plan {
  /// Tiles start at multiples of this.
  static constexpr std::size_t tileGrain = 128;

  /// Where an instruction finds some rows.
  struct Place {
    std::size_t offset = 0;
    std::uint32_t size = 1;
    bool isConstant = false;  ///< In `constants`, which all workspaces share, and not in a slot.
    bool isTile = false;      ///< Holds the current tile only.
  };

  struct Instruction {
    enum class Form : std::uint8_t {
      Scalars,      ///< Stands for the scalar code, to an observer.
      GatherSlots,  ///< Row i comes from the slot `sources[first + i]`.
      GatherRuns,   ///< The rows of each tile come from `runs`, starting at `sources[first + tile]`.
      Elementwise,  ///< The arguments are `places` [first, last), as for the forms below.
      Block,
      BlockRows,
      Term,   ///< An elementwise op whose results go to the target, with the weights at `places[last]`.
      Check,  ///< Of the rows at `result`, against `checks[first]`'s bounds.
    };

    Form form = Form::Scalars;
    bool hasAdjoint = false;
    const ops::Op* op = nullptr;
    Place result{};
    std::size_t first = 0;
    std::size_t last = 0;
    std::uint32_t node = 0;  ///< That it runs, checks or adds up.
  };

  /// Adjacent slots, or one slot repeated.
  struct Run {
    SlotIndex slot;
    std::uint16_t length;
    bool repeats;
  };

  struct Check {
    SlotIndex slot;
    std::uint32_t size;
    double lower;
    double upper;
  };

  /// Instructions whose rows feed only each other, checks and the target. They run forward and backward one
  /// tile at a time, so that what they compute never leaves the L1 cache.
  struct Stage {
    std::vector<Instruction> instructions;
    std::size_t rows = 0;
    std::size_t tileRows = 0;
    std::size_t tileSlots = 0;  ///< How many it uses, from `firstTileSlot`.
  };

  std::size_t dimension = 0;  ///< The parameters have the first slots.
  std::size_t firstTileSlot = 0;
  std::size_t slotCount = 0;
  std::vector<std::pair<SlotIndex, double>> presets;  ///< Slots that hold a number throughout.
  simd::AlignedVector constants;

  std::vector<Instruction> instructions;  ///< They run forward before the stages, and backward after.
  std::vector<Stage> stages;
  /// The smallest nodes, checks and terms. If there is any, it calls `instructions`.
  std::shared_ptr<const ScalarCode> scalarCode;
  std::vector<std::uint32_t> scalarNodes;
  std::vector<Place> places;
  std::vector<std::uint32_t> sources;
  std::vector<Run> runs;

  std::vector<Check> checks;
  std::size_t wholeCheckCount = 0;  ///< The first so many follow `instructions`; the rest belong to stages.
  std::vector<Check> printChecks;   ///< These fail where the program prints.
  std::vector<Check> faultChecks;   ///< Those of the whole checks that fail at a fault in a compiled loop.
  double constant = 0;
  std::vector<SlotIndex> outputs;  ///< A plan that has any has no gradient.
  double estimatedNanoseconds = 0;
};

/// Whether the plan is one stage of `rows` terms, each of which reads only its own row of the parameters,
/// taken as columns.
bool isRowByRow(const Plan& plan, std::size_t rows);

struct PlanOptions {
  bool tile = false;  ///< Without it, each node runs whole.
  bool isNative = true;
  bool hasScalarCode = true;  ///< Writing that takes as long as some hundred runs.
};

Plan makePlan(const ir::Computation& computation, PlanOptions options = {});

/// A rough time for one run of its plan in both directions, which is the same on every machine.
double estimateNanoseconds(const ir::Computation& computation);

}  // namespace credence::exec
