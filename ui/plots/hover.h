#pragma once

#include <QStringList>

#include "ui/plots/marks.h"

namespace credence::ui {

/// What lies under the pointer.
struct Hover {
  QPointF place{};
  QStringList lines{};
  std::optional<std::size_t> series{};  ///< Empty for a cell of the heat map.
  std::size_t point = 0;                ///< Or the cell.
};

/// The nearest point within reach, or else the bar or the cell that is there.
std::optional<Hover> findHover(const Figure& figure, const Frame& frame, QPointF pointer);

}  // namespace credence::ui
