#include "ui/common/file_memory.h"

#include <QCryptographicHash>

namespace credence::ui {

FileMemory::FileMemory(const QString& path) {
  // A path cannot be a key, since slashes separate groups.
  beginGroup("files/" + QCryptographicHash::hash(path.toUtf8(), QCryptographicHash::Sha256).toHex().left(24));
}

}  // namespace credence::ui
