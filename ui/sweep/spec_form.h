#pragma once

#include <QWidget>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/sweep/spec/fields.h"
#include "ui/sweep/spec_check.h"

class QAction;
class QComboBox;
class QGridLayout;
class QLabel;
class QLineEdit;

namespace credence::ui {

class PresetTable;
class RowTable;
class SpaceTable;

/// Edits a spec through fields and tables. It changes only the keys that the user touches.
class SpecForm : public QWidget {
  Q_OBJECT

public:
  /// `directory` is the spec's.
  explicit SpecForm(const QString& directory);

  /// False if the form cannot show this text without changing it; it then says why.
  bool setText(const QString& text);
  [[nodiscard]] QString text() const;
  /// A mistake that cannot be put into the text, which is then out of date.
  [[nodiscard]] const std::optional<sweep::KeyError>& clash() const { return clash_; }
  void showCheck(const SpecCheck& check);
  /// Takes up what is being typed in a table.
  void commitEditors();

signals:
  void edited();

private:
  enum class Reading : std::uint8_t { Value, Text, Texts, Words };
  struct Entry {
    std::string path;
    Reading reading;
    QLineEdit* field;
    QAction* marker;
  };

  void addRunFields(const QString& directory);
  void addTables();
  void addCountFields();
  void addSearchFields();
  QLabel* addLabelled(const QString& label, QWidget* field);
  QLineEdit* addEntry(const QString& label, const char* path, Reading reading, const QString& placeholder);
  void addHeading(const QString& title, const QList<QWidget*>& buttons = {});
  void showOffers(QWidget* button);
  void chooseCommand(bool isCommand);
  void showRunFields(bool isCommand);
  void set(std::string_view path, sweep::Json value);
  void takeTables();
  void takeObjectives();
  void fill();

  std::shared_ptr<sweep::Json> document_;
  std::shared_ptr<sweep::Json> otherRun_;  ///< What was typed for the other kind of trial.
  std::optional<sweep::KeyError> clash_;
  QWidget* fields_;
  QGridLayout* grid_;
  QLabel* refusal_;
  QComboBox* kind_;
  QComboBox* keep_;
  QComboBox* holds_;
  QComboBox* search_ = nullptr;
  std::array<std::pair<QComboBox*, QLineEdit*>, 2> objectives_{};
  SpaceTable* space_;
  PresetTable* presets_;
  std::vector<Entry> entries_;
  QList<QWidget*> forModels_;
  QList<QWidget*> forCommands_;
};

}  // namespace credence::ui
