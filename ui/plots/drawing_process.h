#pragma once

#include "ui/plots/document.h"

namespace credence::ui {

/// The option with which `credence plot` reads a request from its input and writes the file to its output.
inline constexpr auto drawingOption = "--for-window";

/// Waits for such a process. Throws Cancelled, or Error with what the process said.
QByteArray encodeInProcess(const Picture& picture, PlotFormat format, const std::stop_token& stop);
/// As a PDF.
QByteArray encodeInProcess(const Document& document, const std::stop_token& stop);

/// The other end.
QByteArray answerDrawingRequest(QByteArray request);

}  // namespace credence::ui
