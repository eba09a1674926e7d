#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/array/container.h"

namespace credence::array {

/// A container that is put together from a list of paths. Groups appear by themselves.
class DatasetTree final : public Container {
public:
  explicit DatasetTree(std::string origin) : origin_(std::move(origin)) {}

  /// `open` is called each time that the dataset is asked for. Throws Error if the path is taken.
  void add(const std::string& path, std::function<DatasetPtr()> open);
  void setAttributes(const std::string& group, Attributes attributes);

  [[nodiscard]] std::string origin() const override { return origin_; }
  [[nodiscard]] std::optional<NodeKind> kindOf(std::string_view path) const override;
  [[nodiscard]] std::vector<Node> list(std::string_view group) const override;
  [[nodiscard]] Attributes attributes(std::string_view group) const override;
  [[nodiscard]] DatasetPtr dataset(std::string_view path) const override;

private:
  struct Entry {
    std::function<DatasetPtr()> open{};  ///< Empty for a group.
    std::vector<Node> children{};
    Attributes attributes{};
  };

  Entry& enter(const std::string& path, NodeKind kind);

  std::string origin_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace credence::array
