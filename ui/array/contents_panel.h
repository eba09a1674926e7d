#pragma once

#include <QWidget>
#include <stop_token>
#include <string>
#include <vector>

#include "core/array/container.h"

class QTreeWidget;

namespace credence::ui {

/// What the tree shows of one group or dataset.
struct ContentsEntry {
  std::string path;
  array::NodeKind kind;
  array::DatasetInfo info{};  ///< Of a group, only the attributes.
  QString problem{};          ///< Why a dataset cannot be read.
};

/// The root first, and parents before their children. Opens every dataset, so call it off the window's
/// thread.
std::vector<ContentsEntry> readContents(const array::Container& container, const std::stop_token& stop);

/// The tree of a file's groups and datasets, above the details and attributes of the current one.
class ContentsPanel : public QWidget {
  Q_OBJECT

public:
  ContentsPanel();

  /// Keeps the current path if it is still there, and otherwise goes to the largest dataset.
  void setContents(std::vector<ContentsEntry> entries, const QString& fileName);
  /// Null if the tree is empty.
  [[nodiscard]] const ContentsEntry* current() const;
  [[nodiscard]] std::vector<const ContentsEntry*> selected() const;

signals:
  void changed();

private:
  void showDetails();

  QTreeWidget* tree_;
  QTreeWidget* details_;
  std::vector<ContentsEntry> entries_;
};

}  // namespace credence::ui
