#pragma once

#include <filesystem>

namespace credence::formats {

/// For a file that is about to be read as text. Throws an Error that says what it is, and how else to save
/// it, if it is a pickle or in another format that Credence knows. Judges by content, and leaves alone what
/// is not a plain file.
void refuseForeignTable(const std::filesystem::path& path);

}  // namespace credence::formats
