// Plots, their exports, and the Trace page on traces that are no run's.

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTreeView>
#include <QXmlStreamReader>
#include <cmath>
#include <future>

#include "core/base/error.h"
#include "core/formats/traces/trace_output.h"
#include "core/simd/random.h"
#include "tests/support/near.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/plots/plot_panel.h"
#include "ui/plots/plot_view.h"
#include "ui/trace/plots/plot_kinds.h"
#include "ui/trace/trace_plots.h"

using namespace credence;
using testing::credenceWith;
using testing::Desktop;
using testing::textsIn;
using Values = std::vector<double>;
using Style = ui::Series::Style;

namespace {

constexpr auto hostile = "<b>R&D</b>";

trace::Variable variableOf(const std::string& name, std::vector<Values> chains, std::size_t size = 1) {
  trace::Variable variable{.name = name, .source = trace::drawsInMemory(std::move(chains), size)};
  if (size > 1) variable.dimensions = {{.name = name + "_axis", .size = size}};
  return variable;
}

/// Two chains of 200 draws with every group that a plot needs. One draw of each diverges.
trace::Trace fullTrace(double shift = 0) {
  simd::Random random(1, 0);
  const auto draw = [&](const std::string& name, std::size_t size, auto value) {
    std::vector<Values> chains(2);
    for (Values& chain : chains) {
      for (std::size_t i = 0; i < 200 * size; ++i) chain.push_back(value(i));
    }
    return variableOf(name, chains, size);
  };
  const auto normal = [&](std::size_t /*i*/) { return shift + random.normal(); };
  trace::Variable state =
      draw("state", 3, [](std::size_t i) { return i % 3 == 0 || i % 12 == 1 ? 1.0 : 2.0; });
  state.dtype = array::DType::Int64;
  trace::Variable site = draw("site", 2, normal);
  site.dimensions[0].labels = {hostile, "=1+1"};
  const std::vector<std::size_t> lengths{200, 200};
  return {
      .chainIds = {0, 1},
      .groups = {
          {"posterior", lengths, {draw("mu", 1, normal), site, state}},
          {"sample_stats",
           lengths,
           {draw("energy", 1, normal),
            draw("diverging", 1, [](std::size_t i) { return i == 77 ? 1.0 : 0.0; })}},
          {"log_likelihood", lengths, {draw("z", 20, [&](std::size_t i) { return 0.1 * normal(i) - 1; })}},
          {"posterior_predictive",
           lengths,
           {draw("y", 4, normal), draw("z", 20, [&](std::size_t i) { return normal(i) > 0 ? 1.0 : 0.0; })}},
          {"observed_data",
           {1},
           {variableOf("y", {{-1, 0.2, 0.5, 1.1}}, 4), variableOf("z", {Values(20, 1)}, 20)},
           false}}};
}

ui::Sheet plot(const char* kind, const std::vector<trace::Trace>& traces,
               const trace::Selection& selection = {}) {
  ui::PlotRequest request{.check = {.x = "row"}};
  for (const trace::Trace& trace : traces)
    request.sources.push_back({std::make_shared<const trace::Trace>(trace), selection,
                               "fit " + QString::number(request.sources.size())});
  return ui::drawPlot(*ui::findPlotKind(kind), request, {});
}

ui::Picture pictureOf(ui::Sheet sheet) {
  return {.sheet = std::make_shared<const ui::Sheet>(std::move(sheet)), .dotsPerInch = 96};
}

/// The bounds of the pixels that are plainly blue or, for a negative `sign`, red.
QRect coloured(const QImage& image, int sign = 1) {
  QRect bounds;
  for (int y = 0; y < image.height(); ++y) {
    const auto* line = reinterpret_cast<const QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      if (sign * (qBlue(line[x]) - qRed(line[x])) > 60) bounds |= QRect(x, y, 1, 1);
    }
  }
  return bounds;
}

/// As exported, for an upright axis with room for about this many.
QStringList tickTexts(ui::Axis axis, double lower, double upper, double room) {
  axis.lower = lower;
  axis.upper = upper;
  const double pixels = 16 + room * (axis.ticks.empty() ? 26 : 12);
  ui::Picture picture = pictureOf({.figures = {{.x = {.showsTicks = false}, .y = axis, .series = {{}}}}});
  picture.style = {.width = 4, .height = pixels / ui::pixelsPerInch};
  return textsIn(ui::encode(picture, ui::PlotFormat::Svg));
}

