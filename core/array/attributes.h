#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace credence::array {

/// The named values that describe a group or a dataset.
class Attributes {
public:
  /// Whatever the other kinds cannot hold exactly: a bool, null, an object, an integer beyond 2^53.
  struct Json {
    std::string text;
    bool operator==(const Json&) const = default;
  };
  using Value = std::variant<std::string, double, std::vector<std::string>, std::vector<double>, Json>;

  void set(std::string_view name, Value value) {
    values_.insert_or_assign(std::string(name), std::move(value));
  }
  void remove(std::string_view name) { values_.erase(std::string(name)); }
  /// Null if it is absent or of another kind.
  template <class Kind>
  [[nodiscard]] const Kind* find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : std::get_if<Kind>(&found->second);
  }
  [[nodiscard]] const auto& all() const { return values_; }

private:
  std::map<std::string, Value, std::less<>> values_;
};

/// For people: text as it is, and lists in brackets.
std::string describe(const Attributes::Value& value);

}  // namespace credence::array
