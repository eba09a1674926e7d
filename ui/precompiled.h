#pragma once

// The linter reads each file without this, which keeps it quick and proves that files include what they use.
#ifndef __clang_analyzer__
#include <QAbstractItemModel>
#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QDateTime>
#include <QDir>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSettings>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QTimer>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#endif
