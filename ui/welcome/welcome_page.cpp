#include "ui/welcome/welcome_page.h"

#include <QAction>
#include <QFileDialog>
#include <QGridLayout>
#include <QScrollArea>
#include <algorithm>

#include "ui/common/widgets.h"
#include "ui/data/data_text.h"
#include "ui/theme/icons.h"
#include "ui/welcome/examples.h"

namespace credence::ui {
namespace {

constexpr int pageMargin = 32;
constexpr int cardWidth = 280;
constexpr int mostColumns = 3;

/// A button that is as large as the labels in it.
class Card : public QPushButton {
public:
  explicit Card(const Example& example) {
    setObjectName(example.name);
    setProperty("role", "card");
    setAccessibleName(example.title);
    setCursor(Qt::PointingHandCursor);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QVBoxLayout* column = makeColumn(this, 14, gap / 2);
    column->addWidget(makeParagraph(example.title, "strong"));
    column->addWidget(makeParagraph(example.description));
    column->addStretch(1);
  }

  [[nodiscard]] QSize sizeHint() const override { return layout()->sizeHint(); }
  [[nodiscard]] QSize minimumSizeHint() const override { return layout()->minimumSize(); }
};

QLayout* makeMasthead() {
  QLabel* logo = makeLabel({});
  logo->setPixmap(applicationIcon().pixmap(QSize(52, 52), logo->devicePixelRatioF()));
  QLabel* name = makeLabel("Credence", "strong");
  scaleFont(name, 1.9);
  QVBoxLayout* words = makeColumn(nullptr);
  words->addWidget(name);
  words->addWidget(makeParagraph(QObject::tr(
      "Open a table, tick what explains what, and see the fit at once. Or write a Stan program.")));
  QHBoxLayout* row = makeRow(nullptr, 0, margin);
  row->addWidget(logo);
  row->addLayout(words, 1);
  return row;
}

QLayout* makeButtons(QPushButton* first, const QList<QAction*>& actions) {
  QHBoxLayout* row = makeRow(nullptr);
  row->addWidget(first);
  for (const QAction* action : actions) {
    QPushButton* button = makeButton(action->iconText(), {}, "");
    button->setIcon(action->icon());
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    row->addWidget(button);
  }
  row->addStretch(1);
  return row;
}

}  // namespace

WelcomePage::WelcomePage(const QList<QAction*>& beginnings) : Page({}), grid_(new QGridLayout) {
  grid_->setSpacing(12);
  std::vector<Example> examples = listExamples();
  examples.insert(examples.begin(), tableExample());
  std::ranges::copy(listSweepExamples(), std::back_inserter(examples));
  for (const Example& example : examples) {
    auto* card = new Card(example);
    connect(card, &QPushButton::clicked, this, [this, name = example.name] { emit exampleChosen(name); });
    grid_->addWidget(cards_.emplace_back(card));
  }

  QPushButton* openTable = makePrimaryButton(tr("Open a Table…"), "data", "openTable");
  connect(openTable, &QPushButton::clicked, this, [this] {
    const QString kinds = dataFilePatterns().join(' ');
    const QString path = QFileDialog::getOpenFileName(this, tr("Open a Table"), {},
                                                      tr("Tables (%1);;All files (*)").arg(kinds));
    if (!path.isEmpty()) emit openRequested(path);
  });

  auto* content = new QWidget;
  content->setMaximumWidth(1040);
  QVBoxLayout* column = makeColumn(content, pageMargin, gap / 2);
  column->addLayout(makeMasthead());
  column->addSpacing(margin);
  column->addLayout(makeButtons(openTable, beginnings));
  column->addSpacing(margin + gap);
  QLabel* heading = makeLabel(tr("Examples"), "strong");
  scaleFont(heading, 1.2);
  column->addWidget(heading);
  column->addWidget(makeParagraph(
      tr("Click one to copy it to your documents and sample its posterior, or set up its sweep.")));
  column->addSpacing(gap);
  column->addLayout(grid_);
  column->addStretch(1);

  QFrame* centred = makeFrame("surface");
  makeRow(centred)->addWidget(content);
  makeColumn(this)->addWidget(makeScrollArea(centred));
}

QString WelcomePage::title() const {
  return tr("Welcome");
}

void WelcomePage::resizeEvent(QResizeEvent* /*event*/) {
  const int columns = std::clamp((width() - 2 * pageMargin) / cardWidth, 1, mostColumns);
  if (std::exchange(columns_, columns) == columns) return;
  for (int column = 0; column < mostColumns; ++column)
    grid_->setColumnStretch(column, column < columns ? 1 : 0);
  int place = 0;
  for (QWidget* card : cards_) {
    grid_->removeWidget(card);
    grid_->addWidget(card, place / columns, place % columns);
    ++place;
  }
}

}  // namespace credence::ui
