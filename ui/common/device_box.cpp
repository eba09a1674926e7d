#include "ui/common/device_box.h"

#include <QAbstractItemView>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStandardItemModel>

#include "core/device/devices.h"
#include "ui/common/programs.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr int fixedRows = 2;

}  // namespace

DeviceBox::DeviceBox() {
  styleComboBox(this);
  setObjectName("device");
  addRow(tr("Automatic (CPU)"), device::automatic, {}, true);
  addRow(tr("CPU"), device::cpu, {}, true);
  connect(&lister_, &QProcess::finished, this,
          [this] { showFound(QJsonDocument::fromJson(lister_.readAllStandardOutput()).object()); });
  connect(&lister_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error == QProcess::FailedToStart) showFound({});
  });
}

DeviceBox::~DeviceBox() {
  lister_.disconnect(this);
  lister_.kill();
  lister_.waitForFinished(100);
}

void DeviceBox::setChoice(const QString& choice) {
  if (findData(choice) < 0) addRow(choice, choice, {}, true);
  setCurrentIndex(findData(choice));
}

std::string DeviceBox::device() const {
  return device::resolve(choice().toStdString());
}

void DeviceBox::focusInEvent(QFocusEvent* event) {
  search();
  QComboBox::focusInEvent(event);
}

void DeviceBox::showPopup() {
  search();
  view()->setMinimumWidth(view()->sizeHintForColumn(0) + margin);
  QComboBox::showPopup();
}

void DeviceBox::search() {
  if (std::exchange(hasSearched_, true)) return;
  addRow(tr("Looking for devices…"), {}, {}, false);
  lister_.start(findProgram("credence-cli"), {"devices", "--json"});
}

void DeviceBox::showFound(const QJsonObject& listing) {
  const QString chosen = choice();
  const QSignalBlocker quiet(this);
  model()->removeRows(fixedRows, count() - fixedRows);
  for (const QJsonValue found : listing["devices"].toArray()) {
    const QString name = found["name"].toString();
    const QString text = name + "  " + found["description"].toString();
    const bool isUsable = found["float64"].toBool();
    addRow(isUsable ? text : tr("%1, no float64").arg(text), name,
           fromUtf8(device::formatBytes(static_cast<std::uint64_t>(found["memory_bytes"].toInteger()))),
           isUsable);
  }
  const QString note = listing["note"].toString();
  if (!listing.contains("devices")) {
    addRow(tr("The devices could not be listed"), {}, tr("Try credence-cli devices in a terminal."), false);
  } else if (!note.isEmpty()) {
    addRow(count() == fixedRows ? tr("No OpenCL device was found") : tr("A device may be missing"), {}, note,
           false);
  }
  if (findData(chosen) < 0) addRow(tr("%1, not found").arg(chosen), chosen, note, true);
  setChoice(chosen);
  if (view()->isVisible()) showPopup();
}

void DeviceBox::addRow(const QString& text, const QString& choice, const QString& toolTip, bool isUsable) {
  addItem(text, choice);
  QStandardItem* item = static_cast<QStandardItemModel*>(model())->item(count() - 1);
  item->setEnabled(isUsable);
  if (!toolTip.isEmpty()) item->setToolTip(plainToolTip(toolTip));
}

}  // namespace credence::ui
