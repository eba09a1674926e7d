#include "app/cli/placement_options.h"

#include <algorithm>

namespace credence::cli {

using sweep::Placement;

void PlacementOptions::declare(Options& options) {
  options.add(
      {"--executor", "NAME", "Where trials run: local (default) or slurm", [this](const std::string& name) {
         kind_ = static_cast<Placement::Kind>(parseChoice(name, Placement::names));
       }});
  options.add("--max-concurrent", "N", maxConcurrent_, "Trials that run at once, in place of the spec's");
  options.add("--cpus", "N", cpus_, "Cores for each trial");
  options.add("--partition", "NAME", partition_, "Slurm: the partition");
  options.add("--time", "TIME", time_, "Slurm: each job's time limit, as minutes or [DAYS-]HH:MM:SS");
  options.add("--memory,--mem", "SIZE", memory_, "Slurm: each job's memory, as in 500M or 4G");
  options.add("--sbatch", "OPTION", sbatch_,
              "Slurm: any other option, as in --sbatch=--account=lab; may be repeated");
  options.flag("--detach", detaches, "Slurm: end once the jobs are submitted; resume attaches again");
}

void PlacementOptions::applyTo(Placement& placement) const {
  placement.kind = kind_.value_or(placement.kind);
  placement.maxConcurrent = maxConcurrent_.value_or(placement.maxConcurrent);
  placement.cpus = cpus_.value_or(placement.cpus);
  placement.partition = partition_.value_or(placement.partition);
  placement.time = time_.value_or(placement.time);
  placement.memory = memory_.value_or(placement.memory);
  if (!sbatch_.empty()) placement.sbatchOptions = sbatch_;
  if (std::max(placement.maxConcurrent, placement.cpus) > INT32_MAX) {
    throw UsageError("--max-concurrent and --cpus must be below 2^31");
  }
  if (placement.kind != Placement::Kind::Slurm &&
      (partition_ || time_ || memory_ || !sbatch_.empty() || detaches)) {
    throw UsageError("--partition, --time, --memory, --sbatch and --detach need --executor slurm");
  }
}

}  // namespace credence::cli
