#pragma once

#include <QWidget>

#include "ui/common/worker.h"
#include "ui/trace/lazy_fit.h"

class QLabel;
class QLineEdit;

namespace credence::ui {

/// Says what a run's program observes and where its priors are, and takes another choice of observed data.
class ObservedPanel : public QWidget {
  Q_OBJECT

public:
  /// The choice is remembered for the run at `path`.
  explicit ObservedPanel(QString path);

  /// Empty for the run's own choice.
  [[nodiscard]] std::vector<std::string> chosen() const;
  void choose(const std::vector<std::string>& names);
  void setFit(std::shared_ptr<const LazyFit> fit);

signals:
  void changed();

protected:
  void showEvent(QShowEvent* event) override;

private:
  void describe();

  QString path_;
  std::shared_ptr<const LazyFit> fit_;
  std::optional<std::vector<std::string>> described_;  ///< The choice that the text is about.
  QLineEdit* names_;
  QLabel* text_;
  Worker worker_;
};

}  // namespace credence::ui
