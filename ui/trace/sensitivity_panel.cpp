#include "ui/trace/sensitivity_panel.h"

#include <QHeaderView>
#include <QTableView>

#include "core/analysis/sensitivity.h"
#include "ui/common/help.h"
#include "ui/common/progress_strip.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {

using analysis::Sensitivity;

class SensitivityModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  void show(Sensitivity result) {
    beginResetModel();
    result_ = std::move(result);
    endResetModel();
  }

  [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(result_.rows.size());
  }

  [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : FirstStatement + static_cast<int>(result_.scaled.size());
  }

  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::TextAlignmentRole) return alignmentOf(column);
    if (column < FirstStatement) {
      const std::array titles{tr("Quantity"), tr("Reading"), tr("Prior"), tr("Likelihood")};
      return role == Qt::DisplayRole ? titles.at(static_cast<std::size_t>(column)) : QVariant();
    }
    const auto& [line, text] = result_.scaled.at(static_cast<std::size_t>(column - FirstStatement));
    if (role == Qt::ToolTipRole) return plainToolTip(fromUtf8(text));
    return role == Qt::DisplayRole ? tr("Line %1").arg(line) : QVariant();
  }

  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
    const Sensitivity::Row& row = result_.rows.at(static_cast<std::size_t>(index.row()));
    const int column = index.column();
    if (role == Qt::TextAlignmentRole) return alignmentOf(column);
    if (role == Qt::ToolTipRole)
      return column < FirstStatement ? plainToolTip(fromUtf8(row.reading().advice))
                                     : headerData(column, Qt::Horizontal, role);
    if (role == Qt::ForegroundRole && column != Label && column != Likelihood &&
        figureOf(row, column) >= stats::notableSensitivity)
      return theme().warning;
    if (role != Qt::DisplayRole) return {};
    if (column == Label) return fromUtf8(row.label);
    return column == Reading ? fromUtf8(row.reading().title) : formatFixed(figureOf(row, column), 3);
  }

private:
  enum Column : int { Label, Reading, Prior, Likelihood, FirstStatement };

  static int alignmentOf(int column) {
    return ((column < Prior ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
  }

  static double figureOf(const Sensitivity::Row& row, int column) {
    if (column >= FirstStatement) return row.byStatement[static_cast<std::size_t>(column - FirstStatement)];
    return column == Likelihood ? row.likelihood : row.prior;
  }

  Sensitivity result_;
};

SensitivityPanel::SensitivityPanel()
    : rows_(new SensitivityModel(this)),
      table_(makeTable(rows_, "sensitivity")),
      text_(makeParagraph({}, "")),
      progress_(new ProgressStrip("sensitivityProgress")),
      again_(makeButton(tr("Measure"), "run", "measureSensitivity")) {
  setManualPage(*this, "guide/priors.md");
  table_->setAccessibleName(tr("Sensitivity"));
  table_->setStyleSheet("QTableView { padding: 0 13px; }");
  table_->horizontalHeader()->setResizeContentsPrecision(100);
  text_->setObjectName("sensitivityText");
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  progress_->setFixedWidth(240);
  QHBoxLayout* head = makeRow(nullptr, gap);
  head->addSpacing(gap);
  head->addWidget(text_, 1);
  head->addWidget(progress_);
  head->addWidget(again_);
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(head);
  column->addWidget(table_, 1);

  connect(again_, &QPushButton::clicked, this, [this] { setSource(source_); });
  connect(progress_, &ProgressStrip::cancelled, this, [this] {
    rows_->show({});
    finish(tr("Cancelled."));
    again_->show();
  });
}

void SensitivityPanel::setSource(PlotSource source) {
  source_ = std::move(source);
  isStale_ = true;
  worker_.cancel();
  measure();
}

void SensitivityPanel::showEvent(QShowEvent* /*event*/) {
  measure();
}

void SensitivityPanel::measure() {
  if (!isVisible() || !std::exchange(isStale_, false)) return;
  again_->hide();
  // Rows of other draws must not pass for these.
  rows_->show({});
  if (!source_.trace || source_.isPreview)
    return finish(tr("Sensitivity is measured on draws from the posterior."));
  text_->setText(tr("Raising the prior and the likelihood to powers near 1…"));
  worker_.start(
      [source = source_, report = progress_->begin({})](const std::stop_token& stop) {
        const auto fit = source.fit ? source.fit->get(stop) : nullptr;
        trace::Selection selection = source.selection;
        selection.patterns.clear();
        Sensitivity result =
            analysis::measureSensitivity(*source.trace, fit.get(), selection, {}, {0, stop, report});
        std::ranges::stable_partition(result.rows,
                                      [](const Sensitivity::Row& row) { return row.reading().isNotable; });
        return result;
      },
      [this](Sensitivity result) {
        QString text = fromUtf8(result.headline() + ' ' + result.scope);
        for (const std::string& warning : result.warnings)
          text += '\n' + tr("Note: %1").arg(fromUtf8(warning));
        finish(text);
        rows_->show(std::move(result));
        table_->resizeColumnsToContents();
      },
      [this](const QString& message) { finish(tr("No sensitivity: %1").arg(message)); });
}

void SensitivityPanel::finish(const QString& text) {
  worker_.cancel();
  progress_->end();
  text_->setText(text);
}

}  // namespace credence::ui
