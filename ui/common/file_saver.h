#pragma once

#include <QObject>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/formats/output/destination.h"
#include "ui/common/banner.h"

namespace credence::ui {

class Page;

/// Asks where to save, and adds the suffix to a name that has none. It asks before a file is replaced. `kind`
/// names the format for people. Empty if the user declines.
QString askForFileName(QWidget* parent, const QString& caption, const QString& suggestion,
                       const QString& kind, const QString& suffix);
/// The same for an export, starting from a free name in the project, or where its last export went.
QString askSavePath(QWidget* parent, const QString& name, const QString& kind, const QString& suffix);

/// The page that holds `widget`, or null.
Page* pageOf(QWidget* widget);
/// The inputs of that page, with all that they name. It may be called on any thread.
formats::ListInputs inputsOf(QWidget* widget);

/// A banner that writes files off the window's thread, and says how each ended. It replaces no input of its
/// page. Writing goes on if it is closed.
class FileSaver : public Banner {
public:
  /// Returns sentences on what the file could not hold.
  using Write = std::function<std::vector<std::string>(const formats::Destination& destination,
                                                       const std::stop_token& stop)>;
  using Make = std::function<std::string(const std::stop_token& stop)>;

  FileSaver() : Banner("saved") {}

  /// `path` is an answer to askSavePath, and `write` must own all that it reads.
  void save(const QString& path, Write write);
  /// Replaces the file by what `make` returns, all at once.
  void saveBytes(const QString& path, Make make);
};

}  // namespace credence::ui
