#include "ui/trace/effects_panel.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTableView>

#include "core/analysis/effects/answers.h"
#include "core/analysis/effects/conditional.h"
#include "ui/common/drop_down.h"
#include "ui/common/file_saver.h"
#include "ui/common/help.h"
#include "ui/common/progress_strip.h"
#include "ui/common/table_export.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/trace/estimate_model.h"
#include "ui/trace/new_row_form.h"

namespace credence::ui {

using analysis::Fit;
using analysis::Predictor;
using analysis::Regression;

EffectsPanel::EffectsPanel()
    : choice_(makeComboBox()),
      text_(makeParagraph({})),
      progress_(new ProgressStrip("effectsProgress")),
      export_(makeButton(tr("Export"), "export", "exportEstimates")),
      saver_(new FileSaver),
      form_(new NewRowForm(*saver_)),
      rows_(new EstimateModel(this)),
      table_(makeTable(rows_, "estimates")) {
  setManualPage(*this, "guide/builder.md");
  choice_->setObjectName("question");
  choice_->setAccessibleName(tr("Question to the fit"));
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  choice_->setMaximumWidth(300);
  text_->setObjectName("estimatesNote");
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  text_->setContentsMargins(margin, 0, margin, gap / 2);
  table_->setAccessibleName(tr("Estimates"));
  table_->setStyleSheet(
      "QTableView { margin: 0 9px; } QTableView::item { border: none; padding: 0 4px; } QHeaderView::section "
      "{ padding: 4px 7px; }");
  table_->horizontalHeader()->setResizeContentsPrecision(100);
  QHBoxLayout* head = makeRow(nullptr);
  head->setContentsMargins(margin, gap, margin, gap / 2);
  head->addWidget(choice_);
  head->addStretch(1);
  head->addWidget(progress_, 1);
  head->addWidget(export_);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(head);
  for (QWidget* part : std::initializer_list<QWidget*>{saver_, form_, text_}) column->addWidget(part);
  column->addWidget(table_, 1);
  form_->hide();
  finish({});

  connect(choice_, &QComboBox::activated, this, [this] {
    wish_ = choice_->currentText();
    ask();
  });
  connect(form_, &NewRowForm::changed, this, &EffectsPanel::ask);
  connect(progress_, &ProgressStrip::cancelled, this,
          [this] { finish(tr("Cancelled. Choose the question again to go on.")); });
  connect(export_, &QPushButton::clicked, this, &EffectsPanel::offerExports);
}

void EffectsPanel::setSource(PlotSource source, stats::IntervalChoice interval) {
  source_ = std::move(source);
  interval_ = interval;
  isStale_ = true;
  worker_.cancel();
  open();
}

void EffectsPanel::showEvent(QShowEvent* /*event*/) {
  open();
}

void EffectsPanel::open() {
  if (!isVisible() || !std::exchange(isStale_, false)) return;
  // Rows of other draws must not pass for these.
  rows_->show(nullptr);
  questions_.clear();
  if (!source_.fit) return finish(tr("These questions are asked of a run's draws."));
  worker_.start([fit = source_.fit](
                    const std::stop_token& stop) { return Regression::of(fit->get(stop), fit->folder()); },
                [this](std::shared_ptr<const Regression> regression) {
                  regression_ = std::move(regression);
                  listQuestions();
                  ask();
                },
                [this](const QString& message) { finish(tr("No answer: %1").arg(message)); });
}

void EffectsPanel::listQuestions() {
  choice_->clear();
  const auto add = [this](const QString& title, Ask question) {
    choice_->addItem(title);
    questions_.push_back(std::move(question));
  };
  const std::shared_ptr<const Regression> model = regression_;
  if (model)
    add(tr("Coefficients"),
        [model](const Fit&, const WorkOptions&) { return analysis::coefficients(*model); });
  if (model && std::ranges::any_of(model->predictors(), &Predictor::isTerm)) {
    add(tr("Average marginal effects"),
        [model](const Fit&, const WorkOptions& work) { return analysis::marginalEffects(*model, work); });
    for (const analysis::EffectChoice choice : analysis::contrastsOf(*model)) {
      const QString title = tr("Contrasts of %1").arg(fromUtf8(choice.x->name));
      add(choice.by == nullptr ? title : tr("%1 by %2").arg(title, fromUtf8(choice.by->name)),
          [model, choice](const Fit&, const WorkOptions& work) {
            return analysis::contrasts(*model, *choice.x, choice.by, work);
          });
    }
  }
  if (!model || model->categories().empty()) {
    add(tr("Variance explained (R²)"), [model](const Fit& fit, const WorkOptions& work) {
      return analysis::explainedVariance(fit, model.get(), work);
    });
  }
  if (model) add(tr("Predictions"), {});
  form_->setRegression(model);
  choice_->setCurrentIndex(std::max(0, choice_->findText(wish_)));
}

void EffectsPanel::ask() {
  if (questions_.empty()) return;
  Ask question = questions_.at(static_cast<std::size_t>(choice_->currentIndex()));
  form_->setVisible(!question);
  rows_->show(nullptr);
  export_->setEnabled(false);
  if (!question) {
    const std::optional<run::InputFiles> rows = form_->data();
    if (!rows) return finish(tr("Give each predictor a number."));
    question = [model = regression_, request = analysis::PredictionRequest{source_.fit->folder(), *rows}](
                   const Fit&, const WorkOptions& work) {
      return analysis::predictions(*model, request, work);
    };
  }
  worker_.start(
      [question, source = source_, interval = interval_,
       report = progress_->begin(tr("Computing"))](const std::stop_token& stop) {
        const WorkOptions work{0, stop, report};
        return std::make_shared<const analysis::Estimates>(
            analysis::estimate(question(*source.fit->get(stop), work), source.selection, interval, work));
      },
      [this](const std::shared_ptr<const analysis::Estimates>& estimates) {
        rows_->show(estimates);
        table_->resizeColumnsToContents();
        finish(fromUtf8(estimates->note) +
               (regression_
                    ? ""
                    : tr(" A model from a formula also has effects, contrasts and predictions here.")));
      },
      [this](const QString& message) { finish(tr("No answer: %1").arg(message)); });
}

void EffectsPanel::offerExports() {
  addTableExports(*makeDropDown(export_), *saver_,
                  {"estimates", choice_->currentText().replace('/', ' '),
                   [shown = rows_->shown()] { return shown->table(formats::Rounding::Print); }});
}

void EffectsPanel::finish(const QString& text) {
  worker_.cancel();
  progress_->end();
  export_->setEnabled(rows_->shown() != nullptr);
  text_->setText(text);
  text_->setVisible(!text.isEmpty());
}

}  // namespace credence::ui
