#pragma once

#include <QAbstractListModel>
#include <QListView>
#include <vector>

#include "ui/theme/theme.h"

namespace credence::ui {

/// One line of a list: an icon, a title, and a detail at the right. All of its text is plain.
struct Item {
  QString key{};  ///< Unique in its list; empty for a heading.
  QString title{};
  QString detail{};
  QString toolTip{};
  QString iconName{};
  Tone tone = Tone::Quiet;
  bool detailYields = false;  ///< It is left out where it would cut the title short.

  [[nodiscard]] bool isHeading() const { return key.isEmpty(); }
  bool operator==(const Item&) const = default;
};

class ItemListModel : public QAbstractListModel {
public:
  using QAbstractListModel::QAbstractListModel;

  /// Changes as few rows as it can, so that views keep their selection and their place.
  void setItems(std::vector<Item> items);
  [[nodiscard]] const Item& item(const QModelIndex& index) const;
  [[nodiscard]] QModelIndex indexOf(const QString& key) const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;

private:
  std::vector<Item> items_;
};

class ItemList : public QListView {
  Q_OBJECT

public:
  ItemList(const char* name, QString emptyText);

  void setItems(std::vector<Item> items) { model_->setItems(std::move(items)); }
  /// Selects that item alone, or nothing if it is not in the list.
  void select(const QString& key);
  [[nodiscard]] QStringList selectedKeys() const;

signals:
  /// By a click or the Enter key.
  void chosen(const QString& key);
  /// By the right button or the Menu key. `place` is on the screen.
  void menuRequested(const QString& key, QPoint place);

protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

private:
  void choose(const QModelIndex& index);

  ItemListModel* model_;
  QString emptyText_;
};

}  // namespace credence::ui
