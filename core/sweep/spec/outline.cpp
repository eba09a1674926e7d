#include "core/sweep/spec/outline.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/formats/json/scanner.h"
#include "core/sweep/spec/domain.h"

namespace credence::sweep {
namespace {

using formats::JsonScanner;

std::optional<Json> asJson(std::string_view text) {
  try {
    return parseValue(text, "");
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// At each `separator` outside brackets and quotes.
std::vector<std::string_view> splitOutside(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  int depth = 0;
  bool isQuoted = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') isQuoted = !isQuoted;
    if (isQuoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == separator && depth == 0) {
      pieces.push_back(text.substr(start, i - start));
      start = i + 1;
    } else {
      if (c == '[' || c == '{' || c == '(') ++depth;
      if ((c == ']' || c == '}' || c == ')') && depth > 0) --depth;
    }
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

void addRows(const Json& value, const std::string& path, std::vector<SpaceRow>& rows) {
  const std::string only = value.is_object() && value.size() == 1 && !path.empty() ? value.begin().key() : "";
  if ((only == "grid_search" || only == "choice" || findDomainKind(only) != nullptr) &&
      value.front().is_array()) {
    rows.push_back({path, only, typedList(value.front())});
  } else if (value.is_object() && (path.empty() || !value.empty()) && only != "literal") {
    for (const auto& [key, member] : value.items()) addRows(member, joinPath(path, key), rows);
  } else {
    rows.push_back({path, std::string(constantKind), typedText(value)});
  }
}

void put(Json& object, std::string_view path, Json value, bool nullRemoves) {
  const std::size_t slash = path.find('/');
  const std::string key(path.substr(0, slash));
  if (!object.is_object()) object = Json::object();
  if (slash != std::string_view::npos) {
    Json inner = std::move(object[key]);
    put(inner, path.substr(slash + 1), std::move(value), nullRemoves);
    value = inner.empty() ? Json() : std::move(inner);
  }
  if (value.is_null() && nullRemoves) {
    object.erase(key);
  } else {
    object[key] = std::move(value);
  }
}

}  // namespace

Json parseTypedValue(std::string_view text) {
  std::string plain(trim(text));
  if (std::optional<Json> value = asJson(plain)) return *value;
  std::string withPoint = plain;
  std::ranges::replace(withPoint, ',', '.');
  const std::optional<Json> number = asJson(withPoint);
  // 1,000 may be one or a thousand.
  const bool isAmbiguous = plain.size() > 4 && plain[plain.size() - 4] == ',' && !plain.starts_with("0,");
  return number && number->is_number() && !isAmbiguous ? *number : Json(plain);
}

Json parseTypedList(std::string_view text) {
  std::vector<std::string_view> pieces = splitOutside(text, ';');
  if (pieces.size() == 1) pieces = splitOutside(text, ',');
  Json values = Json::array();
  for (const std::string_view piece : pieces) {
    if (!trim(piece).empty()) values.push_back(parseTypedValue(piece));
  }
  return values;
}

std::string typedText(const Json& value) {
  const std::string text = toPlainText(value);
  return value.is_string() && parseTypedList(text + ", 0") == Json::array({value, 0}) ? text : spell(value);
}

std::string typedList(const Json& values) {
  return join(values, ", ", typedText);
}

std::vector<SpaceRow> rowsOf(const Json& space) {
  std::vector<SpaceRow> rows;
  addRows(space, "", rows);
  return rows;
}

Json spaceOf(const std::vector<SpaceRow>& rows) {
  Json space = Json::object();
  std::vector<std::string> taken;
  for (const SpaceRow& row : rows) {
    const std::string name(trim(row.name));
    if (name.empty()) continue;
    for (const std::string& other : taken) {
      if ((name + "/").starts_with(other + "/") || other.starts_with(name + "/")) {
        throw KeyError(joinPath("space", name), "another row already sets " + printable(other));
      }
    }
    taken.push_back(name);
    put(space, name,
        row.kind == constantKind ? parseTypedValue(row.values) : Json{{row.kind, parseTypedList(row.values)}},
        false);
  }
  return space;
}

void setPath(Json& object, std::string_view path, Json value) {
  put(object, path, std::move(value), true);
}

std::size_t offsetOfPath(std::string_view text, std::string_view path) {
  JsonScanner scanner(text, "");
  const std::string whole = std::string(path) + "/";
  for (std::string_view rest = path.empty() ? "" : std::string_view(whole);;) {
    const JsonScanner::Kind kind = scanner.peek();
    const std::size_t here = scanner.offset();
    if (rest.empty() || kind == JsonScanner::Kind::Word || kind == JsonScanner::Kind::String) return here;
    bool more = scanner.enter();
    for (std::size_t position = 0; more; more = scanner.next(), ++position) {
      const std::string part =
          (kind == JsonScanner::Kind::Object ? scanner.readKey() : std::to_string(position)) + "/";
      if (rest.starts_with(part)) {
        rest.remove_prefix(part.size());
        break;
      }
      scanner.skipValue();
    }
    if (!more) return here;
  }
}

}  // namespace credence::sweep
