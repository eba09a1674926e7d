#include "ui/data/column_panel.h"

#include <QComboBox>
#include <QListWidget>
#include <QToolButton>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/data_text.h"

namespace credence::ui {

using array::ColumnType;

ColumnPanel::ColumnPanel()
    : name_(new ElidedLabel({}, "strong")),
      facts_(makeParagraph({})),
      type_(makeComboBox()),
      levelFields_(new QWidget),
      levels_(new QListWidget),
      referenceFields_(new QWidget),
      reference_(makeComboBox()),
      reset_(makeButton(tr("Reset to the file's"), {}, "resetColumn")) {
  setProperty("role", "panel");
  setFixedWidth(34 * fontMetrics().horizontalAdvance('0'));
  name_->setObjectName("columnName");
  facts_->setObjectName("columnFacts");
  type_->setObjectName("columnType");
  type_->setAccessibleName(tr("Type"));
  levels_->setObjectName("levels");
  levels_->setAccessibleName(tr("Order of the levels"));
  levels_->setProperty("role", "field");
  levels_->setDragDropMode(QAbstractItemView::InternalMove);
  levels_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  levels_->setTextElideMode(Qt::ElideMiddle);
  reference_->setObjectName("reference");
  reference_->setAccessibleName(tr("Reference level"));
  reference_->setToolTip(tr("The level that a model compares the others with"));

  QHBoxLayout* heading = makeRow(nullptr, 0, 0);
  heading->addWidget(makeLabel(tr("Order of the levels"), "section"), 1);
  for (const int by : {-1, 1}) {
    QToolButton* move =
        makeIconButton(by < 0 ? "up" : "down", by < 0 ? tr("Move the level up") : tr("Move the level down"));
    move->setObjectName(by < 0 ? "levelUp" : "levelDown");
    connect(move, &QToolButton::clicked, this, [this, by] { moveLevel(by); });
    heading->addWidget(move);
  }
  QVBoxLayout* order = makeColumn(levelFields_, 0, gap / 2);
  order->addLayout(heading);
  order->addWidget(levels_);
  QVBoxLayout* reference = makeColumn(referenceFields_, 0, gap / 2);
  reference->addWidget(makeLabel(tr("Reference level"), "section"));
  reference->addWidget(reference_);
  QVBoxLayout* column = makeColumn(this, margin, gap);
  for (QWidget* part : std::initializer_list<QWidget*>{name_, facts_, makeLabel(tr("Type"), "section"), type_,
                                                       referenceFields_})
    column->addWidget(part);
  column->addWidget(levelFields_, 1);
  column->addWidget(reset_, 0, Qt::AlignLeft);
  column->addStretch();

  connect(type_, &QComboBox::activated, this, &ColumnPanel::chooseType);
  connect(levels_->model(), &QAbstractItemModel::rowsMoved, this, &ColumnPanel::chooseOrder);
  connect(reference_, &QComboBox::activated, this, [this] {
    own_.reference = reference_->currentText().toStdString();
    chooseOrder();
  });
  connect(reset_, &QPushButton::clicked, this, [this] { emit chosen(own_ = {}); });
}

void ColumnPanel::present(const array::Column& column, const array::ColumnProfile& profile,
                          const array::ColumnSettings& own) {
  own_ = own;
  name_->setText(fromUtf8(column.name));
  facts_->setText(describeColumn(column, profile));
  type_->clear();
  for (const ColumnType type :
       {ColumnType::Number, ColumnType::Category, ColumnType::Ordered, ColumnType::Date}) {
    if (type != ColumnType::Date || profile.spellsDates) type_->addItem(nameOf(type));
  }
  type_->setCurrentIndex(static_cast<int>(profile.type));
  const QVariant current = levels_->currentIndex().data(Qt::UserRole);
  levels_->clear();
  reference_->clear();
  for (std::size_t i = 0; i < profile.levels.size(); ++i) {
    const QString level = fromUtf8(profile.levels[i]);
    auto* item = new QListWidgetItem(
        QString("%1  (%2)").arg(level.simplified(), formatCount(profile.counts[i])), levels_);
    item->setData(Qt::UserRole, level);
    if (current == level) levels_->setCurrentItem(item);
    if (profile.counts[i] > 0) reference_->addItem(level);
  }
  reference_->setCurrentText(fromUtf8(profile.reference));
  levelFields_->setVisible(!profile.levels.empty());
  referenceFields_->setVisible(!profile.levels.empty() && profile.type == ColumnType::Category);
  reset_->setVisible(own != array::ColumnSettings{});
}

void ColumnPanel::chooseType() {
  own_.type = static_cast<ColumnType>(type_->currentIndex());
  // An order is a claim about these levels, so a new one must not be slipped in among them.
  own_.type == ColumnType::Ordered ? chooseOrder() : emit chosen(own_);
}

void ColumnPanel::moveLevel(int by) {
  const int from = levels_->currentRow();
  if (from >= 0 && from + by >= 0 && from + by < levels_->count())
    levels_->model()->moveRow({}, from, {}, by < 0 ? from - 1 : from + 2);
}

void ColumnPanel::chooseOrder() {
  own_.levels.clear();
  for (int i = 0; i < levels_->count(); ++i)
    own_.levels.push_back(levels_->item(i)->data(Qt::UserRole).toString().toStdString());
  emit chosen(own_);
}

}  // namespace credence::ui
