#include "ui/trace/variable_panel.h"

#include <QLineEdit>
#include <QShortcut>

#include "ui/common/item_list.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

/// No variable has this name.
constexpr auto everything = "\n";

}  // namespace

VariablePanel::VariablePanel() : search_(new QLineEdit), list_(new ItemList("variables", {})) {
  setProperty("role", "surface");
  setMinimumWidth(150);
  search_->setObjectName("filter");
  search_->setPlaceholderText(tr("Filter"));
  search_->setAccessibleName(tr("Filter quantities"));
  search_->setToolTip(tr("Any part of a label, such as theta[1,*]"));
  search_->setClearButtonEnabled(true);
  search_->addAction(icon("search"), QLineEdit::LeadingPosition);
  list_->setAccessibleName(tr("Variables"));
  list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  QVBoxLayout* column = makeColumn(this, gap, gap);
  column->addWidget(search_);
  column->addWidget(list_, 1);

  new QShortcut(QKeySequence::Find, this, [this] {
    search_->setFocus();
    search_->selectAll();
  });
  connect(search_, &QLineEdit::textChanged, this, [this] {
    list_->select(everything);
    fillList();
    emit filterChanged();
  });
  connect(list_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &VariablePanel::filterChanged);
}

void VariablePanel::setTrace(std::shared_ptr<const trace::Trace> trace) {
  const bool isFirst = !trace_;
  trace_ = std::move(trace);
  fillList();
  if (isFirst) list_->select(everything);
}

QuantityFilter VariablePanel::filter() const {
  const QStringList chosen = list_->selectedKeys();
  return {search_->text(), chosen.contains(everything) ? QStringList() : chosen};
}

void VariablePanel::fillList() {
  if (!trace_) return;
  const QuantityFilter byText(search_->text(), {});
  std::vector<Item> items{
      {.key = everything, .title = search_->text().isEmpty() ? tr("All variables") : tr("All matches")}};
  for (const trace::Variable& variable : trace_->posterior().variables) {
    if (!byText.offers(variable.name)) continue;
    const QString name = fromUtf8(variable.name);
    items.push_back({.key = name, .title = name, .detail = formatShape(variable.shape()), .toolTip = name});
  }
  list_->setItems(std::move(items));
}

}  // namespace credence::ui
