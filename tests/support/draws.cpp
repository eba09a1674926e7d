#include "tests/support/draws.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/trace/selection.h"

namespace credence::testing {

std::filesystem::path traceFixture(std::string_view name) {
  auto entries = listFolder(std::filesystem::path(CREDENCE_SOURCE_DIR) / "tests/data/traces" / name);
  std::erase_if(entries, [](const auto& entry) { return entry.filename() == "expected.json"; });
  return entries.at(0);
}

std::vector<double> drawsOf(const trace::Trace& trace, std::string_view variable, std::string_view group) {
  const trace::Group* holder = trace.find(group);
  const trace::Variable* found = holder != nullptr ? holder->find(variable) : nullptr;
  if (found == nullptr) throw Error("there is no " + std::string(group) + "/" + std::string(variable));
  return trace::readSeries(*found, {0, found->size()}, trace::selectDraws(*holder, {}));
}

std::vector<std::string> labelsOf(const trace::Group& group) {
  std::vector<std::string> labels;
  for (const trace::Variable& variable : group.variables) {
    for (std::size_t element = 0; element < variable.size(); ++element)
      labels.push_back(variable.label(element));
  }
  return labels;
}

bool sameValues(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(a, b,
                            [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

bool hasWarning(const trace::Trace& trace, std::string_view part) {
  return std::ranges::any_of(trace.warnings,
                             [&](const std::string& text) { return text.find(part) != std::string::npos; });
}

}  // namespace credence::testing
