#pragma once

#include <QTemporaryDir>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace credence::testing {

/// A temporary folder for a run and its inputs. Its name has a space and an accent in it.
class ScratchRun {
public:
  ScratchRun();

  [[nodiscard]] std::string path(std::string_view name = "") const;
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view text) const;
  /// Every file and folder inside, with each file's bytes.
  [[nodiscard]] std::map<std::string, std::string> contents() const;

private:
  QTemporaryDir folder_;
};

/// By `group/variable` and then by chain: the values of one draw after another.
using SavedDraws = std::map<std::string, std::vector<std::vector<double>>>;

SavedDraws readSavedDraws(const std::filesystem::path& trace);

/// Whether each chain of `part` is how the same chain of `whole` starts.
bool startsWith(const SavedDraws& whole, const SavedDraws& part);

}  // namespace credence::testing
