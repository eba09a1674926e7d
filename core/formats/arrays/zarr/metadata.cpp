#include "core/formats/arrays/zarr/metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform/file.h"
#include "core/base/text/decoding.h"
#include "core/formats/arrays/zarr/array_json.h"
#include "core/formats/json/document.h"

namespace credence::formats::zarr {
namespace {

namespace fs = std::filesystem;
using array::joinPath;
using nlohmann::json;

constexpr std::size_t maxDocumentBytes = std::size_t{256} << 20U;

json readObject(const Store& store, const std::string& key) {
  const std::string place = store.place(key);
  const Bytes bytes = store.open(key);
  if (!bytes) throw Error(fmt::format("cannot read {}: there is no such file", place));
  if (bytes->size() > maxDocumentBytes)
    throw Error(fmt::format("{} is larger than {} MiB", place, maxDocumentBytes >> 20U));
  json document = parseJson(decodeText(bytes->readText(0, maxDocumentBytes), place), place);
  if (!document.is_object()) throw Error(fmt::format("{}: expected a JSON object", place));
  return document;
}

json numberToJson(double value) {
  if (!std::isfinite(value)) return formatExact(value);
  const bool whole = isExactInteger(value);
  return whole ? json(static_cast<std::int64_t>(value)) : json(value);
}

json attributeToJson(const Attributes::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* number = std::get_if<double>(&value)) return numberToJson(*number);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) return *texts;
  if (const auto* other = std::get_if<Attributes::Json>(&value))
    return parseJson(other->text, "an attribute");
  json numbers = json::array();
  for (const double number : std::get<std::vector<double>>(value)) numbers.push_back(numberToJson(number));
  return numbers;
}

json attributesToJson(const Attributes& attributes) {
  json document = json::object();
  for (const auto& [name, value] : attributes.all()) document[name] = attributeToJson(value);
  return document;
}

Attributes::Value attributeFromJson(const json& value) {
  const auto fitsDouble = [](const json& item) {
    return item.is_number_float() || (item.is_number() && std::abs(item.get<double>()) < 0x1p53);
  };
  if (value.is_string()) return value.get<std::string>();
  if (fitsDouble(value)) return value.get<double>();
  if (value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_string))) {
    return value.get<std::vector<std::string>>();
  }
  if (value.is_array() && std::all_of(value.begin(), value.end(), fitsDouble))
    return value.get<std::vector<double>>();
  return Attributes::Json{dump(value)};
}

void writeConsolidated(const fs::path& root, const std::map<std::string, std::string>& documents) {
  std::string entries;
  for (const auto& [key, text] : documents)
    entries += fmt::format("{}\n{}:{}", entries.empty() ? "" : ",", dump(key), text);
  replaceFile(root / consolidatedFile, R"({"zarr_consolidated_format":1,"metadata":{)" + entries + "\n}}\n");
}

void collectDocuments(const Store& store, const std::string& node,
                      std::map<std::string, std::string>& documents) {
  for (const std::string_view file : {groupFile, arrayFile, attributesFile}) {
    const std::string key = joinPath(node, file);
    if (store.has(key)) documents[key] = readText(store.place(key));
  }
  if (!store.has(joinPath(node, groupFile))) return;
  for (const std::string& name : store.list(node)) collectDocuments(store, joinPath(node, name), documents);
}

}  // namespace

std::string ArrayMetadata::chunkKey(std::span<const std::size_t> index) const {
  std::string key = keysStartWithC ? "c" : "";
  for (const std::size_t position : index) {
    if (!key.empty()) key += separator;
    key += std::to_string(position);
  }
  return key.empty() ? "0" : key;
}

std::optional<array::NodeKind> readNodeKind(const Store& store, std::string_view node) {
  const int version = store.versionAt(node);
  if (version == 0) return std::nullopt;
  const bool isArray = version == 2 ? store.has(joinPath(node, arrayFile))
                                    : readObject(store, joinPath(node, nodeFile))["node_type"] != "group";
  return isArray ? array::NodeKind::Dataset : array::NodeKind::Group;
}

