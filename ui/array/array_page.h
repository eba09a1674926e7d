#pragma once

#include <QTimer>
#include <optional>

#include "core/formats/convert/conversion.h"
#include "core/formats/convert/sources.h"
#include "ui/common/page.h"
#include "ui/common/worker.h"

class QLabel;
class QLineEdit;
class QStackedWidget;
class QTabBar;

namespace credence::ui {

class Banner;
class ContentsPanel;
class ConversionForm;
class PlotPanel;
class ProgressStrip;
class ValueTable;

/// The arrays in a file: their values and plots after the transforms, and conversion to other formats.
class ArrayPage : public Page {
  Q_OBJECT

public:
  explicit ArrayPage(const QString& path);

  /// By content, or by name so that a damaged file opens to say what is wrong with it.
  static bool accepts(const QString& path);

  [[nodiscard]] bool can(Command command) const override;
  void perform(Command command) override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  struct Request {
    std::string path;
    formats::Transforms transforms;
    bool operator==(const Request&) const = default;
  };

  QWidget* makeViews();
  void load();
  void preview();
  void showView();
  void showMessage(const QString& message);
  void goToIndex();

  Banner* errors_;
  Banner* outcome_;
  QLabel* format_;
  ContentsPanel* contents_;
  ConversionForm* form_;
  QTabBar* kinds_;
  QLineEdit* goTo_;
  QStackedWidget* views_;
  QLabel* message_;
  ValueTable* table_;
  PlotPanel* plots_;
  QLabel* summary_;
  ProgressStrip* progress_;

  QString stamp_;  ///< Changes when the file does.
  formats::ArraySource source_;
  std::optional<Request> previewed_;
  array::DatasetPtr shown_;
  QTimer settle_;
  Worker loader_;
  Worker viewer_;
};

}  // namespace credence::ui
