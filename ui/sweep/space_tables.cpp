#include "ui/sweep/space_tables.h"

#include <QComboBox>
#include <QCompleter>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTimer>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/sweep/domain_look.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

using sweep::Json;
using sweep::SpaceRow;

constexpr int nameColumn = 0;
constexpr int kindColumn = 1;
constexpr int valuesColumn = 2;

constexpr int pictureHeight = 9;
constexpr int arrowRoom = 20;

class SpaceDelegate : public QStyledItemDelegate {
public:
  explicit SpaceDelegate(SpaceTable* table) : QStyledItemDelegate(table), table_(table) {}

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                        const QModelIndex& index) const override {
    if (index.column() == kindColumn) return makeKindList(parent);
    auto* field = new QLineEdit(parent);
    if (index.column() == valuesColumn) {
      field->setPlaceholderText(hintFor(index.siblingAtColumn(kindColumn).data().toString()));
      return field;
    }
    QStringList names;
    for (const SpaceRow& offer : table_->unusedOffers()) names << fromUtf8(offer.name);
    field->setCompleter(new QCompleter(names, field));
    field->completer()->setFilterMode(Qt::MatchContains);
    return field;
  }

  void setEditorData(QWidget* editor, const QModelIndex& index) const override {
    if (index.column() != kindColumn) return QStyledItemDelegate::setEditorData(editor, index);
    auto* list = static_cast<QComboBox*>(editor);
    list->setCurrentIndex(list->findData(index.data()));
  }

  void setModelData(QWidget* editor, QAbstractItemModel* model, const QModelIndex& index) const override {
    if (index.column() != kindColumn) return QStyledItemDelegate::setModelData(editor, model, index);
    model->setData(index, static_cast<QComboBox*>(editor)->currentData());
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    const QString text = std::exchange(cell.text, {});
    table_->style()->drawControl(QStyle::CE_ItemViewItem, &cell, painter, table_);
    painter->setPen(index.data().toString().isEmpty() ? theme().faint : theme().text);
    painter->drawText(textArea(option.rect, index), wrapping, text);
    const QRect inner = option.rect.adjusted(gap, 0, -gap, -gap / 2);
    if (index.column() == kindColumn) {
      icon("down").paint(
          painter, QRect(option.rect.right() - arrowRoom, option.rect.top() + gap / 2, iconSide, iconSide));
    } else if (index.column() == valuesColumn) {
      const SpaceRow row{{},
                         index.siblingAtColumn(kindColumn).data().toString().toStdString(),
                         index.data().toString().toStdString()};
      QColor colour = theme().accent;
      colour.setAlphaF(0.55F);
      paintDomain(
          *painter,
          QRect(inner.left(), inner.bottom() - pictureHeight, std::min(inner.width(), 96), pictureHeight),
          row, colour);
    }
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyleOptionViewItem cell = option;
    initStyleOption(&cell, index);
    const int width = table_->columnWidth(index.column());
    const int text =
        option.fontMetrics.boundingRect(textArea({0, 0, width, 10'000}, index), wrapping, cell.text).height();
    return {width, text + gap + (index.column() == valuesColumn ? pictureHeight + gap / 2 : 0)};
  }

protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    if (index.column() == kindColumn) option->text = wordsFor(option->text);
    // A path may break after a slash.
    if (index.column() == nameColumn) option->text.replace('/', QStringLiteral("/\u200b"));
    if (!option->text.isEmpty()) return;
    option->features |= QStyleOptionViewItem::HasDisplay;
    option->text = index.column() == nameColumn
                       ? tr("name")
                       : hintFor(index.siblingAtColumn(kindColumn).data().toString());
  }

private:
  static constexpr int wrapping = Qt::AlignLeft | Qt::AlignTop | Qt::TextWordWrap;

  static QRect textArea(const QRect& cell, const QModelIndex& index) {
    const int left = index.data(Qt::DecorationRole).isValid() ? iconSide + 2 * gap : gap;
    return cell.adjusted(left, gap / 2, index.column() == kindColumn ? -arrowRoom : -gap / 2, 0);
  }

  QWidget* makeKindList(QWidget* parent) const {
    QComboBox* list = makeComboBox();
    list->setParent(parent);
    for (const QString& kind : rowKinds()) list->addItem(wordsFor(kind), kind);
    list->view()->setMinimumWidth(list->view()->sizeHintForColumn(0) + 2 * margin);
    list->setMaxVisibleItems(list->count());
    connect(list, &QComboBox::activated, table_,
            [table = table_, list] { emit table->itemDelegate()->commitData(list); });
    return list;
  }

  SpaceTable* table_;
};

bool isWithin(const QString& path, const QString& outer) {
  return (path + '/').startsWith(outer + '/');
}

}  // namespace

