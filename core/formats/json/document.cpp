#include "core/formats/json/document.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/base/numbers.h"
#include "core/formats/json/scanner.h"

namespace credence::formats {
namespace {

using nlohmann::json;

json readWord(JsonScanner& scanner) {
  const std::string_view word = scanner.readWord();
  if (word == "null") return nullptr;
  if (JsonScanner::isLiteral(word)) return word == "true";
  const double number = scanner.toNumber(word);
  if (const auto integer = parseInteger(word)) return *integer;
  std::uint64_t large = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), large);
  if (error == std::errc() && end == word.data() + word.size()) return large;
  return number;
}

json readValue(JsonScanner& scanner) {
  const JsonScanner::Kind kind = scanner.peek();
  if (kind == JsonScanner::Kind::Word) return readWord(scanner);
  if (kind == JsonScanner::Kind::String) return scanner.readString();
  json container = kind == JsonScanner::Kind::Array ? json::array() : json::object();
  for (bool more = scanner.enter(); more; more = scanner.next()) {
    if (kind == JsonScanner::Kind::Array) {
      container.push_back(readValue(scanner));
    } else {
      const std::string key = scanner.readKey();
      container[key] = readValue(scanner);
    }
  }
  return container;
}

}  // namespace

json parseJsonDocument(std::string_view text, std::string_view origin) {
  JsonScanner scanner(text, origin);
  json document = readValue(scanner);
  scanner.expectEnd();
  return document;
}

}  // namespace credence::formats
