#include "ui/shell/manual.h"

#include <QDesktopServices>
#include <QDir>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QScrollBar>
#include <QSplitter>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

#include "ui/common/help.h"
#include "ui/common/page.h"
#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

constexpr int widestPicture = 640;

QString textOf(const QString& path) {
  QFile file(path);
  return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

/// Qt's Markdown has no anchors, and little room between its parts.
class PageView : public QTextBrowser {
public:
  PageView() {
    setObjectName("manualText");
    setAccessibleName(tr("Page of the manual"));
    document()->setDocumentMargin(1.5 * margin);
    setOpenLinks(false);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
      const QUrl target = source().resolved(link);
      if (target.scheme() == "https") QDesktopServices::openUrl(target);
      if (target.scheme() == "qrc" && QFile::exists(':' + target.path())) setSource(target);
    });
  }

protected:
  void doSetSource(const QUrl& url, QTextDocument::ResourceType /*type*/) override {
    QTextBrowser::doSetSource(url, QTextDocument::MarkdownResource);
    QTextCursor all(document());
    all.beginEditBlock();
    QTextBlock wanted;
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
      static const QRegularExpression punctuation("[^\\w -]");
      const bool isHeading = block.blockFormat().headingLevel() > 0;
      if (isHeading && block.text().toLower().remove(punctuation).replace(' ', '-') == url.fragment())
        wanted = block;
      dress(block, isHeading);
    }
    for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
      if (auto* table = qobject_cast<QTextTable*>(frame)) dress(*table);
    }
    all.endEditBlock();
    if (!wanted.isValid()) return;
    moveCursor(QTextCursor::End);
    setTextCursor(QTextCursor(wanted));
  }

private:
  static void dress(QTextTable& table) {
    QTextTableFormat format = table.format();
    format.setBorder(0);
    format.setBorderCollapse(true);
    format.setCellPadding(gap - 2);
    format.setBottomMargin(gap);
    table.setFormat(format);
    for (int i = 0; i < table.rows() * table.columns(); ++i) {
      QTextTableCell cell = table.cellAt(i / table.columns(), i % table.columns());
      QTextTableCellFormat ruled = cell.format().toTableCellFormat();
      ruled.setBottomBorder(1);
      ruled.setBottomBorderStyle(QTextFrameFormat::BorderStyle_Solid);
      ruled.setBottomBorderBrush(theme().border);
      cell.setFormat(ruled);
    }
  }

  void dress(const QTextBlock& block, bool isHeading) {
    QTextBlockFormat format = block.blockFormat();
    const bool isCode = format.hasProperty(QTextFormat::BlockCodeLanguage);
    if (isHeading && block.position() > 0) format.setTopMargin(1.5 * margin);
    if (isHeading) format.setBottomMargin(gap);
    if (isCode) format.setBackground(theme().panel);
    format.setNonBreakableLines(false);
    format.setLineHeight(isCode || block.text() == QChar::ObjectReplacementCharacter ? 100 : 115,
                         QTextBlockFormat::ProportionalHeight);
    QTextCursor(block).setBlockFormat(format);
    for (const QTextLayout::FormatRange& range : block.textFormats()) {
      QTextCharFormat added;
      if (range.format.isImageFormat()) added.setProperty(QTextFormat::ImageWidth, widestPicture);
      if (range.format.isAnchor()) added.setForeground(theme().type);
      if (isCode || range.format.fontFixedPitch()) {
        added.setFontFamilies({codeFont().family()});
        added.setFontPointSize(0.95 * font().pointSizeF());
      }
      QTextCursor cursor(block);
      cursor.setPosition(block.position() + range.start);
      cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
      cursor.mergeCharFormat(added);
    }
  }
};

}  // namespace

Manual::Manual(QWidget& window)
    : QWidget(&window, Qt::Window),
      search_(makeLineEdit("manualSearch", tr("Search the manual"))),
      pages_(new QListWidget),
      text_(new PageView) {
  setObjectName("manual");
  setWindowTitle(tr("Manual"));
  setAttribute(Qt::WA_DeleteOnClose);
  resize(QSize(1020, 760).boundedTo(window.size()));
  search_->setClearButtonEnabled(true);
  pages_->setObjectName("manualPages");
  pages_->setAccessibleName(tr("Pages of the manual"));
  pages_->setProperty("role", "field");
  pages_->setWordWrap(true);
  pages_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  auto* side = new QWidget;
  QVBoxLayout* column = makeColumn(side, gap, gap);
  column->addWidget(search_);
  column->addWidget(pages_, 1);
  QSplitter* sides = makeSplitter(Qt::Horizontal, {side, text_});
  sides->setStretchFactor(1, 1);
  sides->setSizes({260, 1});
  makeColumn(this)->addWidget(sides);
  addAction({}, QKeySequence::Back, text_, &QTextBrowser::backward);
  addAction({}, QKeySequence::Find, search_, qOverload<>(&QWidget::setFocus));
  addAction({}, QKeySequence::Close, this, &QWidget::close);

  connect(search_, &QLineEdit::textChanged, this, &Manual::listPages);
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    if (pages_->currentItem() == nullptr) return pages_->setCurrentRow(0);
    if (text_->find(search_->text())) return;
    text_->moveCursor(QTextCursor::Start);
    text_->find(search_->text());
  });
  connect(text_, &QTextBrowser::sourceChanged, this, &Manual::listPages, Qt::QueuedConnection);
  connect(pages_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
    if (item == nullptr) return;
    text_->setSource("qrc" + item->data(Qt::UserRole).toString());
    if (!search_->text().isEmpty()) text_->find(search_->text());
  });
}

void Manual::listPages() {
  const QSignalBlocker quiet(pages_);
  const int scrolled = pages_->verticalScrollBar()->value();
  pages_->clear();
  // In the order in which the README lists them.
  static const QRegularExpression link(R"(\]\((docs/(?:guide|reference)/[\w-]+\.md)\))");
  QStringList paths;
  for (const QRegularExpressionMatch& match : link.globalMatch(textOf(":/README.md").section("## Manual", 1)))
    paths << ":/" + match.captured(1);
  for (const QString& path : paths) {
    const QString text = textOf(path);
    if (!text.contains(search_->text(), Qt::CaseInsensitive)) continue;
    auto* item = new QListWidgetItem(text.section('\n', 0, 0).mid(2), pages_);
    item->setData(Qt::UserRole, path);
    if (path == ':' + text_->source().path()) pages_->setCurrentItem(item);
  }
  pages_->verticalScrollBar()->setValue(scrolled);
}

QString Manual::pageFor(const Page& page) {
  const QWidget* focused = page.window()->focusWidget();
  for (const QWidget* part = page.isAncestorOf(focused) ? focused : &page; part != nullptr;
       part = part->parentWidget()) {
    if (const QVariant named = part->property(manualProperty); named.isValid()) return named.toString();
  }
  return firstPage;
}

void Manual::show(QWidget& window, const QString& page) {
  auto* manual = dynamic_cast<Manual*>(window.findChild<QWidget*>("manual", Qt::FindDirectChildrenOnly));
  if (manual == nullptr) manual = new Manual(window);
  manual->QWidget::show();
  manual->text_->setSource("qrc:/docs/" + page);
  manual->raise();
  manual->activateWindow();
}

}  // namespace credence::ui
