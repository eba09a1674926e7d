#include "ui/model/data_panel.h"

#include <QCheckBox>
#include <QDir>
#include <QFileDialog>
#include <QMenu>
#include <QToolButton>

#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/data/data_text.h"
#include "ui/model/data_tile.h"
#include "ui/model/file_editor.h"
#include "ui/model/model_data.h"
#include "ui/model/variable_editor.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostVariables = 300;
constexpr qsizetype mostNeighbours = 25;

TileText textOf(const FileReport& file) {
  return {.iconName = file.problem.isEmpty() ? "data" : "error",
          .tone = file.problem.isEmpty() ? Tone::Quiet : Tone::Error,
          .title = fromPath(file.file.path.filename()) +
                   (file.file.csv.sheet.empty() ? "" : ": " + fromUtf8(file.file.csv.sheet)),
          .detail = file.summary,
          .toolTip = fromPath(file.file.path),
          .problem = file.problem};
}

/// Until there is a file that could hold it, a variable's absence is no mistake.
TileText textOf(const run::BoundVariable& variable, bool hasFiles) {
  TileText text{.iconName = "good",
                .tone = Tone::Good,
                .title = fromUtf8(variable.name),
                .detail = formatShape(variable.shape),
                .aside = fromUtf8(variable.preview),
                .subtitle = fromUtf8(variable.source)};
  text.toolTip =
      (fromUtf8(variable.type) + ' ' + text.title + '\n' + text.subtitle + '\n' + text.aside).trimmed();
  if (variable.problem.empty()) return text;
  if (!variable.hasValue) text.detail = fromUtf8(variable.type).simplified();
  const bool isWaiting = variable.isKnockOn || (!hasFiles && !variable.hasValue);
  text.iconName = isWaiting ? "pending" : "error";
  text.tone = isWaiting ? Tone::Quiet : Tone::Error;
  if (!isWaiting) text.problem = fromUtf8(variable.problem);
  if (text.problem.startsWith("the ")) text.problem[0] = 'T';
  return text;
}

}  // namespace

DataPanel::DataPanel(ModelData& model)
    : model_(model),
      problem_(new StatusLine("bindingsProblem", true)),
      dropZone_(makeButton(tr("Drop a table here, or choose a file\nCSV, Excel, SPSS, Stata, R, JSON, HDF5…"),
                           {}, "dropZone")),
      fileList_(makeColumn(nullptr)),
      variables_(new QWidget),
      variableList_(makeColumn(variables_)),
      fileEditor_(new FileEditor),
      variableEditor_(new VariableEditor),
      dropRows_(new QCheckBox),
      warnings_(new StatusLine("dataWarnings", true)) {
  setObjectName("data");
  dropZone_->setProperty("role", "dropZone");
  dropZone_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  dropRows_->setObjectName("dropRows");
  dropRows_->setToolTip(tr("Leave out each row that lacks a value in a column that the program uses"));
  QVBoxLayout* column = makeColumn(this, 0, gap / 2);
  const auto addInset = [column](QWidget* widget) {
    QHBoxLayout* row = makeRow(nullptr);
    row->setContentsMargins(gap, 0, gap, 0);
    row->addWidget(widget);
    column->addLayout(row);
  };
  column->addLayout(makeHeading());
  addInset(problem_);
  addInset(dropZone_);
  column->addLayout(fileList_);
  column->addWidget(variables_);
  addInset(dropRows_);
  addInset(warnings_);
  putAway(fileEditor_);
  putAway(variableEditor_);

  connect(dropZone_, &QPushButton::clicked, this, &DataPanel::browse);
  connect(dropRows_, &QCheckBox::clicked, this, [this](bool drop) {
    model_.change([drop](run::Bindings& bindings) { bindings.dropIncompleteRows = drop; });
  });
  connect(variableEditor_, &VariableEditor::chosen, this,
          [this](const QString& name, const run::VariableChoice& choice) {
            model_.change([&](run::Bindings& bindings) { bindings.variables[name.toStdString()] = choice; });
          });
  connect(fileEditor_, &FileEditor::chosen, this,
          [this](const run::BoundFile& before, const run::BoundFile& file) {
            model_.change([&](run::Bindings& bindings) {
              const auto known = std::ranges::find_if(bindings.files, [&before](const run::BoundFile& each) {
                return each.path == before.path && each.csv.sheet == before.csv.sheet;
              });
              if (known != bindings.files.end()) *known = file;
            });
          });
  connect(fileEditor_, &FileEditor::anotherSheetRequested, this, [this](const run::BoundFile& file) {
    model_.change([&file](run::Bindings& bindings) { bindings.files.push_back(file); });
  });
  connect(fileEditor_, &FileEditor::viewRequested, this, &DataPanel::openRequested);
  connect(fileEditor_, &FileEditor::removeRequested, this, [this](const run::BoundFile& file) {
    openTile_.clear();
    model_.removeFile(file);
  });
  refresh();
}