ArrayMetadata readArrayMetadata(const Store& store, std::string_view node) {
  const int version = store.versionAt(node) == 3 ? 3 : 2;
  const std::string key = joinPath(node, version == 3 ? nodeFile : arrayFile);
  const json document = readObject(store, key);
  try {
    return parseArrayMetadata(document, version);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", store.place(key), error.what()));
  }
}

ArrayMetadata readArrayMetadata(const fs::path& folder) {
  return readArrayMetadata(*folderStore(folder), "");
}

Attributes readAttributes(const Store& store, std::string_view node) {
  json document;
  if (store.has(joinPath(node, attributesFile))) {
    document = readObject(store, joinPath(node, attributesFile));
  } else if (store.versionAt(node) == 3) {
    document = readObject(store, joinPath(node, nodeFile))["attributes"];
  }
  Attributes attributes;
  if (!document.is_object()) return attributes;
  for (auto item = document.begin(); item != document.end(); ++item)
    attributes.set(item.key(), attributeFromJson(item.value()));
  return attributes;
}

Attributes readAttributes(const fs::path& folder) {
  return readAttributes(*folderStore(folder), "");
}

void MetadataWriter::writeGroup(const fs::path& node) {
  isUnseen_ = isUnseen_ && !node.empty();
  write(node / groupFile, R"({"zarr_format":2})");
}

void MetadataWriter::writeArray(const fs::path& node, const ArrayMetadata& metadata) {
  write(node / arrayFile, dump(arrayMetadataToJson(metadata)));
}

void MetadataWriter::writeAttributes(const fs::path& node, const Attributes& attributes) {
  write(node / attributesFile, dump(attributesToJson(attributes)));
}

void MetadataWriter::writeNode(const fs::path& node, const ArrayMetadata* metadata,
                               const Attributes& attributes) {
  json document =
      metadata != nullptr ? arrayMetadataToJson(*metadata) : json{{"zarr_format", 3}, {"node_type", "group"}};
  document["attributes"] = attributesToJson(attributes);
  write(node / nodeFile, dump(document));
}

void MetadataWriter::consolidate() const {
  if (!written_.contains(std::string(nodeFile))) return writeConsolidated(root_, written_);
  // Not in version 3's specification, but xarray warns without it.
  json nodes = json::object();
  for (const auto& [key, text] : written_) nodes[std::string(array::parentPath(key))] = json::parse(text);
  json root = nodes[""];
  nodes.erase("");
  root["consolidated_metadata"] = {
      {"kind", "inline"}, {"must_understand", false}, {"metadata", std::move(nodes)}};
  replaceFile(root_ / nodeFile, dump(root) + '\n');
}

void MetadataWriter::write(const fs::path& key, std::string text) {
  std::string& last = written_[key.generic_string()];
  if (last == text) return;
  const std::string line = text + '\n';
  if (isUnseen_) {
    platform::File file(root_ / key, platform::File::Mode::Create);
    file.writeAt(0, std::as_bytes(std::span(line)));
    file.close();
  } else {
    replaceFile(root_ / key, line, waitsForDisk_ ? Durability::Power : Durability::Process);
  }
  last = std::move(text);
}

void refreshConsolidated(const fs::path& group) {
  const auto store = folderStore(group);
  if (store->has(consolidatedFile)) {
    std::map<std::string, std::string> documents;
    collectDocuments(*store, "", documents);
    writeConsolidated(group, documents);
  } else if (store->versionAt("") == 3) {
    // It is optional there, and readers do without.
    json document = readObject(*store, std::string(nodeFile));
    if (document.erase("consolidated_metadata") > 0) replaceFile(group / nodeFile, dump(document) + '\n');
  }
}

}  // namespace credence::formats::zarr
