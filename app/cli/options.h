#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/error.h"

namespace credence::cli {

/// A command line that makes no sense, whatever the files hold.
class UsageError : public Error {
public:
  using Error::Error;
};

struct Option {
  std::string name;       ///< `--draws` or `-o,--output`; with no dash, a positional argument.
  std::string valueName;  ///< For help: `N`, `FILE`. Empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;  ///< Called with each value; throws UsageError.
  bool repeats = false;
  bool required = false;
  bool takesMany = false;  ///< Takes all the values that follow it, as in `--dists A B`.
};

/// Each throws UsageError unless the whole text is a value of that type.
void parseValue(const std::string& text, std::string& value);
void parseValue(const std::string& text, std::filesystem::path& value);
void parseValue(const std::string& text, std::uint64_t& value);
void parseValue(const std::string& text, int& value);
void parseValue(const std::string& text, double& value);

template <class Value>
void parseValue(const std::string& text, std::optional<Value>& value) {
  parseValue(text, value.emplace());
}

template <class Value>
void parseValue(const std::string& text, std::vector<Value>& values) {
  parseValue(text, values.emplace_back());
}

/// The position of `text` among `choices`, or a UsageError that lists them.
std::size_t parseChoice(std::string_view text, std::span<const std::string_view> choices);

template <class Value>
inline constexpr bool isList = false;
template <class Value>
inline constexpr bool isList<std::vector<Value>> = true;

/// What a command accepts, as plain data, so that only parser.cpp has to compile CLI11.
class Options {
public:
  /// An option that is bound to a vector may be repeated.
  template <class Value>
  Option& add(std::string name, std::string valueName, Value& value, std::string help) {
    return add({std::move(name), std::move(valueName), std::move(help),
                [&value](const std::string& text) { parseValue(text, value); }, isList<Value>});
  }

  /// A positional argument that must be given.
  template <class Value>
  void argument(std::string name, Value& value, std::string help) {
    add(std::move(name), " ", value, std::move(help)).required = true;
  }

  void flag(std::string name, bool& value, std::string help) {
    add({std::move(name), "", std::move(help), [&value](const std::string&) { value = true; }});
  }

  Option& add(Option option) { return all_.emplace_back(std::move(option)); }
  [[nodiscard]] const std::vector<Option>& all() const { return all_; }

private:
  std::vector<Option> all_;
};

/// --device, which sets `name` to the device that it stands for.
void declareDevice(Options& options, std::string& name, std::string_view work);

}  // namespace credence::cli
