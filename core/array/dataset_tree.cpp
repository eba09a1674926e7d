#include "core/array/dataset_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"

namespace credence::array {

DatasetTree::Entry& DatasetTree::enter(const std::string& path, NodeKind kind) {
  constexpr std::ptrdiff_t maxDepth = 64;
  if (const auto found = entries_.find(path); found != entries_.end()) {
    if (kind == NodeKind::Group && !found->second.open) return found->second;
    throw Error(fmt::format("{}: this name is used twice", describePlace(origin_, path)));
  }
  if (std::ranges::count(path, '/') > maxDepth)
    throw Error(fmt::format("{}: groups nest more than {} deep", origin_, maxDepth));
  if (!path.empty())
    enter(std::string(parentPath(path)), NodeKind::Group)
        .children.push_back({std::string(lastName(path)), kind});
  return entries_[path];
}

void DatasetTree::add(const std::string& path, std::function<DatasetPtr()> open) {
  enter(path, NodeKind::Dataset).open = std::move(open);
}

void DatasetTree::setAttributes(const std::string& group, Attributes attributes) {
  enter(group, NodeKind::Group).attributes = std::move(attributes);
}

std::optional<NodeKind> DatasetTree::kindOf(std::string_view path) const {
  const auto found = entries_.find(path);
  if (found == entries_.end()) return path.empty() ? std::optional(NodeKind::Group) : std::nullopt;
  return found->second.open ? NodeKind::Dataset : NodeKind::Group;
}

std::vector<Node> DatasetTree::list(std::string_view group) const {
  require(group, NodeKind::Group);
  return entries_.empty() ? std::vector<Node>() : entries_.find(group)->second.children;
}

Attributes DatasetTree::attributes(std::string_view group) const {
  require(group, NodeKind::Group);
  return entries_.empty() ? Attributes() : entries_.find(group)->second.attributes;
}

DatasetPtr DatasetTree::dataset(std::string_view path) const {
  require(path, NodeKind::Dataset);
  return entries_.find(path)->second.open();
}

}  // namespace credence::array
