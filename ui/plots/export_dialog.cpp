#include "ui/plots/export_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QSettings>
#include <QSpinBox>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr QSize previewSize(520, 420);
constexpr double leastInches = 1;
constexpr double mostInches = 100;

}  // namespace

ExportDialog::ExportDialog(Picture picture, PlotFormat format, QWidget* parent)
    : QDialog(parent),
      picture_(std::move(picture)),
      width_(new QDoubleSpinBox),
      height_(new QDoubleSpinBox),
      unit_(makeComboBox()),
      resolution_(new QSpinBox),
      colours_(makeComboBox()),
      dots_(makeLabel({}, "muted")),
      preview_(makeLabel({}, "muted")) {
  setWindowTitle(tr("Export as %1").arg(suffixOf(format).toUpper()));
  const QSettings settings;
  width_->setObjectName("width");
  height_->setObjectName("height");
  resolution_->setObjectName("dpi");
  unit_->addItem(tr("Inches"), 1.0);
  unit_->addItem(tr("Centimetres"), 2.54);
  unit_->setCurrentIndex(settings.value("export/metric").toBool() ? 1 : 0);
  resolution_->setRange(36, 1200);
  resolution_->setValue(settings.value("export/dpi", picture_.dotsPerInch).toInt());
  colours_->addItems({tr("Light, for print"), tr("Dark")});
  colours_->setCurrentIndex(settings.value("export/dark").toBool() ? 1 : 0);
  if (picture_.style == FigureStyle()) picture_.style.width = settings.value("export/width", 0).toDouble();
  showSize(picture_.size() / pixelsPerInch);
  preview_->setFixedSize(previewSize);
  preview_->setAlignment(Qt::AlignCenter);
  preview_->setWordWrap(true);

  auto* form = new QFormLayout;
  form->setSpacing(gap);
  QHBoxLayout* sides = makeRow(nullptr, 0, margin);
  sides->addLayout(form);
  sides->addWidget(preview_);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton(makePrimaryButton(tr("Save…"), "export", "save"), QDialogButtonBox::AcceptRole);
  QVBoxLayout* column = makeColumn(this, margin, margin);
  column->addLayout(sides);
  column->addWidget(buttons);
  form->addRow(tr("Width"), width_);
  form->addRow(tr("Height"), height_);
  form->addRow(tr("Unit"), unit_);
  form->addRow(tr("Colours"), colours_);
  form->addRow(tr("DPI"), resolution_);
  form->addRow(QString(), dots_);
  colours_->setMinimumContentsLength(14);
  form->setRowVisible(resolution_, format == PlotFormat::Png);
  form->setRowVisible(dots_, format == PlotFormat::Png);

  connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(unit_, &QComboBox::currentIndexChanged, this,
          [this] { showSize(this->picture().size() / pixelsPerInch); });
  connect(width_, &QDoubleSpinBox::valueChanged, this, &ExportDialog::preview);
  connect(height_, &QDoubleSpinBox::valueChanged, this, &ExportDialog::preview);
  connect(resolution_, &QSpinBox::valueChanged, this, &ExportDialog::preview);
  connect(colours_, &QComboBox::currentIndexChanged, this, &ExportDialog::preview);
  preview();
}

Picture ExportDialog::picture() const {
  Picture result = picture_;
  result.style.width = width_->value() / unitsPerInch_;
  result.style.height = height_->value() / unitsPerInch_;
  result.dotsPerInch = resolution_->value();
  result.isDark = colours_->currentIndex() == 1;
  return result;
}

void ExportDialog::accept() {
  QSettings settings;
  settings.setValue("export/width", picture().style.width);
  settings.setValue("export/metric", unit_->currentIndex() == 1);
  settings.setValue("export/dpi", resolution_->value());
  settings.setValue("export/dark", colours_->currentIndex() == 1);
  QDialog::accept();
}

void ExportDialog::showSize(QSizeF inches) {
  unitsPerInch_ = unit_->currentData().toDouble();
  for (const auto& [field, length] : {std::pair(width_, inches.width()), {height_, inches.height()}}) {
    const QSignalBlocker quiet(field);
    field->setRange(leastInches * unitsPerInch_, mostInches * unitsPerInch_);
    field->setSingleStep(0.25);
    field->setValue(length * unitsPerInch_);
  }
}

void ExportDialog::preview() {
  Picture small = picture();
  const QSizeF inches = small.size() / pixelsPerInch;
  const QSize dots = (inches * small.dotsPerInch).toSize();
  dots_->setText(tr("%1 × %2 pixels")
                     .arg(formatCount(static_cast<std::size_t>(dots.width())),
                          formatCount(static_cast<std::size_t>(dots.height()))));
  const double ratio = devicePixelRatioF();
  const double fitting =
      std::min(previewSize.width() / inches.width(), previewSize.height() / inches.height());
  small.dotsPerInch = std::max(1, static_cast<int>(fitting * ratio));
  previewer_.start([small](const std::stop_token& stop) { return toImage(small, stop); },
                   [this, ratio](QImage image) {
                     image.setDevicePixelRatio(ratio);
                     preview_->setPixmap(QPixmap::fromImage(image));
                   },
                   [this](const QString& message) { preview_->setText(message); });
}

}  // namespace credence::ui
