#pragma once

#include <QFrame>

#include "core/profile/distribution_profile.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QListWidget;
class QSpinBox;

namespace credence::ui {

class DeviceBox;
class StatusLine;

/// What to measure: the distributions, the parameters of the one in focus, and the settings.
class ProfileForm : public QFrame {
  Q_OBJECT

public:
  ProfileForm();

  /// Throws Error for a field that cannot be read.
  [[nodiscard]] profile::Request request() const;
  /// Sets the form to measure the same again.
  void match(const profile::DistributionProfile& profile);

  /// The distribution in focus, with its parameters as typed. Throws Error if they cannot be read.
  [[nodiscard]] profile::Subject current() const;
  void focusOn(const QString& name);
  /// Says under the parameters what is wrong with them. Empty text says that nothing is.
  void showProblem(const QString& message);

signals:
  /// Another distribution is in focus, or its parameters have changed.
  void currentChanged();
  /// The user chose a distribution or typed a parameter.
  void currentTouched();

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  QLayout* makeListHeading();
  QLayout* makeSettings();
  void checkOnly(const std::vector<std::string>& names);
  void showParameters();
  [[nodiscard]] profile::Subject subjectAt(int row) const;

  std::vector<QStringList> typed_;  ///< By distribution, then by parameter.
  QListWidget* list_;
  QLabel* heading_;
  QFormLayout* parameters_;
  StatusLine* problem_;
  QLineEdit* sizes_;
  QComboBox* tool_;
  QSpinBox* repeat_;
  QSpinBox* threads_;
  DeviceBox* device_;
};

}  // namespace credence::ui
