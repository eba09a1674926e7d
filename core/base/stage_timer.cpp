#include "core/base/stage_timer.h"

namespace credence {

std::size_t StageTimer::childOf(std::size_t parent, std::string_view name) {
  for (const std::size_t child : stages_[parent].children) {
    if (stages_[child].name == name) return child;
  }
  stages_[parent].children.push_back(stages_.size());
  stages_.push_back({.name = name, .parent = parent});
  return stages_.size() - 1;
}

void StageTimer::enter(std::string_view name) {
  current_ = childOf(current_, name);
  stages_[current_].entered = Clock::now();
}

void StageTimer::leave() {
  Stage& stage = stages_[current_];
  stage.total += Clock::now() - stage.entered;
  ++stage.calls;
  current_ = stage.parent;
}

void StageTimer::add(const StageTimer& other, std::size_t from, std::size_t to) {
  for (const std::size_t child : other.stages_[from].children) {
    const Stage& theirs = other.stages_[child];
    const std::size_t ours = childOf(to, theirs.name);
    stages_[ours].calls += theirs.calls;
    stages_[ours].total += theirs.total;
    add(other, child, ours);
  }
}

void StageTimer::list(std::size_t parent, std::size_t depth, std::vector<StageTime>& times) const {
  using Seconds = std::chrono::duration<double>;
  for (const std::size_t child : stages_[parent].children) {
    const Stage& stage = stages_[child];
    Clock::duration own = stage.total;
    for (const std::size_t inner : stage.children) own -= stages_[inner].total;
    times.push_back(
        {std::string(stage.name), depth, stage.calls, Seconds(own).count(), Seconds(stage.total).count()});
    list(child, depth + 1, times);
  }
}

std::vector<StageTime> StageTimer::times() const {
  std::vector<StageTime> times;
  list(0, 0, times);
  return times;
}

}  // namespace credence
