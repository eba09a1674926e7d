#include "core/trace/approximation.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/numbers.h"
#include "core/base/text/display.h"

namespace credence::trace {

std::string Approximation::describe() const {
  if (isMode()) return "the mode";
  if (method == "laplace") return "the Laplace approximation";
  return fmt::format("the {} approximation", method == "pathfinder" ? "Pathfinder" : printable(method));
}

std::map<std::string, std::string> Approximation::attributes() const {
  std::map<std::string, std::string> all{{std::string(approximationAttribute), method}};
  if (!std::isnan(paretoK)) all["approximation_pareto_k"] = formatExact(paretoK);
  if (!std::isnan(efficiency)) all["approximation_efficiency"] = formatExact(efficiency);
  if (modes > 1) all["approximation_modes"] = std::to_string(modes);
  if (!isConverged) all.emplace("approximation_converged", "0");
  return all;
}

std::optional<Approximation> approximationOf(const Trace& trace) {
  const auto method = trace.attributes.find(approximationAttribute);
  if (method == trace.attributes.end()) return std::nullopt;
  const auto number = [&](std::string_view name, double usual) {
    const auto found = trace.attributes.find(name);
    return found == trace.attributes.end() ? usual : parseDouble(found->second).value_or(usual);
  };
  return Approximation{
      method->second, number("approximation_pareto_k", NAN), number("approximation_efficiency", NAN),
      static_cast<std::size_t>(std::fmin(std::fmax(number("approximation_modes", 1), 1), 1e6)),
      number("approximation_converged", 1) != 0};
}

}  // namespace credence::trace
