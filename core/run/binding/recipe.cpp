#include "core/run/binding/recipe.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/base/files.h"
#include "core/formats/traces/run_folder.h"

namespace credence::run {
namespace {

using formats::Json;

constexpr int recipeVersion = 2;

}  // namespace

Recipe recipeOf(std::span<const BoundVariable> variables, std::span<const BoundFile> files) {
  Recipe recipe;
  for (const BoundVariable& variable : variables) {
    recipe.bindings.variables[variable.name] = variable.recipe;
    if (!variable.scalings.empty()) recipe.scalings[variable.name] = variable.scalings;
    if (!variable.file.empty()) recipe.files[variable.name] = variable.file.filename().string();
    if (variable.source == "typed") recipe.typed[variable.name] = variable.preview;
    if (Reading reading = readingOf(variable, files); reading != Reading{})
      recipe.readings[variable.name] = std::move(reading);
  }
  return recipe;
}

void writeRecipe(const std::filesystem::path& runFolder, const Recipe& recipe) {
  const std::filesystem::path file = runFolder / formats::run_files::recipe;
  Json json{{"credence_recipe", recipeVersion},
            {"bindings", formats::parseJson(formatBindings(recipe.bindings, file), file.string())},
            {"scalings", Json::object()},
            {"files", recipe.files},
            {"typed", recipe.typed}};
  for (const auto& [name, columns] : recipe.scalings) {
    for (const auto& [mean, sd] : columns) json["scalings"][name].push_back({{"mean", mean}, {"sd", sd}});
  }
  for (const auto& [name, reading] : recipe.readings) {
    Json& entry = json["readings"][name] = {{"missing", reading.missing}, {"numbers", reading.numbers}};
    if (reading.decimalMark != 0) entry["decimal_mark"] = std::string(1, reading.decimalMark);
  }
  replaceFile(file, formats::dumpJson(json, 2) + '\n');
}

std::optional<Recipe> readRecipe(const std::filesystem::path& runFolder) {
  const std::filesystem::path file = runFolder / formats::run_files::recipe;
  if (!isFile(file)) return std::nullopt;
  const Json json = formats::parseJson(readText(file), file.string());
  try {
    if (const int version = json.at("credence_recipe"); version > recipeVersion)
      throw Error(newerFormat(file.string(), version, recipeVersion));
    Recipe recipe{parseBindings(formats::dumpJson(json.at("bindings")), file)};
    for (const auto& [name, columns] : json.at("scalings").items()) {
      for (const Json& column : columns)
        recipe.scalings[name].push_back({column.at("mean"), column.at("sd")});
    }
    json.value("files", Json::object()).get_to(recipe.files);
    json.value("typed", Json::object()).get_to(recipe.typed);
    const Json readings = json.value("readings", Json::object());
    for (const auto& [name, entry] : readings.items()) {
      Reading& reading = recipe.readings[name];
      entry.at("missing").get_to(reading.missing);
      entry.at("numbers").get_to(reading.numbers);
      if (entry.contains("decimal_mark")) reading.decimalMark = entry.at("decimal_mark") == "," ? ',' : '.';
    }
    return recipe;
  } catch (const Json::exception& error) {
    throw Error(fmt::format("{} is damaged: {}", file.string(), error.what()));
  }
}

}  // namespace credence::run
