#pragma once

#include <cstdint>
#include <filesystem>

#include "core/formats/json/document.h"

namespace credence::formats {

/// The object in a file, whose `format_version` must be from 1 to `newest`. Throws Error.
Json readVersioned(const std::filesystem::path& file, std::uint64_t newest);

}  // namespace credence::formats
