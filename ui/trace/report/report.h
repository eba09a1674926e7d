#pragma once

#include "core/formats/tables/results/result_table.h"
#include "core/run/folder/run_info.h"
#include "ui/plots/document.h"
#include "ui/trace/quantity_filter.h"
#include "ui/trace/trace_facts.h"

namespace credence::ui {

struct Report {
  PlotSource source{};
  std::shared_ptr<const stats::Assessment> assessment{};
  TraceFacts facts{};
  std::optional<run::RunInfo> run{};
  Names names{};
  std::vector<stats::SummaryRow> rows{};         ///< Of the table of estimates. If none, it chooses.
  std::vector<std::filesystem::path> figures{};  ///< Files, in order.
  formats::TableStyle style{};                   ///< Of the table of estimates.
};

/// What a referee asks for: methods, estimates, figures, the model and its data, diagnostics, checks and the
/// way to repeat it. Slow, and works on any thread; throws Cancelled, or Error if a file is damaged.
Document compose(const Report& report, const std::stop_token& stop = {});

/// How the draws were made and how they fared, in the words of a paper.
QString methodsOf(const Report& report);
/// The works that those cite.
QStringList referencesOf(const QString& methods);

}  // namespace credence::ui
