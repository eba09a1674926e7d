// Predictive checks and the plot of the fit, of runs whose programs write no replicates.

#include <QComboBox>
#include <QLineEdit>
#include <QTabBar>
#include <QTest>
#include <cmath>

#include "core/formats/traces/registry.h"
#include "tests/support/near.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/text.h"
#include "ui/plots/plot_view.h"
#include "ui/trace/plots/plot_kinds.h"

using namespace credence;
using testing::Desktop;
using Style = ui::Series::Style;

namespace {

constexpr auto dataBlock = R"(data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> site;
  vector[N] day;
  vector[N] y;
  array[N] int<lower=0> count;
  array[N] int<lower=0, upper=1> late;
})";

/// With flat priors and a known noise, the mean at a site is its least-squares line.
constexpr auto lines = R"(
transformed data { matrix[N, 2] X = append_col(rep_vector(1, N), day); }
parameters { array[J] vector[2] b; real<lower=0> rate; real<lower=0, upper=1> share; }
model {
  for (n in 1:N) y[n] ~ normal(X[n] * b[site[n]], 1);
  count ~ poisson(rate);
  late ~ bernoulli(share);
})";

/// Two sites with six days each.
QByteArray table() {
  QByteArray text = "site,day,y,count,late\n";
  for (int row = 0; row < 12; ++row) {
    const int day = row % 6;
    text += QString("%1,%2,%3,%4,%5\n")
                .arg(row < 6 ? "East" : "West")
                .arg(day)
                .arg(row < 6 ? 1 + 2 * day : 9 - day)
                .arg(row % 3 == 0 ? 9 : 0)
                .arg(day > 3 ? 1 : 0)
                .toUtf8();
  }
  return text;
}

QString sample(Desktop& desktop, const QByteArray& program, const QStringList& options = {}) {
  QString run = desktop.path("run");
  const testing::Outcome outcome =
      testing::runCli(QStringList{"sample", desktop.write("m.stan", program), "--data",
                                  desktop.write("d.csv", table()), "--output", run, "--seed", "1"} +
                      options);
  if (outcome.status != 0) throw std::runtime_error(outcome.errors.toStdString());
  return run;
}

ui::Sheet plot(const QString& run, const char* kind, ui::CheckChoice choice = {}) {
  const ui::PlotSource source{
      .trace = std::make_shared<const trace::Trace>(formats::openTrace(ui::toPath(run))),
      .fit = ui::LazyFit::of(ui::toPath(run))};
  return ui::drawPlot(*ui::findPlotKind(kind), {.sources = {source}, .check = std::move(choice)}, {});
}

const ui::Series& seriesIn(const ui::Sheet& sheet, std::size_t figure, const QString& name) {
  for (const ui::Series& series : sheet.figures.at(figure).series) {
    if (series.name.startsWith(name)) return series;
  }
  throw std::runtime_error("no series is called " + name.toStdString());
}

}  // namespace

class ChecksTest : public QObject {
  Q_OBJECT

private slots:
  void linesAreThoseOfLeastSquares() {
    Desktop desktop;
    const QString run = sample(desktop, QByteArray(dataBlock) + lines);
    const ui::Sheet sheet = plot(run, "fit", {"y", "day", "site"});
    QCOMPARE(sheet.figures.at(1).title, "West");
    for (const std::size_t day : {0U, 2U, 5U}) {
      const auto x = static_cast<double>(day);
      const double half = 1.6448536 * std::sqrt(1 / 6.0 + (x - 2.5) * (x - 2.5) / 17.5);
      VERIFY_NEAR(seriesIn(sheet, 0, "Fitted mean").y.at(day) - 1 - 2 * x, 0, 0.06, "East");
      VERIFY_NEAR(seriesIn(sheet, 1, "90%").high.at(day) - 9 + x, half, 0.1, "West");
    }
    QVERIFY(seriesIn(plot(run, "fit", {"y", "day", "", "site"}), 0, "West").style == Style::Curve);
    QVERIFY(seriesIn(plot(run, "fit", {"y", "day"}), 0, "Fitted mean").style == Style::Intervals);
    QVERIFY(plot(run, "fit", {"y", "Day"}).caption.contains("the columns are site, day, count, late, row"));

    // A Poisson rate near 3 gives under one zero in twelve.
    QVERIFY(
        plot(run, "ppc-rootogram", {"count"}).figures.at(0).note.startsWith("zeros: 8, simulated 0 to 2"));
    QCOMPARE(plot(run, "ppc-stat", {"count"}).figures.at(2).note, "p < 0.01");
    QVERIFY(plot(run, "loo-pit", {"count"}).figures.at(0).note.startsWith("leaves the band"));
    VERIFY_NEAR(seriesIn(plot(run, "ppc-calibration"), 0, "Observed").x.at(0), 5 / 14.0, 0.02, "share");
    for (const ui::PlotKind& kind : ui::plotKinds()) {
      if (kind.takes(ui::PlotKind::Groups) && !kind.takes(ui::PlotKind::Terms))
        QVERIFY2(plot(run, kind.id.data(), {"late", "day", "site"}).figures.size() == 2, kind.id.data());
    }
  }

