#include "ui/plots/plot_panel.h"

#include <QAbstractItemModel>
#include <QApplication>
#include <QClipboard>
#include <QScrollArea>

#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/export_dialog.h"
#include "ui/plots/figure_editor.h"
#include "ui/plots/legend.h"
#include "ui/plots/paper_view.h"
#include "ui/plots/plot_view.h"

namespace credence::ui {
namespace {

void save(FileSaver& saver, Picture picture, PlotFormat format) {
  if (format != PlotFormat::Csv) {
    ExportDialog dialog(picture, format, &saver);
    if (dialog.exec() != QDialog::Accepted) return;
    picture = dialog.picture();
  }
  const QString path = askSavePath(&saver, picture.sheet->name, suffixOf(format).toUpper(), suffixOf(format));
  if (path.isEmpty()) return;
  saver.saveBytes(path, [picture, format](const std::stop_token& stop) {
    return encode(picture, format, stop).toStdString();
  });
}

}  // namespace

/// Stays in sight while the plots scroll.
class PlotPanel::LegendStrip : public QWidget {
public:
  explicit LegendStrip(const PlotView& view) : view_(view) {}

  void refresh() {
    setFixedHeight(legend().height());
    update();
  }

protected:
  void resizeEvent(QResizeEvent* /*event*/) override { refresh(); }

  void paintEvent(QPaintEvent* /*event*/) override { legend().draw(*this); }

private:
  [[nodiscard]] Legend legend() const {
    return {Look(theme(), Look::Medium::Screen, devicePixelRatioF(), view_.picture().style), view_.sheet(),
            width()};
  }

