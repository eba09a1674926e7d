#include "ui/profile/model_profile_panel.h"

#include <QProgressBar>
#include <QStyledItemDelegate>
#include <QTabBar>
#include <QTabWidget>
#include <QTextBlock>
#include <QToolButton>

#include "core/profile/notation.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"
#include "ui/editor/cost_margin.h"
#include "ui/profile/profile_tables.h"

namespace credence::ui {
namespace {

using profile::ModelProfile;
using Rows = std::vector<std::vector<ResultTable::Cell>>;

QString shareText(double share) {
  return fromUtf8(profile::formatShare(share));
}

QString timeText(const ModelProfile& profile, double share) {
  return fromUtf8(profile::formatSeconds(share * profile.gradientSeconds));
}

QString describe(const ModelProfile& profile, const profile::LineCost& line) {
  QString text = QObject::tr("%1 of each gradient").arg(timeText(profile, line.share));
  for (const profile::OpCost& op : line.ops) text += '\n' + shareText(op.share) + "  " + fromUtf8(op.name);
  return text;
}

}  // namespace

ModelProfilePanel::ModelProfilePanel(CodeEditor& editor)
    : editor_(editor),
      margin_(new CostMargin(editor)),
      summary_(new ElidedLabel({}, "strong")),
      progress_(makeProgressBar()),
      export_(makeButton(tr("Export"), "export", "exportProfile")),
      banner_(new Banner("profileBanner")),
      saver_(new FileSaver),
      check_(new StatusLine("gradientCheck", true)),
      views_(new QTabWidget),
      lines_(new ResultTable("lineCosts", tr("The cost of each line"), 0, 2, 3)),
      ops_(new ResultTable("opCosts", tr("The cost of each op"), 0, 1, 2)),
      loops_(new ResultTable("loops", tr("Loops"), 0, 0, 2)) {
  setProperty("role", "footer");
  views_->tabBar()->setProperty("role", "inner");
  views_->addTab(lines_, tr("Lines"));
  views_->addTab(ops_, tr("Ops"));
  views_->addTab(loops_, tr("Loops"));
  views_->setFixedHeight(12 * fontMetrics().height() + 2 * ui::margin);
  QVBoxLayout* top = makeColumn(nullptr, gap, gap / 2);
  top->addLayout(makeHeading());
  top->addWidget(check_);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(top);
  column->addWidget(banner_);
  column->addWidget(saver_);
  column->addWidget(views_);
  lines_->onChosen([this](const QModelIndex& index) { goToLineOf(index); });
  // Advice runs to several lines.
  loops_->view()->setItemDelegateForColumn(2, new QStyledItemDelegate(this));
  loops_->view()->setWordWrap(true);
  loops_->onChosen([this](const QModelIndex& index) { goToLineOf(index); });
  hide();
}

QLayout* ModelProfilePanel::makeHeading() {
  summary_->setObjectName("profileSummary");
  progress_->setRange(0, 0);
  progress_->setFixedWidth(140);
  const auto offer = [this](QMenu* formats, const QString& kind, std::string (*write)(const ModelProfile&)) {
    formats->addAction(tr("As %1…").arg(kind), this, [this, kind, write] {
      const QString file = askSavePath(this, "model-profile", kind, kind.toLower());
      if (!file.isEmpty())
        saver_->saveBytes(
            file, [write, saved = profile_](const std::stop_token& /*stop*/) { return write(*saved); });
    });
  };
  connect(export_, &QPushButton::clicked, this, [this, offer] {
    QMenu* formats = makeDropDown(export_);
    offer(formats, "CSV", profile::toCsv);
    offer(formats, "JSON", profile::toJson);
  });
  QToolButton* close = makeIconButton("close", tr("Stop profiling and hide the costs"));
  close->setObjectName("closeProfile");
  connect(close, &QToolButton::clicked, this, [this] {
    worker_.cancel();
    margin_->setCosts({});
    hide();
  });
  QHBoxLayout* row = makeRow(nullptr);
  row->addWidget(summary_, 1);
  row->addWidget(progress_);
  row->addWidget(export_);
  row->addWidget(close);
  return row;
}

QWidget* ModelProfilePanel::margin() const {
  return margin_;
}

void ModelProfilePanel::start(run::InputFiles files, const std::string& device) {
  measuredCode_ = editor_.code();
  summary_->setText(tr("Profiling…"));
  for (QWidget* widget : std::initializer_list<QWidget*>{banner_, check_, views_, export_}) widget->hide();
  progress_->show();
  show();
  worker_.start(
      [files = std::move(files), device](const std::stop_token& stop) {
        const run::Inputs inputs = run::loadInputs(files, {.stop = stop});
        return std::make_shared<const ModelProfile>(profile::profileModel(
            inputs.program, inputs.data, {.options = {.stop = stop, .device = device}}));
      },
      [this](const std::shared_ptr<const ModelProfile>& result) { present(result); },
      [this](const QString& message) {
        progress_->hide();
        margin_->setCosts({});
        summary_->setText(tr("Profile"));
        banner_->present(Tone::Error, tr("The model cannot be profiled."), message);
      });
}

void ModelProfilePanel::present(const std::shared_ptr<const ModelProfile>& result) {
  profile_ = result;
  const ModelProfile& report = *result;
  summary_->setText(
      tr("%1 per gradient%4, %2 to prepare, %3")
          .arg(timeText(report, 1), fromUtf8(profile::formatSeconds(report.preparationSeconds)),
               formatCount(report.dimension, tr("parameter"), tr("parameters")),
               report.device == device::cpu ? QString() : tr(" on %1").arg(fromUtf8(report.device))));
  QString verdict = fromUtf8(report.checkVerdict);
  for (const std::string& note : report.notes) verdict += '\n' + fromUtf8(note);
  check_->present(!report.check.passes() ? Tone::Warning
                  : report.notes.empty() ? Tone::Good
                                         : Tone::Note,
                  verdict);

  std::vector<CostMargin::Cost> costs;
  Rows lines;
  for (const profile::LineCost& line : report.lines) {
    costs.push_back({static_cast<int>(line.line), line.share, describe(report, line)});
    lines.push_back({{QString::number(line.line)},
                     {shareText(line.share)},
                     {timeText(report, line.share)},
                     {fromUtf8(line.text), costs.back().toolTip}});
  }
  if (report.otherShare > 0)
    lines.push_back({{},
                     {shareText(report.otherShare)},
                     {timeText(report, report.otherShare)},
                     {tr("Work that belongs to no line")}});
  lines_->present({tr("Line"), tr("Share"), tr("Time"), tr("Code")}, lines);
  // Line numbers mean nothing if the text changed while it was measured.
  margin_->setCosts(editor_.code() == measuredCode_ ? costs : std::vector<CostMargin::Cost>());

  Rows ops;
  for (const profile::OpCost& op : report.ops)
    ops.push_back({{shareText(op.share)}, {timeText(report, op.share)}, {fromUtf8(op.name)}});
  ops_->present({tr("Share"), tr("Time"), tr("Op")}, ops);
  Rows loops;
  for (const profile::LoopNote& loop : report.loops)
    loops.push_back({{QString::number(loop.line)},
                     {loop.isCompiled     ? tr("Compiled")
                      : loop.isVectorised ? tr("Yes")
                                          : tr("No")},
                     {fromUtf8(loop.explanation), fromUtf8(loop.explanation)}});
  loops_->present({tr("Line"), tr("Vectorised"), tr("Why")}, loops);
  views_->setTabVisible(views_->indexOf(loops_), !loops.empty());

  progress_->hide();
  for (QWidget* widget : std::initializer_list<QWidget*>{check_, views_, export_}) widget->show();
}

void ModelProfilePanel::goToLineOf(const QModelIndex& index) {
  const QTextBlock line = editor_.document()->findBlockByNumber(index.siblingAtColumn(0).data().toInt() - 1);
  if (line.isValid()) editor_.goTo(line.position());
}

}  // namespace credence::ui
