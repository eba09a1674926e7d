#include "ui/trace/variable_panel.h"

#include <QLineEdit>
#include <QPainter>
#include <QTimer>
#include <QTreeView>

#include "core/base/timing.h"
#include "ui/common/widgets.h"
#include "ui/theme/icons.h"
#include "ui/trace/variable_model.h"

namespace credence::ui {
namespace {

constexpr int indent = 18;

class VariableTree : public QTreeView {
public:
  VariableTree() {
    setObjectName("variables");
    setAccessibleName(tr("Variables"));
    setHeaderHidden(true);
    setUniformRowHeights(true);
    setIndentation(indent);
    setSelectionMode(ExtendedSelection);
    setStyleSheet("QTreeView::item { padding: 4px 0; }");
  }

protected:
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
    const QRect row(0, option.rect.top(), viewport()->width(), option.rect.height());
    painter->save();
    const bool isSelected = selectionModel()->isSelected(index);
    if (isSelected || (hasFocus() && index == currentIndex())) {
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setPen(Qt::NoPen);
      painter->setBrush(isSelected ? theme().selection : theme().hover);
      painter->drawRoundedRect(row, 5, 5);
    }
    if (model()->hasChildren(index))
      icon(isExpanded(index) ? "down" : "right").paint(painter, 4, row.center().y() - 5, 12, 12);
    QRect area = row.adjusted(indent + (index.parent().isValid() ? gap + 2 : 2), 0, -gap, 0);
    const QString shape = fontMetrics().elidedText(index.data(Qt::AccessibleDescriptionRole).toString(),
                                                   Qt::ElideRight, area.width() / 2);
    painter->setPen(theme().muted);
    painter->drawText(area, Qt::AlignVCenter | Qt::AlignRight, shape);
    if (!shape.isEmpty()) area.setRight(area.right() - fontMetrics().horizontalAdvance(shape) - gap);
    painter->setPen(theme().text);
    painter->drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(index.data().toString(), Qt::ElideMiddle, area.width()));
    painter->restore();
  }
};

}  // namespace

VariablePanel::VariablePanel()
    : search_(new QLineEdit), model_(new VariableModel(this)), tree_(new VariableTree) {
  search_->setObjectName("filter");
  search_->setPlaceholderText(tr("Filter"));
  search_->setAccessibleName(tr("Filter quantities"));
  search_->setToolTip(tr("Any part of a label, such as theta[1,*]"));
  search_->setClearButtonEnabled(true);
  search_->addAction(icon("search"), QLineEdit::LeadingPosition);
  tree_->setModel(model_);
  QVBoxLayout* column = makeColumn(this, gap, gap);
  column->addWidget(search_);
  column->addWidget(tree_, 1);

  auto* typingPause = new QTimer(this);
  typingPause->setSingleShot(true);
  connect(typingPause, &QTimer::timeout, this, &VariablePanel::fillTree);
  connect(search_, &QLineEdit::textChanged, this, [this, typingPause] {
    // Where matching every label takes noticeable time, it waits for a pause in the typing.
    if (typingPause->interval() > 0) return typingPause->start();
    const Clock::time_point start = Clock::now();
    fillTree();
    if (secondsSince(start) > 0.05) typingPause->setInterval(250);
  });
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &VariablePanel::filterChanged);
}

void VariablePanel::startFiltering() {
  search_->setFocus();
  search_->selectAll();
}

void VariablePanel::setTrace(std::shared_ptr<const trace::Trace> trace) {
  trace_ = std::move(trace);
  fillTree();
}

QuantityFilter VariablePanel::filter() const {
  return model_->filterOf(tree_->selectionModel()->selectedIndexes());
}

void VariablePanel::fillTree() {
  if (!trace_ || !model_->show(trace_, search_->text())) return;
  tree_->setCurrentIndex(model_->index(0, 0));
  if (model_->rowCount() == 2 && !search_->text().isEmpty()) tree_->expand(model_->index(1, 0));
}

}  // namespace credence::ui
