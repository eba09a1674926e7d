// The Trace page's figures and names: keeping them, and showing them again.

#include "core/base/files.h"
#include "core/base/text/words.h"
#include "core/run/kept_figures.h"
#include "ui/common/file_saver.h"
#include "ui/common/text.h"
#include "ui/trace/derived_panel.h"
#include "ui/trace/figure_shelf.h"
#include "ui/trace/observed_panel.h"
#include "ui/trace/trace_page.h"
#include "ui/trace/trace_plots.h"
#include "ui/trace/trace_tables.h"

namespace credence::ui {

void TracePage::connectFigures() {
  auto* shelf = new FigureShelf(path(), monitor_, *saver_, [this] { return shownFigure(); });
  plots_->addButton(shelf);
  connect(shelf, &FigureShelf::opened, this, &TracePage::showFigure);
  connect(&feed_, &TraceFeed::opened, this, [this] {
    if (awaitedFigure_) showFigure(*std::exchange(awaitedFigure_, std::nullopt));
  });
  connect(&plots_->edits(), &FigureEdits::renamed, this, &TracePage::keepNames);
  connect(&plots_->edits().history(), &QUndoStack::canUndoChanged, this, [this](bool hasEdits) {
    if (hasEdits) emit pinRequested();
  });
  connect(&feed_, &TraceFeed::plotting, plots_, &TracePlots::awaitSheet);
  connect(plots_, &TracePlots::cancelled, &feed_, &TraceFeed::cancelPlot);
}

std::optional<FigureSpec> TracePage::shownFigure() const {
  std::optional<FigureSpec> figure = plots_->figure();
  if (!figure || selection_->choice().group != trace::posteriorGroup) return std::nullopt;
  std::ranges::transform(feed_.paths(), std::back_inserter(figure->traces.front()), toPath);
  figure->draws = selection_->request();
  figure->interval = selection_->choice().interval;
  const TraceSnapshot& snapshot = feed_.snapshot();
  for (std::size_t i = 0; i < snapshot.derivations.size(); ++i) {
    if (!snapshot.derivations[i].failed && !trim(snapshot.definitions[i]).empty())
      figure->derived.push_back(snapshot.definitions[i]);
  }
  if (const auto fit = feed_.source().fit) figure->observed = fit->observed();
  return figure;
}

void TracePage::showFigure(const FigureSpec& figure) {
  if (!feed_.snapshot().trace) {
    awaitedFigure_ = figure;
    return;
  }
  derived_->add(figure.derived);
  if (observed_ != nullptr) observed_->choose(figure.observed);
  plots_->setSource(feed_.source());
  plots_->showFigure(figure);
  Names names = plots_->edits().names();
  names.given.insert(figure.names.given.begin(), figure.names.given.end());
  plots_->edits().setNames(names);
  tables_->setNames(names);
  selection_->setChoice(figure.draws, figure.interval);
  choosePlots();
}

void TracePage::readNames() {
  try {
    const std::filesystem::path file = run::namesFileOf(toPath(path()));
    if (!isFile(file)) return;
    plots_->edits().setNames(formats::readNames(file));
    tables_->setNames(plots_->edits().names());
  } catch (const Error& error) {
    saver_->present(Tone::Error, tr("The names cannot be read: %1").arg(fromUtf8(error.what())));
  }
}

void TracePage::keepNames() {
  tables_->setNames(plots_->edits().names());
  try {
    formats::keepNames(run::namesFileOf(toPath(path())), plots_->edits().names());
  } catch (const Error& error) {
    saver_->present(Tone::Error, tr("The names are not kept: %1").arg(fromUtf8(error.what())));
  }
}

}  // namespace credence::ui
