#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/files.h"
#include "core/run/settings.h"

namespace credence::run {

/// The saved states of a run's chains, a file for each.
class Checkpoints {
public:
  struct State {
    std::string bytes;
    std::uint32_t version;
  };

  /// `program` and `data` are the texts in the run folder. A state is refused if they, or any setting but the
  /// number of draws and the device, have changed since it was saved: its chain would go on in another
  /// posterior.
  Checkpoints(const std::filesystem::path& runFolder, std::string_view program, std::string_view data,
              const Settings& settings);

  void write(std::size_t chain, std::string_view state, Durability durability = Durability::Process) const;

  /// Empty if the chain has none. Throws Error if it is damaged, newer than this program, or another run's.
  [[nodiscard]] std::optional<State> read(std::size_t chain) const;

private:
  [[nodiscard]] std::filesystem::path fileOf(std::size_t chain) const;

  std::filesystem::path folder_;
  std::uint32_t fingerprint_;
};

}  // namespace credence::run
