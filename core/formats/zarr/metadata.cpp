#include "core/formats/zarr/metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/formats/json/document.h"

namespace credence::formats::zarr {
namespace {

namespace fs = std::filesystem;
using array::DType;
using nlohmann::json;

static_assert(std::endian::native == std::endian::little,
              "fill values and chunks are written as they lie in memory");

constexpr std::size_t maxAxes = 64;
constexpr std::int64_t maxTextWidth = 1 << 16;

json readObject(const fs::path& file) {
  json document = parseJsonDocument(readText(file), file.string());
  if (!document.is_object()) throw Error(fmt::format("{}: expected a JSON object", file.string()));
  return document;
}

/// Python's zarr reads its metadata as ASCII.
std::string dump(const json& document) {
  return document.dump(-1, ' ', true, json::error_handler_t::replace);
}

/// NumPy's code for a type, without the byte order: "f8".
std::string typeCode(DType type) {
  return fmt::format("{}{}", array::name(type).front(), array::byteSize(type));
}

void parseType(const json& value, ArrayMetadata& metadata) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  if (text.find_first_of("<>|") == 0) {
    metadata.bigEndian = text.front() == '>';
    const std::string_view code = std::string_view(text).substr(1);
    const auto* type = std::ranges::find(array::allDTypes, code, typeCode);
    if (type != array::allDTypes.end()) {
      metadata.dtype = *type;
      return;
    }
    const std::int64_t width = code.starts_with('U') ? parseInteger(code.substr(1)).value_or(0) : 0;
    if (width > 0 && width <= maxTextWidth) {
      metadata.textWidth = static_cast<std::size_t>(width);
      return;
    }
  }
  throw Error(fmt::format("the element type {} is not supported", printable(dump(value))));
}

array::Shape parseSizes(const json& value, std::string_view key, std::int64_t least) {
  const auto isSize = [&](const json& size) {
    return size.is_number_integer() && size.get<std::int64_t>() >= least;
  };
  if (!value.is_array() || value.size() > maxAxes || !std::all_of(value.begin(), value.end(), isSize)) {
    throw Error(fmt::format("\"{}\" is {}; expected a list of whole numbers from {}", key,
                            printable(dump(value)), least));
  }
  return value.get<array::Shape>();
}

template <class Value>
std::vector<std::byte> lowBytes(Value value, std::size_t count = sizeof(Value)) {
  std::vector<std::byte> bytes(count);
  std::memcpy(bytes.data(), &value, count);
  return bytes;
}

/// The fill values in real use are exact in half precision, so searching for the bits is enough.
std::optional<std::uint16_t> halfBits(double value) {
  if (std::isnan(value)) return 0x7E00;
  for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    double widened = 0;
    array::toDoubles(DType::Float16, std::as_bytes(std::span(&bits, 1)).first(2), std::span(&widened, 1));
    if (widened == value) return static_cast<std::uint16_t>(bits);
  }
  return std::nullopt;
}

std::vector<std::byte> parseFill(const json& value, const ArrayMetadata& metadata) {
  if (value.is_null() || metadata.textWidth > 0) return {};
  if (!array::isFloating(metadata.dtype)) {
    if (value.is_boolean()) return lowBytes(std::uint64_t{value.get<bool>() ? 1U : 0U}, metadata.itemSize());
    if (value.is_number_integer()) return lowBytes(value.get<std::uint64_t>(), metadata.itemSize());
  } else if (const auto number = value.is_number()
                                     ? value.get<double>()
                                     : parseDouble(value.is_string() ? value.get<std::string>() : "")) {
    if (metadata.dtype == DType::Float64) return lowBytes(*number);
    if (metadata.dtype == DType::Float32) return lowBytes(static_cast<float>(*number));
    if (const auto bits = halfBits(*number)) return lowBytes(*bits);
  }
  throw Error(
      fmt::format("the fill value {} is not a {}", printable(dump(value)), array::name(metadata.dtype)));
}

json fillToJson(const ArrayMetadata& metadata) {
  if (metadata.fill.empty()) return nullptr;
  double value = 0;
  array::toDoubles(metadata.dtype, metadata.fill, std::span(&value, 1));
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  if (array::isFloating(metadata.dtype)) return value;
  if (metadata.dtype == DType::Bool) return value != 0;
  std::uint64_t bits = value < 0 ? ~std::uint64_t{0} : 0;
  std::memcpy(&bits, metadata.fill.data(), metadata.fill.size());
  return value < 0 ? json(static_cast<std::int64_t>(bits)) : json(bits);
}

void refuseCodec(const json& codec) {
  if (codec.empty()) return;
  const json& first = codec.is_array() ? codec.front() : codec;
  throw Error(fmt::format("the array is encoded with {}, and only uncompressed Zarr arrays can be read",
                          printable(dump(first.contains("id") ? first["id"] : first))));
}

