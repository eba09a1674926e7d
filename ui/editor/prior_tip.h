#pragma once

#include <QString>
#include <string_view>

namespace credence::ui {

/// A tooltip that draws the prior of the statement at this byte of the program. Empty if it has none whose
/// arguments are numbers.
QString priorTip(std::string_view program, std::size_t position, double pixelRatio);

}  // namespace credence::ui
