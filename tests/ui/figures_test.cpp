// Editing, keeping and reopening figures; the report; and the manual.

#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QPointer>
#include <QProcess>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTextBrowser>
#include <QToolButton>
#include <QXmlStreamReader>
#include <cmath>

#include "core/run/sample.h"
#include "tests/support/failure.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/plots/plot_view.h"
#include "ui/trace/saved_figure.h"

using namespace credence;
using testing::credenceWith;
using testing::Desktop;
using testing::textsIn;

namespace {

const std::filesystem::path stored = CREDENCE_SOURCE_DIR "/tests/data/stored";

/// The posterior of b[k] is normal(shift + 10 k, 1), and y tells nothing of it.
QString sample(Desktop& desktop, const QString& name, int shift = 0) {
  const QString program = desktop.write("m.stan", R"(data { real shift; vector[3] y; }
parameters { vector[3] b; real m; }
model {
  b ~ normal(shift + [10, 20, 30]', 1);  // <i>wide</i>
  m ~ normal(0, 2);
  y ~ normal(m, 1);
})");
  run::startRun({.inputs = {.program = ui::toPath(program),
                            .assignments = {"shift=" + std::to_string(shift), "y=[0.1,0.5,-0.3]"}},
                 .settings = {.seed = 7},
                 .folder = ui::toPath(desktop.path(name))});
  return desktop.path(name);
}

QStringList rowsOf(const ui::Sheet& sheet) {
  QStringList rows;
  for (const ui::Tick& tick : sheet.figures.empty() ? std::vector<ui::Tick>() : sheet.figures[0].y.ticks)
    rows << tick.text;
  return rows;
}

}  // namespace

class FiguresTest : public QObject {
  Q_OBJECT

private slots:
  void namesAndLetters() {
    const ui::Names names = formats::readNames(stored / "names-1.names");
    QCOMPARE(names.of("b[Days,2]"), "β[Days awake,2]");
    QCOMPARE(names.of("b_Days"), "b_Days");
    QCOMPARE(names.of("Days = 3"), "Days awake = 3");
    ui::Names more;
    more.assign("b[a=1]=P(x = 0)");
    QCOMPARE(more.of("b[a=1]"), "P(x = 0)");
    QCOMPARE(ui::typeset(R"(\Delta\sigma\_{ij}\^2 \omega b_1 \_q C:\new)"), R"(Δσᵢⱼ² ω b_1 \_q C:\new)");
  }

  void aFigureIsEditedKeptAndOpenedAgain() {
    Desktop desktop;
    const QString fit = sample(desktop, "fit");
    desktop.start({fit});
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    EVENTUALLY(desktop.shows("plots"));
    const ui::PlotView* view = &desktop.get<ui::PlotView>();
    desktop.get<QComboBox>("plotKind").setCurrentText("Forest");
    desktop.get<QTableView>("summary").sortByColumn(1, Qt::DescendingOrder);
    EVENTUALLY(rowsOf(view->sheet()) == QStringList({"b[3]", "b[2]", "b[1]", "m"}));

    desktop.click("editFigure");
    QVERIFY(desktop.shows("paper") && !desktop.shows("summary"));
    desktop.fill("figureTitle", "<b>Slopes</b>");
    desktop.fill("xLabel", R"(Area (m\^2))");
    desktop.fill("xLines", "0; 15");
    desktop.fill("xUpper", "50");
    QCOMPARE(view->view(0).x.upper, 50.0);
    desktop.click("undoFigure");
    QVERIFY(view->view(0).x.upper < 40 && desktop.get<QLineEdit>("xUpper").text().isEmpty());
    desktop.click("redoFigure");
    desktop.get<QComboBox>("figureSize").setCurrentText("One column");
    auto& names = desktop.get<QTableView>("figureNames");
    QCOMPARE(names.model()->index(4, 0).data(), "b");
    names.model()->setData(names.model()->index(4, 1), R"(\beta)");
    names.setCurrentIndex(names.model()->index(3, 0));
    desktop.get<QToolButton>("moveUp").click();
    const QStringList rows{"β[3]", "β[2]", "m", "β[1]"};
    EVENTUALLY(rowsOf(view->sheet()) == rows);
    const QByteArray edited = ui::encode(view->picture(), ui::PlotFormat::Svg);
    QVERIFY(textsIn(edited).contains("<b>Slopes</b>") && textsIn(edited).contains("Area (m²)"));
    desktop.pick("figures", "Keep this figure…", "fit/figures/slopes.figure");
    EVENTUALLY(desktop.text("saved").startsWith("Saved"));
    EVENTUALLY(!desktop.shows("saved"));

    // It moves with its run.
    QVERIFY(QDir().rename(fit, desktop.path("moved")));
    desktop.start({desktop.path("moved/figures/slopes.figure")});
    EVENTUALLY(desktop.shows("plots"));
    view = &desktop.get<ui::PlotView>();
    EVENTUALLY(rowsOf(view->sheet()) == rows);
    QCOMPARE(ui::encode(view->picture(), ui::PlotFormat::Svg), edited);
    QCOMPARE(credenceWith({"plot", desktop.path("moved/figures/slopes.figure"), "-o", desktop.path("a.svg")}),
             0);
    QCOMPARE(textsIn(desktop.read("a.svg")), textsIn(edited));

    // A newer run has the model's names, and takes the figure.
    desktop.window().open(sample(desktop, "newer", 5));
    EVENTUALLY(desktop.get<QTableView>("summary").model()->index(0, 0).data() == "β[1]");
    desktop.pick("figures", "slopes");
    EVENTUALLY(desktop.shows("plots"));
    view = &desktop.get<ui::PlotView>();
    EVENTUALLY(rowsOf(view->sheet()) == rows);
    QVERIFY(std::abs(view->sheet().figures[0].series[0].x[0] - 35) < 0.1);
  }

