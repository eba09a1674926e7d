#include "ui/array/array_page.h"

#include <QDateTime>
#include <QFileInfo>
#include <QLineEdit>
#include <QScrollArea>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

#include "core/array/box.h"
#include "core/array/slice.h"
#include "core/array/values.h"
#include "core/base/error.h"
#include "ui/array/array_figures.h"
#include "ui/array/contents_panel.h"
#include "ui/array/conversion_form.h"
#include "ui/array/value_model.h"
#include "ui/array/value_table.h"
#include "ui/common/banner.h"
#include "ui/common/help.h"
#include "ui/common/progress_strip.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"

namespace credence::ui {
namespace {

constexpr int tableTab = 0;
/// Lets a slice be typed to its end before a pass over the values starts.
constexpr int settleMs = 250;

QString summaryOf(const array::Normalized& view) {
  const array::DatasetInfo& info = view.dataset->info();
  QStringList parts{fromUtf8(array::typeName(info)),
                    info.shape.empty() ? QObject::tr("scalar") : formatShape(info.shape)};
  if (view.moments) {
    parts << QObject::tr("normalised with mean %1 and sd %2")
                 .arg(formatNumber(view.moments->mean, 6), formatNumber(view.moments->sd, 6));
  }
  return parts.join("  ·  ");
}

}  // namespace

ArrayPage::ArrayPage(const QString& path)
    : Page(path),
      errors_(new Banner("errors")),
      outcome_(new Banner("outcome")),
      format_(makeLabel({}, "muted")),
      contents_(new ContentsPanel),
      form_(new ConversionForm(path, outcome_)),
      kinds_(new QTabBar),
      goTo_(new QLineEdit),
      views_(new QStackedWidget),
      message_(makeParagraph({})),
      table_(new ValueTable),
      plots_(new PlotPanel),
      summary_(new ElidedLabel({}, "muted")),
      progress_(new ProgressStrip("reading")) {
  setManualPage(*this, "guide/arrays.md");
  auto* bar = new QFrame;
  QHBoxLayout* heading = addPageTitle(bar, title());
  heading->addWidget(format_);
  heading->addStretch(1);
  QScrollArea* side = makeScrollArea(form_);
  side->setMinimumWidth(250);
  QSplitter* parts = makeSplitter(Qt::Horizontal, {contents_, makeViews(), side});
  parts->setStretchFactor(1, 1);
  parts->setSizes({260, 1, 270});
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar);
  column->addWidget(errors_);
  column->addWidget(outcome_);
  column->addWidget(parts, 1);
  column->addStretch(0);

  settle_.setSingleShot(true);
  connect(&settle_, &QTimer::timeout, this, &ArrayPage::preview);
  connect(form_, &ConversionForm::transformsChanged, this, [this] { settle_.start(settleMs); });
  connect(form_, &ConversionForm::stateChanged, this, &Page::stateChanged);
  connect(form_, &ConversionForm::openRequested, this, &Page::openRequested);
  connect(form_, &ConversionForm::written, this, [this](const QString& file) {
    if (file == this->path()) load();
  });
  connect(contents_, &ContentsPanel::changed, this, [this] {
    form_->setSelection(contents_->selected(), contents_->current());
    preview();
  });
  connect(kinds_, &QTabBar::currentChanged, this, [this] {
    goTo_->setVisible(kinds_->currentIndex() == tableTab);
    shown_ ? showView() : preview();
  });
  connect(goTo_, &QLineEdit::returnPressed, this, &ArrayPage::goToIndex);
  connect(&table_->model(), &ValueModel::failed, this, [this](const QString& message) {
    errors_->present(Tone::Error, tr("These values cannot be read: %1").arg(message));
  });
  connect(progress_, &ProgressStrip::cancelled, this, [this] {
    viewer_.cancel();
    previewed_.reset();
    showMessage(tr("Cancelled. A slice takes less time to read."));
  });
}

QWidget* ArrayPage::makeViews() {
  kinds_->setObjectName("views");
  kinds_->setExpanding(false);
  kinds_->setProperty("role", "inner");
  for (const QString& name : {tr("Table"), tr("Line"), tr("Histogram"), tr("Heat map")}) kinds_->addTab(name);
  goTo_->setObjectName("goTo");
  goTo_->setPlaceholderText(tr("Go to index"));
  goTo_->setAccessibleName(tr("Go to index"));
  goTo_->setMaximumWidth(130);
  QFrame* top = makeFrame("bar");
  QHBoxLayout* tabs = makeRow(top);
  tabs->setContentsMargins(0, 0, gap, 1);
  tabs->addWidget(kinds_);
  tabs->addStretch(1);
  tabs->addWidget(goTo_);

  message_->setObjectName("message");
  message_->setAlignment(Qt::AlignCenter);
  message_->setMargin(2 * margin);
  for (QWidget* view : std::initializer_list<QWidget*>{message_, table_, plots_}) views_->addWidget(view);

  summary_->setObjectName("summary");
  QFrame* bottom = makeFrame("footer");
  bottom->setFixedHeight(progress_->sizeHint().height() + gap);
  QHBoxLayout* footer = makeRow(bottom);
  footer->setContentsMargins(margin, 0, gap, 0);
  footer->addWidget(summary_, 1);
  footer->addWidget(progress_, 1);

  auto* middle = new QWidget;
  QVBoxLayout* column = makeColumn(middle);
  column->addWidget(top);
  column->addWidget(views_, 1);
  column->addWidget(bottom);
  return middle;
}

