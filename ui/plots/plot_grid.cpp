#include "ui/plots/plot_grid.h"

#include <QPainter>
#include <QScrollArea>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_kinds.h"
#include "ui/plots/plot_view.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

constexpr int leastRowHeight = 136;
constexpr int mostRowHeight = 340;

bool hasAlerts(const std::vector<Figure>& row) {
  return std::ranges::any_of(row, &Figure::hasAlerts);
}

}  // namespace

class PlotGrid::Legend : public QWidget {
public:
  void setEntries(const std::vector<std::int64_t>& chainIds, bool showsDivergences) {
    names_.clear();
    // Past this the colours repeat.
    chains_ = std::min(chainIds.size(), theme().chains.size());
    for (std::size_t i = 0; i < chains_; ++i) {
      names_.push_back(i == 0 ? tr("Chain %1").arg(chainIds[i]) : QString::number(chainIds[i]));
    }
    if (chains_ < chainIds.size()) names_.back() += " …";
    if (showsDivergences) names_.push_back(tr("Divergence"));
    int total = 0;
    for (const QString& name : names_) total += widthOf(name);
    setFixedSize(total, fontMetrics().height());
    update();
  }

protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    int left = 0;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (i < chains_) {
        painter.fillRect(left + gap, height() / 2 - 1, swatch, 3, theme().chain(i));
      } else {
        painter.fillRect(left + gap + swatch - 2, height() / 2 - 4, 2, 9, theme().error);
      }
      painter.setPen(theme().muted);
      painter.drawText(QRect(left, 0, widthOf(names_[i]), height()), Qt::AlignRight | Qt::AlignVCenter,
                       names_[i]);
      left += widthOf(names_[i]);
    }
  }

private:
  static constexpr int swatch = 12;

  [[nodiscard]] int widthOf(const QString& name) const {
    return gap + swatch + 5 + fontMetrics().horizontalAdvance(name);
  }

  std::vector<QString> names_;
  std::size_t chains_ = 0;
};

PlotGrid::PlotGrid() : caption_(new ElidedLabel({}, "muted")), legend_(new Legend) {
  caption_->setObjectName("plotCaption");
  QHBoxLayout* heading = makeRow(nullptr);
  heading->setContentsMargins(margin, gap, margin, gap / 2);
  heading->addWidget(caption_, 1);
  heading->addWidget(legend_);

  QFrame* content = makeFrame("surface");
  column_ = makeColumn(content, 0, gap / 2);
  column_->setContentsMargins(gap, 0, 0, gap);
  column_->addStretch(0);
  QVBoxLayout* outer = makeColumn(this);
  outer->addLayout(heading);
  outer->addWidget(makeScrollArea(content), 1);
}

void PlotGrid::setSheet(PlotSheet sheet) {
  caption_->setText(sheet.caption);
  caption_->setToolTip(plainToolTip(sheet.caption));
  legend_->setEntries(sheet.chainIds, std::ranges::any_of(sheet.rows, hasAlerts));
  while (rows_.size() < sheet.rows.size()) addRow();
  while (rows_.size() > sheet.rows.size()) {
    delete rows_.back().widget;
    rows_.pop_back();
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t kind = 0; kind < rows_[row].plots.size(); ++kind) {
      rows_[row].plots[kind]->setFigure(std::move(sheet.rows[row][kind]));
    }
  }
}

void PlotGrid::addRow() {
  Row& row = rows_.emplace_back(Row{.widget = new QWidget, .plots = {}});
  row.widget->setMinimumHeight(leastRowHeight);
  row.widget->setMaximumHeight(mostRowHeight);
  QHBoxLayout* layout = makeRow(row.widget, 0, 0);
  for (const PlotKind& kind : plotKinds())
    layout->addWidget(row.plots.emplace_back(new PlotView), kind.width);
  column_->insertWidget(column_->count() - 1, row.widget, 1);
}

}  // namespace credence::ui
