#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/arrays/storage/zip.h"

namespace credence::formats::workbook {

/// An element's start. Names are without their prefixes, and the views last for one call.
struct Element {
  struct Attribute {
    std::string_view prefix;
    std::string_view name;
    std::string_view value;
  };

  std::string_view name{};
  std::vector<Attribute> attributes{};

  /// The first of that name, or empty.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const;
};

class XmlHandler {
public:
  virtual ~XmlHandler() = default;

  virtual void start(const Element& element) = 0;
  virtual void end(std::string_view /*name*/) {}
  virtual void text(std::string_view /*piece*/) {}
};

/// The XML parts of a workbook, under one limit on what they unpack to.
class Archive {
public:
  Archive(const std::filesystem::path& path, std::string origin, std::stop_token stop);

  /// Throws Error if the part is missing or damaged. No entity is ever fetched or expanded.
  void parse(std::string_view part, XmlHandler& handler);
  [[nodiscard]] bool has(std::string_view part) const { return zip_.member(part) != nullptr; }
  [[noreturn]] void fail(std::string_view cause) const;
  [[nodiscard]] const std::string& origin() const { return origin_; }

private:
  ZipArchive zip_;
  std::string origin_;
  std::stop_token stop_;
  std::uint64_t unpacked_ = 0;
};

}  // namespace credence::formats::workbook
