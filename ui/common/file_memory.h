#pragma once

#include <QSettings>

namespace credence::ui {

/// What the window remembers about one file from one start to the next.
class FileMemory : public QSettings {
public:
  explicit FileMemory(const QString& path);
};

}  // namespace credence::ui
