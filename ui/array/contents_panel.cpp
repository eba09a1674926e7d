#include "ui/array/contents_panel.h"

#include <QHeaderView>
#include <QLocale>
#include <QSplitter>
#include <QTreeWidget>
#include <algorithm>
#include <map>
#include <tuple>

#include "core/array/values.h"
#include "core/base/error.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

using array::NodeKind;

constexpr std::size_t mostExpanded = 60;

QTreeWidget* makeTree(const char* name, const QString& description) {
  auto* tree = new QTreeWidget;
  tree->setObjectName(name);
  tree->setAccessibleName(description);
  tree->setColumnCount(2);
  tree->setHeaderHidden(true);
  tree->setUniformRowHeights(true);
  tree->setIndentation(margin);
  tree->setStyleSheet("QTreeView::item { padding: 3px 0; }");
  return tree;
}

QWidget* makeSection(const QString& heading, QWidget* content) {
  auto* section = new QWidget;
  QVBoxLayout* column = makeColumn(section, gap, gap / 2);
  QLabel* label = makeLabel(heading, "section");
  label->setContentsMargins(gap, gap / 2, 0, 0);
  column->addWidget(label);
  column->addWidget(content);
  return section;
}

QString shapeText(const array::Shape& shape) {
  return shape.empty() ? QObject::tr("scalar") : formatShape(shape);
}

std::size_t positionOf(const QTreeWidgetItem* item) {
  return item->data(0, Qt::UserRole).toULongLong();
}

/// Lower is shown first: a trace's posterior, then the larger dataset.
auto rank(const ContentsEntry& entry) {
  const bool readable = entry.kind == NodeKind::Dataset && entry.problem.isEmpty();
  return std::tuple(!readable, !entry.path.starts_with("posterior/"),
                    -static_cast<double>(array::elementCount(entry.info.shape)));
}

}  // namespace

std::vector<ContentsEntry> readContents(const array::Container& container, const std::stop_token& stop) {
  std::vector<ContentsEntry> entries{{"", container.kindOf("").value_or(NodeKind::Group)}};
  if (entries.front().kind == NodeKind::Group) {
    for (array::Node& node : array::listTree(container)) entries.push_back({std::move(node.name), node.kind});
  }
  for (ContentsEntry& entry : entries) {
    if (stop.stop_requested()) throw Cancelled();
    try {
      if (entry.kind == NodeKind::Group) {
        entry.info.attributes = container.attributes(entry.path);
      } else {
        entry.info = container.dataset(entry.path)->info();
      }
    } catch (const Error& error) {
      entry.problem = fromUtf8(error.what());
    }
  }
  return entries;
}

ContentsPanel::ContentsPanel()
    : tree_(makeTree("contents", tr("Groups and arrays"))),
      details_(makeTree("details", tr("Details and attributes"))) {
  setMinimumWidth(200);
  tree_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  tree_->header()->setStretchLastSection(false);
  tree_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  tree_->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  details_->setRootIsDecorated(false);
  details_->setSelectionMode(QAbstractItemView::NoSelection);
  QSplitter* parts =
      makeSplitter(Qt::Vertical, {makeSection(tr("Contents"), tree_), makeSection(tr("Details"), details_)});
  parts->setSizes({600, 400});
  makeColumn(this)->addWidget(parts);
  const auto follow = [this] {
    showDetails();
    emit changed();
  };
  connect(tree_, &QTreeWidget::itemSelectionChanged, this, follow);
  connect(tree_, &QTreeWidget::currentItemChanged, this, follow);
}

void ContentsPanel::setContents(std::vector<ContentsEntry> entries, const QString& fileName) {
  auto chosen = current() != nullptr ? std::ranges::find(entries, current()->path, &ContentsEntry::path)
                                     : entries.end();
  if (chosen == entries.end()) chosen = std::ranges::min_element(entries, {}, rank);
  const auto chosenAt = static_cast<std::size_t>(chosen - entries.begin());
  {
    const QSignalBlocker quiet(tree_);
    tree_->clear();
    entries_ = std::move(entries);
    std::map<std::string_view, QTreeWidgetItem*> groups;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const ContentsEntry& entry = entries_[i];
      auto* item =
          i == 0 ? new QTreeWidgetItem(tree_) : new QTreeWidgetItem(groups.at(array::parentPath(entry.path)));
      item->setText(0, i == 0 ? fileName : fromUtf8(array::lastName(entry.path)));
      item->setData(0, Qt::UserRole, static_cast<qulonglong>(i));
      item->setToolTip(0, plainToolTip(entry.problem.isEmpty() ? item->text(0) : entry.problem));
      item->setIcon(0, !entry.problem.isEmpty() ? iconOf(Tone::Warning)
                                                : icon(entry.kind == NodeKind::Group ? "folder" : "array"));
      if (entry.kind == NodeKind::Group) groups[entry.path] = item;
      if (entry.kind == NodeKind::Dataset && entry.problem.isEmpty())
        item->setText(1, shapeText(entry.info.shape));
      item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
      if (i == chosenAt) tree_->setCurrentItem(item);
    }
    tree_->setRootIsDecorated(entries_.size() > 1);
    if (entries_.size() <= mostExpanded) tree_->expandAll();
    tree_->scrollToItem(tree_->currentItem());
  }
  showDetails();
  emit changed();
}

const ContentsEntry* ContentsPanel::current() const {
  return tree_->currentItem() != nullptr ? &entries_[positionOf(tree_->currentItem())] : nullptr;
}

std::vector<const ContentsEntry*> ContentsPanel::selected() const {
  std::vector<const ContentsEntry*> chosen;
  for (const QTreeWidgetItem* item : tree_->selectedItems()) chosen.push_back(&entries_[positionOf(item)]);
  if (chosen.empty() && current() != nullptr) chosen.push_back(current());
  std::ranges::sort(chosen);
  return chosen;
}

void ContentsPanel::showDetails() {
  details_->clear();
  const ContentsEntry* entry = current();
  if (entry == nullptr) return;
  const auto add = [this](const QString& name, const QString& value) {
    if (value.isEmpty()) return;
    auto* item = new QTreeWidgetItem(details_, {name, value.left(200).simplified()});
    item->setToolTip(0, plainToolTip(name));
    item->setToolTip(1, plainToolTip(value.left(2000)));
  };
  const array::DatasetInfo& info = entry->info;
  if (entry->kind == NodeKind::Dataset && entry->problem.isEmpty()) {
    add(tr("Type"), fromUtf8(array::typeName(info)));
    add(tr("Shape"), shapeText(info.shape));
    if (!info.axes.empty()) add(tr("Axes"), fromUtf8(array::describe(info.axes)));
    const auto bytes = static_cast<qint64>(array::elementCount(info.shape) * array::byteSize(info.dtype));
    if (!info.isText) add(tr("Size"), QLocale().formattedDataSize(bytes, 1));
    add(tr("Chunks"), formatShape(info.chunks));
    add(tr("Storage"), fromUtf8(info.storage));
  }
  for (const auto& [name, value] : info.attributes.all()) {
    const QString text = fromUtf8(array::describe(value));
    add(fromUtf8(name), text.isEmpty() ? " " : text);
  }
  details_->resizeColumnToContents(0);
  details_->setColumnWidth(0, std::min(details_->columnWidth(0) + margin, width() / 2));
}

}  // namespace credence::ui
