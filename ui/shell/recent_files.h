#pragma once

#include <QString>
#include <functional>

class QMenu;

namespace credence::ui {

/// Puts a file or folder at the head of the list, which is kept from one start to the next.
void rememberRecent(const QString& path);

/// Has `menu` list those that still exist, whenever it opens.
void offerRecent(QMenu& menu, const std::function<void(const QString&)>& open);

}  // namespace credence::ui
