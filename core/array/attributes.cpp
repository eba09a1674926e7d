#include "core/array/attributes.h"

#include "core/base/numbers.h"

namespace credence::array {

std::string describe(const Attributes::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* number = std::get_if<double>(&value)) return formatExact(*number);
  if (const auto* json = std::get_if<Attributes::Json>(&value)) return json->text;
  std::string list;
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    for (const std::string& text : *texts) list += ", " + text;
  } else {
    for (const double number : std::get<std::vector<double>>(value)) list += ", " + formatExact(number);
  }
  return '[' + list.erase(0, 2) + ']';
}

}  // namespace credence::array
