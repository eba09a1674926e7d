#include "ui/formula/trial_fit_view.h"

#include <QComboBox>
#include <QGridLayout>
#include <QPainter>
#include <QSplitter>

#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/trace/effects_panel.h"
#include "ui/trace/plots/plot_kinds.h"
#include "ui/trace/verdict_panel.h"

namespace credence::ui {

namespace {

class Veil : public QWidget {
protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QColor colour = theme().surface;
    colour.setAlphaF(0.65F);
    QPainter(this).fillRect(rect(), colour);
  }
};

}  // namespace

TrialFitView::TrialFitView()
    : status_(new StatusLine("fitStatus", true)),
      answers_(new EffectsPanel),
      plots_(makeComboBox()),
      plot_(new PlotPanel) {
  plots_->setObjectName("trialPlot");
  plots_->setAccessibleName(tr("Plot"));
  plots_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  plots_->setMaximumWidth(260);
  plot_->addControl(plots_);
  QSplitter* parts = makeSplitter(Qt::Vertical, {answers_, plot_});
  parts->setSizes({2450, 3300});
  body_ = parts;
  auto* layers = new QGridLayout;
  layers->addWidget(body_, 0, 0);
  layers->addWidget(veil_ = new Veil, 0, 0);
  QHBoxLayout* head = makeRow(nullptr);
  head->setContentsMargins(margin, gap, margin, 0);
  head->addWidget(status_);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(head);
  column->addLayout(layers, 1);
  column->addStretch(0);
  body_->hide();
  connect(plots_, &QComboBox::textActivated, this, [this](const QString& title) {
    wish_ = title;
    draw();
  });
}

void TrialFitView::fit(std::shared_ptr<const formula::Model> model) {
  withdraw(tr("Fitting…"));
  fitter_.start([model = std::move(model)](const std::stop_token& stop) { return fitIfSmall(*model, stop); },
                [this](TrialFit fit) { present(std::move(fit)); },
                [this](const QString& message) {
                  body_->hide();
                  status_->present(Tone::Error, tr("The model cannot be fitted: %1").arg(message));
                });
}

void TrialFitView::withdraw(const QString& reason) {
  fitter_.cancel();
  status_->present(Tone::Quiet, reason);
  // They fade and stay, so that the page keeps still while a formula is typed.
  body_->setEnabled(false);
  veil_->show();
  veil_->raise();
}

void TrialFitView::present(TrialFit fit) {
  fit_ = std::move(fit);
  body_->setVisible(fit_.source.trace != nullptr);
  body_->setEnabled(true);
  veil_->hide();
  answers_->setSource(fit_.source);
  if (!fit_.source.trace)
    return status_->present(Tone::Note,
                            tr("This model is too large to fit at each change. Press Run when it is ready."));
  const stats::Verdict& verdict = fit_.verdict;
  QString text = verdict.severity == stats::Severity::None ? tr("No problems found in the draws.")
                                                           : withLocalDecimals(verdict.headline);
  if (verdict.severity >= stats::Severity::Warning && !verdict.findings.empty())
    text +=
        ' ' + withLocalDecimals(verdict.findings.front().problem) + ' ' + tr("Press Run to see what to do.");
  status_->present(toneOf(verdict.severity), text);
  plots_->clear();
  for (const TrialFit::Plot& plot : fit_.plots) plots_->addItem(plot.title);
  plots_->setCurrentIndex(std::max(0, plots_->findText(wish_)));
  plot_->setSheet({});
  draw();
}

void TrialFitView::draw() {
  const TrialFit::Plot& chosen = fit_.plots.at(static_cast<std::size_t>(plots_->currentIndex()));
  drawer_.start(
      [kind = findPlotKind(chosen.kind), check = chosen.check,
       source = fit_.source](const std::stop_token& stop) {
        Sheet sheet = drawPlot(*kind, {.sources = {source}, .stop = stop, .check = check}, {});
        if (sheet.caption.isEmpty() && kind->id != "effects") sheet.caption = kind->help;
        return sheet;
      },
      [this](Sheet sheet) { plot_->setSheet(std::move(sheet)); },
      [this](const QString& message) {
        plot_->setSheet({.caption = tr("This plot cannot be drawn: %1").arg(message)});
      });
}

}  // namespace credence::ui
