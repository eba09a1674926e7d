#include "ui/plots/figure_editor.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QScrollArea>
#include <QStandardItemModel>
#include <QTableView>
#include <QToolButton>
#include <cmath>

#include "ui/common/help.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/export.h"

namespace credence::ui {
namespace {

using Limit = std::optional<double>;
using Lines = std::vector<double>;

std::optional<std::string> readText(const QString& text) {
  return typeset(text).toStdString();
}

QString writeText(const std::string& text) {
  return fromUtf8(text);
}

/// With no thousands, a comma is a decimal mark or a mistake.
QLocale plainLocale() {
  QLocale locale;
  locale.setNumberOptions(QLocale::OmitGroupSeparator | QLocale::RejectGroupSeparator);
  return locale;
}

std::optional<Lines> readLines(const QString& text) {
  static const QRegularExpression separator(R"(,?\s+|;)");
  Lines lines;
  for (QString word : text.split(separator, Qt::SkipEmptyParts)) {
    bool isNumber = false;
    lines.push_back(plainLocale().toDouble(word.replace(u'−', '-'), &isNumber));
    if (!isNumber || !std::isfinite(lines.back())) return std::nullopt;
  }
  return lines;
}

QString writeLines(const Lines& lines) {
  QStringList words;
  for (const double line : lines) words << plainLocale().toString(line, 'g', 12);
  return words.join("; ");
}

std::optional<Limit> readLimit(const QString& text) {
  const std::optional<Lines> numbers = readLines(text);
  if (!numbers || numbers->size() > 1) return std::nullopt;
  return numbers->empty() ? Limit() : Limit(numbers->front());
}

QString writeLimit(const Limit& limit) {
  return limit ? writeLines({*limit}) : QString();
}

QWidget* rowOf(std::initializer_list<QWidget*> parts) {
  auto* row = new QWidget;
  QHBoxLayout* layout = makeRow(row, 0, gap / 2);
  for (QWidget* part : parts) layout->addWidget(part);
  return row;
}

void makeNarrow(QWidget* control, const QString& name) {
  control->setObjectName(name);
  control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  ignoreWheelUntilFocused(control);
}

}  // namespace

template <class T>
std::function<void(T)> FigureEditor::bind(QWidget* control, Field<T> field,
                                          std::function<void(const T&)> show) {
  const auto refresh = [this, control, field, show = std::move(show)] {
    const QSignalBlocker quiet(control);
    FigureStyle style = edits_.style();
    show(field(style));
  };
  refresh();
  connect(&edits_, &FigureEdits::changed, control, refresh);
  return [this, control, field](T value) {
    edits_.change([&](FigureEdits::State& state) { field(state.style) = std::move(value); }, control);
  };
}

template <class T>
QLineEdit* FigureEditor::makeField(const QString& name, const Field<T>& field,
                                   std::optional<T> (*read)(const QString&), QString (*write)(const T&)) {
  auto* edit = new QLineEdit;
  makeNarrow(edit, name);
  const auto set = bind<T>(edit, field, [=](const T& value) {
    if (read(edit->text()) != value) edit->setText(write(value));
  });
  connect(edit, &QLineEdit::textEdited, this, [=](const QString& text) {
    if (const std::optional<T> value = read(text)) set(*value);
  });
  connect(edit, &QLineEdit::editingFinished, this, [=, this] {
    const std::optional<T> value = read(edit->text());
    mistake_->setText(tr("“%1” is no number, and is not used.").arg(edit->text()));
    mistake_->setVisible(!value);
    FigureStyle style = edits_.style();
    edit->setText(write(field(style)));
  });
  return edit;
}

QWidget* FigureEditor::makeSwitch(const QString& name, const QString& text, const Field<bool>& field) {
  auto* box = new QCheckBox(text);
  box->setObjectName(name);
  connect(box, &QCheckBox::toggled, this,
          bind<bool>(box, field, [box](bool isOn) { box->setChecked(isOn); }));
  return box;
}

QDoubleSpinBox* FigureEditor::makeNumber(const QString& name, const Field<double>& field, double unit,
                                         double least, double most, const QString& suffix) {
  auto* box = new QDoubleSpinBox;
  makeNarrow(box, name);
  box->setDecimals(unit == 1 ? 1 : 0);
  box->setRange(least * unit, most * unit);
  box->setSuffix(suffix);
  box->setKeyboardTracking(false);
  const auto set = bind<double>(box, field, [box, unit](double value) { box->setValue(value * unit); });
  connect(box, &QDoubleSpinBox::valueChanged, this, [set, unit](double value) { set(value / unit); });
  return box;
}

template <class Enum>
QWidget* FigureEditor::makeChoice(const QString& name, Enum FigureStyle::*field, const QStringList& titles) {
  QComboBox* box = makeComboBox();
  makeNarrow(box, name);
  box->addItems(titles);
  const auto set = bind<Enum>(
      box, [field](FigureStyle& style) -> Enum& { return style.*field; },
      [box](Enum value) { box->setCurrentIndex(static_cast<int>(value)); });
  connect(box, &QComboBox::currentIndexChanged, this, [set](int index) { set(static_cast<Enum>(index)); });
  return box;
}

FigureEditor::FigureEditor(FigureEdits& edits)
    : edits_(edits),
      form_(new QFormLayout),
      mistake_(makeParagraph({})),
      names_(new QStandardItemModel(0, 2, this)),
      table_(makeTable(names_, "figureNames")) {
  setManualPage(*this, "guide/figures.md");
  setProperty("role", "side");
  setFixedWidth(20 * fontMetrics().height());
  auto* content = new QWidget;
  content->setProperty("role", "surface");
  content->setLayout(form_);
  form_->setContentsMargins(margin, gap, margin, margin);
  form_->setVerticalSpacing(gap - 2);
  setFocusProxy(makeField<std::string>("figureTitle", &FigureStyle::title, readText, writeText));
  form_->addRow(tr("Title"), focusProxy());
  addSize();
  xLabel_ = addAxis(tr("Horizontal axis"), "x", &FigureStyle::x);
  yLabel_ = addAxis(tr("Vertical axis"), "y", &FigureStyle::y);
  addNames();
  addFinish();

  QHBoxLayout* head = makeRow(nullptr, 0, gap / 2);
  head->setContentsMargins(margin, gap, margin, 0);
  QUndoStack& history = edits.history();
  for (const auto& [name, text, step, signal] :
       {std::tuple("undoFigure", tr("Undo"), &QUndoStack::undo, &QUndoStack::canUndoChanged),
        {"redoFigure", tr("Redo"), &QUndoStack::redo, &QUndoStack::canRedoChanged}}) {
    QPushButton* button = makeButton(text, {}, name);
    button->setEnabled(step == &QUndoStack::undo ? history.canUndo() : history.canRedo());
    connect(&history, signal, button, &QWidget::setEnabled);
    connect(button, &QPushButton::clicked, &history, step);
    head->addWidget(button);
  }
  QPushButton* reset = makeButton(tr("Reset"), {}, "resetFigure");
  reset->setToolTip(tr("Take back all but the names"));
  connect(reset, &QPushButton::clicked, this,
          [this] { edits_.change([](FigureEdits::State& state) { state.style = {}; }); });
  head->addStretch(1);
  head->addWidget(reset);
  mistake_->setObjectName("figureMistake");
  mistake_->setContentsMargins(margin, gap, margin, 0);
  mistake_->hide();
  QScrollArea* scroller = makeScrollArea(content);
  scroller->setProperty("role", "surface");
  QVBoxLayout* column = makeColumn(this);
  column->addLayout(head);
  column->addWidget(mistake_);
  column->addWidget(scroller, 1);
}

void FigureEditor::addHeading(const QString& text) {
  QLabel* heading = makeLabel(text, "strong");
  heading->setContentsMargins(0, gap, 0, 0);
  form_->addRow(heading);
}

void FigureEditor::addSize() {
  constexpr double millimetres = 25.4;
  QComboBox* sizes = makeComboBox();
  makeNarrow(sizes, "figureSize");
  sizes->setPlaceholderText(tr("Your own"));
  for (const auto& [title, inches] : {std::pair(tr("One column"), oneColumnInches),
                                      {tr("One and a half columns"), 130 / millimetres},
                                      {tr("Two columns"), 0.0}})
    sizes->addItem(title, inches);
  const auto set = bind<double>(sizes, &FigureStyle::width,
                                [sizes](double width) { sizes->setCurrentIndex(sizes->findData(width)); });
  connect(sizes, &QComboBox::currentIndexChanged, this,
          [set, sizes] { set(sizes->currentData().toDouble()); });
  form_->addRow(tr("Size"), sizes);
  QDoubleSpinBox* width = makeNumber("figureWidth", &FigureStyle::width, millimetres, 0, 40, tr(" mm"));
  QDoubleSpinBox* height = makeNumber("figureHeight", &FigureStyle::height, millimetres, 0, 40, tr(" mm"));
  width->setSpecialValueText(tr("178 mm"));
  height->setSpecialValueText(tr("To suit the plots"));
  form_->addRow(tr("Width"), width);
  form_->addRow(tr("Height"), height);
}

QLineEdit* FigureEditor::addAxis(const QString& title, const QString& name,
                                 formats::AxisStyle FigureStyle::*axis) {
  using formats::AxisStyle;
  const auto of = [axis]<class T>(T AxisStyle::*part) {
    return Field<T>([axis, part](FigureStyle& style) -> T& { return style.*axis.*part; });
  };
  addHeading(title);
  QLineEdit* label = makeField(name + "Label", of(&AxisStyle::label), readText, writeText);
  label->setToolTip(tr("With its unit. A space leaves the axis unlabelled."));
  form_->addRow(tr("Label"), label);
  QLineEdit* lower = makeField(name + "Lower", of(&AxisStyle::lower), readLimit, writeLimit);
  QLineEdit* upper = makeField(name + "Upper", of(&AxisStyle::upper), readLimit, writeLimit);
  for (const auto& [field, text] : {std::pair(lower, tr("From")), {upper, tr("To")}}) {
    field->setPlaceholderText(text);
    field->setAccessibleName(title + ' ' + text);
  }
  QWidget* log = makeSwitch(name + "Log", tr("Log"), of(&AxisStyle::isLog));
  log->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  form_->addRow(tr("Limits"), rowOf({lower, upper, log}));
  QLineEdit* lines = makeField(name + "Lines", of(&AxisStyle::lines), readLines, writeLines);
  lines->setPlaceholderText(tr("Of reference, as in 0; 10"));
  form_->addRow(tr("Lines"), lines);
  return label;
}

void FigureEditor::addNames() {
  QLabel* heading = makeLabel(tr("Names and order"), "strong");
  QToolButton* up = makeIconButton("up", tr("Move the quantity up"));
  QToolButton* down = makeIconButton("down", tr("Move the quantity down"));
  up->setObjectName("moveUp");
  down->setObjectName("moveDown");
  QWidget* head = rowOf({heading, up, down});
  head->setContentsMargins(0, gap, 0, 0);
  form_->addRow(head);
  names_->setHorizontalHeaderLabels({tr("Label"), tr("Shown as")});
  table_->setAccessibleName(tr("Names"));
  table_->setTextElideMode(Qt::ElideMiddle);
  table_->setSelectionMode(QAbstractItemView::SingleSelection);
  table_->setEditTriggers(QAbstractItemView::AllEditTriggers);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  form_->addRow(table_);
  form_->addRow(makeParagraph(tr(R"(In any field, \beta gives β, \_1 gives ₁ and \^2 gives ².)")));

  const auto enable = [this, up, down] {
    const int row = table_->currentIndex().row();
    up->setEnabled(row > 0 && row < quantities_.size());
    down->setEnabled(row >= 0 && row + 1 < quantities_.size());
  };
  enable();
  connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this, enable);
  connect(up, &QToolButton::clicked, this, [this] { moveQuantity(-1); });
  connect(down, &QToolButton::clicked, this, [this] { moveQuantity(1); });
  connect(&edits_, &FigureEdits::changed, this, &FigureEditor::showNames);
  connect(names_, &QStandardItemModel::itemChanged, this, [this](const QStandardItem* item) {
    const std::string label = labels_.value(item->row()).toStdString();
    const std::string name = typeset(item->text()).toStdString();
    edits_.change([&](FigureEdits::State& state) {
      state.names.given.erase(label);
      if (!name.empty() && name != state.names.of(label)) state.names.given[label] = name;
    });
    showNames();
  });
}

