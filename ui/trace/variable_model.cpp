#include "ui/trace/variable_model.h"

#include <algorithm>

#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// A tree lays out every row of an open branch. The filter reaches the rest.
constexpr std::size_t mostElements = 100'000;

}  // namespace

bool VariableModel::show(std::shared_ptr<const trace::Trace> trace, const QString& text) {
  const std::vector<trace::Variable>& variables = trace->posterior().variables;
  const auto same = [](const trace::Variable& a, const trace::Variable& b) {
    return a.name == b.name && a.dimensions == b.dimensions;
  };
  const bool isKept =
      trace_ && text == text_ && std::ranges::equal(variables, trace_->posterior().variables, same);
  if (!isKept) beginResetModel();
  trace_ = std::move(trace);
  if (isKept) return false;
  text_ = text;
  branches_.clear();
  const QuantityFilter filter(text, {});
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const trace::Variable& variable = variables[i];
    Branch branch{i, std::min(variable.size(), mostElements)};
    if (text.contains('[') || !filter.offers(variable.name)) {
      branch.matches = filter.elementsOf(variable, mostElements);
      branch.count = branch.matches.size();
      if (branch.count == 0) continue;
    }
    if (variable.dimensions.empty()) branch.count = 0;
    branches_.push_back(std::move(branch));
  }
  endResetModel();
  return true;
}

QuantityFilter VariableModel::filterOf(const QModelIndexList& selected) const {
  QStringList variables;
  std::vector<Element> elements;
  for (const QModelIndex& index : selected) {
    const Branch* branch = branchOf(index);
    if (branch == nullptr) return {text_, {}};
    const std::string& name = trace_->posterior().variables[branch->variable].name;
    if (index.parent().isValid()) {
      elements.emplace_back(name, elementOf(index));
    } else {
      variables << fromUtf8(name);
    }
  }
  return {text_, variables, elements};
}

// An element's id is the row of its variable, which is never 0.
QModelIndex VariableModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, static_cast<quintptr>(parent.isValid() ? parent.row() : 0));
}

QModelIndex VariableModel::parent(const QModelIndex& child) const {
  return child.internalId() == 0 ? QModelIndex() : createIndex(static_cast<int>(child.internalId()), 0);
}

int VariableModel::rowCount(const QModelIndex& parent) const {
  if (!parent.isValid()) return trace_ ? static_cast<int>(branches_.size()) + 1 : 0;
  return parent.internalId() == 0 && parent.row() > 0 ? static_cast<int>(branchOf(parent)->count) : 0;
}

const VariableModel::Branch* VariableModel::branchOf(const QModelIndex& index) const {
  const std::size_t row = index.internalId() > 0 ? index.internalId() : static_cast<std::size_t>(index.row());
  return row == 0 ? nullptr : &branches_[row - 1];
}

std::size_t VariableModel::elementOf(const QModelIndex& child) const {
  const std::vector<std::size_t>& matches = branchOf(child)->matches;
  const auto row = static_cast<std::size_t>(child.row());
  return matches.empty() ? row : matches[row];
}

QVariant VariableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Branch* branch = branchOf(index);
  if (branch == nullptr) {
    if (role != Qt::DisplayRole) return {};
    return text_.isEmpty() ? tr("All variables") : tr("All matches");
  }
  const trace::Variable& variable = trace_->posterior().variables[branch->variable];
  const bool isElement = index.internalId() > 0;
  if (role == Qt::AccessibleDescriptionRole) return isElement ? QString() : formatShape(variable.shape());
  if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
  const QString name = fromUtf8(isElement ? variable.label(elementOf(index)) : variable.name);
  return role == Qt::DisplayRole ? name : plainToolTip(name + ": " + fromUtf8(array::name(variable.dtype)));
}

}  // namespace credence::ui
