#include "ui/sweep/spec_form.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLineEdit>
#include <QMenu>
#include <QProcess>
#include <QToolButton>
#include <nlohmann/json.hpp>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/sweep/space_tables.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

using sweep::Field;
using sweep::Json;

/// More rows than this are slow to lay out, and better seen as text.
constexpr std::size_t mostRows = 300;
constexpr const char* pruningStep = "pruning/step";

Json listAt(const Json& document, std::string_view path) {
  const Json* value = sweep::findPath(document, path);
  if (value == nullptr || value->is_null()) return Json::array();
  return value->is_array() ? *value : Json::array({*value});
}

std::vector<sweep::SpaceRow> rowsIn(const Json& document) {
  const Json* space = sweep::findKey(document, "space");
  return space != nullptr ? sweep::rowsOf(*space) : std::vector<sweep::SpaceRow>();
}

}  // namespace

SpecForm::SpecForm(const QString& directory)
    : document_(std::make_shared<Json>(Json::object())),
      otherRun_(std::make_shared<Json>()),
      fields_(new QWidget),
      grid_(new QGridLayout(fields_)),
      refusal_(makeParagraph({})),
      kind_(makeComboBox()),
      keep_(makeComboBox()),
      holds_(makeComboBox()),
      space_(new SpaceTable),
      presets_(new PresetTable) {
  grid_->setContentsMargins(0, 0, 0, 0);
  grid_->setHorizontalSpacing(gap);
  grid_->setVerticalSpacing(gap / 2);
  grid_->setColumnStretch(1, 1);
  addTables();
  addCountFields();
  addRunFields(directory);
  addSearchFields();
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(refusal_);
  column->addWidget(fields_);
}

void SpecForm::addHeading(const QString& title, const QList<QWidget*>& buttons) {
  QHBoxLayout* row = makeRow(nullptr, 0, 0);
  row->setContentsMargins(0, grid_->count() == 0 ? 0 : gap, 0, buttons.isEmpty() ? gap / 2 : 0);
  row->addWidget(makeLabel(title, "section"), 1);
  for (QWidget* button : buttons) row->addWidget(button);
  grid_->addLayout(row, grid_->rowCount(), 0, 1, 2);
}

QLabel* SpecForm::addLabelled(const QString& label, QWidget* field) {
  const int row = grid_->rowCount();
  QLabel* name = makeLabel(label);
  name->setBuddy(field);
  name->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Random values")));
  field->setAccessibleName(label);
  grid_->addWidget(name, row, 0);
  grid_->addWidget(field, row, 1);
  return name;
}

QLineEdit* SpecForm::addEntry(const QString& label, const char* path, Reading reading,
                              const QString& placeholder) {
  auto* field = new QLineEdit;
  field->setObjectName(path);
  field->setPlaceholderText(placeholder);
  QLabel* name = addLabelled(label, field);
  if (reading == Reading::Words || std::string_view(path) == pruningStep) forCommands_ << name << field;
  if (reading == Reading::Text || reading == Reading::Texts) forModels_ << name << field;
  entries_.push_back(
      {path, reading, field, field->addAction(icon("error", Tone::Error), QLineEdit::TrailingPosition)});
  entries_.back().marker->setVisible(false);
  connect(field, &QLineEdit::textEdited, this, [this, path, reading](const QString& typed) {
    const std::string text = typed.trimmed().toStdString();
    Json words = Json::array();
    for (const QString& word : QProcess::splitCommand(typed)) words.emplace_back(word.toStdString());
    const std::array<Json, 4> readings{sweep::parseTypedValue(text), text, sweep::parseTypedList(text),
                                       words};
    set(path,
        text.empty() && reading != Reading::Words ? Json() : readings.at(static_cast<std::size_t>(reading)));
  });
  return field;
}

