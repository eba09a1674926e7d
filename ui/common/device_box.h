#pragma once

#include <QComboBox>
#include <QProcess>

namespace credence::ui {

/// Chooses a device. The OpenCL ones are looked for when the box is first used, by another process, since a
/// driver may be slow or crash.
class DeviceBox : public QComboBox {
  Q_OBJECT
  Q_PROPERTY(QString choice READ choice WRITE setChoice USER true)

public:
  DeviceBox();
  ~DeviceBox() override;

  /// As --device takes it.
  [[nodiscard]] QString choice() const { return currentData().toString(); }
  /// It need not be listed, or exist.
  void setChoice(const QString& choice);
  /// The device that the choice stands for.
  [[nodiscard]] std::string device() const;

  void showPopup() override;

protected:
  void focusInEvent(QFocusEvent* event) override;

private:
  void search();
  void showFound(const QJsonObject& listing);
  void addRow(const QString& text, const QString& choice, const QString& toolTip, bool isUsable);

  QProcess lister_;
  bool hasSearched_ = false;
};

}  // namespace credence::ui
