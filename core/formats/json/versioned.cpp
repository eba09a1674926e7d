#include "core/formats/json/versioned.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files.h"

namespace credence::formats {

Json readVersioned(const std::filesystem::path& file, std::uint64_t newest) {
  Json document = parseJson(readText(file), file.string());
  const Json version = document.is_object() ? document.value("format_version", Json()) : Json();
  if (!version.is_number_integer() || version < 1)
    throw Error(file.string() + " must hold an object with a format_version");
  if (version > newest) throw Error(newerFormat(file.string(), version.get<std::uint64_t>(), newest));
  return document;
}

}  // namespace credence::formats
