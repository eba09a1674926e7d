#include "ui/trace/derived_panel.h"

#include <QApplication>
#include <QFileInfo>
#include <QTextBlock>
#include <QToolButton>
#include <algorithm>

#include "core/analysis/derived_file.h"
#include "core/base/text/words.h"
#include "ui/common/file_memory.h"
#include "ui/common/help.h"
#include "ui/common/status_line.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/editor/code_editor.h"

namespace credence::ui {
namespace {

constexpr auto memoryKey = "derived";
constexpr int pauseMs = 600;
constexpr int mostLinesShown = 6;

std::vector<std::string> linesOf(const QString& text) {
  std::vector<std::string> lines;
  for (const QString& line : text.split('\n')) lines.push_back(line.toStdString());
  while (!lines.empty() && trim(lines.back()).empty()) lines.pop_back();
  return lines;
}

}  // namespace

DerivedPanel::DerivedPanel(QString path, bool isRun)
    : path_(std::move(path)),
      isRun_(isRun),
      editor_(new CodeEditor(CodeEditor::Language::Expressions)),
      status_(new StatusLine("derivedStatus", true)) {
  setManualPage(*this, "guide/derived-quantities.md");
  setProperty("role", "bar");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  editor_->setObjectName("derived");
  editor_->setAccessibleName(tr("Derived quantities"));
  QToolButton* close = makeIconButton("close", tr("Hide the definitions"));
  QHBoxLayout* foot = makeRow(nullptr);
  foot->setContentsMargins(margin, 0, gap, gap / 2);
  foot->addWidget(status_, 1, Qt::AlignVCenter);
  foot->addWidget(close);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(editor_);
  column->addLayout(foot);

  const auto fitLines = [this] {
    const int shown = std::clamp(editor_->blockCount(), 2, mostLinesShown);
    editor_->setFixedHeight(shown * (editor_->fontMetrics().lineSpacing() + 1) + 2 * gap + 2);
  };
  fitLines();
  typingPause_.setSingleShot(true);
  typingPause_.setInterval(pauseMs);
  connect(close, &QToolButton::clicked, this, &QWidget::hide);
  connect(editor_, &CodeEditor::blockCountChanged, this, fitLines);
  // Colouring the text counts as a change too.
  connect(editor_, &CodeEditor::textChanged, this, [this, before = QString()]() mutable {
    if (std::exchange(before, editor_->code()) != editor_->code()) typingPause_.start();
  });
  connect(&typingPause_, &QTimer::timeout, this, [this] {
    keep();
    emit changed(lines());
  });
  connect(qApp, &QApplication::focusChanged, this, [this](QWidget* /*old*/, QWidget* now) {
    if (now == editor_) reload();
  });
  showStatus();
  hide();
}

DerivedPanel::~DerivedPanel() {
  if (typingPause_.isActive()) keep();
}

std::vector<std::string> DerivedPanel::lines() const {
  return linesOf(editor_->code());
}

bool DerivedPanel::isKeptWithRun() const {
  return isRun_ && QFileInfo(path_).isWritable();
}

void DerivedPanel::reload() {
  if (typingPause_.isActive()) return;
  try {
    const QVariant remembered = isKeptWithRun() ? QVariant() : FileMemory(path_).value(memoryKey);
    const std::vector<std::string> kept = isRun_ && !remembered.isValid()
                                              ? analysis::readDefinitions(toPath(path_))
                                              : linesOf(remembered.toString());
    if (std::exchange(kept_, kept) == kept) return;
    QStringList text;
    for (const std::string& line : kept) text << fromUtf8(line);
    editor_->setPlainText(text.join('\n'));
    typingPause_.stop();
    failure_.clear();
    emit changed(lines());
  } catch (const Error& error) {
    const QString failure = tr("The derived quantities cannot be read: %1").arg(fromUtf8(error.what()));
    if (!std::exchange(failure_, failure).isEmpty()) return;
  }
  showStatus();
  show();
}

void DerivedPanel::keep() {
  if (lines() == kept_) return;
  try {
    if (isKeptWithRun()) {
      analysis::keepDefinitions(toPath(path_), lines());
    } else {
      FileMemory(path_).setValue(memoryKey, editor_->code());
    }
    kept_ = lines();
    failure_.clear();
  } catch (const Error& error) {
    failure_ = tr("These are not kept: %1").arg(fromUtf8(error.what()));
  }
  showStatus();
}

void DerivedPanel::startAdding() {
  show();
  editor_->moveCursor(QTextCursor::End);
  if (!editor_->document()->lastBlock().text().trimmed().isEmpty()) editor_->insertPlainText("\n");
  editor_->setFocus();
}

void DerivedPanel::add(const std::vector<std::string>& definitions) {
  for (const std::string& definition : definitions) {
    if (std::ranges::count(lines(), analysis::nameDefinedBy(definition), analysis::nameDefinedBy) > 0)
      continue;
    startAdding();
    editor_->insertPlainText(fromUtf8(definition));
  }
}

void DerivedPanel::showOutcomes(const std::vector<std::string>& definitions,
                                const std::vector<analysis::Derivation>& outcomes) {
  if (definitions != lines()) return;
  std::vector<Problem> problems;
  problem_.clear();
  isError_ = false;
  for (std::size_t line = 0; line < outcomes.size(); ++line) {
    const lang::Source source{"", definitions[line]};
    const int start = editor_->document()->findBlockByNumber(static_cast<int>(line)).position();
    for (const lang::Diagnostic& diagnostic : outcomes[line].diagnostics) {
      Problem& problem = problems.emplace_back(problemOf(source, diagnostic));
      problem.begin += start;
      problem.end += start;
      if (isError_ || (!problem_.isEmpty() && !outcomes[line].failed)) continue;
      isError_ = outcomes[line].failed;
      problem_ = tr("Line %1, column %2: %3")
                     .arg(line + 1)
                     .arg(lang::positionOf(source, diagnostic.span.begin).column)
                     .arg(problem.message.section('\n', 0, 0));
    }
  }
  editor_->setProblems(problems);
  showStatus();
}

void DerivedPanel::showStatus() {
  if (!failure_.isEmpty()) return status_->present(Tone::Error, failure_);
  if (!problem_.isEmpty()) return status_->present(isError_ ? Tone::Error : Tone::Warning, problem_);
  status_->present(Tone::Note, tr("One to a line, as in d = b[2] - b[1] or p = slope[\"308\"] > 10. Indices "
                                  "count from 1. A condition's mean is its probability."));
}

}  // namespace credence::ui