  void boundsAreNoValues() {
    Desktop desktop;
    const QString run = sample(desktop, QByteArray(dataBlock) + R"(
parameters { real<lower=0> rate; }
model {
  for (n in 2:N) target += late[n] ? exponential_lccdf(y[n] | rate) : exponential_lpdf(y[n] | rate);
})");
    const ui::Sheet intervals = plot(run, "ppc-intervals");
    QCOMPARE(seriesIn(intervals, 0, "Censored: at least").y, (std::vector<double>{9, 11, 5, 4}));
    QCOMPARE(seriesIn(intervals, 0, "Observed").size(), 7U);
    // Of 3, 4+, 5, 5+, 6, 7, 7, 8, 9, 9+ and 11+.
    VERIFY_NEAR(seriesIn(plot(run, "ppc"), 0, "Observed (Kaplan").y.back(), 1 - 10 / 11.0 * 8 / 9 * 2 / 7,
                1e-12, "end");
    const ui::Sheet statistics = plot(run, "ppc-stat");
    QVERIFY(statistics.figures.empty() && statistics.caption.contains("censored"));
  }

  void writtenReplicatesComeFirstAndRefusalsNameTheLine() {
    Desktop desktop;
    const QString run = sample(desktop, QByteArray(dataBlock) + R"(
parameters { real mu; }
model {
  y[2:] ~ normal(mu + 0.1 * y[:N - 1], 3);
  day ~ normal(mu, 3);
}
generated quantities { vector[N] day_rep = rep_vector(77, N); })");
    const ui::Sheet sheet = plot(run, "ppc-intervals");
    QVERIFY2(sheet.figures.size() == 1 && sheet.caption.startsWith("On line 12, y cannot be drawn"),
             qPrintable(sheet.caption));
    QCOMPARE(seriesIn(sheet, 0, "Median").y, std::vector<double>(12, 77));
  }

  void aPriorCheckSaysSo() {
    Desktop desktop;
    const QString run = sample(
        desktop,
        QByteArray(dataBlock) + "parameters { real mu; } model { mu ~ normal(100, 3); y ~ normal(mu, 4); }",
        {"--prior-only"});
    VERIFY_NEAR(seriesIn(plot(run, "ppc-intervals"), 0, "Simulated from the prior").high.at(0),
                100 + 5 * 1.6448536, 0.01, "end");
    QVERIFY(plot(run, "loo-pit").figures.empty());
  }

  void thePageOffersColumnsAndTakesOtherObservations() {
    Desktop desktop;
    desktop.start({sample(desktop, QByteArray(dataBlock) + lines)});
    const auto figures = [&] {
      return desktop.shows("exportPlots") && !testing::findAll<ui::PlotView>(&desktop.window()).isEmpty()
                 ? desktop.get<ui::PlotView>().sheet().figures
                 : std::vector<ui::Figure>();
    };
    EVENTUALLY(!figures().empty());
    desktop.get<QComboBox>("plotKind").setCurrentText("Fit to the data");
    EVENTUALLY(desktop.shows("checkX"));
    desktop.get<QComboBox>("checkX").setCurrentText("Against day");
    desktop.get<QComboBox>("checkBy").setCurrentText("Panels by site");
    EVENTUALLY(figures().size() == 6 && figures().back().title == "late, West");

    desktop.turnTo("tables", "Observed");
    EVENTUALLY(desktop.text("observedText").contains("count is observed on line 14: 12 observations"));
    desktop.fill("observedNames", "y");
    QTest::keyClick(&desktop.get<QLineEdit>("observedNames"), Qt::Key_Return);
    EVENTUALLY(figures().size() == 2 && desktop.text("observedText").startsWith("y is") &&
               !desktop.text("observedText").contains("count is"));
    desktop.get<QComboBox>("plotKind").setCurrentText("Pareto k");
    EVENTUALLY(figures().size() == 1 &&
               figures()[0].series.at(1).size() + figures()[0].series.at(2).size() == 12);
  }
};

QTEST_MAIN(ChecksTest)
#include "checks_test.moc"
