#pragma once

#include <QWidget>

#include "ui/model/data_report.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;

namespace credence::ui {

/// Chooses where one data variable comes from, and what is done to it.
class VariableEditor : public QWidget {
  Q_OBJECT

public:
  VariableEditor();

  /// Leaves a half-made choice alone if it is called again for the same variable, choice and files.
  void present(const run::BoundVariable& variable, const run::VariableChoice& choice,
               const std::vector<FileReport>& files);
  /// Puts the cursor in the value, if that is to be typed.
  void startTyping();

signals:
  void chosen(const QString& variable, const run::VariableChoice& choice);

private:
  /// One entry of the list of sources.
  struct Source {
    enum class Kind : std::uint8_t { Automatic, Typed, Entry, Columns };
    Kind kind = Kind::Automatic;
    std::size_t file = 0;
    std::string name{};
  };

  void listSources();
  [[nodiscard]] bool isChosen(const Source& source) const;
  [[nodiscard]] const Source& source() const;
  void showFields();
  void listColumns();
  void commit();

  run::BoundVariable variable_;
  run::VariableChoice choice_;
  std::vector<FileReport> files_;
  std::vector<Source> sources_{{}};
  QComboBox* source_;
  QLineEdit* value_;
  QLabel* valueProblem_;
  QListWidget* columns_;
  QCheckBox* intercept_;
  QCheckBox* standardize_;
  QCheckBox* indices_;
};

}  // namespace credence::ui