bool ArrayPage::accepts(const QString& path) {
  const QFileInfo file(path);
  const QString ending = file.suffix().toLower();
  if (file.isFile() && QStringList{"npy", "npz", "h5", "hdf5", "nc"}.contains(ending)) return true;
  return formats::detectArrayFormat(toPath(path)).has_value();
}

bool ArrayPage::can(Command command) const {
  return (command == Command::Run && form_->canConvert()) ||
         (command == Command::Stop && form_->isConverting());
}

void ArrayPage::perform(Command command) {
  if (can(command)) command == Command::Run ? form_->convert() : form_->cancel();
}

void ArrayPage::showEvent(QShowEvent* /*event*/) {
  const QFileInfo file(path());
  const QString stamp = QString("%1 %2").arg(file.lastModified().toMSecsSinceEpoch()).arg(file.size());
  // A folder's time says little about what it holds.
  if (std::exchange(stamp_, stamp) != stamp || file.isDir()) load();
}

void ArrayPage::load() {
  loader_.start(
      [file = toPath(path())](const std::stop_token& stop) {
        formats::ArraySource source = formats::openArrays(file, {.stop = stop});
        std::vector<ContentsEntry> entries = readContents(*source.container, stop);
        return std::pair(std::move(source), std::move(entries));
      },
      [this](std::pair<formats::ArraySource, std::vector<ContentsEntry>> loaded) {
        source_ = std::move(loaded.first);
        contents_->parentWidget()->show();
        QStringList about{fromUtf8(source_.format)};
        for (const std::string& note : source_.notes) about << fromUtf8(note);
        format_->setText(about.join("  ·  "));
        previewed_.reset();
        contents_->setContents(std::move(loaded.second), fileNameOf(path()));
      },
      [this](const QString& message) {
        errors_->present(Tone::Error, tr("This file cannot be read: %1").arg(message));
        contents_->parentWidget()->setVisible(source_.container != nullptr);
      });
}

void ArrayPage::showMessage(const QString& message) {
  progress_->end();
  message_->setText(message);
  views_->setCurrentWidget(message_);
}

void ArrayPage::preview() {
  const ContentsEntry* entry = contents_->current();
  if (entry == nullptr) return;
  const Request request{entry->path, form_->transforms()};
  if (previewed_ == request) return;
  previewed_ = request;
  viewer_.cancel();
  shown_ = nullptr;
  table_->setDataset(nullptr);
  errors_->hide();
  summary_->clear();
  if (entry->kind == array::NodeKind::Group) return showMessage(tr("Choose an array to see its values."));
  if (views_->currentWidget() == plots_) plots_->setSheet({});
  viewer_.start(
      [container = source_.container, request,
       report = progress_->begin(tr("Reading"))](const std::stop_token& stop) {
        return formats::applyTransforms(container->dataset(request.path), request.transforms,
                                        {.stop = stop, .progress = report});
      },
      [this](const array::Normalized& view) {
        shown_ = view.dataset;
        summary_->setText(summaryOf(view));
        table_->setDataset(shown_);
        showView();
      },
      [this](const QString& message) { showMessage(message); });
}

void ArrayPage::showView() {
  if (kinds_->currentIndex() == tableTab) {
    viewer_.cancel();
    progress_->end();
    if (table_->model().allRows() == 0) return showMessage(tr("There are no values."));
    return views_->setCurrentWidget(table_);
  }
  const ContentsEntry& entry = *contents_->current();
  const formats::Transforms transforms = previewed_ ? previewed_->transforms : form_->transforms();
  QString name =
      entry.path.empty() ? QFileInfo(path()).completeBaseName() : fromUtf8(array::lastName(entry.path));
  if (!transforms.slice.empty()) name += '[' + fromUtf8(transforms.slice) + ']';
  if (transforms.normalize) name = tr("%1, normalised").arg(name);
  plots_->setSheet({});
  views_->setCurrentWidget(plots_);
  viewer_.start(
      [dataset = shown_, kind = static_cast<ArrayPlot>(kinds_->currentIndex() - 1), name,
       report = progress_->begin(tr("Reading"))](const std::stop_token& stop) {
        return plotArray(*dataset, kind, name, {.stop = stop, .progress = report});
      },
      [this](Sheet sheet) {
        progress_->end();
        plots_->setSheet(std::move(sheet));
      },
      [this](const QString& message) { showMessage(message); });
}

void ArrayPage::goToIndex() {
  if (!shown_ || table_->model().allRows() == 0) return;
  try {
    std::vector<std::size_t> index;
    for (const array::AxisSlice& axis : array::parseSlice(goTo_->text().toStdString(), shown_->shape())) {
      index.push_back(std::min(axis.first, shown_->shape()[index.size()] - 1));
    }
    const std::size_t position = array::offsetOf(index, array::stridesOf(shown_->shape(), 1));
    errors_->hide();
    table_->goTo(position / table_->model().allColumns(), position % table_->model().allColumns());
  } catch (const Error& error) {
    errors_->present(Tone::Warning, tr("There is no such index: %1").arg(fromUtf8(error.what())));
  }
}

}  // namespace credence::ui
