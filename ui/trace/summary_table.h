#pragma once

class QTableView;

namespace credence::ui {

class SummaryModel;

/// A view of the model that sorts, marks doubtful figures, and keeps its columns wide enough for them.
QTableView* makeSummaryTable(SummaryModel* model);

}  // namespace credence::ui