QLayout* DataPanel::makeHeading() {
  QToolButton* add = makeIconButton("add", tr("Add a data file"));
  add->setObjectName("addData");
  auto* menu = new QMenu(add);
  connect(add, &QToolButton::clicked, menu, [this, add, menu] {
    fillAddMenu(*menu);
    menu->popup(add->mapToGlobal(QPoint(add->width() - menu->sizeHint().width(), add->height())));
  });
  QHBoxLayout* row = makeRow(nullptr);
  row->setContentsMargins(gap, 0, 2, 0);
  row->addWidget(makeLabel(tr("Data"), "section"), 1);
  row->addWidget(add);
  return row;
}

void DataPanel::fillAddMenu(QMenu& menu) {
  menu.clear();
  const QDir folder = QFileInfo(model_.program()).dir();
  for (const QFileInfo& file :
       folder.entryInfoList(dataFilePatterns(), QDir::AllEntries, QDir::Name | QDir::IgnoreCase)) {
    const bool isAttached =
        std::ranges::count(model_.bindings().files, toPath(file.filePath()), &run::BoundFile::path) > 0;
    if (isAttached || file.fileName().endsWith(".bindings.json") || menu.actions().size() == mostNeighbours)
      continue;
    menu.addAction(plainCaption(file.fileName()), this, [this, file] { model_.addFiles({file.filePath()}); });
  }
  menu.addSeparator();
  menu.addAction(tr("Other Files…"), this, &DataPanel::browse);
  menu.addAction(tr("A Zarr Folder…"), this, [this, folder] {
    const QString chosen = QFileDialog::getExistingDirectory(this, tr("Add a Zarr Folder"), folder.path());
    if (!chosen.isEmpty()) model_.addFiles({chosen});
  });
}

void DataPanel::browse() {
  model_.addFiles(
      QFileDialog::getOpenFileNames(this, tr("Add Data"), QFileInfo(model_.program()).path(),
                                    tr("Data (%1);;All files (*)").arg(dataFilePatterns().join(' '))));
}

void DataPanel::present(const DataReport& report) {
  // While the program has errors, as it mostly does during typing, its last variables stay in view.
  auto variables = report.variables ? report.variables : report_.variables;
  const std::size_t incompleteRows = report.variables ? report.incompleteRows : report_.incompleteRows;
  report_ = report;
  report_.variables = std::move(variables);
  report_.incompleteRows = incompleteRows;
  variables_->setEnabled(report.variables.has_value());
  refresh();
}

bool DataPanel::isAsking() const {
  const auto asks = [](const run::BoundVariable& each) {
    return !each.problem.empty() && !each.question.isEmpty();
  };
  return variables_->isEnabled() && report_.variables && std::ranges::any_of(*report_.variables, asks);
}

void DataPanel::putAway(QWidget* editor) {
  editor->setParent(this);
  editor->hide();
}

