#pragma once

#include "core/run/binding/bind.h"

namespace credence::run {

/// How a run's data was made from its files, so that new data can be made in the same way.
struct Recipe {
  Bindings bindings{};  ///< With no files.
  std::map<std::string, std::vector<Scaling>, std::less<>> scalings{};
  /// By variable: the name of the file that it was read from, or the value that was typed for it.
  std::map<std::string, std::string> files{};
  std::map<std::string, std::string> typed{};
};

Recipe recipeOf(std::span<const BoundVariable> variables);
void writeRecipe(const std::filesystem::path& runFolder, const Recipe& recipe);
/// Nothing if the run keeps none. Throws Error if it is damaged or of a newer format.
std::optional<Recipe> readRecipe(const std::filesystem::path& runFolder);

}  // namespace credence::run
