#pragma once

#include <cstdint>

// Linking these libraries would load some fifty more at every start, which takes longer than sampling a small
// model. Each is loaded when it is first called.
namespace credence::formats {

enum class Library : std::uint8_t { Blosc, Deflate, Hdf5, Lzf, Zip, Zstd, Archive, ReadStat, XlsxWriter };

/// Throws Error if the library is not installed.
void* librarySymbol(Library library, const char* name);

}  // namespace credence::formats

/// Stands for a function or variable that the library's header declares.
#define CREDENCE_IMPORT(library, name)                                                     \
  (*[] {                                                                                   \
    static auto* const symbol = reinterpret_cast<decltype(&::name)>(                       \
        ::credence::formats::librarySymbol(::credence::formats::Library::library, #name)); \
    return symbol;                                                                         \
  }())
