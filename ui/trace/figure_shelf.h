#pragma once

#include <QPushButton>

#include "ui/trace/saved_figure.h"

namespace credence::ui {

class FileSaver;
class RunMonitor;

/// The button whose menu saves a trace's figures, and opens them or those of other runs.
class FigureShelf : public QPushButton {
  Q_OBJECT

public:
  /// `shown` gives nothing while there is no figure.
  FigureShelf(QString path, RunMonitor& monitor, FileSaver& saver,
              std::function<std::optional<FigureSpec>()> shown);

  void open(const QString& file);

signals:
  void opened(const credence::formats::FigureSpec& figure);

private:
  void fill(QMenu& menu);
  /// Returns how many.
  int addFigures(QMenu& menu, const QString& trace);
  void save(const FigureSpec& figure);

  QString path_;
  RunMonitor& monitor_;
  FileSaver& saver_;
  std::function<std::optional<FigureSpec>()> shown_;
  std::map<std::string, QString> lastNames_;  ///< By kind.
};

}  // namespace credence::ui
