#pragma once

#include <unordered_map>

#include "core/sweep/spec/space.h"

namespace credence::sweep {

/// For each axis, the share of its distribution that lies below a trial's value. NaN inside a value that the
/// trial did not pick.
using Point = std::vector<double>;

/// A space as a unit cube, with an axis for each domain, choice and grid.
class Coordinates {
public:
  struct Axis {
    const Node* node = nullptr;
    std::size_t levels = 0;               ///< Of a choice or a grid; 0 for a number.
    std::optional<std::size_t> parent{};  ///< The earlier axis whose value this lies in.
    std::size_t branch = 0;               ///< That value.

    [[nodiscard]] std::size_t levelAt(double share) const;
    [[nodiscard]] double shareOf(std::size_t level) const;
  };

  explicit Coordinates(NodePtr space);

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  /// A value that the space cannot give, as a preset's may be, lies at the nearest end or is NaN.
  [[nodiscard]] Point pointOf(const Json& config) const;
  [[nodiscard]] Json configAt(const Point& point, std::uint64_t gridPoint) const;
  /// Gives the grids their values, moves each share to the middle of its step, and blanks what is not picked.
  void settle(Point& point, std::uint64_t gridPoint) const;
  /// One of Sobol's points under Owen's scrambling. The first 2^k of them have one in each 2^k-th of any
  /// axis.
  [[nodiscard]] Point sobolPoint(std::uint64_t index, std::uint64_t key) const;

private:
  void add(const Node& node, std::optional<std::size_t> parent, std::size_t branch);
  /// Whether the node can give this value.
  bool place(const Node& node, const Json& value, Point& point) const;

  NodePtr space_;
  std::vector<Axis> axes_;
  std::unordered_map<const Node*, std::size_t> positions_;
};

}  // namespace credence::sweep
