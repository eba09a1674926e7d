#include "ui/array/conversion_form.h"

#include <QComboBox>
#include <QDir>
#include <QFileDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>
#include <QToolButton>
#include <algorithm>

#include "core/array/slice.h"
#include "core/base/error.h"
#include "core/run/named_files.h"
#include "ui/array/contents_panel.h"
#include "ui/common/banner.h"
#include "ui/common/device_box.h"
#include "ui/common/progress_strip.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

using formats::ArrayFormat;
using formats::Compressor;

/// The entries of the list of ways to normalise, after which come the axes.
constexpr int notNormalized = 0;
constexpr int overEverything = 1;
constexpr int firstAxis = 2;

QComboBox* makeChoice(const char* name) {
  QComboBox* box = makeComboBox();
  box->setObjectName(name);
  return box;
}

bool isZarr(const formats::ArrayOutputFormat& format) {
  return format.container == ArrayFormat::Zarr2 || format.container == ArrayFormat::Zarr3;
}

struct Outcome {
  formats::ConversionResult result{};
  QString refusal{};  ///< Set if something would have to be overwritten.
  QString deviceFailure{};
};

QString describeDevice(const formats::Conversion& asked, const formats::ConversionResult& result) {
  if (device::resolve(asked.device) == device::cpu) return {};
  return (result.device == device::cpu ? QObject::tr(", with nothing for %1 to do")
                                       : QObject::tr(", using %1"))
      .arg(fromUtf8(asked.device));
}

}  // namespace

ConversionForm::ConversionForm(QString source, Banner* outcome)
    : source_(std::move(source)),
      slice_(makeLineEdit("slice", tr("All, or 0:100, ::2"))),
      normalize_(makeChoice("normalize")),
      subject_(makeParagraph({})),
      format_(makeChoice("format")),
      destination_(makeLineEdit("destination", {})),
      name_(makeLineEdit("name", tr("Optional"))),
      chunks_(makeLineEdit("chunks", tr("Automatic"))),
      compressor_(makeChoice("compressor")),
      level_(new QSpinBox),
      device_(new DeviceBox),
      convert_(makePrimaryButton(tr("Convert"), "export", "convert")),
      progress_(new ProgressStrip("converting")),
      outcome_(outcome) {
  setProperty("role", "panel");
  slice_->setClearButtonEnabled(true);
  slice_->setToolTip(tr("As in NumPy, counting from 0: an index or start:stop:step for each axis."));
  normalize_->setToolTip(tr("(x − mean) / sd, with the population sd."));
  name_->setToolTip(
      tr("The array's path inside the file. With a name, it is added to a file that is already there."));
  chunks_->setToolTip(tr("A size for each axis, such as 64, 64."));
  device_->setToolTip(tr("Where normalising and building a table run."));
  level_->setObjectName("level");
  level_->setSpecialValueText(tr("Usual"));
  ignoreWheelUntilFocused(level_);
  for (const formats::ArrayOutputFormat& each : formats::arrayOutputFormats())
    format_->addItem(fromUtf8(each.name));
  if (source_.endsWith(".zarr", Qt::CaseInsensitive))
    format_->setCurrentText(fromUtf8(formats::findArrayOutputFormat("npy", {})->name));
  layOut();
  followFormat();
  setSelection({}, nullptr);

  connect(slice_, &QLineEdit::textChanged, this, &ConversionForm::transformsChanged);
  connect(normalize_, &QComboBox::currentIndexChanged, this, &ConversionForm::transformsChanged);
  connect(format_, &QComboBox::currentIndexChanged, this, &ConversionForm::followFormat);
  connect(compressor_, &QComboBox::currentIndexChanged, this, &ConversionForm::updateFields);
  connect(destination_, &QLineEdit::textEdited, this, [this] {
    const auto* asked = formats::findArrayOutputFormat({}, toPath(destination_->text()));
    if (asked != nullptr && asked->ending != format().ending) format_->setCurrentText(fromUtf8(asked->name));
  });
  connect(convert_, &QPushButton::clicked, this, &ConversionForm::convert);
  connect(progress_, &ProgressStrip::cancelled, this, &ConversionForm::cancel);
}

