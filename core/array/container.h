#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/array/dataset.h"

namespace credence::array {

enum class NodeKind : bool { Group, Dataset };

struct Node {
  std::string name;
  NodeKind kind;
};

/// A tree of groups and datasets in a file or folder. Threads may share one.
///
/// A path is names joined by "/", with none at either end. The root is "", and is itself the dataset in a
/// .npy file or a bare Zarr array. Asking for what is not there is an Error, except with `kindOf`.
class Container {
public:
  virtual ~Container() = default;

  /// The file or folder, for messages.
  [[nodiscard]] virtual std::string origin() const = 0;
  [[nodiscard]] virtual std::optional<NodeKind> kindOf(std::string_view path) const = 0;
  /// In the order of creation where the format keeps it, and otherwise sorted by name.
  [[nodiscard]] virtual std::vector<Node> list(std::string_view group) const = 0;
  /// A dataset's are in its info.
  [[nodiscard]] virtual Attributes attributes(std::string_view group) const = 0;
  /// Reads no values. Throws Error for a type or a codec that is not supported.
  [[nodiscard]] virtual DatasetPtr dataset(std::string_view path) const = 0;

protected:
  void require(std::string_view path, NodeKind kind) const;
};

std::string joinPath(std::string_view group, std::string_view name);
std::string_view parentPath(std::string_view path);
std::string_view lastName(std::string_view path);
/// A path as a user typed it, less spare slashes. Throws Error for "." and "..".
std::string cleanPath(std::string_view path);
/// "data.h5: results/x", or the file alone for the root.
std::string describePlace(std::string_view origin, std::string_view path);

/// Every group and dataset below `group`, each named by its whole path, parents first.
std::vector<Node> listTree(const Container& container, std::string_view group = "");
/// The paths of the datasets at or below `path`.
std::vector<std::string> datasetPaths(const Container& container, std::string_view path = "");
/// The path of the one dataset at or below what a user typed, which may be empty. Otherwise throws an Error
/// that lists the choices.
std::string chooseDataset(const Container& container, std::string_view typed);

}  // namespace credence::array
