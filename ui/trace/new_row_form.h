#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "core/run/inputs.h"

class QPushButton;

namespace credence::analysis {
class Regression;
struct Predictor;
}  // namespace credence::analysis

namespace credence::ui {

class Banner;

/// What to predict: a value for each of a regression's predictors and groups, or a table of rows.
class NewRowForm : public QWidget {
  Q_OBJECT

public:
  /// It asks there which sheet of a workbook is meant.
  explicit NewRowForm(Banner& banner);

  /// May be null. What was entered stays for the columns that it still has.
  void setRegression(std::shared_ptr<const analysis::Regression> regression);
  /// Nothing while a field holds no number.
  [[nodiscard]] std::optional<run::InputFiles> data() const;

signals:
  void changed();

private:
  QWidget* makeField(const analysis::Predictor& predictor);
  void chooseFile();

  Banner& banner_;
  std::shared_ptr<const analysis::Regression> regression_;
  QWidget* holder_ = nullptr;
  std::vector<QWidget*> fields_;
  QHash<QString, QString> entered_;
  run::BoundFile file_;
  QPushButton* source_;
};

}  // namespace credence::ui