void ConversionForm::layOut() {
  QToolButton* browser = makeIconButton("folder", tr("Choose where to save"));
  connect(browser, &QToolButton::clicked, this, &ConversionForm::browse);
  QHBoxLayout* place = makeRow(nullptr, 0, gap / 2);
  place->addWidget(destination_);
  place->addWidget(browser);
  destination_->setAccessibleName(tr("File"));

  fields_ = new QFormLayout;
  fields_->setSpacing(gap);
  fields_->setContentsMargins(margin, margin - gap / 2, margin, margin);
  fields_->addRow(makeLabel(tr("Transform"), "section"));
  fields_->addRow(tr("Slice"), slice_);
  fields_->addRow(tr("Normalise"), normalize_);
  QLabel* heading = makeLabel(tr("Save as"), "section");
  heading->setContentsMargins(0, margin, 0, 0);
  fields_->addRow(heading);
  fields_->addRow(subject_);
  fields_->addRow(tr("Format"), format_);
  fields_->addRow(tr("File"), place);
  fields_->addRow(tr("Name"), name_);
  fields_->addRow(tr("Chunks"), chunks_);
  fields_->addRow(tr("Compress"), compressor_);
  fields_->addRow(tr("Level"), level_);
  fields_->addRow(tr("Device"), device_);
  fields_->addRow(convert_);
  fields_->addRow(progress_);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(fields_);
  column->addStretch(1);
}

void ConversionForm::setSelection(const std::vector<const ContentsEntry*>& selected,
                                  const ContentsEntry* current) {
  hasSelection_ = !selected.empty();
  isOneArray_ = selected.size() == 1 && selected.front()->kind == array::NodeKind::Dataset;
  hasNamedAxes_ = isOneArray_ && !selected.front()->info.axes.empty();
  datasets_.clear();
  for (const ContentsEntry* entry : selected) {
    // A group brings all that it holds.
    const auto holds = [&](const std::string& group) {
      return group.empty() || entry->path.starts_with(group + '/');
    };
    if (std::ranges::none_of(datasets_, holds)) datasets_.push_back(entry->path);
  }
  if (datasets_ == std::vector<std::string>{""}) datasets_.clear();
  subject_->setText(isOneArray_ ? tr("The array as it is shown.")
                    : selected.size() > 1
                        ? tr("The %1 that are selected. In CSV, each array is a column.").arg(selected.size())
                        : tr("All arrays of the group. In CSV, each is a column."));

  const QSignalBlocker quiet(normalize_);
  const int chosen = std::max(normalize_->currentIndex(), notNormalized);
  normalize_->clear();
  normalize_->addItems({tr("No"), tr("Over everything")});
  for (std::size_t axis = 0; current != nullptr && axis < current->info.shape.size(); ++axis) {
    normalize_->addItem(tr("Along axis %1").arg(axis));
  }
  normalize_->setCurrentIndex(chosen < normalize_->count() ? chosen : notNormalized);
  setConverting(isConverting_);
}

formats::Transforms ConversionForm::transforms() const {
  const int way = normalize_->currentIndex();
  return {slice_->text().trimmed().toStdString(), way >= overEverything,
          way >= firstAxis ? std::optional(way - firstAxis) : std::nullopt};
}

const formats::ArrayOutputFormat& ConversionForm::format() const {
  return formats::arrayOutputFormats()[static_cast<std::size_t>(format_->currentIndex())];
}

void ConversionForm::followFormat() {
  const QSignalBlocker quiet(compressor_);
  compressor_->clear();
  const auto offer = [this](const QString& text, Compressor compressor) {
    compressor_->addItem(text, static_cast<int>(compressor));
  };
  if (isZarr(format())) {
    offer("Blosc LZ4", Compressor::BloscLz4);
    offer("Blosc Zstandard", Compressor::BloscZstd);
    offer("Zstandard", Compressor::Zstd);
  }
  offer(tr("No"), Compressor::None);
  if (format().container && format().container != ArrayFormat::Npy) offer("gzip", Compressor::Gzip);
  suggestDestination();
  updateFields();
}

void ConversionForm::updateFields() {
  const auto compressor = static_cast<Compressor>(compressor_->currentData().toInt());
  level_->setRange(0, compressor == Compressor::Zstd ? 22 : 9);
  fields_->setRowVisible(name_, format().container && format().container != ArrayFormat::Npy);
  fields_->setRowVisible(chunks_, isZarr(format()) || format().container == ArrayFormat::Hdf5);
  fields_->setRowVisible(compressor_, compressor_->count() > 1);
  fields_->setRowVisible(level_, compressor != Compressor::None);
}

void ConversionForm::suggestDestination() {
  const auto* typed = formats::findArrayOutputFormat({}, toPath(destination_->text()));
  if (typed != nullptr && typed->ending == format().ending) return;
  const std::filesystem::path base =
      toPath(destination_->isModified() && !destination_->text().isEmpty() ? destination() : source_);
  const bool wasTyped = destination_->isModified();
  destination_->setText(
      QFileInfo(source_).dir().relativeFilePath(fromPath(formats::suggestOutput(base, format().ending))));
  destination_->setModified(wasTyped);
}

