#pragma once

#include <QObject>
#include <QStringList>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "ui/common/banner.h"

namespace credence::ui {

/// Asks where to save, starting from a free name in the folder last used. The dialog asks before it replaces
/// a file. `kind` names the format for people. Empty if the user declines.
QString askSavePath(QWidget* parent, const QString& name, const QString& kind, const QString& suffix);

/// A banner that writes files off the window's thread, and says how each ended. Writing goes on if it is
/// closed.
class FileSaver : public Banner {
public:
  using Write = std::function<void(const std::filesystem::path& path, const std::stop_token& stop)>;
  using WriteWithNotes =
      std::function<std::vector<std::string>(const std::filesystem::path& path, const std::stop_token& stop)>;
  using Make = std::function<std::string(const std::stop_token& stop)>;

  /// It replaces no part of the `sources`, which the page goes on reading.
  explicit FileSaver(QStringList sources = {}) : Banner("saved"), sources_(std::move(sources)) {}

  /// `write` must own all that it reads.
  void save(const QString& path, Write write);
  /// The same for a writer that returns sentences on what the file could not hold.
  void saveWithNotes(const QString& path, WriteWithNotes write);
  /// Replaces the file by what `make` returns, all at once.
  void saveBytes(const QString& path, Make make);

private:
  QStringList sources_;
};

}  // namespace credence::ui
