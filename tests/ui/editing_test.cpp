// The Model page's editor, and the ways in which an edit could be lost.

#include <QAbstractButton>
#include <QApplication>
#include <QLabel>
#include <QMessageBox>
#include <QTest>
#include <QTextBlock>
#include <QTimer>
#include <QTreeWidget>

#include "tests/ui/support/desktop.h"
#include "ui/common/file_memory.h"
#include "ui/common/page.h"
#include "ui/editor/code_editor.h"

using namespace credence;
using testing::Desktop;

namespace {

ui::CodeEditor& openEditor(Desktop& desktop, const QByteArray& program) {
  desktop.start({desktop.write("model.stan", program)});
  return desktop.get<ui::CodeEditor>();
}

void type(ui::CodeEditor& editor, const QString& text) {
  for (const QChar key : text) QTest::keyClick(&editor, key == '\n' ? '\r' : key.toLatin1());
}

QStringList underlined(const ui::CodeEditor& editor) {
  QStringList words;
  for (const QTextEdit::ExtraSelection& mark : editor.extraSelections()) {
    if (mark.format.underlineStyle() == QTextCharFormat::WaveUnderline) words << mark.cursor.selectedText();
  }
  return words;
}

QColor colourOf(const ui::CodeEditor& editor, const QString& word) {
  const QTextCursor found = editor.document()->find(word);
  const int column = found.selectionStart() - found.block().position();
  for (const QTextLayout::FormatRange& range : found.block().layout()->formats()) {
    if (range.start <= column && column + word.size() <= range.start + range.length)
      return range.format.foreground().color();
  }
  return {};
}

void answerNextQuestion(QMessageBox::StandardButton answer) {
  QTimer::singleShot(0, [answer] {
    auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    QVERIFY(question != nullptr);
    question->button(answer)->click();
  });
}

}  // namespace