QString ConversionForm::destination() const {
  return QFileInfo(source_).dir().absoluteFilePath(destination_->text().trimmed());
}

void ConversionForm::browse() {
  // Converting asks before it replaces anything, and may add to the file.
  const QString path =
      QFileDialog::getSaveFileName(this, tr("Save as %1").arg(format_->currentText()), destination(), {},
                                   nullptr, QFileDialog::DontConfirmOverwrite);
  if (path.isEmpty()) return;
  destination_->setText(QDir::toNativeSeparators(path));
  destination_->setModified(true);
  emit destination_->textEdited(path);
  suggestDestination();
}

formats::Conversion ConversionForm::conversion() const {
  if (destination_->text().trimmed().isEmpty()) throw Error("name the file to write");
  formats::Conversion asked{
      .source = toPath(source_),
      .destination = toPath(destination()),
      .format = std::string(format().id),
      .datasets = datasets_,
      .transforms = transforms(),
      .spared = [source = toPath(source_)] { return run::filesBehind(formats::Paths{source}); },
      .device = device_->choice().toStdString()};
  const QString name = name_->text().trimmed();
  if (!name_->isHidden() && !name.isEmpty()) asked.name = name.toStdString();
  if (!asked.name && isOneArray_ && !hasNamedAxes_ && isZarr(format())) asked.name = std::string("/");
  asked.encoding.compressor = static_cast<Compressor>(compressor_->currentData().toInt());
  if (!level_->isHidden() && level_->value() > 0) asked.encoding.level = level_->value();
  if (!chunks_->isHidden() && !chunks_->text().trimmed().isEmpty()) {
    const auto sizes = array::parseSizes(chunks_->text().toStdString());
    if (!sizes) throw Error("the chunks must be sizes from 1, such as 64, 64");
    asked.encoding.chunks = *sizes;
  }
  return asked;
}

void ConversionForm::convert() {
  try {
    start(conversion());
  } catch (const Error& error) {
    showFailure(fromUtf8(error.what()));
  }
}

void ConversionForm::showFailure(const QString& message) {
  setConverting(false);
  outcome_->present(Tone::Error, tr("Nothing was written: %1").arg(message));
}

void ConversionForm::start(const formats::Conversion& asked) {
  outcome_->hide();
  setConverting(true);
  worker_.start(
      [asked, report = progress_->begin(tr("Converting"))](const std::stop_token& stop) {
        try {
          return Outcome{formats::convertArrays(asked, {.stop = stop, .progress = report})};
        } catch (const formats::WouldOverwrite& refusal) {
          return Outcome{.refusal = fromUtf8(refusal.what())};
        } catch (const device::DeviceError& error) {
          return Outcome{.deviceFailure = fromUtf8(error.what())};
        }
      },
      [this, asked](const Outcome& outcome) {
        const QString path = resolvePlace(fromPath(asked.destination));
        setConverting(false);
        if (!outcome.deviceFailure.isEmpty()) {
          showFailure(outcome.deviceFailure);
          formats::Conversion onCpu = asked;
          onCpu.device = device::cpu;
          return outcome_->addButton(tr("Use the CPU"), [this, onCpu] { start(onCpu); });
        }
        if (!outcome.refusal.isEmpty()) {
          outcome_->present(Tone::Warning, outcome.refusal);
          // What was asked about, whatever the form says by then.
          formats::Conversion replacing = asked;
          replacing.overwrite = true;
          return outcome_->addButton(tr("Replace"), [this, replacing] { start(replacing); });
        }
        const QString count = formatCount(outcome.result.arrays.size(), tr("array"), tr("arrays"));
        outcome_->present(Tone::Good, tr("Saved %1 to %2%3")
                                          .arg(count, QDir::toNativeSeparators(path),
                                               describeDevice(asked, outcome.result)));
        if (path != source_) outcome_->addButton(tr("Open"), [this, path] { emit openRequested(path); });
        emit written(path);
      },
      [this](const QString& message) { showFailure(message); });
}

void ConversionForm::cancel() {
  worker_.cancel();
  setConverting(false);
  outcome_->present(Tone::Note, tr("The conversion was cancelled."));
}

void ConversionForm::setConverting(bool converting) {
  isConverting_ = converting;
  if (!converting) progress_->end();
  convert_->setEnabled(canConvert());
  emit stateChanged();
}

}  // namespace credence::ui
