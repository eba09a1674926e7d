#pragma once

#include <QWidget>

class QComboBox;

namespace credence::ui {

/// Chooses one JSON file or none: from those beside a program, or from anywhere.
class FileChoice : public QWidget {
  Q_OBJECT
  Q_PROPERTY(QString file READ file WRITE setFile NOTIFY fileChanged USER true)

public:
  FileChoice(QString directory, const QString& noneText, const QString& description);

  /// Absolute; empty for none.
  [[nodiscard]] QString file() const;
  void setFile(const QString& file);

signals:
  void fileChanged();

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  int add(const QString& file);
  void addNeighbours();

  QString directory_;
  QComboBox* list_;
};

}  // namespace credence::ui
