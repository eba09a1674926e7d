#include "core/ops/op.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "core/base/error.h"
#include "core/ops/kernels/families.h"
#include "core/simd/lanes.h"

namespace credence::ops {

std::string Op::describe() const {
  std::string text;
  for (std::size_t i = 0; i < statics_.size(); ++i) {
    const StaticArgument& declared = definition_->statics[i];
    if (statics_[i] != declared.value)
      text += fmt::format("{}{}={}", text.empty() ? "<" : ", ", declared.name, statics_[i]);
  }
  return std::string(definition_->name) + text + (text.empty() ? "" : ">");
}

std::span<const OpDefinition> opDefinitions() {
  static const std::vector<OpDefinition> definitions = [] {
    std::vector<OpDefinition> all;
    addConstantOps(all);
    addArithmeticOps(all);
    addExponentialOps(all);
    addSpecialOps(all);
    addProbabilityOps(all);
    addExpansionOps(all);
    addScalarOnlyOps(all);
    addSeriesOps(all);
    addDensityOps(all);
    addFinitaryOps(all);
    addReductionOps(all);
    addLinearAlgebraOps(all);
    std::ranges::sort(all, {}, &OpDefinition::name);
    CREDENCE_ASSERT(std::ranges::adjacent_find(all, {}, &OpDefinition::name) == all.end());
    return all;
  }();
  return definitions;
}

const Op& op(std::string_view name, std::span<const StaticArgument> statics) {
  const auto definitions = opDefinitions();
  const auto definition = std::ranges::lower_bound(definitions, name, {}, &OpDefinition::name);
  if (definition == definitions.end() || definition->name != name)
    throw std::logic_error(fmt::format("internal error: no op is named {}", name));

  std::vector<std::int64_t> values;
  values.reserve(definition->statics.size());
  for (const StaticArgument& declared : definition->statics) values.push_back(declared.value);
  for (const StaticArgument& given : statics) {
    const auto declared = std::ranges::find(definition->statics, given.name, &StaticArgument::name);
    if (declared == definition->statics.end())
      throw std::logic_error(fmt::format("internal error: {} has no static argument {}", name, given.name));
    values[declared - definition->statics.begin()] = given.value;
  }

  static std::mutex mutex;
  static std::map<std::pair<const OpDefinition*, std::vector<std::int64_t>>, std::unique_ptr<Op>> interned;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Op>& instance = interned[{&*definition, values}];
  if (!instance) instance.reset(new Op(*definition, std::move(values)));
  return *instance;
}

}  // namespace credence::ops
