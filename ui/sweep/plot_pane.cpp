#include "ui/sweep/plot_pane.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QMouseEvent>
#include <QRubberBand>
#include <QTabBar>
#include <cmath>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/plots/plot_view.h"

namespace credence::ui {
namespace {

constexpr int bandHeight = 12;
constexpr int shortestStroke = 4;

QString purposeOf(Offer offer, bool isFirst) {
  if (offer == Offer::Grouping) return PlotPane::tr("Group by");
  return isFirst ? PlotPane::tr("What to plot") : PlotPane::tr("What to plot it against");
}

}  // namespace

PlotPane::PlotPane()
    : kinds_(new QTabBar),
      panel_(new PlotPanel),
      band_(new QRubberBand(QRubberBand::Rectangle, &panel_->view())) {
  kinds_->setObjectName("sweepPlotKinds");
  kinds_->setProperty("role", "inner");
  kinds_->setExpanding(false);
  for (const SweepPlotKind& kind : sweepPlotKinds()) kinds_->addTab(tr(kind.title));
  for (std::size_t i = 0; i < lists_.size(); ++i) {
    panel_->addControl(words_[i] = makeLabel({}, "muted"));
    panel_->addControl(lists_[i] = makeComboBox());
    lists_[i]->setObjectName(QString("plotPick%1").arg(i));
    lists_[i]->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    lists_[i]->setMinimumWidth(70);
    lists_[i]->setMaximumWidth(190);
    lists_[i]->setMaxVisibleItems(20);
    connect(lists_[i], &QComboBox::textActivated, this, [this, i](const QString& text) {
      chosen_[{kinds_->currentIndex(), i}] = text;
      redraw();
    });
  }
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(kinds_);
  column->addWidget(panel_, 1);
  panel_->view().installEventFilter(this);

  connect(kinds_, &QTabBar::currentChanged, this, &PlotPane::redraw);
  connect(panel_, &PlotPanel::pointClicked, this, [this](int figure, int series, qsizetype point) {
    if (figure < 0 || series < 0) return;
    const std::size_t position =
        static_cast<std::size_t>(figure) * panel_->sheet().figures.front().series.size() +
        static_cast<std::size_t>(series);
    if (position >= plot_.trials.size()) return;
    const std::vector<std::uint64_t>& trials = plot_.trials[position];
    if (!trials.empty())
      emit trialClicked(trials[std::min(static_cast<std::size_t>(point), trials.size() - 1)]);
  });
}

void PlotPane::setView(std::shared_ptr<const TrialView> view) {
  const bool isNewSweep = view->results->spec && view->results->spec != view_->results->spec;
  view_ = std::move(view);
  for (int i = 0; isNewSweep && i < kinds_->count(); ++i)
    kinds_->setTabVisible(i, sweepPlotKinds()[static_cast<std::size_t>(i)].suits(*view_->results->spec));
  if (isNewSweep) kinds_->setCurrentIndex(firstPlotFor(*view_->results->spec));
  // Starting afresh at each update could keep a slow plot from ever appearing.
  isOutOfDate_ = drawer_.isBusy();
  if (!isOutOfDate_) redraw();
}

void PlotPane::fillLists() {
  const SweepPlotKind& kind = sweepPlotKinds()[static_cast<std::size_t>(kinds_->currentIndex())];
  const sweep::Results& results = *view_->results;
  for (std::size_t i = 0; i < lists_.size(); ++i) {
    QComboBox* list = lists_[i];
    if (list->view()->isVisible()) continue;
    list->clear();
    for (const std::size_t column : columnsFor(kind.offers[i], results)) {
      const QString name = fromUtf8(results.columns[column].name);
      list->addItem(kind.offers[i] == Offer::Quantity ? name.section('/', 0, -2) : name,
                    QVariant::fromValue(column));
    }
    int usual = i > 0 && kind.offers[i] == kind.offers[0] ? std::min(1, list->count() - 1) : 0;
    if (kind.offers[i] == Offer::Grouping && list->count() > 0) {
      // A lone parameter is on an axis already, except among curves.
      if (list->count() == 1 && kind.offers != std::array{Offer::Metric, Offer::Nothing, Offer::Grouping})
        usual = 1;
      list->addItem(tr("nothing"));
    }
    if (kind.offers[i] == Offer::Quantity && view_->mostMoved)
      usual = std::max(0, list->findData(QVariant::fromValue(*view_->mostMoved)));
    const auto chosen = chosen_.find({kinds_->currentIndex(), i});
    const int kept = chosen != chosen_.end() ? list->findText(chosen->second) : -1;
    list->setCurrentIndex(kept >= 0 ? kept : usual);
    list->setVisible(list->count() > 0);
    list->setAccessibleName(purposeOf(kind.offers[i], i == 0));
    words_[i]->setText(tr(kind.words[i]));
    words_[i]->setVisible(list->count() > 0 && !words_[i]->text().isEmpty());
  }
}

void PlotPane::redraw() {
  if (kinds_->currentIndex() < 0) return;
  isOutOfDate_ = false;
  fillLists();
  Picks picks;
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const QVariant column = lists_[i]->currentData();
    if (column.isValid() && column.value<std::size_t>() < view_->results->columns.size())
      picks[i] = column.value<std::size_t>();
  }
  const auto show = [this](SweepPlot plot) {
    plot_ = std::move(plot);
    panel_->setSheet(std::exchange(plot_.sheet, {}));
    if (isOutOfDate_) redraw();
  };
  drawer_.start([make = sweepPlotKinds()[static_cast<std::size_t>(kinds_->currentIndex())].make, view = view_,
                 picks](const std::stop_token& stop) { return make(*view, picks, stop); },
                show, [show](const QString& message) { show({.sheet = {.caption = message}}); });
}

bool PlotPane::beginStroke(QPoint point) {
  if (plot_.brushable.empty() || !panel_->view().figureAt(point)) return false;
  const Frame frame = panel_->view().frameOf(0);
  const double nearest =
      std::clamp(std::round(frame.y.value(point.y())), 0.0, static_cast<double>(plot_.brushable.size() - 1));
  const auto height = static_cast<int>(frame.y.pixel(nearest));
  stroke_.emplace(
      Stroke{plot_.brushable[static_cast<std::size_t>(nearest)], {point.x(), height - bandHeight / 2}});
  return true;
}

void PlotPane::endStroke(QPoint point) {
  const Stroke stroke = *std::exchange(stroke_, std::nullopt);
  band_->hide();
  if (plot_.brushable.empty()) return;
  const Frame frame = panel_->view().frameOf(0);
  const auto [left, right] = std::minmax({stroke.start.x(), point.x()});
  std::optional<sweep::Brush> brush;
  if (right - left >= shortestStroke)
    brush = stroke.axis.brushBetween(frame.x.value(left), frame.x.value(right));
  emit brushed(stroke.axis.column(), brush);
}

bool PlotPane::eventFilter(QObject* /*watched*/, QEvent* event) {
  const auto* mouse = dynamic_cast<const QMouseEvent*>(event);
  if (mouse == nullptr) return false;
  const QPoint point = mouse->position().toPoint();
  if (event->type() == QEvent::MouseButtonPress)
    return mouse->button() == Qt::LeftButton && beginStroke(point);
  if (!stroke_) return false;
  if (event->type() == QEvent::MouseButtonRelease) {
    endStroke(point);
  } else {
    band_->setGeometry(
        QRect(stroke_->start, QPoint(point.x(), stroke_->start.y() + bandHeight)).normalized());
    band_->show();
  }
  return true;
}

}  // namespace credence::ui