RowTable::RowTable(const char* name) {
  setObjectName(name);
  setShowGrid(false);
  setWordWrap(false);
  setAlternatingRowColors(true);
  setTabKeyNavigation(false);
  setSelectionMode(SingleSelection);
  setEditTriggers(DoubleClicked | SelectedClicked | EditKeyPressed | AnyKeyPressed);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 12);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  horizontalHeader()->setStretchLastSection(true);
  connect(this, &QTableWidget::itemChanged, this, &RowTable::edited);
  connect(horizontalScrollBar(), &QScrollBar::rangeChanged, this, &RowTable::fitHeight);
}

void RowTable::removeCurrentRow() {
  if (rowCount() == 0) return;
  removeRow(currentRow() >= 0 ? currentRow() : rowCount() - 1);
  fitHeight();
  emit edited();
}

void RowTable::markProblem(int row, int column, const QString& message) {
  const QSignalBlocker notAnEdit(this);
  for (int i = 0; i < rowCount() * columnCount(); ++i) {
    QTableWidgetItem* cell = item(i / columnCount(), i % columnCount());
    const bool isWrong = cell->row() == row && cell->column() == column;
    // A change would make an open editor load the cell's text again.
    if (!isWrong && cell->toolTip().isEmpty()) continue;
    if (state() == EditingState && cell == currentItem()) continue;
    cell->setData(Qt::DecorationRole, isWrong ? QVariant(icon("error", Tone::Error)) : QVariant());
    cell->setToolTip(isWrong ? plainToolTip(message) : QString());
  }
}

void RowTable::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Delete) {
    removeCurrentRow();
  } else {
    QTableWidget::keyPressEvent(event);
  }
}

void RowTable::put(int row, int column, const QString& text) {
  const QSignalBlocker notAnEdit(this);
  setItem(row, column, new QTableWidgetItem(text));
}

std::string RowTable::textAt(int row, int column) const {
  return item(row, column)->text().trimmed().toStdString();
}

void RowTable::fitHeight() {
  const int bar = horizontalScrollBar()->maximum() > 0 ? horizontalScrollBar()->sizeHint().height() : 0;
  setFixedHeight(
      rowCount() == 0 ? 0 : horizontalHeader()->sizeHint().height() + verticalHeader()->length() + bar + 2);
}

SpaceTable::SpaceTable() : RowTable("space") {
  setAccessibleName(tr("Search space"));
  setColumnCount(3);
  setHorizontalHeaderLabels({tr("Name"), tr("Kind"), tr("Bounds or values")});
  setColumnWidth(nameColumn, fontMetrics().horizontalAdvance("target_accept") + 3 * gap);
  setColumnWidth(kindColumn, fontMetrics().horizontalAdvance(tr("whole numbers")) + 2 * gap + arrowRoom);
  setItemDelegate(new SpaceDelegate(this));
  connect(horizontalHeader(), &QHeaderView::sectionResized, this, &SpaceTable::fitRows, Qt::QueuedConnection);
  connect(this, &RowTable::edited, this, &SpaceTable::fitRows);
  connect(this, &QTableWidget::clicked, this, [this](const QModelIndex& index) {
    if (index.column() != kindColumn) return;
    if (state() != EditingState) edit(index);
    if (auto* list = qobject_cast<QComboBox*>(focusWidget())) list->showPopup();
  });
}

void SpaceTable::fitRows() {
  resizeRowsToContents();
  fitHeight();
}

void SpaceTable::resizeEvent(QResizeEvent* event) {
  RowTable::resizeEvent(event);
  QTimer::singleShot(0, this, &SpaceTable::fitRows);
}

void SpaceTable::append(const SpaceRow& row) {
  const int position = rowCount();
  insertRow(position);
  put(position, nameColumn, fromUtf8(row.name));
  put(position, kindColumn, fromUtf8(row.kind));
  put(position, valuesColumn, fromUtf8(row.values));
  resizeRowToContents(position);
}

