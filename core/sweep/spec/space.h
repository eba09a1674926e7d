#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/sweep/spec/domain.h"

namespace credence::sweep {

/// A sweep has no more trials than JSON's numbers can count.
inline constexpr std::uint64_t mostTrials = std::uint64_t{1} << 53U;

struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// One part of a search space. It is immutable, so that presets share what they leave unchanged.
struct Node {
  enum class Kind : std::uint8_t { Constant, Object, List, Grid, Choice, Random };

  Kind kind = Kind::Constant;
  std::string place{};  ///< Its path in the spec, for messages.
  std::shared_ptr<const Json> constant{};
  std::optional<Domain> domain{};
  std::vector<std::string> keys{};  ///< An object's, as declared.
  std::vector<NodePtr> children{};  ///< Members, entries, or the values to pick from.
  std::uint64_t salt = 0;           ///< Sets its draws apart. Adding another key does not change it.

  // What `completed` works out from the rest.
  bool varies = false;
  std::uint64_t points = 1;             ///< Of its whole grid.
  std::vector<std::uint64_t> starts{};  ///< For a grid, the points before each of its values.
  std::vector<const Node*> axes{};      ///< The outermost grids at or below it, the fastest first.

  [[nodiscard]] bool isPick() const { return kind == Kind::Grid || kind == Kind::Choice; }
  /// Null if it has no such member or entry.
  [[nodiscard]] const Node* child(std::string_view key) const;
};

/// Throws KeyError for too many points, or a grid inside a choice.
NodePtr completed(Node node);

/// Throws KeyError. Doubts that are no reason to refuse go to `warnings`.
NodePtr parseSpace(const Field& space, std::vector<std::string>& warnings);

/// One point of the grid, with its random values drawn for `key`.
Json resolve(const Node& space, std::uint64_t point, std::uint64_t key);
/// The same with the value of each domain and choice at the share, from 0 to 1, that `shareOf` gives it.
Json resolve(const Node& space, std::uint64_t point, const std::function<double(const Node&)>& shareOf);
/// The position of the value that each grid takes at that point.
std::vector<std::pair<const Node*, std::size_t>> gridLevels(const Node& space, std::uint64_t point);

/// Every constant, domain, object and list that may stand at `path`, looking through grids and choices.
std::vector<const Node*> nodesAt(const Node& space, std::string_view path);

}  // namespace credence::sweep