void SpecForm::addTables() {
  const auto button = [this](const char* iconName, const QString& description, const char* name,
                             auto action) {
    QToolButton* made = makeIconButton(iconName, description);
    made->setObjectName(name);
    made->setFocusPolicy(Qt::TabFocus);
    connect(made, &QToolButton::clicked, this, [made, action] { action(made); });
    return made;
  };
  addHeading(tr("Space"),
             {button("add", tr("Add something to vary"), "addRow", [this](QWidget* at) { showOffers(at); }),
              button("remove", tr("Remove the selected row"), "removeRow",
                     [this](QWidget*) { space_->removeCurrentRow(); })});
  grid_->addWidget(space_, grid_->rowCount(), 0, 1, 2);
  addHeading(tr("Presets, which run first"),
             {button("add", tr("Add a preset"), "addPreset", [this](QWidget*) { presets_->add(); }),
              button("remove", tr("Remove the selected preset"), "removePreset",
                     [this](QWidget*) { presets_->removeCurrentRow(); })});
  grid_->addWidget(presets_, grid_->rowCount(), 0, 1, 2);
  connect(presets_, &RowTable::edited, this, &SpecForm::takeTables);
  connect(space_, &RowTable::edited, this, [this] {
    takeTables();
    presets_->setPresets(space_->rows(), listAt(*document_, "points_to_evaluate"));
  });
}

void SpecForm::addCountFields() {
  addHeading(tr("Repeats"));
  addEntry(tr("Samples"), "num_samples", Reading::Value, "1")
      ->setToolTip(tr("How many times the whole grid is run, each time with new random values"));
  holds_->setObjectName("constant_grid_search");
  holds_->addItems({tr("New for every trial"), tr("Held across each sample's grid")});
  addLabelled(tr("Random values"), holds_);
  connect(holds_, &QComboBox::activated, this,
          [this](int index) { set("constant_grid_search", index == 1); });
  addEntry(tr("Seed"), "seed", Reading::Value, "0");
}

void SpecForm::addSearchFields() {
  addHeading(tr("Look for the best"));
  for (auto& [mode, metric] : objectives_) {
    const bool isFirst = &mode == &objectives_[0].first;
    auto* both = new QWidget;
    QHBoxLayout* row = makeRow(both, 0, gap / 2);
    row->addWidget(mode = makeComboBox());
    row->addWidget(
        metric = makeLineEdit(isFirst ? "objective" : "secondObjective",
                              isFirst ? tr("A metric, as in: loss") : tr("Another, for a Pareto front")),
        1);
    mode->addItems({tr("Lowest"), tr("Highest")});
    mode->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Highest")) + 3 * margin);
    mode->setAccessibleName(tr("Direction"));
    addLabelled(isFirst ? tr("Objective") : tr("And"), both)->setBuddy(metric);
    metric->setAccessibleName(both->accessibleName());
    connect(mode, &QComboBox::activated, this, &SpecForm::takeObjectives);
    connect(metric, &QLineEdit::textEdited, this, &SpecForm::takeObjectives);
  }
  search_ = makeComboBox();
  search_->setObjectName("search");
  search_->addItems({tr("At random"), tr("Spread evenly (Sobol)"), tr("Guided by the results (TPE)"),
                     tr("Guided, for a few numbers (GP)")});
  addLabelled(tr("Search"), search_);
  connect(search_, &QComboBox::activated, this, [this](int index) {
    set("search", sweep::SearchPlan::methodNames.at(static_cast<std::size_t>(index)));
  });
  QLineEdit* step =
      addEntry(tr("Prune by"), pruningStep, Reading::Value, tr("Never; or a count, as in: epoch"));
  step->setToolTip(tr("Ends trials that are behind the others after 1, 3, 9… of these"));
  connect(step, &QLineEdit::textEdited, this, [this](const QString& text) {
    text.trimmed().isEmpty() ? set("pruning", Json()) : set("pruning/method", "asha");
  });
  addEntry(tr("Patience"), "patience", Reading::Value, tr("Any number of trials"))
      ->setToolTip(tr("Start no more trials after so many without an improvement"));
  addEntry(tr("Total time (s)"), "time_budget", Reading::Value, tr("Any"));
}

void SpecForm::takeObjectives() {
  Json before = listAt(*document_, "objective");
  Json after = Json::array();
  for (std::size_t i = 0; i < objectives_.size(); ++i) {
    const auto [mode, metric] = objectives_.at(i);
    if (metric->text().trimmed().isEmpty()) continue;
    sweep::setPath(before[i], "metric", metric->text().trimmed().toStdString());
    sweep::setPath(before[i], "mode", mode->currentIndex() == 0 ? "min" : "max");
    after.push_back(before[i]);
  }
  set("objective", after.size() == 2 ? after : after[0]);
}

