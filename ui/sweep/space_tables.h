#pragma once

#include <QTableWidget>
#include <vector>

#include "core/sweep/spec/outline.h"

namespace credence::ui {

/// An editable table that is as tall as its rows, and in which Delete removes the current one.
class RowTable : public QTableWidget {
  Q_OBJECT

public:
  explicit RowTable(const char* name);

  void removeCurrentRow();
  /// Marks one cell as the place of a mistake, and no other.
  void markProblem(int row, int column, const QString& message);

signals:
  /// By the user.
  void edited();

protected:
  void keyPressEvent(QKeyEvent* event) override;
  void put(int row, int column, const QString& text);
  [[nodiscard]] std::string textAt(int row, int column) const;
  void fitHeight();
};

/// A space as rows of name, kind, and bounds or values.
class SpaceTable : public RowTable {
public:
  SpaceTable();

  void setRows(const std::vector<sweep::SpaceRow>& rows);
  [[nodiscard]] std::vector<sweep::SpaceRow> rows() const;
  /// Adds a row and starts editing whatever it lacks.
  void add(const sweep::SpaceRow& row);
  void setOffers(std::vector<sweep::SpaceRow> offers) { offers_ = std::move(offers); }
  /// Those that have no row yet.
  [[nodiscard]] std::vector<sweep::SpaceRow> unusedOffers() const;
  /// `path` is from the top of the spec.
  void showProblem(const QString& path, const QString& message);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  void append(const sweep::SpaceRow& row);
  void fitRows();

  std::vector<sweep::SpaceRow> offers_;
};

/// points_to_evaluate, with a column for each name. An empty cell leaves that name to the space.
class PresetTable : public RowTable {
public:
  PresetTable();

  void setPresets(const std::vector<sweep::SpaceRow>& space, const sweep::Json& presets);
  [[nodiscard]] sweep::Json presets() const;
  void add();
  void showProblem(const QString& path, const QString& message);

private:
  QStringList names_;
};

}  // namespace credence::ui
