#include "ui/plots/document.h"

#include <qcustomplot.h>

#include <QAbstractTextDocumentLayout>
#include <QPdfWriter>
#include <QTextBlock>
#include <QTextDocument>

#include "ui/plots/drawing_process.h"

namespace credence::ui {
namespace {

constexpr auto sharedStyle = R"(
.muted { color: #555d6a } .warning { color: #a15c00 } .failure { color: #c92f35 }
.doubtful { color: #a15c00; font-weight: 600 }
table { border-collapse: collapse } th, td { padding: 2px 6px; vertical-align: top }
th, td.whole { white-space: nowrap } th { font-weight: 600; border-top: 1px solid #1d222b; border-bottom: 1px solid #1d222b }
td.last { border-bottom: 1px solid #1d222b } pre, .code { font-family: 'DejaVu Sans Mono', monospace; white-space: pre-wrap }
)";

constexpr auto screenStyle = R"(
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1d222b; background: #fff; max-width: 864px; margin: 2.5em auto; padding: 0 1em }
h1 { font-size: 1.7em; margin: 0 } h2 { font-size: 1.2em; margin: 2em 0 .3em; break-after: avoid } p { margin: .3em 0 .7em }
figure { margin: 1.5em 0; break-inside: avoid } svg { display: block; height: auto; max-width: 100%; margin: auto; zoom: 1.28 }
table { font-size: 13px; font-variant-numeric: tabular-nums; margin-bottom: 1em } .wide { overflow-x: auto }
pre { background: #f5f6f8; padding: 1em; font-size: 13px; overflow-wrap: anywhere } .caption { font-size: 13px }
)";

constexpr auto paperStyle = R"(
h2 { margin-top: 20px; margin-bottom: 4px } p { margin-top: 3px; margin-bottom: 7px; line-height: 112% }
th, td, .caption { font-size: 11px } pre, .code { font-size: 10px } table { margin-bottom: 8px }
)";

bool isPicture(const QTextBlock& block) {
  return block.length() == 2 && block.begin().fragment().charFormat().isImageFormat();
}

/// Starts a page with each heading or picture whose next line would fall on another.
void keepTogether(QTextDocument& text) {
  const QAbstractTextDocumentLayout& layout = *text.documentLayout();
  const auto pageOf = [&](const QTextBlock& block, bool atEnd) {
    const QRectF area = layout.blockBoundingRect(block);
    return qFloor((atEnd ? area.bottom() - 4 : area.top() + 4) / text.pageSize().height());
  };
  const auto after = [](QTextBlock block) {
    // A table comes after an empty block, which takes no room.
    block = block.next();
    return block.text().isEmpty() && block.next().isValid() ? block.next() : block;
  };
  for (QTextBlock block = text.begin(); block.next().isValid(); block = block.next()) {
    if (!isPicture(block) && block.blockFormat().headingLevel() == 0) continue;
    // A heading over a picture stays with the picture's caption too.
    const QTextBlock last = isPicture(after(block)) ? after(after(block)) : after(block);
    layout.pageCount();  // Finishes the layout.
    const bool isCaption = isPicture(last.previous());
    if (pageOf(block, false) == pageOf(last, isCaption)) continue;
    QTextBlockFormat format = block.blockFormat();
    format.setPageBreakPolicy(QTextFormat::PageBreak_AlwaysBefore);
    QTextCursor(block).setBlockFormat(format);
  }
}

}  // namespace

QString element(const QString& tag, const QString& text, const QString& look) {
  return '<' + tag + (look.isEmpty() ? look : " class=\"" + look + '"') + '>' + text.toHtmlEscaped() + "</" +
         tag + '>';
}

QByteArray toHtml(const Document& document, const std::stop_token& stop) {
  QString html = QString(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="only light"><style>)") +
                 screenStyle + sharedStyle + "</style>\n" + element("title", document.title) +
                 "</head><body>\n";
  int count = 0;
  for (auto [text, picture] : document.parts) {
    if (picture) {
      picture->idPrefix = QString("figure%1-").arg(++count);
      const QString svg = QString::fromUtf8(encode(*picture, PlotFormat::Svg, stop));
      text = "<figure>" + svg.mid(svg.indexOf("<svg")) + text + "</figure>";
    }
    html += text + '\n';
  }
  return (html + "</body></html>\n").toUtf8();
}

QByteArray toPdf(const Document& document, const std::stop_token& stop) {
  if (!canDrawHere()) return encodeInProcess(document, stop);
  constexpr double captionRoom = 130;
  const QSizeF sheet = QPageSize(QPageSize::A4).size(QPageSize::Inch) * pixelsPerInch;
  const QRectF body((sheet.width() - twoColumnInches * pixelsPerInch) / 2, 64,
                    twoColumnInches * pixelsPerInch, std::floor(sheet.height()) - 144);
  const auto shrinkOf = [&](const Picture& picture) {
    return std::min({1.0, body.width() / picture.size().width(),
                     (body.height() - captionRoom) / picture.size().height()});
  };
  QString html;
  std::vector<const Picture*> pictures;
  for (const auto& [words, picture] : document.parts) {
    if (picture) {
      // A blank holds the place, and the picture is drawn over it.
      html += QString(R"(<p style="line-height: 100%"><img src="blank" width="1" height="%1"></p>)")
                  .arg(qCeil(shrinkOf(*picture) * picture->size().height()));
      pictures.push_back(&*picture);
    }
    html += words;
  }
  QTextDocument text;
  QFont font = QGuiApplication::font();
  font.setPixelSize(12);
  font.setHintingPreference(QFont::PreferNoHinting);
  text.setDefaultFont(font);
  text.setUseDesignMetrics(true);
  text.setDocumentMargin(0);
  text.setDefaultStyleSheet(QString(sharedStyle) + paperStyle);
  text.setHtml(html);
  QImage blank(1, 1, QImage::Format_RGB32);
  blank.fill(Qt::white);
  text.addResource(QTextDocument::ImageResource, QUrl("blank"), blank);
  text.setPageSize(body.size());
  keepTogether(text);
  std::vector<double> tops;
  for (QTextBlock block = text.begin(); block.isValid(); block = block.next()) {
    if (isPicture(block)) tops.push_back(text.documentLayout()->blockBoundingRect(block).top());
  }

  return paintPdf(sheet, document.title, [&](QPdfWriter& writer) {
    QCPPainter painter(&writer);
    const double scale = writer.resolution() / pixelsPerInch;
    for (int page = 0; page < text.pageCount(); ++page) {
      if (page > 0) writer.newPage();
      const QRectF shown({0, page * body.height()}, body.size());
      painter.setTransform(QTransform::fromScale(scale, scale));
      painter.setFont(font);
      painter.setPen(lightTheme().muted);
      painter.drawText(body.translated(0, body.height() + 24), Qt::AlignHCenter, QString::number(page + 1));
      painter.translate(body.topLeft() - shown.topLeft());
      QAbstractTextDocumentLayout::PaintContext context;
      context.clip = shown;
      context.palette.setColor(QPalette::Text, lightTheme().text);
      painter.save();
      painter.setClipRect(shown.adjusted(-2, 0, 2, 0));
      text.documentLayout()->draw(&painter, context);
      painter.restore();
      for (std::size_t i = 0; i < pictures.size(); ++i) {
        if (!shown.contains(1, tops.at(i) + 1)) continue;
        const Picture& picture = *pictures[i];
        const double shrink = shrinkOf(picture);
        painter.save();
        painter.translate((body.width() - shrink * picture.size().width()) / 2, tops[i]);
        painter.scale(shrink * picture.zoom(), shrink * picture.zoom());
        drawPicture(painter, picture, picture.look());
        painter.restore();
      }
    }
  });
}

}  // namespace credence::ui