  void theCommandTakesWordsForPrint() {
    Desktop desktop;
    const QString fit = sample(desktop, "fit");
    const QString kept = desktop.path("kept.figure");
    QCOMPARE(credenceWith({"plot", fit, "--kind", "density", "--var", "m", "--var", "b[2]", "--title", "R&D",
                           "--x-label", "Time (ms)", "--y-label", "How likely", "--rename", "b[2]=a=b",
                           "--letters", "-o", kept}),
             0);
    QCOMPARE(credenceWith({"plot", kept, sample(desktop, "far", 1000), "-o", desktop.path("a.svg")}), 0);
    const QStringList texts = textsIn(desktop.read("a.svg"));
    for (const char* text : {"R&D", "Time (ms)", "How likely", "A", "B", "1,020"})
      QVERIFY2(texts.contains(text), text);
    QVERIFY(texts.indexOf("m") >= 0 && texts.indexOf("m") < texts.indexOf("a=b") && !texts.contains("C"));
    for (const QStringList& wrong :
         {QStringList{"--rename", "b"}, {"--x-limits", "3,1"}, {"--palette", "pink"}})
      QCOMPARE(credenceWith(QStringList{"plot", fit, "-o", desktop.path("b.svg")} + wrong), 2);
  }

  void ridgesAndHalfEyesStandOnTheirRows() {
    Desktop desktop;
    std::vector<std::string> warnings;
    for (const char* kind : {"ridge", "half-eye"}) {
      const ui::FigureSpec figure{
          .kind = kind, .traces = {{ui::toPath(sample(desktop, kind))}}, .patterns = {"b"}};
      const ui::Picture picture = ui::drawFigure(figure, {}, warnings);
      double row = 0;
      for (const ui::Series& band : picture.sheet->figures.at(0).series) {
        if (band.style != ui::Series::Style::Band) continue;
        const auto peak = std::ranges::min_element(band.low);
        QVERIFY(*peak < row && band.high.front() == row);
        QVERIFY(std::abs(band.x.at(static_cast<std::size_t>(peak - band.low.begin())) - 10 * ++row) < 0.5);
      }
      QCOMPARE(row, 3.0);
    }
  }

