#include "ui/formula/prior_panel.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QSplitter>
#include <QStandardItemModel>
#include <QTableView>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_panel.h"
#include "ui/theme/theme.h"
#include "ui/trace/plots/plot_request.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostDrawn = 12;

Figure figureOf(const formula::Prior& prior) {
  const formula::PriorCurve curve = formula::curveOf(prior);
  Series inside{.style = Series::Style::Band, .name = QObject::tr("90% of the prior"), .opacity = 0.25};
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    if (curve.x[i] < curve.q5 || curve.x[i] > curve.q95) continue;
    inside.x.push_back(curve.x[i]);
    inside.low.push_back(0);
    inside.high.push_back(curve.density[i]);
  }
  return {.title = fromUtf8(prior.name),
          .note = QObject::tr("%1 to %2").arg(formatNumber(curve.q5), formatNumber(curve.q95)),
          .y = {.lower = 0, .showsTicks = false},
          .series = {inside, {.style = Series::Style::Curve, .x = curve.x, .y = curve.density}}};
}

}  // namespace

PriorPanel::PriorPanel()
    : rows_(new QStandardItemModel(0, 3, this)),
      table_(makeTable(rows_, "priors")),
      name_(makeLabel({}, "strong")),
      field_(makeLineEdit("prior", tr("normal(0, 5), or 90% between 0 and 20"))),
      plot_(new PlotPanel) {
  rows_->setHorizontalHeaderLabels({tr("Parameter"), tr("Prior"), tr("Meaning")});
  table_->setAccessibleName(tr("Priors"));
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setStyleSheet(
      "QTableView::item { border: none; padding: 0 10px; } QHeaderView::section { padding: 6px 13px; }");
  table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table_->horizontalHeader()->setStretchLastSection(true);
  field_->setAccessibleName(tr("Prior of the selected parameter"));
  field_->setToolTip(tr("A distribution, or a range such as 90% between 0 and 20. Empty gives the default."));
  QPushButton* reset = makeButton(tr("Default"), {}, "defaultPrior");
  QHBoxLayout* entry = makeRow(nullptr);
  entry->setContentsMargins(margin, gap, margin, gap);
  entry->addWidget(name_);
  entry->addWidget(field_, 1);
  entry->addWidget(reset);
  auto* top = new QWidget;
  QVBoxLayout* listing = makeColumn(top);
  listing->addWidget(table_, 1);
  listing->addLayout(entry);
  QSplitter* parts = makeSplitter(Qt::Vertical, {top, plot_});
  parts->setSizes({2000, 2600});
  makeColumn(this)->addWidget(parts);

  const auto submit = [this](const QString& text) {
    field_->setModified(false);
    if (!name_->text().isEmpty()) emit edited(name_->text().toStdString(), text.trimmed().toStdString());
  };
  connect(field_, &QLineEdit::editingFinished, this, [this, submit] {
    if (field_->isModified()) submit(field_->text());
  });
  connect(reset, &QPushButton::clicked, this, [submit] { submit({}); });
  connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &PriorPanel::followChoice);
  connect(table_, &QTableView::activated, this, [this] {
    field_->setFocus();
    field_->selectAll();
  });
}

void PriorPanel::present(const formula::Model& model, const formula::Request& request) {
  const QString chosen = name_->text();
  priors_ = model.priors;
  int current = 0;
  {
    const QSignalBlocker blocker(table_->selectionModel());
    rows_->setRowCount(0);
  }
  for (const formula::Prior& prior : priors_) {
    const auto typed = request.priors.find(prior.name);
    const QList items{new QStandardItem(fromUtf8(prior.name)), new QStandardItem(fromUtf8(prior.text())),
                      new QStandardItem(fromUtf8(prior.description))};
    items[1]->setData(typed != request.priors.end() ? fromUtf8(typed->second) : items[1]->text());
    items[2]->setToolTip(plainToolTip(items[2]->text()));
    items[2]->setForeground(theme().muted);
    if (!prior.isDefault) items[1]->setForeground(theme().accent);
    if (std::ranges::count(model.messages, prior.name, &formula::Message::prior) > 0) {
      items[1]->setText(items[1]->data().toString());
      items[1]->setForeground(theme().error);
    }
    if (items[0]->text() == chosen) current = rows_->rowCount();
    rows_->appendRow(items);
  }
  table_->resizeColumnToContents(0);
  table_->resizeColumnToContents(1);
  table_->selectRow(current);
  followChoice();
}

void PriorPanel::showEvent(QShowEvent* /*event*/) {
  draw();
}

void PriorPanel::followChoice() {
  const QModelIndex index = table_->currentIndex();
  const QString name = index.siblingAtColumn(0).data().toString();
  // What is being typed stays while the model is rewritten.
  if (name != name_->text() || !field_->isModified())
    field_->setText(index.siblingAtColumn(1).data(Qt::UserRole + 1).toString());
  name_->setText(name);
  field_->setEnabled(index.isValid());
  draw();
}

void PriorPanel::draw() {
  if (!isVisible()) return;
  // The page of priors that holds the chosen one.
  const std::size_t first =
      static_cast<std::size_t>(std::max(0, table_->currentIndex().row())) / mostDrawn * mostDrawn;
  drawer_.start(
      [priors = priors_, first](const std::stop_token& /*stop*/) {
        std::vector<Figure> figures;
        for (std::size_t i = first; i < std::min(priors.size(), first + mostDrawn); ++i)
          figures.push_back(figureOf(priors[i]));
        return figures.empty() ? Sheet{.caption = tr("The priors appear once the formula is complete.")}
                               : gridOf(std::move(figures), 110, 2);
      },
      [this](Sheet sheet) { plot_->setSheet(std::move(sheet)); },
      [this](const QString& message) { plot_->setSheet({.caption = message}); });
}

}  // namespace credence::ui
