#include "ui/runs/run_comparison.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QPlainTextEdit>
#include <algorithm>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

using Kind = DiffLine::Kind;

class DifferenceWriter {
public:
  explicit DifferenceWriter(QTextDocument* document) : cursor_(document) { cursor_.beginEditBlock(); }
  ~DifferenceWriter() { cursor_.endEditBlock(); }
  Q_DISABLE_COPY_MOVE(DifferenceWriter)

  void addHeading(const QString& text) {
    if (!cursor_.atStart()) add({}, {}, {});
    QTextCharFormat bold;
    bold.setFontWeight(QFont::Bold);
    add(text, {}, bold);
  }

  void addLines(const QString& subject, const std::vector<DiffLine>& lines) {
    const auto removed = std::ranges::count(lines, Kind::Removed, &DiffLine::kind);
    const auto added = std::ranges::count(lines, Kind::Added, &DiffLine::kind);
    if (removed + added == 0) return addHeading(QObject::tr("%1: the same").arg(subject));
    addHeading(QObject::tr("%1: %2 removed, %3 added").arg(subject).arg(removed).arg(added));
    for (const DiffLine& line : lines) {
      const bool isAdded = line.kind == Kind::Added;
      QTextBlockFormat look;
      if (line.kind != Kind::Kept) look.setBackground(washOf(isAdded ? theme().good : theme().error));
      const char* sign = isAdded ? "+ " : "- ";
      add((line.kind == Kind::Kept ? "  " : sign) + fromUtf8(line.text), look, {});
    }
  }

private:
  void add(const QString& text, const QTextBlockFormat& line, const QTextCharFormat& letters) {
    if (!cursor_.atStart()) cursor_.insertBlock(line);
    cursor_.insertText(text, letters);
  }

  QTextCursor cursor_;
};

/// The run before this one, of the same program if there is one.
int likeliestOther(const run::RunInfo& run, const std::vector<run::RunInfo>& others) {
  const auto likeliest = std::ranges::max_element(others, {}, [&run](const run::RunInfo& other) {
    return std::pair(other.programFile == run.programFile, other.started <= run.started);
  });
  return static_cast<int>(likeliest - others.begin());
}

}  // namespace

RunComparison::RunComparison(QWidget* parent, run::RunInfo run, std::vector<run::RunInfo> others)
    : QDialog(parent), run_(std::move(run)), others_(std::move(others)), text_(new QPlainTextEdit) {
  setWindowTitle(tr("Compare Runs"));
  QComboBox* choice = makeComboBox();
  choice->setObjectName("otherRun");
  choice->setAccessibleName(tr("Run to compare with"));
  for (const run::RunInfo& other : others_) {
    choice->addItem(fromPath(other.folder.filename()));
    choice->setItemData(choice->count() - 1, plainToolTip(fromPath(other.folder)), Qt::ToolTipRole);
  }
  choice->setCurrentIndex(likeliestOther(run_, others_));
  text_->setObjectName("difference");
  text_->setAccessibleName(tr("Differences"));
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  text_->setUndoRedoEnabled(false);
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  text_->setFont(codeFont());
  text_->document()->setDocumentMargin(gap);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);

  QHBoxLayout* heading = makeRow(nullptr);
  heading->addWidget(makeLabel(tr("Changes from")));
  heading->addWidget(choice, 1);
  heading->addWidget(new ElidedLabel(tr("to %1").arg(fromPath(run_.folder.filename()))), 1);
  QVBoxLayout* column = makeColumn(this, margin, gap);
  column->addLayout(heading);
  column->addWidget(text_, 1);
  column->addWidget(buttons);
  resize(760, 560);

  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(choice, &QComboBox::currentIndexChanged, this, &RunComparison::compareWith);
  compareWith(choice->currentIndex());
}

void RunComparison::compareWith(int index) {
  text_->setPlainText(tr("Reading…"));
  reader_.start([before = others_.at(static_cast<std::size_t>(index)),
                 after = run_](const std::stop_token& /*stop*/) { return run::compareRuns(before, after); },
                [this](const run::RunDifference& difference) { showDifference(difference); },
                [this](const QString& message) { text_->setPlainText(message); });
}

void RunComparison::showDifference(const run::RunDifference& difference) {
  text_->clear();
  {
    DifferenceWriter writer(text_->document());
    QStringList names;
    for (const std::string& name : difference.data) names << fromUtf8(name);
    writer.addHeading(names.isEmpty() ? tr("Data: the same")
                                      : tr("Data: differs in %1").arg(names.join(", ")));
    if (!difference.sameInitialValues) writer.addHeading(tr("Initial values: different"));
    writer.addLines(tr("Settings"), difference.settings);
    writer.addLines(tr("Program"), difference.program);
  }
  text_->moveCursor(QTextCursor::Start);
}

}  // namespace credence::ui
