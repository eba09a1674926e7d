#include "core/run/chains/columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text/display.h"
#include "core/trace/selection.h"

namespace credence::run {

OutputSelection OutputSelection::without(const model::Model& model, std::span<const std::string> exclude) {
  OutputSelection selection;
  selection.outputs_.assign(model.outputs().begin(), model.outputs().end());
  if (selection.size() == 0) {
    throw Error("there is nothing to sample: the program has no parameters and no generated quantities");
  }
  for (const std::string& pattern : exclude) {
    const auto matches = [&pattern](const model::Output& output) {
      return trace::matchesPattern(pattern, output.name);
    };
    if (std::ranges::none_of(model.outputs(), matches)) {
      throw Error(fmt::format(
          "cannot leave out `{}`: no parameter, transformed parameter or generated quantity has that name",
          printable(pattern)));
    }
    std::erase_if(selection.outputs_, matches);
  }
  if (selection.size() == 0) throw Error("every variable is left out, so there is nothing to save");
  return selection;
}

OutputSelection OutputSelection::parametersOnly() const {
  OutputSelection selection = *this;
  std::erase_if(selection.outputs_,
                [](const model::Output& output) { return output.role != model::Output::Role::Parameter; });
  return selection;
}

std::vector<formats::TraceColumn> OutputSelection::columns() const {
  std::vector<formats::TraceColumn> columns;
  columns.reserve(outputs_.size());
  for (const model::Output& output : outputs_) {
    columns.push_back(
        {output.name, output.isInteger ? array::DType::Int64 : array::DType::Float64, output.shape});
  }
  return columns;
}

std::size_t OutputSelection::size() const {
  std::size_t size = 0;
  for (const model::Output& output : outputs_) size += output.size;
  return size;
}

std::span<const double> OutputSelection::compact(std::span<double> draw) const {
  std::size_t size = 0;
  for (const model::Output& output : outputs_) {
    if (output.offset != size)
      std::ranges::copy(draw.subspan(output.offset, output.size), draw.data() + size);
    size += output.size;
  }
  return draw.first(size);
}

}  // namespace credence::run