  void aStoredFigureOpensWholeAndADamagedOneIsRefused() {
    const ui::FigureSpec figure = formats::readFigure(stored / "figure-1.figure");
    std::vector<std::string> warnings;
    const ui::Picture picture = ui::drawFigure(figure, ui::namesOf(figure), warnings);
    QCOMPARE(picture.size(), QSizeF(3.5 * 96, 2 * 96));
    const QStringList texts = textsIn(ui::encode(picture, ui::PlotFormat::Svg));
    for (const char* text : {"A stored figure", "Height (cm)", "σ₇", "A", "10", "100"})
      QVERIFY2(texts.contains(text), text);
    const QImage image = ui::toImage(picture);
    QVERIFY(image.allGray() && figure.draws.burn == 2 && figure.interval.level == 0.8);

    Desktop desktop;
    for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
             {R"({"format_version": 2})", "newer"},
             {R"({"format_version": 1})", "names no trace"},
             {R"({"format_version": 1, "thin": 0})", "thin cannot be 0"},
             {R"({"format_version": 1, "style": {"x": {"lower": "a"}}})", "lower cannot be"}}) {
      const std::filesystem::path file = ui::toPath(desktop.write("bad.figure", text));
      VERIFY_ERROR(formats::readFigure(file), cause);
    }
  }

  void theReportHasWhatARefereeAsksFor() {
    Desktop desktop;
    const QString fit = sample(desktop, "fit");
    QVERIFY(QDir(fit).mkdir("figures"));
    QCOMPARE(credenceWith(
                 {"plot", fit, "--kind", "ridge", "--title", "My ridges", "-o", fit + "/figures/a.figure"}),
             0);
    QCOMPARE(credenceWith({"report", fit, "--var", "b", "--rename", "b=slope", "-o", desktop.path("r.html")}),
             0);
    const QString html = desktop.read("r.html");
    for (const char* text :
         {"We ran 4 chains of the No-U-Turn sampler", "(seed 7)", "No transition diverged",
          "of the 3 observations", "slope[2]</td>", "Figure 1.</strong> My ridges", ">m ~ normal(0, 2);</td>",
          "&lt;i&gt;wide", "y is observed on line 6", "credence-cli sample", "Hoffman, M. D."})
      QVERIFY2(html.contains(text), text);
    QVERIFY(!html.contains(">m</td>") && !html.contains("Pathfinder"));

    desktop.start({fit});
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    desktop.pick("exportTrace", "Report as PDF…", "r.pdf");
    EVENTUALLY(desktop.text("saved").startsWith("Saved"));
    const QByteArray pdf = desktop.read("r.pdf");
    QVERIFY(pdf.startsWith("%PDF") && pdf.count("/Type /Page\n") > 2);
  }

  void aModelsRunsShareATabUnlessItIsPinned() {
    Desktop desktop;
    desktop.write("t.csv", "y\n1\n2\n");
    desktop.write(
        "m.bindings.json",
        R"({"credence_bindings": 1, "files": [{"path": "t.csv"}], "variables": {"s": {"value": 2}}})");
    const QString program = desktop.write(
        "m.stan", "data { int N; vector[N] y; real s; } parameters { real m; } model { y ~ normal(m, s); }");
    desktop.start({program});
    const auto run = [&](const QString& name) {
      desktop.window().open(program);
      desktop.click("run");
      EVENTUALLY(desktop.currentTab() == name && desktop.shows("drawMore"));
    };
    run("m-1");
    run("m-2");
    QCOMPARE(desktop.tabs(), QStringList({"m.stan", "m-2"}));
    desktop.choose("Pin or Unpin Tab");
    run("m-3");
    QCOMPARE(desktop.tabs(), QStringList({"m.stan", "m-2", "m-3"}));
    desktop.get<QTabBar>("tables").setCurrentIndex(2);
    EVENTUALLY(desktop.get<QTableView>("facts").model()->index(1, 1).data() == "t.csv, s = 2");
    QVERIFY(QDir(desktop.path(".")).mkdir("old"));
    desktop.window().open(desktop.write("old/m.stan", ""));
    QCOMPARE(desktop.currentTab(), "m.stan (old)");
    desktop.choose("Close Other Tabs");
    QCOMPARE(desktop.tabs(), QStringList({"m-2", "m.stan"}));
  }

  void plotsOutliveAChangeOfTheme() {
    Desktop desktop;
    desktop.start({sample(desktop, "fit")});
    EVENTUALLY(desktop.shows("plots"));
    auto& view = desktop.get<ui::PlotView>();
    const QPointer<QWidget> plot = view.findChild<QWidget*>(QString(), Qt::FindDirectChildrenOnly);
    QVERIFY(plot);
    for (const auto& [entry, theme] :
         {std::pair("Dark Theme", &ui::darkTheme()), {"Light Theme", &ui::lightTheme()}}) {
      desktop.choose(entry);
      if (theme == &ui::darkTheme()) QVERIFY(plot);
      EVENTUALLY(view.grab().toImage().pixelColor(1, 1) == theme->surface);
    }
  }

  void helpOpensThePageForWhatIsInFront() {
    Desktop desktop;
    desktop.start({sample(desktop, "fit")});
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    desktop.click("editFigure");
    desktop.fill("figureTitle", "T");
    desktop.choose("Help on This Page");
    const auto& text = desktop.get<QTextBrowser>("manualText");
    QVERIFY(text.toPlainText().startsWith("Make figures and reports"));
    const auto& pages = desktop.get<QListWidget>("manualPages");
    const QDir docs(CREDENCE_SOURCE_DIR "/docs");
    EVENTUALLY(pages.count() > 0);
    QCOMPARE(static_cast<uint>(pages.count()),
             QDir(docs.filePath("guide"), "*.md").count() + QDir(docs.filePath("reference"), "*.md").count());
    const int all = pages.count();
    desktop.fill("manualSearch", "rootogram");
    QVERIFY(pages.count() > 0 && pages.count() < all / 2);
  }
};

QTEST_MAIN(FiguresTest)
#include "figures_test.moc"
