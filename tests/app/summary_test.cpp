#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <array>
#include <cmath>

#include "core/formats/arrays/zarr/trace_writer.h"
#include "tests/support/cli.h"

using namespace credence;

class SummaryTest : public QObject {
  Q_OBJECT

  QTemporaryDir run_;
  testing::Outcome last_;

  int summary(const QStringList& options) { return run(QStringList{"summary", run_.path()} + options); }

  int run(const QStringList& arguments) {
    last_ = testing::runCli(arguments);
    return last_.status;
  }

  [[nodiscard]] QJsonObject json() const { return last_.json(); }

private slots:
  void initTestCase() {
    auto writer = formats::ZarrTraceWriter::create(
        run_.filePath("trace.zarr").toStdString(),
        {.chains = 2,
         .draws = 12,
         .variables = {{"far"}, {"odd", array::DType::Float64, {1, 3}, {{"\"\x1B"}}}},
         .statistics = {{"diverging", array::DType::Bool}}});
    for (const std::size_t chain : {0, 1}) {
      for (std::size_t draw = 0; draw < 10 + chain; ++draw) {
        const std::array<double, 4> values{1e6 + static_cast<double>(draw) / 8, 2, NAN,
                                           static_cast<double>(chain)};
        writer.append(chain, formats::TracePhase::Sampling, values, std::array{draw == 1 ? 1.0 : 0.0});
      }
    }
    writer.finish();
  }

  void printsStrictJson() {
    QCOMPARE(summary({"--json"}), 0);
    QVERIFY(json()["chains"] == 2 && json()["draws"] == 10 && json()["divergences"] == 2);
    QVERIFY(last_.errors.contains("cut to its first 10"));
    const QJsonArray rows = json()["rows"].toArray();
    QCOMPARE(rows[0].toObject().keys().join(' '),
             "ess_bulk ess_bulk_capped ess_tail ess_tail_capped index label lower mcse_mean mcse_sd mean q5 "
             "q50 q95 r_hat sd upper variable");
    QCOMPARE(rows[0]["mean"].toDouble(), 1e6 + 4.5 / 8);
    QCOMPARE(rows[0]["index"].toArray(), QJsonArray());
    QVERIFY(rows[1]["sd"] == 0 && rows[1]["r_hat"].isNull() && rows[2]["mean"].isNull() &&
            rows[3]["r_hat"] == "Inf");
    QCOMPARE(rows[3]["index"].toArray(), (QJsonArray{0, 2}));
    QCOMPARE(rows[3]["label"].toString(), "odd[\"\x1B,3]");
  }

  void printsATableWithDigitsThatMatter() {
    QCOMPARE(summary({}), 0);
    QVERIFY2(last_.output.startsWith("2 chains of 10 draws, 2 divergences\n") &&
                 last_.output.contains(" 1000000.562 "),
             last_.output.constData());
    QVERIFY(!last_.output.contains('\x1B'));
  }

  void selects() {
    QCOMPARE(summary({"--json", "--burn", "2", "--thin", "3", "--var", "f*", "--var", "odd[*,1]"}), 0);
    QVERIFY(json()["draws"] == 3 && json()["divergences"] == 0 && json()["rows"].toArray().size() == 2);
    QCOMPARE(json()["rows"].toArray().at(0)["mean"].toDouble(), 1e6 + 5.0 / 8);
  }

  void printsItsFindings() {
    QCOMPARE(summary({"--json"}), 0);
    QStringList checks;
    for (const QJsonValue finding : json()["findings"].toArray()) checks << finding["check"].toString();
    QCOMPARE(checks, (QStringList{"stuck", "divergences", "r_hat", "ess", "not_finite"}));
    QVERIFY(json()["severity"] == "failure");
    const QByteArray problem = json()["findings"].toArray().at(1)["problem"].toString().toUtf8();
    QCOMPARE(summary({}), 0);
    QVERIFY(last_.output.contains("\nDo not rely on these draws.\n") && last_.output.contains(problem));
  }

  void printsAChosenIntervalInAChosenFormat() {
    QCOMPARE(summary({"--format", "csv", "--hdi", "--level", "0.5", "--chain", "1", "--var", "far"}), 0);
    QVERIFY2(last_.output.startsWith("variable,mean,sd,hdi50_low,q50,hdi50_high,") &&
                 last_.output.contains(",1000000,") && last_.output.count('\n') == 2,
             last_.output.constData());
    QCOMPARE(summary({"--format", "markdown", "--columns", "q50", "--decimals", "1", "--chain", "1", "--var",
                      "far"}),
             0);
    QCOMPARE(last_.output, "| Quantity | Median |\n| :-- | --: |\n| far | 1000000.6 |\n");
    QCOMPARE(summary({"--format", "xlsx"}), 2);
    QCOMPARE(summary({"--columns", "median"}), 1);
    QCOMPARE(summary({"--level", "95"}), 2);
    QCOMPARE(summary({"--chain", "7"}), 1);
  }

  void comparesModelsInArgumentOrder() {
    QStringList arguments{"loo", "--json"};
    for (const double density : {-3.0, -1.0}) {
      arguments << run_.filePath(QString("model%1.zarr").arg(density));
      auto writer = formats::ZarrTraceWriter::create(
          arguments.back().toStdString(),
          {.chains = 1, .draws = 50, .variables = {{"log_lik", array::DType::Float64, {2}}}});
      for (int draw = 0; draw < 50; ++draw)
        writer.append(0, formats::TracePhase::Sampling, std::array{density, -2.0}, {});
      writer.finish();
    }
    QCOMPARE(run(arguments), 0);
    const QJsonArray models = json()["models"].toArray();
    QVERIFY(models[0]["elpd"] == -5 && models[0]["p"] == 0 && models[0]["max_k"].isNull());
    QVERIFY(models[0]["elpd_diff"] == -2 && models[1]["rank"] == 1 && models[1]["weight"].toDouble() > 0.999);
    QCOMPARE(run({"loo", run_.path()}), 1);
    QVERIFY(last_.errors.contains("no log likelihood"));
  }

  void refusesAnEmptySelection() {
    QCOMPARE(summary({"--var", "fra"}), 1);
    QVERIFY(last_.errors.contains("its variables are far, odd") && last_.output.isEmpty());
    QCOMPARE(summary({"--burn", "11"}), 1);
    QVERIFY(last_.errors.contains("has 11 draws"));
    QCOMPARE(summary({"--thin", "0"}), 2);
    QCOMPARE(summary({"--burn", "-1"}), 2);
  }
};

QTEST_APPLESS_MAIN(SummaryTest)
#include "summary_test.moc"
