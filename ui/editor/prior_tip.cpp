#include "ui/editor/prior_tip.h"

#include "core/base/error.h"
#include "core/formula/prior.h"
#include "core/lang/assist.h"
#include "ui/common/text.h"
#include "ui/plots/export.h"

namespace credence::ui {

QString priorTip(std::string_view program, std::size_t position, double pixelRatio) {
  const std::optional<lang::WrittenPrior> written = lang::priorAt(program, position);
  if (!written) return {};
  formula::PriorCurve curve;
  try {
    curve = formula::curveOf(
        formula::withText({.lower = written->lower, .upper = written->upper}, written->text));
  } catch (const Error&) {
    return {};
  }
  if (curve.x.empty())
    return plainToolTip(QObject::tr("%1: this prior spans too many orders of magnitude to be drawn")
                            .arg(fromUtf8(written->variate)));
  const Series area{.style = Series::Style::Band,
                    .x = curve.x,
                    .low = std::vector<double>(curve.x.size()),
                    .high = curve.density,
                    .opacity = 0.25};
  const Figure figure{.y = {.lower = 0, .showsTicks = false},
                      .series = {area, {.style = Series::Style::Curve, .x = curve.x, .y = curve.density}}};
  const Picture picture{.sheet = std::make_shared<const Sheet>(Sheet{.figures = {figure}}),
                        .style = {.width = 2.75, .height = 1.25},
                        .dotsPerInch = qRound(pixelsPerInch * pixelRatio),
                        .isDark = &theme() == &darkTheme()};
  const QString words = QObject::tr("%1: 90% between %2 and %3")
                            .arg(fromUtf8(written->variate), formatNumber(curve.q5), formatNumber(curve.q95));
  return QString(
             R"(<p style="white-space: pre">%1<br><img width="%2" height="%3" src="data:image/png;base64,%4"></p>)")
      .arg(words.toHtmlEscaped(), QString::number(picture.size().width()),
           QString::number(picture.size().height()),
           QString::fromLatin1(encode(picture, PlotFormat::Png).toBase64()));
}

}  // namespace credence::ui
