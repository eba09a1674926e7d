#pragma once

#include <QVariant>
#include <QWidget>
#include <vector>

#include "ui/runs/run_monitor.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QSpinBox;
class QToolButton;

namespace credence::ui {

class DeviceBox;
class FileChoice;
class IncludePathsEdit;

/// The sampler's settings for one program, remembered from one start to the next.
class SettingsForm : public QWidget {
public:
  explicit SettingsForm(QString program);

  /// A request without its data. With no seed given, each call draws a new one. Throws Error.
  [[nodiscard]] RunRequest request() const;
  /// The file; empty for none.
  [[nodiscard]] QString initialValues() const;
  [[nodiscard]] std::string device() const;
  void remember() const;
  /// Takes over the setting that a remedy has changed.
  void raise(stats::Remedy remedy, const run::Settings& settings);
  /// The same in what is remembered of a program, and in its form if that is open.
  static void keepRaised(RunMonitor& monitor, const QString& program, stats::Remedy remedy,
                         const run::Settings& settings);
  [[nodiscard]] IncludePathsEdit& includePaths() const { return *includePaths_; }

private:
  QWidget* makeCommonFields();
  QWidget* makeRareFields();
  void addGoalFields(QFormLayout* form);
  [[nodiscard]] run::MethodKind method() const;
  void showFieldsOfMethod();
  template <class Field>
  Field* add(QFormLayout* form, Field* field, const char* name, const QString& label, const QString& help);

  QString program_;
  std::vector<std::pair<QWidget*, QVariant>> fields_;  ///< Each with its default.
  QToolButton* more_;
  QComboBox* method_ = nullptr;
  QSpinBox* starts_ = nullptr;
  QCheckBox* jacobian_ = nullptr;
  QLineEdit* targetEss_ = nullptr;
  QLineEdit* targetMcse_ = nullptr;
  QLineEdit* targetVariables_ = nullptr;
  QSpinBox* mostDraws_ = nullptr;
  QSpinBox* chains_ = nullptr;
  QSpinBox* warmup_ = nullptr;
  QSpinBox* draws_ = nullptr;
  QLineEdit* seed_ = nullptr;
  QCheckBox* priorOnly_ = nullptr;
  DeviceBox* device_ = nullptr;
  QDoubleSpinBox* targetAcceptance_ = nullptr;
  QSpinBox* maxDepth_ = nullptr;
  QComboBox* adaptation_ = nullptr;
  QLineEdit* stepSize_ = nullptr;
  QSpinBox* thin_ = nullptr;
  FileChoice* initialValues_ = nullptr;
  QLineEdit* exclude_ = nullptr;
  QLineEdit* observed_ = nullptr;
  QCheckBox* reparameterise_ = nullptr;
  QCheckBox* keepWarmup_ = nullptr;
  IncludePathsEdit* includePaths_ = nullptr;
};

}  // namespace credence::ui
