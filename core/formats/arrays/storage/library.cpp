#include "core/formats/arrays/storage/library.h"

#include <array>

#include "core/base/platform/libraries.h"

namespace credence::formats {

void* librarySymbol(Library library, const char* name) {
  // HDF5's high-level library brings the main one with it.
  constexpr std::array files{CREDENCE_BLOSC,   CREDENCE_DEFLATE,  CREDENCE_HDF5_HL,
                             CREDENCE_LZF,     CREDENCE_ZIP,      CREDENCE_ZSTD,
                             CREDENCE_ARCHIVE, CREDENCE_READSTAT, CREDENCE_XLSXWRITER};
  return platform::loadSymbol(files.at(static_cast<std::size_t>(library)), name);
}

}  // namespace credence::formats
