#pragma once

#include "core/run/binding/reading.h"

namespace credence::run {

/// How a run's data was made from its files, so that new data can be made in the same way.
struct Recipe {
  Bindings bindings{};  ///< With no files.
  std::map<std::string, std::vector<Scaling>, std::less<>> scalings{};
  /// By variable: the name of the file that it was read from, or the value that was typed for it.
  std::map<std::string, std::string> files{};
  std::map<std::string, std::string> typed{};
  std::map<std::string, Reading> readings{};  ///< By variable, where the user said anything of its table.
};

/// `files` are those that they were bound from. Throws Error.
Recipe recipeOf(std::span<const BoundVariable> variables, std::span<const BoundFile> files);
void writeRecipe(const std::filesystem::path& runFolder, const Recipe& recipe);
/// Nothing if the run keeps none. Throws Error if it is damaged or of a newer format.
std::optional<Recipe> readRecipe(const std::filesystem::path& runFolder);

}  // namespace credence::run
