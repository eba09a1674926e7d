#include "ui/trace/observed_panel.h"

#include <QLineEdit>
#include <QScrollArea>

#include "core/analysis/fit.h"
#include "core/model/terms/description.h"
#include "ui/common/file_memory.h"
#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr auto observedKey = "observed";

}  // namespace

ObservedPanel::ObservedPanel(QString path)
    : path_(std::move(path)),
      names_(makeLineEdit("observedNames", tr("Automatic: the data that has a density"))),
      text_(makeParagraph(tr("This is known when warm-up ends."), "")) {
  setManualPage(*this, "reference/terms.md");
  names_->setAccessibleName(tr("Observed data"));
  names_->setToolTip(tr("Names of data, separated by commas. LOO and the predictive checks are of these."));
  names_->setClearButtonEnabled(true);
  names_->setText(FileMemory(path_).value(observedKey).toString());
  text_->setObjectName("observedText");
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);

  auto* choice = new QWidget;
  QHBoxLayout* row = makeRow(choice);
  row->addWidget(makeLabel(tr("Take as observed")));
  row->addWidget(names_, 1);
  row->addStretch(1);
  auto* content = new QWidget;
  content->setProperty("role", "surface");
  QVBoxLayout* column = makeColumn(content, margin, gap);
  column->addWidget(choice);
  column->addWidget(text_);
  column->addStretch(1);
  QScrollArea* scroller = makeScrollArea(content);
  scroller->setProperty("role", "surface");
  makeColumn(this)->addWidget(scroller);

  const auto apply = [this] {
    FileMemory(path_).setValue(observedKey, names_->text());
    emit changed();
  };
  connect(names_, &QLineEdit::editingFinished, this, apply);
  connect(names_, &QLineEdit::textChanged, this, [apply](const QString& text) {
    if (text.isEmpty()) apply();
  });
}

std::vector<std::string> ObservedPanel::chosen() const {
  std::vector<std::string> names;
  for (const QString& name : names_->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
    names.push_back(name.toStdString());
  return names;
}

void ObservedPanel::choose(const std::vector<std::string>& names) {
  if (names == chosen()) return;
  QStringList words;
  for (const std::string& name : names) words << fromUtf8(name);
  names_->setText(words.join(", "));
  emit names_->editingFinished();
}

void ObservedPanel::setFit(std::shared_ptr<const LazyFit> fit) {
  fit_ = std::move(fit);
  describe();
}

void ObservedPanel::showEvent(QShowEvent* /*event*/) {
  describe();
}

void ObservedPanel::describe() {
  if (!isVisible() || !fit_ || described_ == fit_->observed()) return;
  described_ = fit_->observed();
  text_->setText(tr("Reading the program…"));
  worker_.start(
      [lazy = fit_](const std::stop_token& stop) {
        const auto fit = lazy->get(stop);
        return fromUtf8(model::describe(fit->terms(), *fit->inputs().program).text()).trimmed();
      },
      [this](const QString& text) { text_->setText(text); },
      [this](const QString& message) {
        described_.reset();
        text_->setText(message);
      });
}

}  // namespace credence::ui
