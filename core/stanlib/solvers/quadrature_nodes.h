#pragma once

// Double exponential quadrature (Takahasi and Mori, 1974): the trapezoid rule after a change of variable
// under which the integrand dies fast at both ends, so that singular and infinite limits need no special
// care.

#include "core/stanlib/solvers/lane_machine.h"

namespace credence::stanlib {

/// Each level halves the spacing. The first has all the nodes at its spacing but the middle one.
inline constexpr int firstLevel = 3;
inline constexpr int lastLevel = 12;

/// The nodes that a level brings between the middle of an interval and one limit, outwards. At most one limit
/// is infinite. Their count is a multiple of any number of lanes.
struct Side {
  Side(double lower, double upper, bool rising, int level);

  struct Node {
    double unit;
    double weight;
  };

  double origin;   ///< x is this plus `scale` times the unit.
  double scale;    ///< Its magnitude multiplies the weights.
  double toLimit;  ///< Times the unit, it is the nearer limit less x.
  Node middle;
  std::span<const double> units;
  std::span<const double> weights;
};

/// For the integrand and each derivative, the sum of the terms so far and of their magnitudes.
struct Sums {
  double* total;
  double* magnitude;
  double lastTerm;  ///< The magnitude of the integrand's.
};

/// Adds a pack of nodes at a time for as long as all goes well, and returns how many nodes that was. `memory`
/// has room for three of the machine's rows.
std::size_t addInLanes(LaneMachine& integrand, const Side& side, double* memory, Sums& sums);

}  // namespace credence::stanlib