class EditingTest : public QObject {
  Q_OBJECT

private slots:
  void namesAreCompletedAndSignaturesShown() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "parameters {\n  real location;\n}\nmodel {\n  ");
    const auto& names = *editor.findChild<QTreeWidget*>("completions");
    const auto& signatures = *editor.findChild<QLabel*>("signatures");
    editor.moveCursor(QTextCursor::End);
    type(editor, "loc\t ~ stu");
    QCOMPARE(names.topLevelItemCount(), 1);
    type(editor, "\n(3, inv_");
    QVERIFY(!names.isHidden() && !signatures.isHidden());
    QVERIFY(signatures.text().contains("student_t(reals degrees_of_freedom, <b"));
    QTest::keyClick(&editor, Qt::Key_Down);
    const QString chosen = names.currentItem()->text(0);
    type(editor, "\t(0.5), 1)");
    QVERIFY(names.isHidden() && signatures.isHidden());
    QVERIFY2(editor.code().endsWith("location ~ student_t(3, " + chosen + "(0.5), 1)"),
             qPrintable(editor.code()));
  }

  void errorsAreUnderlinedWhileTyping() {
    Desktop desktop;
    ui::CodeEditor& editor =
        openEditor(desktop, "// σ and 😀 take several bytes\nparameters { real sigma; }\n");
    editor.moveCursor(QTextCursor::End);
    type(editor, "model { target += sigm; }");
    EVENTUALLY(underlined(editor) == QStringList{"sigm"});
    QVERIFY(desktop.lines("problems").value(0).contains("sigma"));
    QVERIFY(desktop.lines("problems").value(0).endsWith("|Line 3"));

    desktop.clickLine("problems", desktop.lines("problems").first().section('|', 0, 0));
    editor.moveCursor(QTextCursor::EndOfWord);
    type(editor, "a");
    EVENTUALLY(underlined(editor).isEmpty());
    QVERIFY(!desktop.shows("problems"));
  }

  void anErrorAtTheEndOfTheTextIsMarked() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "parameters {");
    EVENTUALLY(underlined(editor) == QStringList{"{"});
  }

  void linesAreIndentedAndCommented() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "");
    type(editor, "model { // {\nif (1) {\nx;\n}\n}");
    const QString typed = "model { // {\n  if (1) {\n    x;\n  }\n}";
    QCOMPARE(editor.code(), typed);

    desktop.choose("Select All");
    QTest::keyClick(&editor, Qt::Key_Backtab);
    QCOMPARE(editor.code(), "model { // {\nif (1) {\n  x;\n}\n}");
    desktop.choose("Undo");
    QCOMPARE(editor.code(), typed);
    desktop.choose("Select All");
    desktop.choose("Toggle Comment");
    QCOMPARE(editor.code(), "// model { // {\n  // if (1) {\n    // x;\n  // }\n// }");
    desktop.choose("Toggle Comment");
    QCOMPARE(editor.code(), typed);
  }

  void highlightingFollowsCommentsAndTheTheme() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "/* one\n\nvector é😀 */ data { real x; }");
    EVENTUALLY(colourOf(editor, "real") == ui::theme().type);
    QCOMPARE(colourOf(editor, "vector"), ui::theme().muted);
    const QColor before = colourOf(editor, "data");
    desktop.choose("Dark Theme");
    EVENTUALLY(colourOf(editor, "data") == ui::theme().keyword);
    QVERIFY(colourOf(editor, "data") != before);
    QCOMPARE(desktop.currentTab(), "model.stan");
  }

  void filesAsPeopleSaveThemOpenAlike_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::newRow("mark and CRLF") << QByteArray("\xef\xbb\xbf// \xc3\xa9\xc2\xa0\r\nmodel {}\r\n");
    QTest::newRow("Windows-1252") << QByteArray("// \xe9\xa0\nmodel {}\n");
  }

  void filesAsPeopleSaveThemOpenAlike() {
    QFETCH(const QByteArray, bytes);
    Desktop desktop;
    QCOMPARE(openEditor(desktop, bytes).code(), "// é\u00a0\nmodel {}\n");
    desktop.choose("Save");
    QCOMPARE(desktop.read("model.stan"), bytes);
  }

  void closingAsksAboutUnsavedEdits() {
    Desktop desktop;
    type(openEditor(desktop, "model {}"), " ");
    QCOMPARE(desktop.currentTab(), "model.stan •");
    answerNextQuestion(QMessageBox::Cancel);
    QVERIFY(!desktop.window().close());
    QCOMPARE(desktop.read("model.stan"), "model {}");

    answerNextQuestion(QMessageBox::Save);
    desktop.choose("Close Tab");
    QCOMPARE(desktop.read("model.stan"), " model {}");
    EVENTUALLY(desktop.tabs() == QStringList{"Welcome"});
  }

  void editsSurviveACrashUnlessDiscarded() {
    Desktop desktop;
    type(openEditor(desktop, "model {}"), "/**/");
    EVENTUALLY(ui::FileMemory(desktop.path("model.stan")).value("draft") == "/**/model {}");
    desktop.start();
    QCOMPARE(desktop.get<ui::CodeEditor>().code(), "/**/model {}");
    QCOMPARE(desktop.currentTab(), "model.stan •");
    QVERIFY(desktop.text("fileBanner").contains("restored"));

    answerNextQuestion(QMessageBox::Discard);
    QVERIFY(desktop.window().close());
    desktop.start();
    QCOMPARE(desktop.get<ui::CodeEditor>().code(), "model {}");
  }

  void discardedEditsAreGoneEvenIfThePageStays() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "model {}");
    type(editor, "/**/");
    desktop.get<ui::Page>().discardEdits();
    QCOMPARE(editor.code(), "model {}");
  }

  void anotherProgramsChangeIsNeverOverwrittenUnasked() {
    Desktop desktop;
    ui::CodeEditor& editor = openEditor(desktop, "model {}");
    desktop.write("model.stan", "data {}");
    desktop.choose("Welcome Page");
    desktop.choose("Next Tab");
    QCOMPARE(editor.code(), "data {}");

    type(editor, " ");
    desktop.write("model.stan", "// theirs");
    desktop.choose("Save");
    QCOMPARE(desktop.read("model.stan"), "// theirs");
    EVENTUALLY(desktop.text("fileBanner").contains("Another program"));
    desktop.click("Save mine over it");
    QCOMPARE(desktop.read("model.stan"), " data {}");
  }

  void aFailedSaveKeepsTheTabOpen() {
    Desktop desktop;
    type(openEditor(desktop, "model {}"), " ");
    QVERIFY(QFile::remove(desktop.path("model.stan")));
    desktop.write("model.stan/in the way", "");
    answerNextQuestion(QMessageBox::Save);
    desktop.choose("Close Tab");
    QCOMPARE(desktop.currentTab(), "model.stan •");
    QVERIFY(desktop.text("fileBanner").contains("not saved"));
  }

  void aBadSettingIsNamed() {
    Desktop desktop;
    openEditor(desktop, "model {}");
    desktop.fill("seed", "-3");
    desktop.click("run");
    QVERIFY(desktop.text("runBanner").contains("seed"));
    QVERIFY(desktop.get<QWidget>("run").isEnabled());
  }
};

QTEST_MAIN(EditingTest)
#include "editing_test.moc"
