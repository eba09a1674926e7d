#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Whole-file reading and writing. Every failure is an Error that names the path and the cause.
namespace credence {

/// No file is read whole beyond this size.
inline constexpr std::size_t maxWholeFileBytes = std::size_t{2} << 30U;

/// The bytes of a file, or of a pipe up to its end.
std::string readBytes(const std::filesystem::path& path);

/// A text file as UTF-8 with `\n` line ends, however it was saved: see decodeText.
std::string readText(const std::filesystem::path& path);

enum class Durability : bool {
  Process,  ///< Survives the death of the process. Cheap.
  Power,    ///< Also waits for the disk. For a user's own documents.
};

/// Writes beside `path` and renames, so that a reader sees the old content or the new, and a failure leaves
/// the old. An existing file keeps its permissions, and a symbolic link stays one.
void replaceFile(const std::filesystem::path& path, std::string_view bytes,
                 Durability durability = Durability::Process);

/// A folder's name may be typed with a slash at its end.
std::filesystem::path withoutSlash(const std::filesystem::path& path);

/// Whether both exist, and one is the other or lies in it, by whatever names.
bool overlaps(const std::filesystem::path& a, const std::filesystem::path& b);

/// Where writing to `path` leads, even if a symbolic link's target is not there yet.
std::filesystem::path followLinks(const std::filesystem::path& path);

/// A name in the same folder that no other thread, process or machine is given.
std::filesystem::path hiddenBeside(const std::filesystem::path& path, std::string_view ending);

/// Puts the name that the user knows into a message about a hidden one.
std::string withPathReplaced(std::string message, const std::filesystem::path& hidden,
                             const std::filesystem::path& shown);

/// Creates a folder and any missing parents.
void createFolder(const std::filesystem::path& path);

/// The paths of what a folder holds, sorted by name.
std::vector<std::filesystem::path> listFolder(const std::filesystem::path& path);

/// Removes a file, or a folder with all that it holds. A missing one is no error.
void removePath(const std::filesystem::path& path);

/// Like their namesakes in std::filesystem, but false where those would throw.
bool isFile(const std::filesystem::path& path);
bool isFolder(const std::filesystem::path& path);

}  // namespace credence