  const PlotView& view_;
};

PlotPanel::PlotPanel()
    : view_(new PlotView),
      controls_(makeRow(nullptr)),
      buttons_(makeRow(nullptr)),
      body_(makeRow(nullptr, 0, 0)),
      paper_(new PaperView),
      edit_(makeButton({}, "edit", "editFigure")),
      caption_(makeParagraph({})),
      empty_(makeParagraph({})),
      reset_(makeButton(tr("Reset zoom"), {}, "resetZoom")),
      export_(makeButton(tr("Export"), "export", "exportPlots")),
      legend_(new LegendStrip(*view_)),
      scroller_(makeScrollArea(view_)),
      saver_(new FileSaver) {
  caption_->setObjectName("plotCaption");
  scroller_->setProperty("role", "surface");
  empty_->setAlignment(Qt::AlignCenter);
  empty_->setMargin(margin);
  reset_->setToolTip(tr("A double click on a plot does the same"));
  export_->setToolTip(tr("Save or copy these plots. A right click on one plot exports it alone."));
  QHBoxLayout* heading = makeRow(nullptr);
  heading->setContentsMargins(margin, gap, margin, 2);
  heading->addLayout(controls_);
  heading->addStretch(1);
  heading->addWidget(reset_);
  heading->addLayout(buttons_);
  heading->addWidget(edit_);
  heading->addWidget(export_);
  edit_->setCheckable(true);
  edit_->setToolTip(tr("Title, labels, names, limits, size and colours, as they will be exported"));
  caption_->setContentsMargins(margin, gap / 2, margin, gap / 2);
  body_->addWidget(scroller_, 1);
  body_->addWidget(paper_, 1);
  body_->addWidget(empty_, 1);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(heading);
  column->addWidget(saver_);
  column->addWidget(caption_);
  column->addWidget(legend_);
  column->addLayout(body_, 1);

  view_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(view_, &PlotView::copy, this, [this] { copy(std::nullopt); });
  connect(view_, &QWidget::customContextMenuRequested, this, &PlotPanel::showContextMenu);
  connect(view_, &PlotView::pointClicked, this, &PlotPanel::pointClicked);
  connect(view_, &PlotView::zoomChanged, this, [this] { reset_->setVisible(view_->isZoomed()); });
  connect(reset_, &QPushButton::clicked, view_, &PlotView::resetZoom);
  connect(export_, &QPushButton::clicked, this, [this] { addExports(*makeDropDown(export_), std::nullopt); });
  connect(edit_, &QPushButton::clicked, this, &PlotPanel::setEditing);
  connect(&edits_, &FigureEdits::changed, this, &PlotPanel::showSheet);
  setSheet({});
}

void PlotPanel::setSheet(Sheet sheet) {
  plain_ = std::make_shared<const Sheet>(std::move(sheet));
  if (!plain_->figures.empty()) edits_.switchTo(plain_->name);
  if (editor_ != nullptr) editor_->setSheet(*plain_);
  emit edits_.changed();
}

void PlotPanel::showSheet() {
  const bool isEmpty = plain_->figures.empty();
  const bool isEditing = edit_->isChecked();
  empty_->setText(plain_->caption);
  caption_->setText(isEmpty ? QString() : plain_->caption);
  caption_->setVisible(!caption_->text().isEmpty());
  view_->setSheet(styled(plain_, edits_.style(), edits_.names()), edits_.style());
  paper_->setPicture(view_->picture());
  legend_->refresh();
  legend_->setVisible(!isEditing);
  empty_->setVisible(isEmpty);
  scroller_->setVisible(!isEmpty && !isEditing);
  paper_->setVisible(!isEmpty && isEditing);
  export_->setEnabled(!isEmpty);
  edit_->setEnabled(!isEmpty || isEditing);
  // Labels and limits stay when other quantities are plotted, so the button tells that there are some.
  edit_->setText(isEditing ? tr("Done") : (edits_.style() == FigureStyle() ? tr("Edit") : tr("Edited")));
}

void PlotPanel::setEditing(bool isEditing) {
  edit_->setChecked(isEditing);
  if (isEditing && editor_ == nullptr) {
    body_->addWidget(editor_ = new FigureEditor(edits_));
    editor_->setSheet(*plain_);
  }
  if (editor_ != nullptr) editor_->setVisible(isEditing);
  if (isEditing && view_->isZoomed()) {
    const View zoomed = view_->view(0);
    view_->resetZoom();
    // The zoom of a lone plot becomes its limits.
    const auto adopt = [](formats::AxisStyle& axis, Extent now, Extent home) {
      if (now != home) std::tie(axis.lower, axis.upper) = std::pair(now.lower, now.upper);
    };
    edits_.change([&](FigureEdits::State& state) {
      if (plain_->figures.size() > 1) return;
      adopt(state.style.x, zoomed.x, view_->view(0).x);
      adopt(state.style.y, zoomed.y, view_->view(0).y);
    });
  }
  showSheet();
  emit editingChanged(isEditing);
  if (isEditing) editor_->setFocus();
}

void PlotPanel::addButton(QWidget* button) {
  buttons_->addWidget(button);
}

const Sheet& PlotPanel::sheet() const {
  return view_->sheet();
}

void PlotPanel::addControl(QWidget* control) {
  controls_->addWidget(control);
}

void PlotPanel::addRow(QWidget* row) {
  row->setContentsMargins(margin, gap / 2, margin, 0);
  qobject_cast<QVBoxLayout*>(layout())->insertWidget(1, row);
}

void PlotPanel::addExports(QMenu& menu, std::optional<std::size_t> figure) {
  // Live data may replace the sheet while the menu is open.
  const Picture picture = view_->picture(figure);
  menu.addAction(tr("Copy as a picture"), this, [this, figure] { copy(figure); });
  for (const PlotFormat format : {PlotFormat::Png, PlotFormat::Pdf, PlotFormat::Svg, PlotFormat::Csv}) {
    const QString text = format == PlotFormat::Csv ? tr("Save the numbers as CSV…")
                                                   : tr("Save as %1…").arg(suffixOf(format).toUpper());
    menu.addAction(text, this, [this, picture, format] { save(*saver_, picture, format); });
  }
}

void PlotPanel::showContextMenu(QPoint point) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  const std::optional<std::size_t> figure = view_->figureAt(point);
  addExports(*menu, figure);
  if (figure && sheet().figures.size() > 1) addExports(*menu->addMenu(tr("All plots")), std::nullopt);
  menu->addSeparator();
  menu->addAction(tr("Reset zoom"), view_, &PlotView::resetZoom)->setEnabled(view_->isZoomed());
  menu->addAction(tr("Drag to pan; Shift+drag or Ctrl+wheel to zoom"))->setEnabled(false);
  menu->popup(view_->mapToGlobal(point));
}

void PlotPanel::copy(std::optional<std::size_t> figure) {
  if (figure.value_or(0) >= sheet().figures.size()) return;
  copier_.start(
      [picture = view_->picture(figure)](const std::stop_token& stop) { return toImage(picture, stop); },
      [](const QImage& image) { QApplication::clipboard()->setImage(image); },
      [this](const QString& message) { saver_->present(Tone::Error, tr("Not copied: %1").arg(message)); });
}

}  // namespace credence::ui
