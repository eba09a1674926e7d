#pragma once

#include <QUndoStack>
#include <functional>
#include <map>

#include "ui/plots/styling.h"

namespace credence::ui {

/// What the user has changed about a panel's figures, with undo. Each sheet's name has a style of its own.
class FigureEdits : public QObject {
  Q_OBJECT

public:
  struct State {
    FigureStyle style{};
    Names names{};

    bool operator==(const State&) const = default;
  };

  [[nodiscard]] const FigureStyle& style() const { return state_.style; }
  [[nodiscard]] const Names& names() const { return state_.names; }
  /// A sheet that has not been edited has the finish of the present one: its font, size and colours.
  [[nodiscard]] FigureStyle styleOf(const QString& sheet) const;
  [[nodiscard]] QUndoStack& history() { return history_; }

  /// Changes in a row by the same `source`, unless it is null, are undone together.
  void change(const std::function<void(State&)>& edit, const void* source = nullptr);

  // These are no edits, and cannot be undone.

  void switchTo(const QString& sheet);
  void setStyle(const QString& sheet, FigureStyle style);
  void setNames(Names names);

signals:
  void changed();
  /// By an edit, or its undoing.
  void renamed();
  void reordered();

private:
  class Change;

  QString sheet_;
  State state_;
  std::map<QString, FigureStyle> others_;
  QUndoStack history_;
};

}  // namespace credence::ui
