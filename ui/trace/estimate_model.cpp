#include "ui/trace/estimate_model.h"

#include <cmath>

#include "core/analysis/effects/answers.h"
#include "ui/common/text.h"
#include "ui/theme/theme.h"
#include "ui/trace/plots/plot_request.h"

namespace credence::ui {
namespace {

int alignmentOf(int column) {
  return ((column == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
}

}  // namespace

void EstimateModel::show(std::shared_ptr<const analysis::Estimates> estimates) {
  beginResetModel();
  estimates_ = std::move(estimates);
  table_ = {};
  if (estimates_)
    table_ = formats::styled(estimates_->table(formats::Rounding::Screen),
                             {.hidden = {"q50", "mcse_mean", "mcse_sd", "ess_bulk", "ess_tail", "r_hat"}});
  endResetModel();
}

int EstimateModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(table_.rows.size());
}

int EstimateModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(table_.columns.size());
}

QVariant EstimateModel::headerData(int column, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || column < 0 || column >= columnCount()) return {};
  const formats::ResultColumn& own = table_.columns[static_cast<std::size_t>(column)];
  if (role == Qt::TextAlignmentRole) return alignmentOf(column);
  if (role == Qt::ToolTipRole && own.name == "p_positive") return tr("The probability that it is above 0");
  return role == Qt::DisplayRole ? withLocalDecimals(own.heading) : QVariant();
}

QVariant EstimateModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const auto position = static_cast<std::size_t>(index.row());
  const stats::SummaryRow& row = estimates_->summary.rows.at(position);
  const stats::Doubts doubts = stats::doubtsAbout(row, estimates_->summary.chains);
  const bool isDoubtful = doubts.rHat || doubts.essBulk || doubts.notFinite;
  if (role == Qt::TextAlignmentRole) return alignmentOf(index.column());
  if (role == Qt::ForegroundRole && isDoubtful) return theme().warning;
  if (role == Qt::ToolTipRole) {
    return plainToolTip(tr("%1\nR-hat %2, effective draws %3, Monte Carlo error of the mean %4")
                            .arg(fromUtf8(row.label), formatFixed(row.rHat, 3), formatFixed(row.essBulk, 0),
                                 formatNumber(row.mcseMean, 2)));
  }
  if (role != Qt::DisplayRole) return {};
  if (index.column() == 0) return fromUtf8(row.label);
  const formats::ResultCell& cell = table_.rows[position][static_cast<std::size_t>(index.column())];
  return std::isnan(cell.number) ? QString() : withLocalDecimals(cell.shown);
}

}  // namespace credence::ui
