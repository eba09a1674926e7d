#include "core/sweep/spec/coordinates.h"

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

namespace credence::sweep {
namespace {

using Kind = Node::Kind;

/// Flips each digit or not, by a hash of those before it.
double scrambled(std::uint32_t digits, std::uint64_t key) {
  std::uint64_t result = 0;
  for (unsigned place = 32; place-- > 0;) {
    const std::uint64_t before = (digits | (std::uint64_t{1} << 32U)) >> (place + 1);
    result = result << 1U | ((digits >> place ^ mix(key, before)) & 1U);
  }
  return (static_cast<double>(result) + 0.5) * 0x1p-32;
}

}  // namespace

std::size_t Coordinates::Axis::levelAt(double share) const {
  return std::min(levels - 1, static_cast<std::size_t>(share * static_cast<double>(levels)));
}

double Coordinates::Axis::shareOf(std::size_t level) const {
  return (static_cast<double>(level) + 0.5) / static_cast<double>(levels);
}

Coordinates::Coordinates(NodePtr space) : space_(std::move(space)) {
  add(*space_, {}, 0);
  if (axes_.size() > boost::random::default_sobol_table::max_dimension)
    throw KeyError("search", "the space has too many values that vary for any search but \"random\"");
}

void Coordinates::add(const Node& node, std::optional<std::size_t> parent, std::size_t branch) {
  if (!node.varies) return;
  if (node.isPick() || node.kind == Kind::Random) {
    positions_[&node] = axes_.size();
    axes_.push_back({&node, node.children.size(), parent, branch});
  }
  for (std::size_t i = 0; i < node.children.size(); ++i)
    add(*node.children[i], node.isPick() ? positions_[&node] : parent, node.isPick() ? i : branch);
}

bool Coordinates::place(const Node& node, const Json& value, Point& point) const {
  if (node.kind == Kind::Constant) return isSame(*node.constant, value);
  if (node.kind == Kind::Random) {
    if (const auto number = numberOf(value)) point[positions_.at(&node)] = node.domain->shareBelow(*number);
    return node.domain->contains(value);
  }
  if (node.isPick()) {
    const std::size_t axis = positions_.at(&node);
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      Point tried = point;
      if (!place(*node.children[i], value, tried)) continue;
      (point = std::move(tried))[axis] = axes_[axis].shareOf(i);
      return true;
    }
    return false;
  }
  if (node.kind == Kind::List ? !value.is_array() : !value.is_object()) return false;
  bool fits = value.size() == node.children.size();
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const Json* part = value.is_object()  ? findKey(value, node.keys[i])
                       : i < value.size() ? &value[i]
                                          : nullptr;
    fits = part != nullptr && place(*node.children[i], *part, point) && fits;
  }
  return fits;
}

Point Coordinates::pointOf(const Json& config) const {
  Point point(axes_.size(), NAN);
  place(*space_, config, point);
  return point;
}

Json Coordinates::configAt(const Point& point, std::uint64_t gridPoint) const {
  return resolve(*space_, gridPoint, [&](const Node& node) { return point[positions_.at(&node)]; });
}

void Coordinates::settle(Point& point, std::uint64_t gridPoint) const {
  for (const auto& [grid, level] : gridLevels(*space_, gridPoint))
    point[positions_.at(grid)] = axes_[positions_.at(grid)].shareOf(level);
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Axis& axis = axes_[i];
    if (axis.parent && point[*axis.parent] != axes_[*axis.parent].shareOf(axis.branch)) {
      point[i] = NAN;
    } else if (axis.levels > 0) {
      point[i] = axis.shareOf(axis.levelAt(point[i]));
    } else if (const Domain& domain = *axis.node->domain;
               domain.kind().isInteger || domain.kind().isQuantised) {
      point[i] = domain.shareBelow(domain.at(point[i]).get<double>());
    }
  }
}

Point Coordinates::sobolPoint(std::uint64_t index, std::uint64_t key) const {
  Point point;
  if (axes_.empty()) return point;
  // Boost leaves out the first point, which is all zeros.
  const auto position = static_cast<std::uint32_t>(index);
  boost::random::sobol_engine<std::uint32_t, 32> engine(axes_.size());
  if (position > 0) engine.seed(position - 1);
  for (const Axis& axis : axes_)
    point.push_back(scrambled(position == 0 ? 0 : engine(), mix(mix(key, index >> 32U), axis.node->salt)));
  return point;
}

}  // namespace credence::sweep
