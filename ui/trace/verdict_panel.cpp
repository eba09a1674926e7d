#include "ui/trace/verdict_panel.h"

#include <QProgressBar>
#include <QScrollArea>
#include <algorithm>
#include <array>

#include "ui/common/help.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {

Tone toneOf(stats::Severity severity) {
  static constexpr std::array tones{Tone::Good, Tone::Note, Tone::Warning, Tone::Error};
  return tones.at(static_cast<std::size_t>(severity));
}

VerdictPanel::VerdictPanel()
    : headline_(new StatusLine("verdict", true)),
      size_(makeLabel({}, "muted")),
      progress_(makeProgressBar()),
      cancel_(makeButton(tr("Cancel"), {}, "cancelSummary")),
      restart_(makeButton(tr("Summarise"), {}, "restartSummary")),
      more_(makeButton({}, {}, "moreFindings")),
      column_(makeColumn(new QWidget, 0, gap - 2)),
      scroller_(makeScrollArea(column_->parentWidget())) {
  setManualPage(*this, "reference/diagnostics.md");
  setProperty("role", "bar");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  QVBoxLayout* whole = makeColumn(this, 0, gap - 2);
  whole->setContentsMargins(margin, gap + 2, margin, gap + 2);
  scroller_->setObjectName("findings");
  scroller_->setAccessibleName(tr("Findings"));
  scroller_->setProperty("role", "surface");
  scroller_->widget()->setProperty("role", "surface");
  headline_->findChild<QLabel*>()->setProperty("role", "strong");
  size_->setObjectName("size");
  progress_->setObjectName("summaryProgress");
  progress_->setFixedWidth(140);
  QHBoxLayout* top = makeRow(nullptr, 0, gap + 4);
  top->addWidget(headline_, 1, Qt::AlignVCenter);
  top->addStrut(cancel_->sizeHint().height());
  for (QWidget* part : std::initializer_list<QWidget*>{size_, progress_, cancel_, restart_, more_})
    top->addWidget(part);
  whole->addLayout(top);
  whole->addWidget(scroller_);
  connect(cancel_, &QPushButton::clicked, this, &VerdictPanel::cancelled);
  connect(restart_, &QPushButton::clicked, this, &VerdictPanel::restarted);
  connect(more_, &QPushButton::clicked, this, [this] {
    showsAll_ = !showsAll_;
    showFindings();
  });
  showNote(tr("Opening…"));
}

void VerdictPanel::showNote(const QString& text) {
  showVerdict({}, true, {});
  headline_->present(Tone::Quiet, text);
}

void VerdictPanel::showProgress(double fraction) {
  if (progress_->isHidden()) showNote(tr("Summarising…"));
  ui::showProgress(progress_, fraction);
  progress_->show();
  cancel_->show();
}

void VerdictPanel::showCancelled() {
  showNote(tr("The summary was cancelled, so there is no verdict."));
  restart_->show();
}

void VerdictPanel::showVerdict(stats::Verdict verdict, bool isFinal, Offer offer) {
  verdict_ = std::move(verdict);
  offer_ = std::move(offer);
  unfolded_ = isFinal ? 2 : 0;
  const QString headline = withLocalDecimals(verdict_.headline);
  headline_->present(isFinal ? toneOf(verdict_.severity) : Tone::Quiet,
                     isFinal ? headline : tr("So far: %1").arg(headline.left(1).toLower() + headline.mid(1)));
  for (QWidget* part : std::initializer_list<QWidget*>{progress_, cancel_, restart_}) part->hide();
  showFindings();
}

void VerdictPanel::setSize(const QString& text) {
  size_->setText(text);
}

void VerdictPanel::showFindings() {
  const std::size_t count = verdict_.findings.size();
  const std::size_t shown = showsAll_ ? count : std::min(count, unfolded_);
  more_->setVisible(count > unfolded_);
  more_->setText(showsAll_ ? tr("Fewer")
                           : formatCount(count - shown, tr("more finding"), tr("more findings")));
  while (rows_.size() < shown) addRow();
  QStringList offered;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = rows_[i];
    row.widget->setVisible(i < shown);
    if (i >= shown) continue;
    const stats::Finding& finding = verdict_.findings[i];
    const QString remedy = offer_ ? offer_(finding) : QString();
    row.problem->present(toneOf(finding.severity), withLocalDecimals(finding.problem));
    row.step->setText(withLocalDecimals(finding.step));
    row.remedy->setText(remedy);
    row.remedy->setVisible(!remedy.isEmpty() && !offered.contains(remedy));
    row.plot->setVisible(finding.severity >= stats::Severity::Warning &&
                         finding.remedy != stats::Remedy::Nuts);
    offered << remedy;
  }
  scroller_->setVisible(shown > 0);
  fitFindings();
}

void VerdictPanel::resizeEvent(QResizeEvent* /*event*/) {
  fitFindings();
}

void VerdictPanel::fitFindings() {
  for (const Row& row : rows_) row.widget->layout()->invalidate();
  column_->invalidate();
  scroller_->setFixedHeight(
      std::clamp(column_->heightForWidth(width() - 2 * margin), 0, window()->height() / 4));
}

void VerdictPanel::addRow() {
  const std::size_t index = rows_.size();
  const Row& row =
      rows_.emplace_back(Row{new QWidget, new StatusLine("finding", true), makeParagraph({}),
                             makeButton({}, {}, "remedy"), makeButton(tr("Show"), {}, "showFinding")});
  row.step->setContentsMargins(iconSide + gap - 2, 0, 0, 0);
  row.step->setMinimumWidth(1);
  row.plot->setToolTip(tr("Plot what this is about"));
  QVBoxLayout* text = makeColumn(nullptr, 0, 1);
  text->addWidget(row.problem);
  text->addWidget(row.step);
  QHBoxLayout* line = makeRow(row.widget);
  line->addLayout(text, 1);
  line->addWidget(row.remedy, 0, Qt::AlignTop);
  line->addWidget(row.plot, 0, Qt::AlignTop);
  column_->addWidget(row.widget);
  // A copy, since what is done about it may replace the verdict.
  connect(row.remedy, &QPushButton::clicked, this,
          [this, index] { emit remedyChosen(stats::Finding(verdict_.findings.at(index))); });
  connect(row.plot, &QPushButton::clicked, this,
          [this, index] { emit plotChosen(stats::Finding(verdict_.findings.at(index))); });
}

}  // namespace credence::ui
