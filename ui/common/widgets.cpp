#include "ui/common/widgets.h"

#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QPainter>
#include <QProgressBar>
#include <QScrollArea>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QToolButton>

#include "ui/common/text.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

class WheelGuard : public QObject {
public:
  using QObject::QObject;

  bool eventFilter(QObject* watched, QEvent* event) override {
    if (event->type() != QEvent::Wheel || static_cast<QWidget*>(watched)->hasFocus()) return false;
    event->ignore();
    return true;
  }
};

template <class Layout>
Layout* makeLayout(QWidget* parent, int margins, int spacing) {
  auto* layout = new Layout(parent);
  layout->setContentsMargins(margins, margins, margins, margins);
  layout->setSpacing(spacing);
  return layout;
}

}  // namespace

ElidedLabel::ElidedLabel(const QString& text, const char* role) {
  setTextFormat(Qt::PlainText);
  setText(text);
  setProperty("role", role);
}

QSize ElidedLabel::minimumSizeHint() const {
  return {0, QLabel::minimumSizeHint().height()};
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  const QRect area = contentsRect();
  QPainter(this).drawText(area, static_cast<int>(alignment()) | Qt::TextSingleLine,
                          fontMetrics().elidedText(text(), Qt::ElideRight, area.width() + 1));
}

QLabel* makeLabel(const QString& text, const char* role) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("role", role);
  return label;
}

QLabel* makeParagraph(const QString& text, const char* role) {
  QLabel* label = makeLabel(text, role);
  label->setWordWrap(true);
  return label;
}

void scaleFont(QWidget* widget, double factor) {
  QFont font = widget->font();
  font.setPointSizeF(font.pointSizeF() * factor);
  widget->setFont(font);
}

QPushButton* makeButton(const QString& text, const QString& iconName, const char* name) {
  auto* button = new QPushButton(text);
  if (!iconName.isEmpty()) button->setIcon(icon(iconName));
  button->setIconSize({iconSide + 3, iconSide});
  button->setObjectName(name);
  button->setFocusPolicy(Qt::TabFocus);
  return button;
}

QPushButton* makePrimaryButton(const QString& text, const QString& iconName, const char* name) {
  QPushButton* button = makeButton(text, {}, name);
  button->setIcon(iconOnAccent(iconName));
  button->setProperty("role", "primary");
  return button;
}

QToolButton* makeIconButton(const QString& iconName, const QString& description) {
  auto* button = new QToolButton;
  button->setIcon(icon(iconName));
  button->setToolTip(description);
  button->setAccessibleName(description);
  return button;
}

QLineEdit* makeLineEdit(const char* name, const QString& placeholder) {
  auto* field = new QLineEdit;
  field->setObjectName(name);
  field->setPlaceholderText(placeholder);
  return field;
}

QComboBox* makeComboBox() {
  auto* box = new QComboBox;
  styleComboBox(box);
  return box;
}

void styleComboBox(QComboBox* box) {
  // The default delegate ignores the style sheet.
  box->setItemDelegate(new QStyledItemDelegate(box));
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  ignoreWheelUntilFocused(box);
}

void ignoreWheelUntilFocused(QWidget* field) {
  field->setFocusPolicy(Qt::StrongFocus);
  field->installEventFilter(new WheelGuard(field));
}

QFrame* makeFrame(const char* role) {
  auto* frame = new QFrame;
  frame->setProperty("role", role);
  return frame;
}

QHBoxLayout* addPageTitle(QFrame* bar, const QString& title) {
  bar->setProperty("role", "bar");
  bar->setFixedHeight(bar->fontMetrics().height() + 2 * margin + 2);
  auto* heading = new ElidedLabel(title, "strong");
  scaleFont(heading, 1.2);
  QHBoxLayout* row = makeRow(bar);
  row->setContentsMargins(margin, 0, margin, 0);
  row->addWidget(heading);
  return row;
}

QScrollArea* makeScrollArea(QWidget* content) {
  auto* area = new QScrollArea;
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area->setProperty("role", content->property("role"));
  area->setWidget(content);
  return area;
}

QSplitter* makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> parts) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  for (QWidget* part : parts) splitter->addWidget(part);
  return splitter;
}

QTableView* makeTable(QAbstractItemModel* model, const char* name) {
  auto* table = new QTableView;
  table->setObjectName(name);
  table->setModel(model);
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->setAlternatingRowColors(true);
  table->setTabKeyNavigation(false);
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setEditTriggers(QAbstractItemView::NoEditTriggers);
  table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table->verticalHeader()->hide();
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + gap);
  table->horizontalHeader()->setHighlightSections(false);
  return table;
}

void offerSorting(QTableView* table, const std::function<void(int column)>& sortBy) {
  const auto showColumns = [table, sortBy] {
    auto* menu = new QMenu(table);
    menu->setObjectName("sortColumns");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (int column = 0; column < table->model()->columnCount(); ++column) {
      const QString title = table->model()->headerData(column, Qt::Horizontal).toString();
      menu->addAction(plainCaption(QObject::tr("Sort by %1").arg(title)), table, [table, sortBy, column] {
        if (column < table->model()->columnCount()) sortBy(column);
      });
    }
    menu->popup(table->viewport()->mapToGlobal(QPoint(margin, 0)));
  };
  table->addAction({}, QKeySequence("Ctrl+T"), table, showColumns)->setShortcutContext(Qt::WidgetShortcut);
}

QProgressBar* makeProgressBar() {
  auto* bar = new QProgressBar;
  bar->setRange(0, 1000);
  bar->setTextVisible(false);
  bar->setAccessibleName(QObject::tr("Progress"));
  return bar;
}

void showProgress(QProgressBar* bar, double fraction) {
  bar->setValue(static_cast<int>(fraction * bar->maximum()));
}

QVBoxLayout* makeColumn(QWidget* parent, int margins, int spacing) {
  return makeLayout<QVBoxLayout>(parent, margins, spacing);
}

QHBoxLayout* makeRow(QWidget* parent, int margins, int spacing) {
  return makeLayout<QHBoxLayout>(parent, margins, spacing);
}

}  // namespace credence::ui
