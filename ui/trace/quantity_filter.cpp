#include "ui/trace/quantity_filter.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/trace/selection.h"

namespace credence::ui {
namespace {

std::string patternOf(const QString& text) {
  return text.isEmpty() ? std::string() : '*' + toLowerAscii(text.toStdString()) + '*';
}

bool fits(const std::string& pattern, const std::string& text) {
  return pattern.empty() || trace::matchesPattern(pattern, toLowerAscii(text));
}

}  // namespace

QuantityFilter::QuantityFilter(const QString& text, const QStringList& variables)
    : labelPattern_(patternOf(text.trimmed())), namePattern_(patternOf(text.trimmed().section('[', 0, 0))) {
  for (const QString& variable : variables) variables_.insert(variable.toStdString());
}

bool QuantityFilter::offers(const std::string& variable) const {
  return fits(namePattern_, variable);
}

bool QuantityFilter::includes(const std::string& variable) const {
  return variables_.empty() || variables_.contains(variable);
}

bool QuantityFilter::accepts(const std::string& variable, const std::string& label) const {
  return includes(variable) && fits(labelPattern_, label);
}

std::vector<Quantity> QuantityFilter::sample(const trace::Group& group, std::size_t most) const {
  std::vector<std::pair<std::size_t, Quantity>> byTurn;
  for (std::size_t index = 0; index < group.variables.size(); ++index) {
    const trace::Variable& variable = group.variables[index];
    const std::size_t size = includes(variable.name) ? variable.size() : 0;
    for (std::size_t element = 0, turn = 0; element < size && turn < most; ++element) {
      if (fits(labelPattern_, variable.label(element))) byTurn.emplace_back(turn++, Quantity{index, element});
    }
  }
  std::ranges::sort(byTurn);
  std::vector<Quantity> chosen;
  for (std::size_t i = 0; i < std::min(most, byTurn.size()); ++i) chosen.push_back(byTurn[i].second);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace credence::ui