QString save(const Desktop& desktop, const QString& name, const trace::Trace& trace) {
  const std::filesystem::path path = ui::toPath(desktop.path(name));
  formats::writeTrace(trace, path, formats::traceOutputFormatOf(path));
  return desktop.path(name);
}

}  // namespace

class PlotsTest : public QObject {
  Q_OBJECT

private slots:
  void init() {
    QLocale::setDefault(QLocale(QLocale::English, QLocale::UnitedKingdom));
    ui::applyTheme(ui::Appearance::Light);
  }

  void ticksAreRoundAndTellThemselvesApart() {
    QCOMPARE(tickTexts({}, -0.32, 0.31, 4), (QStringList{"−0.2", "0.0", "0.2"}));
    QCOMPARE(tickTexts({}, 1e-19, 0.3, 4), (QStringList{"0.0", "0.1", "0.2", "0.3"}));
    QCOMPARE(tickTexts({.isWhole = true}, 0.9, 3.1, 20), (QStringList{"1", "2", "3"}));
    QCOMPARE(tickTexts({}, 1e6, 1e6 + 0.011, 3),
             (QStringList{"1,000,000.000", "1,000,000.005", "1,000,000.010"}));
    QCOMPARE(tickTexts({}, 0, 2.1e-30, 3), (QStringList{"0", "1e−30", "2e−30"}));
    QCOMPARE(tickTexts({.isLog = true}, 0.008, 11, 4), (QStringList{"0.01", "0.1", "1", "10"}));
    QCOMPARE(tickTexts({.ticks = ui::ticksNamed({"a", "b", "2e3", "d", "&e\nf"})}, 0.5, 4.5, 2),
             (QStringList{"2e3", "&e f"}));
  }

