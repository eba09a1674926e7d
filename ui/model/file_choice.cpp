#include "ui/model/file_choice.h"

#include <QComboBox>
#include <QDir>
#include <QEvent>
#include <QFileDialog>
#include <QToolButton>

#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {

FileChoice::FileChoice(QString directory, const QString& noneText, const QString& description)
    : directory_(std::move(directory)), list_(makeComboBox()) {
  list_->setAccessibleName(description);
  list_->addItem(noneText, QString());
  list_->installEventFilter(this);
  addNeighbours();
  QToolButton* browse = makeIconButton("folder", tr("Choose another file"));
  QHBoxLayout* row = makeRow(this, 0, gap / 2);
  row->addWidget(list_, 1);
  row->addWidget(browse);
  setFocusProxy(list_);

  connect(list_, &QComboBox::currentIndexChanged, this, &FileChoice::fileChanged);
  connect(browse, &QToolButton::clicked, this, [this, description] {
    const QString chosen =
        QFileDialog::getOpenFileName(this, description, directory_, tr("Stan JSON (*.json);;All files (*)"));
    if (!chosen.isEmpty()) setFile(chosen);
  });
}

QString FileChoice::file() const {
  return list_->currentData().toString();
}

void FileChoice::setFile(const QString& file) {
  list_->setCurrentIndex(file.isEmpty() ? 0 : add(file));
}

bool FileChoice::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::FocusIn || event->type() == QEvent::MouseButtonPress) addNeighbours();
  return QWidget::eventFilter(watched, event);
}

int FileChoice::add(const QString& file) {
  if (const int known = list_->findData(file); known >= 0) return known;
  list_->addItem(QDir(directory_).relativeFilePath(file), file);
  list_->setItemData(list_->count() - 1, plainToolTip(file), Qt::ToolTipRole);
  return list_->count() - 1;
}

void FileChoice::addNeighbours() {
  constexpr qsizetype mostListed = 200;
  const QDir directory(directory_);
  for (const QString& name : directory.entryList({"*.json"}, QDir::Files).mid(0, mostListed))
    add(directory.filePath(name));
}

}  // namespace credence::ui
