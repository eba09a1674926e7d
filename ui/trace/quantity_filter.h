#pragma once

#include <QStringList>
#include <set>
#include <string>
#include <vector>

#include "ui/plots/plot_kinds.h"

namespace credence::ui {

/// Which quantities the user wants to see.
class QuantityFilter {
public:
  QuantityFilter() = default;
  /// `text` may occur anywhere in a label, in any case, and may hold `*` and `?`. No `variables` means all.
  QuantityFilter(const QString& text, const QStringList& variables);

  /// Whether the text, up to any index in it, fits the name.
  [[nodiscard]] bool offers(const std::string& variable) const;
  [[nodiscard]] bool accepts(const std::string& variable, const std::string& label) const;

  /// Up to `most` accepted quantities in the group's order. Variables take turns, so that a long one does not
  /// crowd out the rest.
  [[nodiscard]] std::vector<Quantity> sample(const trace::Group& group, std::size_t most) const;

private:
  [[nodiscard]] bool includes(const std::string& variable) const;

  std::string labelPattern_;
  std::string namePattern_;
  std::set<std::string> variables_;
};

}  // namespace credence::ui
