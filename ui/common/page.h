#pragma once

#include <QWidget>
#include <cstdint>

namespace credence::ui {

/// What the menus can ask of the page in front.
enum class Command : std::uint8_t {
  Save,
  SaveAs,
  Find,
  FindNext,
  FindPrevious,
  Replace,
  Run,
  Stop,
  Resume,
  Rename,
  Annotate,
  Compare,
  CopyCommand,
  Trash
};

/// The content of one tab. ui/shell/page_kinds.cpp lists the kinds.
class Page : public QWidget {
  Q_OBJECT

public:
  explicit Page(QString path);

  /// Absolute; empty, or a name for its kind, on a page that shows no file.
  [[nodiscard]] const QString& path() const { return path_; }
  [[nodiscard]] virtual QString title() const;
  /// What it reads. Nothing that it saves replaces these, or the files that they name.
  [[nodiscard]] virtual QStringList inputs() const { return {path_}; }

  [[nodiscard]] virtual bool isModified() const { return false; }
  /// The user has agreed to lose the edits.
  virtual void discardEdits() {}

  [[nodiscard]] virtual bool can(Command /*command*/) const { return false; }
  virtual void perform(Command /*command*/) {}

signals:
  /// isModified or can may have a new answer.
  void stateChanged();
  void openRequested(const QString& path);
  void closeRequested();
  /// It holds work that would be lost if another page took its place.
  void pinRequested();

protected:
  void paintEvent(QPaintEvent* event) override;

private:
  QString path_;
};

}  // namespace credence::ui
