#include "core/trace/trace.h"

#include <algorithm>

#include "core/base/error.h"

namespace credence::trace {

const Variable* Group::find(std::string_view variable) const {
  const auto found = std::ranges::find(variables, variable, &Variable::name);
  return found == variables.end() ? nullptr : &*found;
}

const Group* Trace::find(std::string_view group) const {
  const auto found = std::ranges::find(groups, group, &Group::name);
  return found == groups.end() ? nullptr : &*found;
}

const Group& Trace::posterior() const {
  const Group* group = find(posteriorGroup);
  if (group == nullptr) throw Error("the trace has no posterior group");
  return *group;
}

bool followsPosterior(const Trace& trace, const Group& group) {
  return group.hasDraws && !group.name.starts_with(warmupPrefix) &&
         group.name.find("prior") == std::string::npos && group.lengths == trace.posterior().lengths;
}

}  // namespace credence::trace
