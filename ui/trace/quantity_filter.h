#pragma once

#include <QStringList>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ui/trace/plots/plot_request.h"

namespace credence::ui {

/// A variable's name and a position in it. Unlike a Quantity, it holds from one snapshot to the next.
using Element = std::pair<std::string, std::size_t>;

/// Which quantities the user wants to see.
class QuantityFilter {
public:
  struct Sample {
    std::vector<Quantity> quantities{};
    bool hasMore = false;
  };

  QuantityFilter() = default;
  /// `text` may occur anywhere in a label, in any case, and may hold `*` and `?`. With no `variables` and no
  /// `elements`, all are looked at.
  QuantityFilter(const QString& text, const QStringList& variables,
                 const std::vector<Element>& elements = {});

  /// Whether the text, up to any index in it, fits the name.
  [[nodiscard]] bool offers(const std::string& variable) const;
  [[nodiscard]] bool accepts(const std::string& variable, std::size_t element,
                             const std::string& label) const;
  /// Whether the user has named variables or elements.
  [[nodiscard]] bool namesQuantities() const { return !variables_.empty() || !elements_.empty(); }
  [[nodiscard]] bool acceptsAll() const { return labelPattern_.empty() && !namesQuantities(); }

  /// The first `most` accepted elements of a variable.
  [[nodiscard]] std::vector<std::size_t> elementsOf(const trace::Variable& variable, std::size_t most) const;
  /// Up to `most` accepted quantities in the group's order. Variables take turns, so that a long one does not
  /// crowd out the rest.
  [[nodiscard]] Sample sample(const trace::Group& group, std::size_t most,
                              const std::function<bool(const trace::Variable&)>& suits = {}) const;
  /// The same choice as patterns for a trace::Selection. Throws Error if it is empty.
  [[nodiscard]] std::vector<std::string> patternsIn(const trace::Group& group) const;

private:
  std::string labelPattern_;
  std::string namePattern_;
  std::set<std::string> variables_;
  std::map<std::string, std::set<std::size_t>> elements_;
};

}  // namespace credence::ui
