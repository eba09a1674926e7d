#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace credence::formats {

/// Numbers distinct texts from 1, in order of first appearance.
class Dictionary {
public:
  Dictionary() = default;
  // A copy's views would be of the original.
  Dictionary(Dictionary&&) noexcept = default;
  Dictionary& operator=(Dictionary&&) noexcept = default;

  std::uint32_t codeOf(std::string_view text) {
    if (const auto found = codes_.find(text); found != codes_.end()) return found->second;
    const auto added = codes_.emplace(text, static_cast<std::uint32_t>(texts_.size() + 1)).first;
    texts_.push_back(added->first);
    return added->second;
  }
  [[nodiscard]] const std::vector<std::string_view>& texts() const { return texts_; }

private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> codes_;
  std::vector<std::string_view> texts_;
};

}  // namespace credence::formats
