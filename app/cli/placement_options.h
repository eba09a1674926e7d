#pragma once

#include "app/cli/options.h"
#include "core/sweep/folder/sweep_info.h"

namespace credence::cli {

/// Where the trials run. What is not given stays as it was.
class PlacementOptions {
public:
  void declare(Options& options);
  void applyTo(sweep::Placement& placement) const;

  bool detaches = false;

private:
  std::optional<sweep::Placement::Kind> kind_;
  std::optional<std::uint64_t> maxConcurrent_;
  std::optional<std::uint64_t> cpus_;
  std::optional<std::string> partition_;
  std::optional<std::string> time_;
  std::optional<std::string> memory_;
  std::vector<std::string> sbatch_;
};

}  // namespace credence::cli
