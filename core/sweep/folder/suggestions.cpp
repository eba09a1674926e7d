#include "core/sweep/folder/suggestions.h"

#include <mutex>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/base/files.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::sweep {
namespace {

std::filesystem::path fileOf(const std::filesystem::path& folder, std::uint64_t index) {
  return folder / files::suggestions / (std::to_string(index) + ".json");
}

struct Cache {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, std::shared_ptr<const Json>> configs;
};

}  // namespace

void recordSuggestion(const std::filesystem::path& folder, std::uint64_t index, const Json& config) {
  createFolder(folder / files::suggestions);
  replaceFile(fileOf(folder, index), spell(config) + "\n");
}

Spec::Suggestions suggestionsIn(std::filesystem::path folder) {
  return [folder = std::move(folder), cache = std::make_shared<Cache>()](std::uint64_t index) {
    const std::scoped_lock lock(cache->mutex);
    std::shared_ptr<const Json>& config = cache->configs[index];
    const std::filesystem::path file = fileOf(folder, index);
    // A power cut may leave an empty file, and its trial is then chosen again.
    const std::string text = !config && isFile(file) ? readBytes(file) : "";
    if (!text.empty()) config = std::make_shared<const Json>(parseValue(text, file.string()));
    return config;
  };
}

}  // namespace credence::sweep