void DataPanel::resizeList(QVBoxLayout& list, std::vector<DataTile*>& tiles, std::size_t count) {
  for (; tiles.size() > count; tiles.pop_back()) {
    for (QWidget* editor : std::initializer_list<QWidget*>{fileEditor_, variableEditor_}) {
      if (editor->parentWidget() == tiles.back()) putAway(editor);
    }
    delete tiles.back();
  }
  while (tiles.size() < count) {
    DataTile* tile = tiles.emplace_back(new DataTile);
    list.addWidget(tile);
    connect(tile, &DataTile::answered, this, [this](const run::Bindings& change) {
      model_.change([&change](run::Bindings& bindings) { bindings.merge(change); });
    });
    connect(tile, &DataTile::clicked, this, [this, tile] {
      // A value that is being typed is committed when its field loses the focus.
      if (QWidget* field = focusWidget(); field != nullptr && !field->inherits("QAbstractButton"))
        field->clearFocus();
      openTile_ = openTile_ == tile->name() ? QString() : tile->name();
      refresh();
      if (variableEditor_->parentWidget() == tile) variableEditor_->startTyping();
    });
  }
}

void DataPanel::refresh() {
  const run::Bindings& bindings = model_.bindings();
  problem_->present(Tone::Error, model_.problem());
  problem_->setVisible(!model_.problem().isEmpty());
  const std::size_t variableCount =
      report_.variables ? std::min(report_.variables->size(), mostVariables) : 0;
  dropZone_->setVisible(bindings.files.empty() && variableCount > 0 && model_.problem().isEmpty());

  QWidget* inUse = nullptr;
  resizeList(*fileList_, fileTiles_, report_.files.size());
  for (std::size_t i = 0; i < fileTiles_.size(); ++i) {
    fileTiles_[i]->present(QString("file %1").arg(i + 1), textOf(report_.files[i]));
    const bool isOpen = fileTiles_[i]->name() == openTile_;
    if (isOpen) fileEditor_->present(report_.files[i]);
    fileTiles_[i]->open(isOpen ? inUse = fileEditor_ : nullptr);
  }
  const bool hasFiles = std::ranges::count(report_.files, QString(), &FileReport::problem) > 0;
  resizeList(*variableList_, variableTiles_, variableCount);
  for (std::size_t i = 0; i < variableCount; ++i) {
    const run::BoundVariable& variable = (*report_.variables)[i];
    variableTiles_[i]->present("variable " + fromUtf8(variable.name), textOf(variable, hasFiles));
    const bool isOpen = variableTiles_[i]->name() == openTile_;
    const auto choice = bindings.variables.find(variable.name);
    if (isOpen)
      variableEditor_->present(variable,
                               choice == bindings.variables.end() ? run::VariableChoice{} : choice->second,
                               report_.files);
    variableTiles_[i]->open(isOpen ? inUse = variableEditor_ : nullptr);
    const bool showsQuestion = variable.problem.empty() ? isOpen : !variable.isKnockOn;
    variableTiles_[i]->ask(showsQuestion ? variable.question : run::Question());
  }
  for (QWidget* editor : std::initializer_list<QWidget*>{fileEditor_, variableEditor_}) {
    if (editor != inUse) putAway(editor);
  }

  dropRows_->setText(report_.incompleteRows == 0
                         ? tr("Drop incomplete rows (there are none)")
                         : tr("Drop %1").arg(formatCount(report_.incompleteRows, tr("incomplete row"),
                                                         tr("incomplete rows"))));
  dropRows_->setChecked(bindings.dropIncompleteRows);
  dropRows_->setVisible(report_.incompleteRows > 0 || bindings.dropIncompleteRows);
  QStringList warnings;
  for (const std::string& warning : report_.warnings) warnings << fromUtf8(warning);
  warnings_->present(Tone::Warning, warnings.join('\n'));
  warnings_->setVisible(!warnings.isEmpty());
}

}  // namespace credence::ui
