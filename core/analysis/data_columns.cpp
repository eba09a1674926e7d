#include "core/analysis/data_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/run/binding/data_block.h"
#include "core/stats/histograms.h"
#include "core/stats/ordering.h"

namespace credence::analysis {
namespace {

std::vector<std::string> labelsAt(const run::Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found != labels.end() ? found->second : std::vector<std::string>();
}

std::vector<run::DataVariable> variablesOf(const run::Inputs& inputs) {
  if (inputs.program) return run::describeDataBlock(*inputs.program);
  std::vector<run::DataVariable> variables;
  for (const auto& [name, value] : inputs.data) variables.push_back({.name = name});
  return variables;
}

/// The axis of the observed variable that a variable's first one runs along: the only one of its size, or
/// else the only one that is declared alike.
std::optional<std::size_t> axisAlong(std::span<const std::size_t> shape,
                                     std::span<const run::DeclaredAxis> declared,
                                     const run::DataVariable& variable, std::size_t size) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == size) axes.push_back(axis);
  }
  if (axes.size() > 1 && declared.size() == shape.size() && !variable.axes.empty())
    std::erase_if(axes, [&](std::size_t axis) { return declared[axis].key != variable.axes.front().key; });
  return axes.size() == 1 ? std::optional(axes.front()) : std::nullopt;
}

}  // namespace

std::vector<DataGroup> groupsOf(const DataColumn& column) {
  constexpr std::size_t mostFractions = 12;
  std::map<double, std::vector<std::size_t>> byValue;
  std::vector<double> known;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    if (std::isfinite(column.values[i])) byValue[known.emplace_back(column.values[i])].push_back(i);
  }
  std::vector<DataGroup> groups;
  if (byValue.size() <= mostFractions || stats::areWhole(known)) {
    for (auto& [value, positions] : byValue) {
      const bool isLabelled = value >= 1 && value <= static_cast<double>(column.labels.size());
      groups.push_back(
          {isLabelled ? column.labels[static_cast<std::size_t>(value) - 1]
                      : fmt::format("{} = {:.{}g}", column.name, value, value == std::floor(value) ? 15 : 4),
           std::move(positions)});
    }
    return groups;
  }
  stats::Sorter sorter;
  const std::span<const stats::Ranked> sorted = sorter(known);
  auto next = byValue.begin();
  for (const double share : {0.25, 0.5, 0.75, 1.0}) {
    const auto end = byValue.upper_bound(stats::quantile(sorted, share));
    if (next == end) continue;
    DataGroup& group = groups.emplace_back(
        DataGroup{fmt::format("{} from {:.4g} to {:.4g}", column.name, next->first, std::prev(end)->first)});
    for (; next != end; ++next)
      group.positions.insert(group.positions.end(), next->second.begin(), next->second.end());
  }
  return groups;
}

DataColumns::DataColumns(const run::Inputs& inputs, const stats::Replicated& replicated) {
  for (const stats::Observation& observation : replicated.observations)
    elements_.push_back(observation.element);
  const std::vector<trace::Dimension>& dimensions = replicated.simulated.dimensions;
  const std::vector<std::size_t> shape = replicated.simulated.shape();
  const auto along = [&](std::size_t axis) {
    const auto later = std::span(shape).subspan(axis + 1);
    return Entry{.inner = std::reduce(later.begin(), later.end(), std::size_t{1}, std::multiplies()),
                 .count = shape[axis]};
  };
  const std::vector<run::DataVariable> variables = variablesOf(inputs);
  const auto own = std::ranges::find(variables, replicated.name, &run::DataVariable::name);
  const std::vector<run::DeclaredAxis> declared =
      own != variables.end() ? own->axes : std::vector<run::DeclaredAxis>();

  for (const run::DataVariable& variable : variables) {
    const auto found = inputs.data.find(variable.name);
    if (found == inputs.data.end() || found->second.shape.empty() || variable.name == replicated.name)
      continue;
    const array::DataArray& data = found->second;
    const auto axis = axisAlong(shape, declared, variable, data.shape.front());
    if (data.shape != shape && (!axis || data.shape.size() > 2)) continue;
    Entry entry = data.shape == shape ? Entry{.count = data.values.size()} : along(*axis);
    entry.data = &data;
    entry.labels = labelsAt(inputs.labels, variable.name);
    for (const run::DeclaredAxis& target : variable.indexes) {
      if (entry.labels.empty()) entry.labels = labelsAt(inputs.labels, target.key);
    }
    if (data.shape == shape || data.shape.size() == 1) {
      entry.names = {variable.name};
      entries_.push_back(std::move(entry));
      continue;
    }
    const auto labels = labelsAt(inputs.labels, variable.axes.size() == 2 ? variable.axes[1].key : "");
    for (; entry.column < data.shape[1]; ++entry.column) {
      entry.names = {fmt::format("{}[,{}]", variable.name, entry.column + 1)};
      if (labels.size() == data.shape[1]) {
        const std::string& label = labels[entry.column];
        entry.names = {fmt::format("{}[,{}]", variable.name, label), entry.names.front(), label};
      }
      entries_.push_back(entry);
    }
  }
  for (std::size_t axis = 0; axis < std::min<std::size_t>(shape.size(), 2); ++axis) {
    Entry& index = entries_.emplace_back(along(axis));
    index.names = {axis == 0 ? "row" : "column"};
    index.labels = dimensions[axis].labels;
  }
}

double DataColumns::Entry::at(std::size_t element) const {
  const std::size_t index = element / inner % count;
  return data == nullptr ? static_cast<double>(index + 1)
                         : data->values[index * (data->values.size() / count) + column];
}

DataColumn DataColumns::read(const Entry& entry) const {
  DataColumn column{.name = entry.names.back(), .labels = entry.labels};
  for (const std::size_t element : elements_) column.values.push_back(entry.at(element));
  return column;
}

std::vector<std::string> DataColumns::names() const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    const auto differ = [&](std::size_t a, std::size_t b) { return entry.at(a) != entry.at(b); };
    if (std::ranges::adjacent_find(elements_, differ) != elements_.end() &&
        std::ranges::count(names, entry.names.front()) == 0)
      names.push_back(entry.names.front());
  }
  return names;
}

std::optional<DataColumn> DataColumns::find(std::string_view name) const {
  std::string plain(name);
  if (const std::size_t bracket = plain.find('['); bracket != std::string::npos) {
    const std::size_t index = std::min(plain.find_first_not_of(":, ", bracket + 1), plain.size());
    plain.replace(bracket, index - bracket, "[,");
  }
  // A variable's name comes before a column's label.
  for (const Entry& entry : entries_) {
    if (entry.names.front() == plain) return read(entry);
  }
  for (const Entry& entry : entries_) {
    if (std::ranges::count(entry.names, plain) + std::ranges::count(entry.names, name) > 0)
      return read(entry);
  }
  return std::nullopt;
}

}  // namespace credence::analysis
