#pragma once

// Text and figures as one file. It works on any thread, and throws Cancelled or Error.

#include "ui/plots/export.h"

namespace credence::ui {

struct Document {
  struct Part {
    QString html{};  ///< Within what QTextDocument lays out. After a picture, its caption.
    std::optional<Picture> picture{};
  };

  QString title{};
  std::vector<Part> parts{};
};

/// An element whose content is `text`, as text. `look` is a class of the style sheet.
QString element(const QString& tag, const QString& text, const QString& look = {});

/// One page, which has no script and loads nothing.
QByteArray toHtml(const Document& document, const std::stop_token& stop = {});
/// On A4, with the figures as vectors and at their own size if that fits.
QByteArray toPdf(const Document& document, const std::stop_token& stop = {});

}  // namespace credence::ui