void SpaceTable::setRows(const std::vector<SpaceRow>& rows) {
  setRowCount(0);
  for (const SpaceRow& row : rows) append(row);
  fitHeight();
}

std::vector<SpaceRow> SpaceTable::rows() const {
  std::vector<SpaceRow> all;
  for (int row = 0; row < rowCount(); ++row) {
    all.push_back({textAt(row, nameColumn), textAt(row, kindColumn), textAt(row, valuesColumn)});
  }
  return all;
}

void SpaceTable::add(const SpaceRow& row) {
  append(row);
  fitHeight();
  emit edited();
  setFocus();
  setCurrentCell(rowCount() - 1, row.name.empty() ? nameColumn : valuesColumn);
  if (row.name.empty() || row.values.empty()) edit(currentIndex());
}

std::vector<SpaceRow> SpaceTable::unusedOffers() const {
  std::vector<SpaceRow> unused;
  std::vector<SpaceRow> seen = rows();
  for (const SpaceRow& offer : offers_) {
    if (std::ranges::find(seen, offer.name, &SpaceRow::name) != seen.end()) continue;
    seen.push_back(offer);
    unused.push_back(offer);
  }
  return unused;
}

void SpaceTable::showProblem(const QString& path, const QString& message) {
  for (int row = rowCount() - 1; row >= 0 && path.startsWith("space/"); --row) {
    const QString place = "space/" + fromUtf8(textAt(row, nameColumn));
    if (!isWithin(path, place) && !isWithin(place, path)) continue;
    const bool isAboutValues = path.size() > place.size() || message.startsWith(place + ": expected");
    markProblem(row, isAboutValues ? valuesColumn : nameColumn, message);
    return;
  }
  markProblem(-1, -1, {});
}

PresetTable::PresetTable() : RowTable("presets") {
  setAccessibleName(tr("Presets"));
}

void PresetTable::setPresets(const std::vector<SpaceRow>& space, const Json& presets) {
  names_.clear();
  for (const SpaceRow& row : space) {
    if (!row.name.empty()) names_ << fromUtf8(row.name);
  }
  // Whatever else a preset sets gets a column too, so that nothing is dropped.
  for (const Json& preset : presets) {
    sweep::forEachLeaf(preset, "", 0, [this](const std::string& path, const Json& /*leaf*/) {
      const auto covers = [&path](const QString& name) { return isWithin(fromUtf8(path), name); };
      if (std::ranges::none_of(names_, covers)) names_ << fromUtf8(path);
    });
  }
  setColumnCount(static_cast<int>(names_.size()));
  setHorizontalHeaderLabels(names_);
  setRowCount(static_cast<int>(presets.size()));
  for (int column = 0; column < columnCount(); ++column) {
    for (int row = 0; row < rowCount(); ++row) {
      const Json* value =
          sweep::findPath(presets[static_cast<std::size_t>(row)], names_[column].toStdString());
      put(row, column, value != nullptr ? fromUtf8(sweep::typedText(*value)) : QString());
    }
    setColumnWidth(column, fontMetrics().horizontalAdvance(names_[column]) + 2 * margin);
  }
  fitHeight();
}

Json PresetTable::presets() const {
  Json presets = Json::array();
  for (int row = 0; row < rowCount(); ++row) {
    std::vector<SpaceRow> fixed;
    for (int column = 0; column < columnCount(); ++column) {
      if (textAt(row, column).empty()) continue;
      fixed.push_back({names_[column].toStdString(), std::string(sweep::constantKind), textAt(row, column)});
    }
    presets.push_back(sweep::spaceOf(fixed));
  }
  return presets;
}

void PresetTable::add() {
  insertRow(rowCount());
  for (int column = 0; column < columnCount(); ++column) put(rowCount() - 1, column, {});
  fitHeight();
  emit edited();
  if (columnCount() == 0) return;
  setFocus();
  setCurrentCell(rowCount() - 1, 0);
  edit(currentIndex());
}

void PresetTable::showProblem(const QString& path, const QString& message) {
  const QString key = path.section('/', 2);
  const auto column = std::ranges::find_if(
      names_, [&key](const QString& name) { return isWithin(key, name) || isWithin(name, key); });
  markProblem(path.startsWith("points_to_evaluate/") ? path.section('/', 1, 1).toInt() : -1,
              static_cast<int>(column - names_.begin()), message);
}

}  // namespace credence::ui
