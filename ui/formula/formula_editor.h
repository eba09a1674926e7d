#pragma once

#include <QPlainTextEdit>

#include "core/formula/formula.h"

class QCompleter;
class QStandardItemModel;

namespace credence::ui {

struct TableFacts;

/// Edits formulas, with completion and with messages marked at their terms. Each line with a `~` begins one.
class FormulaEditor : public QPlainTextEdit {
public:
  FormulaEditor();

  void setTable(const TableFacts& table);
  [[nodiscard]] std::vector<std::string> formulas() const;
  /// As one step that can be undone.
  void setFormulas(const std::vector<std::string>& formulas);
  /// They must be of the text as it is.
  void setMessages(std::span<const formula::Message> messages);

protected:
  void keyPressEvent(QKeyEvent* event) override;

private:
  /// Where each formula starts, and its text.
  [[nodiscard]] std::vector<std::pair<int, QString>> parts() const;
  /// The name that ends at the cursor, with its opening backtick.
  [[nodiscard]] QString typedName() const;
  void offerNames(bool isAsked);
  void complete(const QModelIndex& choice);
  void fitHeight();

  QStandardItemModel* names_;
  QCompleter* completer_;
};

}  // namespace credence::ui
