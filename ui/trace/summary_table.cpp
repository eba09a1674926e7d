#include "ui/trace/summary_table.h"

#include <QEvent>
#include <QHeaderView>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTableView>
#include <algorithm>

#include "ui/common/widgets.h"
#include "ui/theme/icons.h"
#include "ui/trace/summary_model.h"

namespace credence::ui {
namespace {

constexpr int padding = 7;
constexpr int widestLabel = 260;

/// Figures are set in the code font, whose digits line up and keep still while they change.
class FigureDelegate : public QStyledItemDelegate {
public:
  explicit FigureDelegate(QObject* parent) : QStyledItemDelegate(parent) {
    digits_.setPointSizeF(0.95 * digits_.pointSizeF());
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QFontMetrics metrics(index.column() == 0 ? option.font : digits_);
    return {std::min(widestLabel, metrics.horizontalAdvance(index.data().toString()) + 2 * padding +
                                      (index.column() == 0 ? gap + 2 : 2)),
            metrics.height()};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    painter->save();
    if (option.state.testFlag(QStyle::State_Selected)) painter->fillRect(option.rect, theme().selection);
    const bool isLabel = index.column() == 0;
    const bool doubtful = index.data(SummaryModel::doubtfulRole).toBool();
    QFont font = isLabel ? option.font : digits_;
    font.setBold(doubtful);
    painter->setFont(font);
    const QRect area = option.rect.adjusted(isLabel ? margin : 0, 0, isLabel ? 0 : -padding, 0);
    const QString text =
        painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideRight, area.width());
    if (doubtful) {
      QRect pill = option.rect.adjusted(0, 2, -2, -2);
      pill.setLeft(area.right() - painter->fontMetrics().horizontalAdvance(text) - padding + 3);
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setPen(Qt::NoPen);
      painter->setBrush(washOf(theme().warning));
      painter->drawRoundedRect(pill, 4, 4);
    }
    painter->setPen(doubtful ? theme().warning : theme().text);
    painter->drawText(area, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine, text);
    painter->restore();
  }

private:
  QFont digits_ = codeFont();
};

/// Titles line up with their figures, which the style's room for a sort arrow would prevent.
class Header : public QHeaderView {
public:
  Header() : QHeaderView(Qt::Horizontal) {
    setSectionsClickable(true);
    setSectionResizeMode(Fixed);
    setSortIndicator(0, Qt::AscendingOrder);
  }

protected:
  void paintSection(QPainter* painter, const QRect& rect, int column) const override {
    constexpr int arrowSide = 11;
    const bool isSorted =
        sortIndicatorSection() == column && (column > 0 || sortIndicatorOrder() == Qt::DescendingOrder);
    painter->fillRect(rect, theme().surface);
    painter->fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme().border);
    QFont strong = font();
    strong.setWeight(QFont::DemiBold);
    painter->setFont(strong);
    painter->setPen(isSorted ? theme().text : theme().muted);
    QRect title;
    painter->drawText(rect.adjusted(column == 0 ? margin : 0, 0, -padding, 0),
                      model()->headerData(column, Qt::Horizontal, Qt::TextAlignmentRole).toInt(),
                      model()->headerData(column, Qt::Horizontal).toString(), &title);
    if (!isSorted) return;
    icon(sortIndicatorOrder() == Qt::AscendingOrder ? "up" : "down", Tone::Note)
        .paint(painter, column == 0 ? title.right() + 3 : title.left() - arrowSide - 2,
               rect.center().y() + 1 - arrowSide / 2, arrowSide, arrowSide);
  }
};

/// Shares the width among the columns, none narrower than what is in view.
class ColumnFitter : public QObject {
public:
  explicit ColumnFitter(QTableView* table) : QObject(table), table_(table) {
    const QAbstractItemModel* model = table->model();
    table->horizontalHeader()->setResizeContentsPrecision(0);
    table->viewport()->installEventFilter(this);
    connect(model, &QAbstractItemModel::modelReset, this, [this] {
      needed_.clear();
      fit();
    });
    connect(model, &QAbstractItemModel::dataChanged, this, &ColumnFitter::fit);
    connect(model, &QAbstractItemModel::layoutChanged, this, &ColumnFitter::fit);
    connect(table->verticalScrollBar(), &QScrollBar::valueChanged, this, &ColumnFitter::fit);
  }

  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::Resize) fit();
    return false;
  }

private:
  /// Columns only ever need more, so that they keep still while figures change.
  void fit() {
    QHeaderView* header = table_->horizontalHeader();
    needed_.resize(header->count());
    int spare = table_->viewport()->width() - gap;
    for (int column = 0; column < header->count(); ++column) {
      const int content = static_cast<QAbstractItemView*>(table_)->sizeHintForColumn(column);
      const QString title = table_->model()->headerData(column, Qt::Horizontal).toString();
      needed_[column] =
          std::max({needed_[column], content,
                    header->fontMetrics().horizontalAdvance(title) + 3 * padding + (column == 0 ? gap : 0)});
      spare -= needed_[column];
    }
    for (int column = 0; column < header->count(); ++column) {
      header->resizeSection(column, needed_[column] + std::max(0, spare) / header->count());
    }
  }

  QTableView* table_;
  QList<int> needed_;
};

}  // namespace

QTableView* makeSummaryTable(SummaryModel* model) {
  QTableView* table = makeTable(model, "summary");
  table->setAccessibleName(QObject::tr("Summary"));
  table->setItemDelegate(new FigureDelegate(table));
  table->setHorizontalHeader(new Header);
  table->setSortingEnabled(true);
  offerSorting(table, [table](int column) {
    const QHeaderView& header = *table->horizontalHeader();
    const bool turns =
        header.sortIndicatorSection() == column && header.sortIndicatorOrder() == Qt::AscendingOrder;
    table->sortByColumn(column, turns ? Qt::DescendingOrder : Qt::AscendingOrder);
  });
  new ColumnFitter(table);
  return table;
}

}  // namespace credence::ui
