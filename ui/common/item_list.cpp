#include "ui/common/item_list.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

class ItemDelegate : public QStyledItemDelegate {
public:
  explicit ItemDelegate(ItemListModel* model) : QStyledItemDelegate(model), model_(model) {}

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& /*index*/) const override {
    return {iconSide, option.fontMetrics.height() + 10};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Item& item = model_->item(index);
    painter->save();
    if (item.isHeading()) {
      paintHeading(*painter, option, item);
    } else {
      paintBackground(*painter, option);
      paintEntry(*painter, option, item);
    }
    painter->restore();
  }

private:
  static void paintHeading(QPainter& painter, const QStyleOptionViewItem& option, const Item& item) {
    QFont font = option.font;
    font.setWeight(QFont::DemiBold);
    painter.setFont(font);
    painter.setPen(theme().muted);
    painter.drawText(option.rect.adjusted(gap, 0, 0, -2), Qt::AlignBottom, item.title);
  }

  static void paintBackground(QPainter& painter, const QStyleOptionViewItem& option) {
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    if (!selected && !option.state.testAnyFlags(QStyle::State_MouseOver | QStyle::State_HasFocus)) return;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(selected ? theme().selection : theme().hover);
    painter.drawRoundedRect(option.rect, 5, 5);
  }

  static void paintEntry(QPainter& painter, const QStyleOptionViewItem& option, const Item& item) {
    QRect area = option.rect.adjusted(gap, 0, -gap, 0);
    if (!item.iconName.isEmpty()) {
      icon(item.iconName, item.tone)
          .paint(&painter, area.left(), area.center().y() + 1 - iconSide / 2, iconSide, iconSide);
      area.setLeft(area.left() + iconSide + gap);
    }
    const QFontMetrics& metrics = option.fontMetrics;
    const int spare = area.width() - metrics.horizontalAdvance(item.title) - gap;
    QString detail = metrics.elidedText(item.detail, Qt::ElideRight, std::max(spare, area.width() / 3));
    if (item.detailYields && metrics.horizontalAdvance(detail) > spare) detail.clear();
    painter.setPen(theme().muted);
    painter.drawText(area, Qt::AlignVCenter | Qt::AlignRight, detail);
    if (!detail.isEmpty()) area.setRight(area.right() - metrics.horizontalAdvance(detail) - gap + 2);
    painter.setPen(theme().text);
    painter.drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                     metrics.elidedText(item.title, Qt::ElideMiddle, area.width()));
  }

  const ItemListModel* model_;
};

}  // namespace

void ItemListModel::setItems(std::vector<Item> items) {
  if (items == items_) return;
  const auto sameLine = [](const Item& a, const Item& b) { return a.key == b.key; };
  const auto [oldBegin, newBegin] =
      std::mismatch(items_.begin(), items_.end(), items.begin(), items.end(), sameLine);
  const auto [oldEnd, newEnd] = std::mismatch(items_.rbegin(), std::make_reverse_iterator(oldBegin),
                                              items.rbegin(), std::make_reverse_iterator(newBegin), sameLine);
  const auto first = static_cast<int>(oldBegin - items_.begin());
  const auto removed = static_cast<int>(oldEnd.base() - oldBegin);
  const auto added = static_cast<int>(newEnd.base() - newBegin);

  if (removed > 0) {
    beginRemoveRows({}, first, first + removed - 1);
    items_.erase(oldBegin, oldEnd.base());
    endRemoveRows();
  }
  if (added > 0) {
    beginInsertRows({}, first, first + added - 1);
    items_.insert(items_.begin() + first, newBegin, newEnd.base());
    endInsertRows();
  }
  items_ = std::move(items);
  if (!items_.empty()) emit dataChanged(index(0), index(rowCount() - 1));
}

const Item& ItemListModel::item(const QModelIndex& index) const {
  return items_[static_cast<std::size_t>(index.row())];
}

QModelIndex ItemListModel::indexOf(const QString& key) const {
  const auto found = std::ranges::find(items_, key, &Item::key);
  return key.isEmpty() || found == items_.end() ? QModelIndex()
                                                : index(static_cast<int>(found - items_.begin()));
}

int ItemListModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(items_.size());
}

QVariant ItemListModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  switch (role) {
    case Qt::DisplayRole:
      return item(index).title;
    case Qt::AccessibleDescriptionRole:
      return item(index).detail;
    case Qt::ToolTipRole:
      return plainToolTip(item(index).toolTip);
    default:
      return {};
  }
}

Qt::ItemFlags ItemListModel::flags(const QModelIndex& index) const {
  return index.isValid() && item(index).isHeading() ? Qt::NoItemFlags : QAbstractListModel::flags(index);
}

ItemList::ItemList(const char* name, QString emptyText)
    : model_(new ItemListModel(this)), emptyText_(std::move(emptyText)) {
  setObjectName(name);
  setModel(model_);
  setItemDelegate(new ItemDelegate(model_));
  setUniformItemSizes(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setAttribute(Qt::WA_Hover);
  connect(this, &QListView::clicked, this, &ItemList::choose);
}

void ItemList::select(const QString& key) {
  const QModelIndex index = model_->indexOf(key);
  if (index.isValid()) {
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect);
  } else {
    selectionModel()->clear();
  }
}

QStringList ItemList::selectedKeys() const {
  QStringList keys;
  for (const QModelIndex& index : selectedIndexes()) keys << model_->item(index).key;
  return keys;
}

void ItemList::choose(const QModelIndex& index) {
  if (!index.isValid() || model_->item(index).isHeading()) return;
  // A copy, since a receiver may replace the items.
  const QString key = model_->item(index).key;
  emit chosen(key);
}

void ItemList::paintEvent(QPaintEvent* event) {
  QListView::paintEvent(event);
  if (model_->rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(theme().muted);
  painter.drawText(viewport()->rect().adjusted(gap, gap / 2, -gap, 0), Qt::TextWordWrap, emptyText_);
}

void ItemList::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
    choose(currentIndex());
  } else {
    QListView::keyPressEvent(event);
  }
}

void ItemList::contextMenuEvent(QContextMenuEvent* event) {
  const bool byMouse = event->reason() == QContextMenuEvent::Mouse;
  const QModelIndex index = byMouse ? indexAt(event->pos()) : currentIndex();
  if (!index.isValid() || model_->item(index).isHeading()) return;
  emit menuRequested(model_->item(index).key,
                     byMouse ? event->globalPos() : viewport()->mapToGlobal(visualRect(index).center()));
}

}  // namespace credence::ui
