#pragma once

#include <QString>

namespace credence::ui {

class Banner;

/// Shows `message`, and beneath it, once that is known, why the file cannot be read as a trace.
void presentRefusal(Banner& banner, const QString& message, const QString& path);

}  // namespace credence::ui
