#include "core/formats/tables/workbook/archive.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <orcus/sax_parser.hpp>
#include <type_traits>

#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/formats/tables/table_file.h"

namespace credence::formats::workbook {
namespace {

// NOLINTBEGIN(readability-identifier-naming): liborcus calls these by name.
struct Relay : orcus::sax_handler {
  XmlHandler& handler;
  const std::stop_token& stop;
  Element element{};
  std::size_t depth = 0;

  void end_declaration(std::string_view /*name*/) { element.attributes.clear(); }
  void attribute(const orcus::sax::parser_attribute& found) {
    element.attributes.push_back({found.ns, found.name, found.value});
  }
  void start_element(const orcus::sax::parser_element& found) {
    if (stop.stop_requested()) throw Cancelled();
    ++depth;
    element.name = found.name;
    handler.start(element);
    element.attributes.clear();
  }
  void end_element(const orcus::sax::parser_element& found) {
    --depth;
    handler.end(found.name);
  }
  void characters(std::string_view piece, bool /*isTransient*/) { handler.text(piece); }
};
// NOLINTEND(readability-identifier-naming)

/// Since liborcus 0.18 the text is one argument.
template <class Handler>
void runParser(std::string_view xml, Handler& handler) {
  using Parser = orcus::sax_parser<Handler>;
  if constexpr (std::is_constructible_v<Parser, std::string_view, Handler&>) {
    Parser(xml, handler).parse();
  } else {
    Parser(xml.data(), xml.size(), handler).parse();
  }
}

/// liborcus aborts at a reference to a character beyond Unicode.
bool hasOnlyCharacters(std::string_view xml) {
  for (std::size_t at = 0; (at = xml.find("&#", at)) != std::string_view::npos; at += 2) {
    const bool isHex = xml.substr(at).starts_with("&#x");
    std::uint32_t point = 0x110000;
    std::from_chars(xml.data() + at + (isHex ? 3 : 2), xml.data() + xml.size(), point, isHex ? 16 : 10);
    if (point >= 0x110000) return false;
  }
  return true;
}

}  // namespace

std::string_view Element::operator[](std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? std::string_view() : found->value;
}

Archive::Archive(const std::filesystem::path& path, std::string origin, std::stop_token stop)
    : zip_(path), origin_(std::move(origin)), stop_(std::move(stop)) {}

void Archive::parse(std::string_view part, XmlHandler& handler) {
  const Bytes bytes = zip_.member(part);
  if (!bytes) fail(fmt::format("it lacks its part {}", printable(part)));
  checkUnpackedBytes(bytes->size(), origin_);
  checkUnpackedBytes(unpacked_ += bytes->size(), origin_);
  const std::string xml = bytes->readText(0, bytes->size());
  const std::size_t last = xml.find_last_not_of(" \t\r\n");
  if (last == std::string::npos || xml[last] != '>' || !isValidUtf8(xml) || !hasOnlyCharacters(xml))
    fail(fmt::format("{} is not XML in UTF-8. If it has a password, save it without one", printable(part)));
  Relay relay{{}, handler, stop_};
  try {
    runParser(xml, relay);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(fmt::format("in {}, {}", printable(part), printable(error.what(), 120)));
  }
  if (relay.depth != 0) fail(fmt::format("{} is cut short", printable(part)));
}

void Archive::fail(std::string_view cause) const {
  throw Error(fmt::format("{} is damaged: {}", origin_, cause));
}

}  // namespace credence::formats::workbook
