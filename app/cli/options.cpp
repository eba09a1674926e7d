#include "app/cli/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/device/devices.h"

namespace credence::cli {
namespace {

template <class Integer>
void parseWholeNumber(const std::string& text, Integer& value) {
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc::result_out_of_range) throw UsageError(printable(text) + " is too large");
  if (error == std::errc() && rest == end && !text.starts_with('-')) return;
  // R writes 100000 as 1e+05. Without an exponent a point may be a thousands separator, as in 1.000.
  const double number = text.find_first_of("eE") == std::string::npos ? -1 : parseDouble(text).value_or(-1);
  if (!(number >= 0 && number == std::floor(number))) {
    throw UsageError(fmt::format("expected a whole number, 0 or more, but got \"{}\"", printable(text)));
  }
  if (number > std::min(0x1p53, static_cast<double>(std::numeric_limits<Integer>::max())))
    throw UsageError(printable(text) + " is too large");
  value = static_cast<Integer>(number);
}

}  // namespace

void parseValue(const std::string& text, std::string& value) {
  value = text;
}

void parseValue(const std::string& text, std::filesystem::path& value) {
  if (text.empty()) throw UsageError("the path is empty");
  value = text;
}

void parseValue(const std::string& text, std::uint64_t& value) {
  parseWholeNumber(text, value);
}

void parseValue(const std::string& text, int& value) {
  parseWholeNumber(text, value);
}

void parseValue(const std::string& text, double& value) {
  const std::optional<double> number = parseDouble(text);
  if (!number) throw UsageError(fmt::format("expected a number, but got \"{}\"", printable(text)));
  value = *number;
}

std::size_t parseChoice(std::string_view text, std::span<const std::string_view> choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  throw UsageError(fmt::format("expected one of {}, but got \"{}\"", join(choices, ", "), printable(text)));
}

void declareDevice(Options& options, std::string& name, std::string_view work) {
  options.add({"--device", "NAME",
               fmt::format("{}: auto (default), cpu, or an opencl:N that devices lists", work),
               [&name](const std::string& choice) {
                 // It leaves the command's own default, which for `resume` is the run's device.
                 if (choice == device::automatic) return;
                 try {
                   name = device::resolve(choice);
                 } catch (const Error& error) {
                   throw UsageError(error.what());
                 }
               }});
}

}  // namespace credence::cli