void SpecForm::addRunFields(const QString& directory) {
  addHeading(tr("Each trial"));
  kind_->setObjectName("trialKind");
  kind_->addItems({tr("A Stan model"), tr("A command")});
  addLabelled(tr("Runs"), kind_);
  connect(kind_, &QComboBox::activated, this, [this](int index) { chooseCommand(index == 1); });
  const auto addBrowsing = [this, directory](QLineEdit* field, bool isList, const QString& filter) {
    QAction* browse = field->addAction(icon("folder"), QLineEdit::TrailingPosition);
    browse->setToolTip(tr("Choose…"));
    connect(browse, &QAction::triggered, this, [=, this] {
      Json names = Json::array();
      for (const QString& file :
           QFileDialog::getOpenFileNames(this, field->accessibleName(), directory, filter)) {
        names.emplace_back(QDir(directory).relativeFilePath(file).toStdString());
      }
      if (names.empty()) return;
      field->setText(fromUtf8(isList ? sweep::typedList(names) : names[0].get<std::string>()));
      emit field->textEdited(field->text());
    });
  };
  addBrowsing(addEntry(tr("Model"), "run/model", Reading::Text, tr("Picked by the space")), false,
              tr("Stan programs (*.stan)"));
  addEntry(tr("Or formula"), "run/formula", Reading::Text, "y ~ x + (1 | group)");
  addEntry(tr("Its family"), "run/family", Reading::Text, "gaussian");
  addBrowsing(addEntry(tr("Data"), "run/data", Reading::Texts, tr("No data")), true, {});
  addEntry(tr("Quantities"), "run/quantities", Reading::Texts, tr("Up to 20, scalars first"))
      ->setToolTip(tr("Whose mean, interval and MCSE to record, as in: mu, theta[1], beta*"));
  keep_->setObjectName("run/keep_draws");
  keep_->addItems({tr("Of no trial"), tr("Of every trial"), tr("Of the presets"), tr("Of doubtful trials")});
  keep_->setPlaceholderText(tr("Of the trials listed in the JSON"));
  keep_->setToolTip(tr("Any other trial is sampled again, with its own seed, when you open it"));
  forModels_ << addLabelled(tr("Keep draws"), keep_) << keep_;
  connect(keep_, &QComboBox::activated, this, [this](int index) {
    set("run/keep_draws", sweep::KeepDraws::names.at(static_cast<std::size_t>(index)));
  });
  addEntry(tr("Command"), "run/command", Reading::Words, "python3 train.py --rate {rate}")
      ->setToolTip(tr("No shell is used. Put double quotes around an argument with spaces."));
  addEntry(tr("Time limit (s)"), "run/time_limit", Reading::Value, tr("None"));
  addEntry(tr("At once"), "max_concurrent", Reading::Value, tr("One per core; any number on Slurm"));
}

void SpecForm::showOffers(QWidget* button) {
  auto* menu = new QMenu(this);
  menu->setObjectName("offers");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  QString group;
  for (const sweep::SpaceRow& offer : space_->unusedOffers()) {
    const QString name = fromUtf8(offer.name);
    if (std::exchange(group, name.section('/', 0, -2)) != name.section('/', 0, -2)) menu->addSeparator();
    menu->addAction(plainCaption(name), this, [this, offer] { space_->add(offer); });
  }
  menu->addSeparator();
  menu->addAction(tr("Another name"), this, [this] { space_->add({"", "grid_search", ""}); });
  menu->popup(button->mapToGlobal(button->rect().bottomLeft()));
}

void SpecForm::chooseCommand(bool isCommand) {
  if (isCommand == (sweep::findPath(*document_, "run/command") != nullptr)) return;
  Json run = std::exchange(*otherRun_, document_->value("run", Json()));
  if (isCommand && !run.contains("command")) sweep::setPath(run, "command", Json::array());
  set("run", run);
  fill();
}

void SpecForm::showRunFields(bool isCommand) {
  kind_->setCurrentIndex(isCommand ? 1 : 0);
  for (QWidget* widget : forModels_) widget->setVisible(!isCommand);
  for (QWidget* widget : forCommands_) widget->setVisible(isCommand);
}

void SpecForm::set(std::string_view path, Json value) {
  sweep::setPath(*document_, path, std::move(value));
  emit edited();
}

void SpecForm::takeTables() {
  clash_.reset();
  try {
    sweep::setPath(*document_, "space", sweep::spaceOf(space_->rows()));
    const Json presets = presets_->presets();
    sweep::setPath(*document_, "points_to_evaluate", presets.empty() ? Json() : presets);
  } catch (const sweep::KeyError& error) {
    clash_ = error;
  }
  emit edited();
}

