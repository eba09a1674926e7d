#include "ui/plots/figure_edits.h"

namespace credence::ui {

class FigureEdits::Change : public QUndoCommand {
public:
  Change(FigureEdits& edits, State after, const void* source)
      : edits_(edits), before_(edits.state_), after_(std::move(after)), source_(source) {}

  void undo() override { enter(before_); }
  void redo() override { enter(after_); }
  [[nodiscard]] int id() const override { return 1; }

  bool mergeWith(const QUndoCommand* command) override {
    const auto& next = dynamic_cast<const Change&>(*command);
    if (source_ == nullptr || next.source_ != source_) return false;
    after_ = next.after_;
    return true;
  }

private:
  void enter(const State& state) {
    const State left = std::exchange(edits_.state_, state);
    emit edits_.changed();
    if (left.names != state.names) emit edits_.renamed();
    if (left.style.quantities != state.style.quantities) emit edits_.reordered();
  }

  FigureEdits& edits_;
  State before_;
  State after_;
  const void* source_;
};

FigureStyle FigureEdits::styleOf(const QString& sheet) const {
  if (sheet == sheet_) return style();
  if (const auto known = others_.find(sheet); known != others_.end()) return known->second;
  return {.palette = style().palette,
          .font = style().font,
          .points = style().points,
          .width = style().width,
          .hasGrid = style().hasGrid};
}

void FigureEdits::change(const std::function<void(State&)>& edit, const void* source) {
  State after = state_;
  edit(after);
  if (after != state_) history_.push(new Change(*this, std::move(after), source));
}

void FigureEdits::switchTo(const QString& sheet) {
  if (sheet == sheet_) return;
  FigureStyle next = styleOf(sheet);
  if (style() != FigureStyle()) others_[sheet_] = style();
  sheet_ = sheet;
  others_.erase(sheet);
  state_.style = std::move(next);
  history_.clear();
}

void FigureEdits::setStyle(const QString& sheet, FigureStyle style) {
  if (styleOf(sheet) == style && sheet == sheet_) return;
  (sheet == sheet_ ? state_.style : others_[sheet]) = std::move(style);
  history_.clear();
  emit changed();
}

void FigureEdits::setNames(Names names) {
  if (names == state_.names) return;
  state_.names = std::move(names);
  history_.clear();
  emit changed();
}

}  // namespace credence::ui