/// Takes a copy because looking up an absent key adds it, as null.
ArrayMetadata parseArrayMetadata(json document) {
  if (document["zarr_format"] != 2) throw Error("\"zarr_format\" is not 2");
  refuseCodec(document["compressor"]);
  refuseCodec(document["filters"]);
  ArrayMetadata metadata;
  parseType(document["dtype"], metadata);
  metadata.shape = parseSizes(document["shape"], "shape", 0);
  metadata.chunks = parseSizes(document["chunks"], "chunks", 1);
  if (metadata.chunks.size() != metadata.shape.size())
    throw Error(R"("shape" and "chunks" differ in length)");
  for (const array::Shape& sizes : {metadata.shape, metadata.chunks}) {
    array::elementCount(std::array{array::elementCount(sizes), metadata.itemSize()});  // Refuses an overflow.
  }
  metadata.fortranOrder = document["order"] == "F";
  if (!metadata.fortranOrder && document["order"] != "C") throw Error(R"("order" is neither "C" nor "F")");
  metadata.separator = document["dimension_separator"] == "/" ? '/' : '.';
  metadata.fill = parseFill(document["fill_value"], metadata);
  return metadata;
}

json numberToJson(double value) {
  if (!std::isfinite(value)) return formatExact(value);
  const bool whole = value == std::trunc(value) && std::abs(value) < 0x1p53;
  return whole ? json(static_cast<std::int64_t>(value)) : json(value);
}

json attributeToJson(const Attributes::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* number = std::get_if<double>(&value)) return numberToJson(*number);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) return *texts;
  json numbers = json::array();
  for (const double number : std::get<std::vector<double>>(value)) numbers.push_back(numberToJson(number));
  return numbers;
}

}  // namespace

std::size_t ArrayMetadata::itemSize() const {
  return textWidth > 0 ? textWidth * sizeof(char32_t) : array::byteSize(dtype);
}

std::string ArrayMetadata::chunkKey(std::span<const std::size_t> index) const {
  std::string key;
  for (const std::size_t position : index) {
    if (!key.empty()) key += separator;
    key += std::to_string(position);
  }
  return key.empty() ? "0" : key;
}

ArrayMetadata readArrayMetadata(const fs::path& folder) {
  const fs::path file = folder / arrayFile;
  json document = readObject(file);
  try {
    return parseArrayMetadata(std::move(document));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

Attributes readAttributes(const fs::path& folder) {
  Attributes attributes;
  if (!isFile(folder / attributesFile)) return attributes;
  const json document = readObject(folder / attributesFile);
  for (auto item = document.begin(); item != document.end(); ++item) {
    const json& value = item.value();
    // A single value iterates over itself.
    const bool texts = std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_string));
    const bool numbers = std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_number));
    if (value.is_string()) {
      attributes.set(item.key(), value.get<std::string>());
    } else if (value.is_number()) {
      attributes.set(item.key(), value.get<double>());
    } else if (value.is_array() && texts) {
      attributes.set(item.key(), value.get<std::vector<std::string>>());
    } else if (value.is_array() && numbers) {
      attributes.set(item.key(), value.get<std::vector<double>>());
    }
  }
  return attributes;
}

void MetadataWriter::writeGroup(const fs::path& node) {
  write(node / groupFile, R"({"zarr_format":2})");
}

void MetadataWriter::writeArray(const fs::path& node, const ArrayMetadata& metadata) {
  const char byteOrder = metadata.bigEndian ? '>' : '<';
  json document;
  document["zarr_format"] = 2;
  document["dtype"] =
      (metadata.itemSize() == 1 ? '|' : byteOrder) +
      (metadata.textWidth > 0 ? fmt::format("U{}", metadata.textWidth) : typeCode(metadata.dtype));
  document["shape"] = metadata.shape;
  document["chunks"] = metadata.chunks;
  document["order"] = metadata.fortranOrder ? "F" : "C";
  document["dimension_separator"] = std::string(1, metadata.separator);
  document["fill_value"] = fillToJson(metadata);
  document["compressor"] = nullptr;
  document["filters"] = nullptr;
  write(node / arrayFile, dump(document));
}

void MetadataWriter::writeAttributes(const fs::path& node, const Attributes& attributes) {
  json document = json::object();
  for (const auto& [name, value] : attributes.all()) document[name] = attributeToJson(value);
  write(node / attributesFile, dump(document));
}

void MetadataWriter::consolidate() const {
  std::string entries;
  for (const auto& [key, text] : written_) {
    entries += fmt::format("{}\n{}:{}", entries.empty() ? "" : ",", dump(key), text);
  }
  replaceFile(root_ / consolidatedFile, R"({"zarr_consolidated_format":1,"metadata":{)" + entries + "\n}}\n");
}

void MetadataWriter::write(const fs::path& key, std::string text) {
  std::string& last = written_[key.generic_string()];
  if (last == text) return;
  replaceFile(root_ / key, text + '\n');
  last = std::move(text);
}

}  // namespace credence::formats::zarr
