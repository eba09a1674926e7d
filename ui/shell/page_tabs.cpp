#include "ui/shell/page_tabs.h"

#include <QDir>
#include <QMessageBox>
#include <QMouseEvent>
#include <QSettings>
#include <QSplitter>
#include <QTabBar>
#include <typeinfo>

#include "ui/common/page.h"
#include "ui/common/text.h"

namespace credence::ui {
namespace {

/// Each kind of page opens with its dividers where the user last dragged them.
void rememberDividers(Page& page) {
  int position = 0;
  for (QSplitter* splitter : page.findChildren<QSplitter*>()) {
    const QString key = QString("dividers/%1-%2").arg(typeid(page).name()).arg(position++);
    splitter->restoreState(QSettings().value(key).toByteArray());
    QObject::connect(splitter, &QSplitter::splitterMoved, splitter,
                     [splitter, key] { QSettings().setValue(key, splitter->saveState()); });
  }
}

}  // namespace

PageTabs::PageTabs() {
  setTabsClosable(true);
  setMovable(true);
  setElideMode(Qt::ElideNone);
  tabBar()->setSelectionBehaviorOnRemove(QTabBar::SelectPreviousTab);
  tabBar()->installEventFilter(this);
  connect(this, &QTabWidget::tabCloseRequested, this, [this](int index) { closePage(pageAt(index)); });
  connect(this, &QTabWidget::currentChanged, this, &PageTabs::stateChanged);
}

void PageTabs::add(Page* page, const QIcon& icon) {
  const int index = addTab(page, icon, {});
  if (QDir::isAbsolutePath(page->path()))
    setTabToolTip(index, plainToolTip(QDir::toNativeSeparators(page->path())));
  refreshTab(page);
  rememberDividers(*page);
  connect(page, &Page::stateChanged, this, [this, page] { refreshTab(page); });
  connect(page, &Page::closeRequested, this, [this, page] { closePage(page); });
  // Not by its path, which a view of the same file as arrays shares.
  setCurrentWidget(page);
  page->setFocus();
}

Page* PageTabs::raise(const QString& path) {
  for (Page* page : pages()) {
    if (page->path() != path) continue;
    setCurrentWidget(page);
    page->setFocus();
    return page;
  }
  return nullptr;
}

Page* PageTabs::current() const {
  return pageAt(currentIndex());
}

std::vector<Page*> PageTabs::pages() const {
  std::vector<Page*> list;
  list.reserve(static_cast<std::size_t>(count()));
  for (int index = 0; index < count(); ++index) list.push_back(pageAt(index));
  return list;
}

void PageTabs::closePage(Page* page) {
  if (page == nullptr || !settle(page)) return;
  page->disconnect(this);
  removeTab(indexOf(page));
  page->deleteLater();
}

bool PageTabs::settle(Page* page) {
  if (!page->isModified()) return true;
  setCurrentWidget(page);
  QMessageBox question(QMessageBox::NoIcon, tr("Unsaved edits"),
                       tr("Save your edits to %1?").arg(page->title()),
                       QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, this);
  question.setTextFormat(Qt::PlainText);
  question.setDefaultButton(QMessageBox::Save);
  const int answer = question.exec();
  if (answer == QMessageBox::Save) page->perform(Command::Save);
  if (answer == QMessageBox::Discard) page->discardEdits();
  return !page->isModified();
}

void PageTabs::step(int places) {
  if (count() > 0) setCurrentIndex((currentIndex() + places + count()) % count());
}

bool PageTabs::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::MouseButtonRelease) {
    const auto* click = static_cast<QMouseEvent*>(event);
    if (click->button() == Qt::MiddleButton) closePage(pageAt(tabBar()->tabAt(click->pos())));
  }
  return QTabWidget::eventFilter(watched, event);
}

Page* PageTabs::pageAt(int index) const {
  return qobject_cast<Page*>(widget(index));
}

void PageTabs::refreshTab(Page* page) {
  const QString caption = plainCaption(page->title()) + (page->isModified() ? " •" : "");
  if (tabText(indexOf(page)) != caption) setTabText(indexOf(page), caption);
  if (page == current()) emit stateChanged();
}

}  // namespace credence::ui