void FigureEditor::addFinish() {
  addHeading(tr("Finish"));
  QComboBox* fonts = makeComboBox();
  makeNarrow(fonts, "figureFont");
  fonts->addItem(tr("The window's"), QString());
  for (const QString& family : QFontDatabase::families(QFontDatabase::Latin)) fonts->addItem(family, family);
  const auto set = bind<std::string>(fonts, &FigureStyle::font, [fonts](const std::string& font) {
    fonts->setPlaceholderText(tr("%1 (missing)").arg(fromUtf8(font)));
    fonts->setCurrentIndex(font.empty() ? 0 : fonts->findData(fromUtf8(font)));
  });
  connect(fonts, &QComboBox::currentIndexChanged, this,
          [set, fonts] { set(fonts->currentData().toString().toStdString()); });
  form_->addRow(tr("Font"), fonts);
  form_->addRow(tr("Text"), makeNumber("figurePoints", &FigureStyle::points, 1, FigureStyle::leastPoints,
                                       FigureStyle::mostPoints, tr(" pt")));
  form_->addRow(tr("Colours"), makeChoice("figurePalette", &FigureStyle::palette,
                                          {tr("Standard"), tr("Bright"), tr("Deep"), tr("Greyscale")}));
  form_->addRow(tr("Legend"),
                makeChoice("figureLegend", &FigureStyle::legend, {tr("Above"), tr("Below"), tr("None")}));
  QStringList counts{tr("To suit")};
  for (std::size_t count = 1; count <= FigureStyle::mostColumns; ++count)
    counts << tr("%1 across").arg(count);
  form_->addRow(tr("Panels"), makeChoice("figureColumns", &FigureStyle::columns, counts));
  form_->addRow(makeSwitch("figureLetters", tr("Letter the panels"), &FigureStyle::hasLetters));
  form_->addRow(makeSwitch("figureGrid", tr("Grid lines"), &FigureStyle::hasGrid));
  form_->addRow(makeSwitch("figureNotes", tr("Notes beside the titles"), &FigureStyle::hasNotes));
}

