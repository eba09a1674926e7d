#pragma once

#include <QFrame>

#include "core/formats/convert/conversion.h"
#include "ui/common/worker.h"

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace credence::ui {

class Banner;
class DeviceBox;
class ProgressStrip;
struct ContentsEntry;

/// The transforms, which the page previews, and the saving of what is selected with them.
class ConversionForm : public QFrame {
  Q_OBJECT

public:
  /// Says how each conversion ended in `outcome`.
  ConversionForm(QString source, Banner* outcome);

  void setSelection(const std::vector<const ContentsEntry*>& selected, const ContentsEntry* current);
  [[nodiscard]] formats::Transforms transforms() const;

  [[nodiscard]] bool canConvert() const { return hasSelection_ && !isConverting(); }
  [[nodiscard]] bool isConverting() const { return isConverting_; }
  void convert();
  void cancel();

signals:
  void transformsChanged();
  void stateChanged();
  void written(const QString& path);
  void openRequested(const QString& path);

private:
  void layOut();
  [[nodiscard]] const formats::ArrayOutputFormat& format() const;
  [[nodiscard]] formats::Conversion conversion() const;
  [[nodiscard]] QString destination() const;
  void start(const formats::Conversion& asked);
  void showFailure(const QString& message);
  void followFormat();
  void updateFields();
  void suggestDestination();
  void browse();
  void setConverting(bool converting);

  QString source_;
  std::vector<std::string> datasets_;
  bool hasSelection_ = false;
  bool isOneArray_ = false;
  bool hasNamedAxes_ = false;
  bool isConverting_ = false;
  QLineEdit* slice_;
  QComboBox* normalize_;
  QLabel* subject_;
  QFormLayout* fields_ = nullptr;
  QComboBox* format_;
  QLineEdit* destination_;
  QLineEdit* name_;
  QLineEdit* chunks_;
  QComboBox* compressor_;
  QSpinBox* level_;
  DeviceBox* device_;
  QPushButton* convert_;
  ProgressStrip* progress_;
  Banner* outcome_;
  Worker worker_;
};

}  // namespace credence::ui
