#include "ui/sweep/trial_table.h"

#include <QIcon>
#include <QLocale>
#include <algorithm>

#include "core/stats/doubts.h"
#include "core/sweep/results/export.h"
#include "core/sweep/results/verdicts.h"
#include "ui/common/text.h"
#include "ui/theme/icons.h"
#include "ui/trace/verdict_panel.h"

namespace credence::ui {
namespace {

using sweep::Cell;
using sweep::Column;

constexpr int longestText = 400;

QIcon iconFor(const sweep::Results& results, const sweep::Row& row) {
  const sweep::TrialStatus status = row.status;
  if (status == sweep::TrialStatus::Running) return icon("running", Tone::Note);
  if (status == sweep::TrialStatus::Pruned) return icon("remove");
  if (!sweep::isSettled(status)) return icon("paused");
  return iconOf(status == sweep::TrialStatus::Done ? toneOf(sweep::severityOf(results, row)) : Tone::Error);
}

QVariant alignmentOf(const Column& column) {
  const bool isProse = column.role == Column::Role::Own && !column.isNumeric;
  return static_cast<int>((isProse ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
}

QString explain(const Column& column) {
  if (column.role == Column::Role::Parameter) return QObject::tr("A value that the sweep varies.");
  const QHash<QString, QString> meanings{
      {"seconds", QObject::tr("How long the trial took.")},
      {"divergences", QObject::tr("Transitions after warm-up that diverged. Even a few can bias the draws.")},
      {"max_r_hat", QObject::tr("The worst R-hat of any quantity: close to 1 when the chains agree.")},
      {"min_ess", QObject::tr("The least bulk or tail effective sample size of any quantity.")},
      {"ess_per_second", QObject::tr("The least effective sample size, over the trial's time.")},
      {"pareto_k", QObject::tr("Above 0.7, the approximation misses part of the posterior.")},
      {"lp", QObject::tr("The log density at the mode.")},
      {"verdict", QObject::tr("How far the draws can be trusted, by all the checks of a run.")},
      {"loo_elpd", QObject::tr("How well each observation is predicted from the others. Higher is better.")},
      {"pruned_at", QObject::tr("The step at which it was behind the others, and was ended.")},
      {"loo_se", QObject::tr("The standard error of loo_elpd.")},
      {"loo_p", QObject::tr("The effective number of parameters.")},
      {"loo_max_k", QObject::tr("The largest Pareto k.")},
      {"loo_high_k",
       QObject::tr(
           "Observations whose Pareto k is above the limit. With any, loo_elpd cannot be relied on.")},
      {"/mean", QObject::tr("The posterior mean.")},
      {"/sd", QObject::tr("The posterior standard deviation.")},
      {"/q5", QObject::tr("The lower end of the central 90% interval.")},
      {"/q50", QObject::tr("The posterior median.")},
      {"gradients", QObject::tr("How often the gradient was computed, in all chains.")},
      {"/q95", QObject::tr("The upper end of the central 90% interval.")},
      {"/mcse", QObject::tr("How far the mean may be off because the draws are finite.")}};
  const QString name = fromUtf8(column.name);
  if (name.startsWith("rank/")) return QObject::tr("The share of the draws that lie below the true value.");
  return meanings.value(name.mid(std::max<qsizetype>(0, name.lastIndexOf('/'))));
}

}  // namespace

QString describe(const Cell& cell) {
  if (cell.text != nullptr) return fromUtf8(std::string_view(*cell.text).substr(0, longestText)).simplified();
  if (cell.isEmpty()) return {};
  const std::string exact = cell.exactText();
  if (exact.size() > 6 && exact.find_first_of(".e") != std::string::npos) return formatNumber(cell.number, 4);
  return fromUtf8(exact).replace('.', QLocale().decimalPoint());
}

void TrialModel::setView(std::shared_ptr<const TrialView> view) {
  const int before = rowCount();
  const int after = static_cast<int>(view->rows.size());
  if (view->columns != view_->columns || view->results->spec != view_->results->spec) {
    beginResetModel();
    view_ = std::move(view);
    rows_ = after;
    endResetModel();
    return;
  }
  // A late trial shifts the rows after it, so the rows that stay change in a step of their own.
  if (after < before) {
    beginRemoveRows({}, after, before - 1);
    rows_ = after;
    endRemoveRows();
  }
  view_ = std::move(view);
  if (columnCount() > 0) emit headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
  if (rows_ > 0) emit dataChanged(index(0, 0), index(rows_ - 1, columnCount() - 1));
  if (after > before) {
    beginInsertRows({}, before, after - 1);
    rows_ = after;
    endInsertRows();
  }
}

int TrialModel::rowOf(std::uint64_t trial) const {
  const auto found = std::ranges::find(view_->rows, trial, [](const auto& row) { return row->index; });
  return found == view_->rows.end() ? -1 : static_cast<int>(found - view_->rows.begin());
}

int TrialModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : rows_;
}

int TrialModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(view_->columns.size());
}

bool TrialModel::isDoubtful(std::size_t column, const Cell& cell) const {
  const std::string& name = view_->results->columns[column].name;
  return (name == "divergences" && cell.number > 0) ||
         (name == "max_r_hat" && cell.number > stats::highestGoodRHat);
}

QVariant TrialModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const sweep::Row& row = *view_->rows[static_cast<std::size_t>(index.row())];
  const std::size_t column = view_->columns[static_cast<std::size_t>(index.column())];
  switch (role) {
    case Qt::DisplayRole:
      return describe(row[column]);
    case Qt::TextAlignmentRole:
      return alignmentOf(view_->results->columns[column]);
    case Qt::DecorationRole:
      return column == sweep::column::status ? QVariant(iconFor(*view_->results, row)) : QVariant();
    case Qt::ForegroundRole:
      return isDoubtful(column, row[column]) ? QVariant(theme().warning) : QVariant();
    case Qt::ToolTipRole: {
      const sweep::Spec& spec = *view_->results->spec;
      const std::string text =
          column == sweep::column::trial
              ? spec.id(row.index) + "\n" + spec.variant(row.index).tag()
              : row[column == sweep::column::status ? sweep::column::error : column].exactText();
      return text.empty() ? QVariant() : plainToolTip(fromUtf8(text).left(4 * longestText));
    }
    default:
      return {};
  }
}

QVariant TrialModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const std::size_t position = view_->columns[static_cast<std::size_t>(section)];
  const Column& column = view_->results->columns[position];
  // The style's own arrow would lie over a heading that is aligned to the right.
  const QString arrow = view_->isDescending ? "↓ " : "↑ ";
  const bool isSorted =
      position == view_->sortColumn && (position != sweep::column::trial || view_->isDescending);
  if (role == Qt::DisplayRole)
    return (isSorted ? arrow : QString()) + fromUtf8(sweep::headingOf(*view_->results, position));
  if (role == Qt::ToolTipRole) return plainToolTip(explain(column));
  return role == Qt::TextAlignmentRole ? alignmentOf(column) : QVariant();
}

}  // namespace credence::ui