void FigureEditor::setSheet(const Sheet& sheet) {
  xLabel_->setPlaceholderText(sheet.figures.empty() ? QString() : sheet.figures.back().x.label);
  yLabel_->setPlaceholderText(sheet.figures.empty() ? QString() : sheet.figures.front().y.label);
  quantities_ = sheet.quantities;
  const QStringList labels = namesIn(sheet);
  if (labels == labels_) return;
  const QString current = labels_.value(table_->currentIndex().row());
  table_->setCurrentIndex({});
  labels_ = labels;
  names_->setRowCount(static_cast<int>(labels_.size()));
  showNames();
  table_->setCurrentIndex(names_->index(static_cast<int>(labels_.indexOf(current)), 0));
  table_->setFixedHeight(table_->horizontalHeader()->sizeHint().height() +
                         std::min(names_->rowCount(), 10) * table_->verticalHeader()->defaultSectionSize());
}

void FigureEditor::showNames() {
  const QSignalBlocker quiet(names_);
  for (int row = 0; row < names_->rowCount(); ++row) {
    const QString& label = labels_[row];
    names_->setData(names_->index(row, 0), label);
    names_->setData(names_->index(row, 1), fromUtf8(edits_.names().of(label.toStdString())));
    names_->item(row, 0)->setEditable(false);
    names_->item(row, 0)->setToolTip(plainToolTip(label));
  }
  table_->viewport()->update();
}

void FigureEditor::moveQuantity(int step) {
  const int row = table_->currentIndex().row();
  QStringList order = quantities_;
  if (std::min(row, row + step) < 0 || std::max(row, row + step) >= order.size()) return;
  order.swapItemsAt(row, row + step);
  edits_.change([&](FigureEdits::State& state) {
    state.style.quantities.clear();
    for (const QString& label : order) state.style.quantities.push_back(label.toStdString());
  });
}

}  // namespace credence::ui