  void aLongTraceKeepsItsExtremeAndItsDivergence() {
    constexpr std::size_t length = 250000;
    Values values(length);
    for (std::size_t i = 0; i < length; ++i) values[i] = std::sin(static_cast<double>(i));
    values[123456] = 50;
    Values diverging(length);
    diverging[77777] = 1;
    const trace::Trace trace{.chainIds = {1},
                             .groups = {{"posterior", {length}, {variableOf("x", {values})}},
                                        {"sample_stats", {length}, {variableOf("diverging", {diverging})}}}};
    // The thinning drops the divergent draw, and not its tick.
    for (const std::size_t thin : {1, 2}) {
      ui::PlotView view;
      view.setSheet(pictureOf(plot("trace", {trace}, {.thin = thin})).sheet);
      view.resize(600, 300);
      const QImage image = view.grab().toImage();
      const ui::Frame frame = view.frameOf(0);
      QVERIFY(std::abs(coloured(image).top() - frame.y.pixel(50)) < 2);
      QVERIFY(std::abs(coloured(image, -1).center().x() - frame.x.pixel(77778)) < 2);
      QVERIFY(ui::encode(view.picture(), ui::PlotFormat::Svg).size() < 200'000);
    }
  }

  void oddDrawsArePlotted_data() {
    QTest::addColumn<QList<double>>("values");
    QTest::addColumn<bool>("visible");
    QTest::newRow("ordinary") << QList<double>{1.5, 3, 2, 5} << true;
    QTest::newRow("constant") << QList<double>{7.5, 7.5, 7.5, 7.5} << true;
    QTest::newRow("one") << QList<double>{-2} << true;
    QTest::newRow("gaps") << QList<double>{1, 2.5, NAN, INFINITY, 3, 1} << true;
    QTest::newRow("far from zero") << QList<double>{1e12, 1e12 + 1, 1e12 + 3} << true;
    QTest::newRow("tiny") << QList<double>{1e-30, 3e-30, 2e-30} << true;
    QTest::newRow("huge") << QList<double>{-1e308, 1e300, 1e308} << true;
    QTest::newRow("none finite") << QList<double>{NAN, NAN} << false;
    QTest::newRow("none") << QList<double>{} << false;
  }

  void oddDrawsArePlotted() {
    QFETCH(const QList<double>, values);
    QFETCH(const bool, visible);
    const trace::Variable x = variableOf("x", {{values.begin(), values.end()}});
    const trace::Trace trace{.chainIds = {1},
                             .groups = {{"posterior", {static_cast<std::size_t>(values.size())}, {x, x, x}}}};
    for (const ui::PlotKind& kind : ui::plotKinds()) {
      ui::Sheet sheet = plot(kind.id.data(), {trace});
      const QByteArray svg = ui::encode(pictureOf(sheet), ui::PlotFormat::Svg);
      QVERIFY2(!svg.contains("nan") && !svg.contains("inf"), kind.id.data());
      if (kind.id != "trace" && kind.id != "density") continue;
      for (ui::Figure& figure : sheet.figures) figure.series.front().isInLegend = false;
      QVERIFY2(coloured(ui::toImage(pictureOf(sheet))).isValid() == visible, kind.id.data());
    }
  }

  void curvesLieInsideTheirFrames() {
    const trace::Trace trace{.chainIds = {1},
                             .groups = {{"posterior", {2}, {variableOf("x", {{0.25, 0.75}})}}}};
    const ui::Figure figure = plot("density", {trace}).figures.at(0);
    QVERIFY(ui::fit(figure).y.upper > 1.04 * std::ranges::max(figure.series.at(0).y));
  }

  void straysAreCountedAndDoNotSqueezeTheRest() {
    Values values(200);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
    values[7] = 1e6;
    const trace::Trace trace{.chainIds = {1}, .groups = {{"posterior", {200}, {variableOf("x", {values})}}}};
    for (const char* kind : {"density", "histogram"}) {
      const ui::Figure figure = plot(kind, {trace}).figures.at(0);
      QVERIFY(ui::fit(figure).x.upper < 1.1);
      QCOMPARE(figure.note, "0.5% off scale");
    }
  }

  void theElementsOfAnIntegerArrayShareTheirValues() {
    // state[0] is always 1 and state[2] is always 2.
    const ui::Sheet bars = plot("categories", {fullTrace()});
    QCOMPARE(bars.figures.at(0).series.at(0).y, (Values{1, 0}));
    QCOMPARE(bars.figures.at(2).series.at(0).y, (Values{0, 1}));
  }

  void aLabelThatIsPairedWithAPositionSaysSo() {
    trace::Trace plain = fullTrace();
    for (trace::Variable& variable : plain.groups[0].variables) {
      for (trace::Dimension& axis : variable.dimensions) axis.labels.clear();
    }
    trace::Trace labelled = plain;
    const auto state = std::ranges::find(labelled.groups[0].variables, "state", &trace::Variable::name);
    for (std::size_t i = 0; i < state->size(); ++i)
      state->dimensions[0].labels.push_back("s" + std::to_string(i));
    QVERIFY(ui::toCsv(plot("forest", {labelled, plain})).contains("state[s2] / state[2]"));
  }

  void everyKindExportsInEveryFormat() {
    for (const ui::PlotKind& kind : ui::plotKinds()) {
      // These need the run of a formula, and builder_test draws them.
      if (kind.takes(ui::PlotKind::Terms)) continue;
      trace::Trace other = fullTrace(0.5);
      if (kind.id == "prior") other.attributes["prior_only"] = "true";
      ui::Picture picture = pictureOf(plot(kind.id.data(), {fullTrace(), other}));
      QVERIFY2(!picture.sheet->figures.empty(), kind.id.data());
      picture.style = {.width = 6, .height = 5};
      picture.dotsPerInch = 50;
      const QImage image = QImage::fromData(ui::encode(picture, ui::PlotFormat::Png));
      QVERIFY(image.size() == QSize(300, 250) && qRound(image.dotsPerMeterX() * 0.0254) == 50);
      const QByteArray pdf = ui::encode(picture, ui::PlotFormat::Pdf);
      QVERIFY2(pdf.contains("/ToUnicode") && pdf.contains("/MediaBox [0 0 432"), kind.id.data());
      QVERIFY2(textsIn(ui::encode(picture, ui::PlotFormat::Svg)).size() > 3, kind.id.data());
      QVERIFY2(ui::encode(picture, ui::PlotFormat::Csv).count('\n') > 3, kind.id.data());
    }
  }

  void exportsHoldTheNumbersAndKeepLabelsAsText() {
    const ui::Sheet forest = plot("forest", {fullTrace()});
    QVERIFY(textsIn(ui::encode(pictureOf(forest), ui::PlotFormat::Svg))
                .contains(QString("site[%1]").arg(hostile)));
    QVERIFY(ui::toCsv(forest).contains(",1,state[0],1,1,,90% interval\n"));
    QVERIFY(ui::toCsv(plot("categories", {fullTrace()})).contains("\n2,state[1],,2,0.75,,,,\n"));
    const ui::Sheet map = plot("category-map", {fullTrace()});
    QCOMPARE(map.figures.at(0).heatMap->values, (Values{1, 0.25, 0, 0, 0.75, 1}));
    QVERIFY(
        ui::toCsv({.figures = {{.title = "=A1", .series = {{.y = {2}}}}}}).endsWith("\n1,'=A1,,0,2,,,,\n"));
    const ui::Series divergent = plot("pair", {fullTrace()}).figures.at(4).series.back();
    QCOMPARE(divergent.x,
             (Values{trace::readSeries(fullTrace().posterior().variables[0], 0, {0, 77, 1})[0],
                     trace::readSeries(fullTrace().posterior().variables[0], 0, {1, 77, 1})[0]}));
  }

  void otherThreadsGetTheSameFileFromAProcess() {
    const Desktop desktop;
    QLocale::setDefault(QLocale::German);
    for (const char* kind : {"overview", "forest", "category-map"}) {
      ui::Picture picture = pictureOf(plot(kind, {fullTrace()}));
      picture.isDark = true;
      for (const ui::Figure& figure : picture.sheet->figures) picture.views.push_back(ui::fit(figure));
      picture.views.front().x.lower += 0.3;
      const auto encode = [&] { return ui::encode(picture, ui::PlotFormat::Svg); };
      QCOMPARE(std::async(std::launch::async, encode).get(), encode());
      picture.style = {.width = 100, .height = 100};
      picture.dotsPerInch = 1200;
      QVERIFY_THROWS_EXCEPTION(Error,
                               std::async(std::launch::async, [&] { return ui::toImage(picture); }).get());
    }
  }

  void heatMapCellsLieWhereTheirValuesSay() {
    // As boxes, and as a picture that is one row high.
    for (const std::size_t columns : {10, 5000}) {
      ui::HeatMap map{.columns = columns, .values = Values(columns, NAN), .isDiverging = true};
      std::fill_n(map.values.begin() + std::ssize(map.values) / 5, columns / 10, -1);
      ui::PlotView view;
      view.setSheet(pictureOf({.figures = {{.heatMap = map}}}).sheet);
      view.resize(6000, 200);
      const QImage image = view.grab().toImage();
      const ui::Frame frame = view.frameOf(0);
      const QRectF cells = coloured(image.copy(0, 0, 4000, 200));
      VERIFY_NEAR(cells.left() - frame.area.left(), 0.2 * frame.area.width(), 0.002, "left");
      VERIFY_NEAR(cells.width(), 0.1 * frame.area.width(), 0.004, "width");
      QCOMPARE(cells.height(), frame.area.height());
    }
  }

  void zoomingStopsWhereNumbersRunOut() {
    for (const char* kind : {"overview", "forest", "histogram", "energy", "category-map"}) {
      ui::Sheet sheet = plot(kind, {fullTrace(10)});
      sheet.figures.resize(1);
      sheet.figures.front().y.isLog = sheet.name.endsWith("energy");
      ui::PlotView view;
      view.setSheet(pictureOf(sheet).sheet);
      view.resize(400, 200);
      for (const Qt::Key key : {Qt::Key_Plus, Qt::Key_Minus}) {
        for (int press = 1; press <= 3000; ++press) {
          QTest::keyClick(&view, key);
          if (press % 1000 == 50 || press % 1000 == 100) view.grab();
        }
        const QByteArray svg = ui::encode(view.picture(), ui::PlotFormat::Svg);
        QVERIFY2(view.isZoomed() && !textsIn(svg).empty() && !svg.contains("nan ") && !svg.contains("inf "),
                 kind);
      }
    }
  }

  void plotsZoomPanResetAndShowValues() {
    const Desktop desktop;
    ui::PlotPanel panel;
    const ui::Figure figure{
        .x = {.label = "time", .link = 1},
        .y = {.isLog = true},
        .series = {{.style = Style::Points, .name = "A", .x = {0, 5, 10}, .y = {1, 10, 100}}}};
    panel.setSheet({.figures = {figure, figure}});
    panel.resize(600, 600);
    panel.show();
    QVERIFY(QTest::qWaitForWindowExposed(&panel));
    ui::PlotView& view = panel.view();
    const QPoint middle = view.frameOf(0).area.center().toPoint();
    QTest::mouseMove(&view, middle + QPoint(2, 2));
    EVENTUALLY(view.hover().has_value());
    QCOMPARE(view.hover()->lines, (QStringList{"A", "time: 5", "y: 10"}));

    const ui::View home = view.view(0);
    QTest::keyClick(&view, Qt::Key_Plus);
    VERIFY_NEAR(view.view(0).x.size(), home.x.size() / 1.25, 0.01, "zoom");
    const double before = view.frameOf(0).x.pixel(5);
    QTest::mousePress(&view, Qt::LeftButton, {}, middle);
    QTest::mouseMove(&view, middle + QPoint(50, 0));
    QTest::mouseRelease(&view, Qt::LeftButton, {}, middle + QPoint(50, 0));
    VERIFY_NEAR(view.frameOf(0).x.pixel(5), before + 50, 0.01, "pan");
    QVERIFY(view.view(1).x == view.view(0).x && view.view(1).y == home.y);
    panel.setSheet({.figures = {figure, figure}});
    QVERIFY(view.isZoomed());
    QTest::mouseDClick(&view, Qt::LeftButton, {}, middle);
    QVERIFY(view.view(1) == home);
    const double left = view.frameOf(0).x.value(middle.x());
    QTest::mousePress(&view, Qt::LeftButton, Qt::ShiftModifier, middle);
    QTest::mouseMove(&view, middle + QPoint(60, 40));
    QTest::mouseRelease(&view, Qt::LeftButton, Qt::ShiftModifier, middle + QPoint(60, 40));
    QVERIFY(view.view(1).x.lower == left && view.view(0).y.upper < 11);
    const double boxed = view.frameOf(0).x.pixel(5);
    QTest::keyClick(&view, Qt::Key_Left);
    VERIFY_NEAR(view.frameOf(0).x.pixel(5), boxed + 30, 0.01, "key");

    emit view.copy();
    EVENTUALLY(QApplication::clipboard()->image().width() == 2100);
  }

  void aTraceOpensWithItsVerdictControlsAndDraws() {
    Desktop desktop;
    desktop.start({save(desktop, "fit.zarr", fullTrace())});
    EVENTUALLY(desktop.text("size") == "2 chains × 200 draws");
    QVERIFY(desktop.text("finding").startsWith("2 of 400 transitions (0.5%) diverged") &&
            !desktop.shows("remedy"));
    const ui::PlotView& view = desktop.get<ui::PlotView>();
    desktop.click("showFinding");
    EVENTUALLY(view.sheet().name == "fit.zarr pair");
    desktop.pick("exportTrace", "Report as HTML…", "fit.html");
    EVENTUALLY(QFile::exists(desktop.path("fit.html")));
    QCOMPARE(desktop.read("fit.html").count("<svg"), 11);

    desktop.fill("burn", "100");
    desktop.fill("thinning", "4");
    EVENTUALLY(desktop.text("size") == "2 chains × 25 draws" &&
               !desktop.text("finding").contains("diverged"));
    auto& tree = desktop.get<QTreeView>("variables");
    const QAbstractItemModelTester treeTester(tree.model());
    tree.setCurrentIndex(tree.model()->index(1, 0, tree.model()->index(3, 0)));
    const QAbstractItemModel& summary = *desktop.get<QTableView>("summary").model();
    QVERIFY(summary.rowCount() == 1 && summary.index(0, 0).data() == "state[1]");

    desktop.get<QTabBar>("tables").setCurrentIndex(1);
    QAbstractItemModel& draws = *desktop.get<QTableView>("drawsTable").model();
    const QAbstractItemModelTester drawsTester(&draws);
    QVERIFY(draws.rowCount() == 50 && draws.index(26, 0).data() == "1" && draws.index(26, 1).data() == "105");
    EVENTUALLY(draws.index(26, 2).data() == "1");

    desktop.get<QComboBox>("plotKind").setCurrentText("Density");
    desktop.get<ui::TracePlots>().compareWith(save(desktop, "other.zarr", fullTrace(1)));
    EVENTUALLY(view.sheet().figures.size() == 1 &&
               view.sheet().figures[0].series.back().name == "other.zarr");
  }

  void aDivergentRunIsOneClickFromABetterOne() {
    Desktop desktop;
    desktop.start({desktop.write("funnel.stan",
                                 "parameters { real<lower=0> v; real x; } model { v ~ exponential(1); x ~ "
                                 "normal(v / 100, 1); if (v < 0.05) reject(1); }")});
    desktop.fill("seed", "1");
    desktop.fill("draws", "200");
    desktop.click("moreSettings");
    desktop.get<QCheckBox>("reparameterise").setChecked(false);
    desktop.click("run");
    EVENTUALLY(desktop.shows("drawMore") && desktop.shows("finding") &&
               desktop.text("size") == "4 chains × 200 draws");
    if (desktop.shows("moreFindings")) desktop.click("moreFindings");
    QVERIFY(desktop.text("finding").endsWith("They gather where v (line 1) is low."));
    desktop.click("showFinding");
    const ui::PlotView& view = desktop.get<ui::PlotView>();
    EVENTUALLY(view.sheet().name == "funnel-1 pair-unconstrained");
    const ui::Figure& pair = view.sheet().figures.at(0);
    QVERIFY(pair.x.label == "v, unconstrained" && pair.y.label == "x");
    VERIFY_NEAR(std::ranges::min(pair.series.front().x), std::log(0.05), 0.3, "the wall");
    const auto follow = [&](const QString& remedy, const QString& run) {
      desktop.click(remedy);
      EVENTUALLY(desktop.currentTab() == run);
      EVENTUALLY(desktop.shows("drawMore") && desktop.text("finding").contains("diverged"));
      if (desktop.shows("moreFindings")) desktop.click("moreFindings");
    };
    follow("Run again, reparameterised", "funnel-2");
    follow("Run again with acceptance 0.99", "funnel-3");
    const run::RunInfo again = run::readRun(ui::toPath(desktop.path("runs/funnel-3")));
    QVERIFY(again.settings.sampler.targetAcceptance == 0.99 && again.settings.draws == 200 &&
            again.settings.sampler.reparameterise);
    for (const QPushButton* button : testing::findAll<QPushButton>(&desktop.window(), "remedy"))
      QVERIFY(!button->text().startsWith("Run again"));
    desktop.start({desktop.path("funnel.stan")});
    QCOMPARE(desktop.get<QDoubleSpinBox>("targetAcceptance").value(), 0.99);
    QVERIFY(desktop.get<QCheckBox>("reparameterise").isChecked());
  }

  void anApproximationLeadsToNutsAndFewDrawsToATarget() {
    Desktop desktop;
    const QString program = desktop.write("mean.stan", "parameters { real x; } model { x ~ normal(0, 1); }");
    desktop.start({program});
    desktop.fill("seed", "1");
    desktop.fill("draws", "50");
    desktop.get<QComboBox>("method").setCurrentText("Laplace approximation");
    QVERIFY(desktop.shows("starts") && !desktop.shows("warmup"));
    desktop.click("run");
    EVENTUALLY(desktop.text("verdict").startsWith("This is the Laplace approximation") &&
               desktop.shows("remedy"));
    QVERIFY(!desktop.shows("drawMore"));
    desktop.click("Sample with NUTS");
    EVENTUALLY(desktop.currentTab() == "mean-2" && desktop.shows("drawMore") && desktop.shows("remedy"));
    desktop.click("Continue until ESS is 1,000");
    EVENTUALLY(desktop.text("verdict").startsWith("No problems found"));
    QVERIFY(run::readRun(ui::toPath(desktop.path("runs/mean-2"))).progress.isGoalMet == true);
    desktop.window().open(program);
    QCOMPARE(desktop.get<QComboBox>("method").currentText(), "NUTS");
    QCOMPARE(desktop.get<QLineEdit>("targetEss").text(), "1000");
  }

  void plotsAndReportsNeedNoDisplay() {
    Desktop desktop;
    const QString fit = save(desktop, "fit.zarr", fullTrace());
    const QStringList command{"plot",  fit,    "--kind",   "rank",
                              "--var", "site", "--output", desktop.path("a.svg")};
    QCOMPARE(credenceWith(command), 0);
    const QStringList texts = textsIn(desktop.read("a.svg"));
    QVERIFY(texts.contains("site[=1+1]") && !texts.contains("mu"));
    QCOMPARE(credenceWith(command), 1);
    QCOMPARE(credenceWith({"plot", fit, "--kind", "pie", "-o", desktop.path("b.png")}), 2);
    QCOMPARE(credenceWith({"plot", fit, "--var", "nu", "-o", desktop.path("b.png")}), 1);
    QVERIFY(!QFile::exists(desktop.path("b.png")));

    QCOMPARE(credenceWith({"report", fit, "-o", desktop.path("fit.html")}), 0);
    const QByteArray html = desktop.read("fit.html");
    QVERIFY(html.count("<svg") == 11 && html.contains("2 of 400 transitions") &&
            html.contains("site[&lt;b&gt;R&amp;D"));
    QVERIFY(!html.contains(hostile) && !html.contains("<script") && !html.contains("src=") &&
            !html.contains("href=\"http"));
  }
};

QTEST_MAIN(PlotsTest)
#include "plots_test.moc"