void SpecForm::fill() {
  for (const Entry& entry : entries_) {
    const Json* value = sweep::findPath(*document_, entry.path);
    QString text = value == nullptr || value->is_null() ? QString() : fromUtf8(sweep::toPlainText(*value));
    const Json list = listAt(*document_, entry.path);
    if (entry.reading == Reading::Texts) text = fromUtf8(sweep::typedList(list));
    if (entry.reading == Reading::Words) {
      std::vector<std::string> words;
      for (const Json& word : list) words.push_back(sweep::toPlainText(word));
      text = joinCommand(words);
    }
    entry.field->setText(text);
    entry.field->setCursorPosition(0);
  }
  const Json keep = listAt(*document_, "run/keep_draws");
  const auto& rules = sweep::KeepDraws::names;
  const auto* rule = std::ranges::find(rules, keep.empty() ? "none" : sweep::toPlainText(keep[0]));
  keep_->setCurrentIndex(rule == rules.end() ? -1 : static_cast<int>(rule - rules.begin()));
  holds_->setCurrentIndex(listAt(*document_, "constant_grid_search") == Json::array({true}) ? 1 : 0);
  const Json objectives = listAt(*document_, "objective");
  const auto textAt = [](const Json& value, const std::string& path) {
    const Json* found = sweep::findPath(value, path);
    return found != nullptr && !found->is_null() ? sweep::toPlainText(*found) : "";
  };
  for (std::size_t i = 0; i < objectives_.size(); ++i) {
    objectives_.at(i).first->setCurrentIndex(textAt(objectives, std::to_string(i) + "/mode") == "max" ? 1
                                                                                                      : 0);
    objectives_.at(i).second->setText(fromUtf8(textAt(objectives, std::to_string(i) + "/metric")));
  }
  const auto& methods = sweep::SearchPlan::methodNames;
  search_->setCurrentIndex(static_cast<int>(
      (std::ranges::find(methods, textAt(*document_, "search")) - methods.begin()) % std::ssize(methods)));
  showRunFields(sweep::findPath(*document_, "run/command") != nullptr);
  space_->setRows(rowsIn(*document_));
  presets_->setPresets(space_->rows(), listAt(*document_, "points_to_evaluate"));
}

bool SpecForm::setText(const QString& text) {
  QString refusal = tr("This spec is beyond what the form can show. Edit it as JSON.");
  clash_.reset();
  try {
    *document_ = sweep::parseValue(text.toStdString(), "");
    const Json presets = listAt(*document_, "points_to_evaluate");
    if (document_->is_array()) refusal = tr("The form shows one spec, and this is a list. Edit it as JSON.");
    if (document_->is_object() && rowsIn(*document_).size() + presets.size() <= mostRows) {
      fill();
      const Json* space = sweep::findKey(*document_, "space");
      if ((space == nullptr || sweep::isSame(sweep::spaceOf(space_->rows()), *space)) &&
          sweep::isSame(presets_->presets(), presets)) {
        refusal.clear();
      }
    }
  } catch (const sweep::KeyError&) {
    // Keys with slashes in them collide as paths.
  } catch (const Error&) {
    refusal = tr("The JSON has a mistake. Mend it there, and the form comes back.");
  }
  refusal_->setText(refusal);
  refusal_->setVisible(!refusal.isEmpty());
  fields_->setVisible(refusal.isEmpty());
  return refusal.isEmpty();
}

QString SpecForm::text() const {
  return fromUtf8(sweep::spellIndented(*document_));
}

void SpecForm::showCheck(const SpecCheck& check) {
  const QString message = check.problem ? check.problem->message : QString();
  space_->setOffers(check.offers);
  space_->showProblem(check.problemPath, message);
  presets_->showProblem(check.problemPath, message);
  for (const Entry& entry : entries_) {
    entry.marker->setVisible((check.problemPath + '/').startsWith(fromUtf8(entry.path + "/")));
    entry.marker->setToolTip(plainToolTip(message));
  }
}

void SpecForm::commitEditors() {
  for (RowTable* table : std::array<RowTable*, 2>{space_, presets_}) {
    if (table->isAncestorOf(QApplication::focusWidget())) table->setFocus();
  }
}

}  // namespace credence::ui
