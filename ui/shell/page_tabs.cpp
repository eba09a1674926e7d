#include "ui/shell/page_tabs.h"

#include <QDir>
#include <QMenu>
#include <QMessageBox>
#include <QMouseEvent>
#include <QPointer>
#include <QSettings>
#include <QSplitter>
#include <QTabBar>
#include <typeinfo>

#include "ui/common/page.h"
#include "ui/common/text.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

constexpr auto pinnedProperty = "isPinned";
constexpr auto iconProperty = "kindIcon";

/// As much of the end of its folder as tells a page from the others of its title. Empty if there are none.
QString folderTellingApart(const Page& page, const std::vector<Page*>& all) {
  const auto endOf = [](const Page& one, qsizetype parts) {
    return QFileInfo(one.path()).path().section('/', -parts);
  };
  const auto isLike = [&](const Page* other, qsizetype parts) {
    return other->path() != page.path() && other->title() == page.title() &&
           (parts == 0 || endOf(*other, parts) == endOf(page, parts));
  };
  qsizetype parts = 0;
  while (parts < page.path().count('/') &&
         std::ranges::any_of(all, [&](const Page* other) { return isLike(other, parts); }))
    ++parts;
  return parts == 0 ? QString() : endOf(page, parts);
}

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
  tabBar()->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(tabBar(), &QWidget::customContextMenuRequested, this, &PageTabs::showMenu);
  connect(this, &QTabWidget::tabCloseRequested, this, [this](int index) { closePage(pageAt(index)); });
  connect(this, &QTabWidget::currentChanged, this, &PageTabs::stateChanged);
}

void PageTabs::add(Page* page, const QIcon& icon) {
  const int index = addTab(page, icon, {});
  if (QDir::isAbsolutePath(page->path()))
    setTabToolTip(index, plainToolTip(QDir::toNativeSeparators(page->path())));
  refreshTabs();
  rememberDividers(*page);
  connect(page, &Page::stateChanged, this, [this, page] {
    refreshTabs();
    if (page == current()) emit stateChanged();
  });
  connect(page, &Page::pinRequested, this, [this, page] { setPinned(page, true); });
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
  refreshTabs();
}

void PageTabs::replace(Page* old, Page* page) {
  tabBar()->moveTab(indexOf(page), indexOf(old));
  closePage(old);
}

bool PageTabs::isPinned(const Page& page) {
  return page.property(pinnedProperty).toBool();
}

void PageTabs::setPinned(Page* page, bool isPinned) {
  if (page == nullptr || PageTabs::isPinned(*page) == isPinned) return;
  page->setProperty(pinnedProperty, isPinned);
  if (isPinned) page->setProperty(iconProperty, tabIcon(indexOf(page)));
  setTabIcon(indexOf(page), isPinned ? icon("pin") : page->property(iconProperty).value<QIcon>());
  emit pinned();
}

void PageTabs::closeOthers(const Page* kept) {
  for (Page* page : pages()) {
    if (page != kept && !isPinned(*page)) closePage(page);
  }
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

void PageTabs::refreshTabs() {
  const std::vector<Page*> all = pages();
  for (Page* page : all) {
    const QString folder = folderTellingApart(*page, all);
    const QString caption = plainCaption(page->title() + (folder.isEmpty() ? folder : " (" + folder + ')')) +
                            (page->isModified() ? " •" : "");
    if (tabText(indexOf(page)) != caption) setTabText(indexOf(page), caption);
  }
}

void PageTabs::showMenu(QPoint point) {
  const QPointer<Page> page = pageAt(tabBar()->tabAt(point));
  if (!page) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction(isPinned(*page) ? tr("Unpin") : tr("Pin"), page,
                  [this, page] { setPinned(page, !isPinned(*page)); });
  menu->addAction(tr("Close"), page, [this, page] { closePage(page); });
  menu->addAction(tr("Close Others"), page, [this, page] { closeOthers(page); })->setEnabled(count() > 1);
  menu->popup(tabBar()->mapToGlobal(point));
}

}  // namespace credence::ui
