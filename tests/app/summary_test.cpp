#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <array>
#include <cmath>

#include "core/formats/zarr/trace_writer.h"

using namespace credence;

class SummaryTest : public QObject {
  Q_OBJECT

  QTemporaryDir run_;
  QByteArray output_;
  QByteArray errors_;

  int summary(const QStringList& options) {
    QProcess process;
    process.start(CREDENCE_BIN_DIR "/credence-cli", QStringList{"summary", run_.path()} + options);
    process.waitForFinished(-1);
    output_ = process.readAllStandardOutput();
    errors_ = process.readAllStandardError();
    return process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
  }

  [[nodiscard]] QJsonObject json() const { return QJsonDocument::fromJson(output_).object(); }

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
    QVERIFY(errors_.contains("cut to its first 10"));
    const QJsonArray rows = json()["rows"].toArray();
    QCOMPARE(rows[0].toObject().keys().join(' '),
             "ess_bulk ess_tail index label mcse_mean mcse_sd mean q5 q50 q95 r_hat sd variable");
    QCOMPARE(rows[0]["mean"].toDouble(), 1e6 + 4.5 / 8);
    QCOMPARE(rows[0]["index"].toArray(), QJsonArray());
    QVERIFY(rows[1]["sd"] == 0 && rows[1]["r_hat"].isNull() && rows[2]["mean"].isNull() &&
            rows[3]["r_hat"] == "Inf");
    QCOMPARE(rows[3]["index"].toArray(), (QJsonArray{0, 2}));
    QCOMPARE(rows[3]["label"].toString(), "odd[\"\x1B,3]");
  }

  void printsATableWithDigitsThatMatter() {
    QCOMPARE(summary({}), 0);
    QVERIFY2(output_.startsWith("2 chains of 10 draws, 2 divergences\n") && output_.contains(" 1000000.562 "),
             output_.constData());
    QVERIFY(!output_.contains('\x1B'));
  }

  void selects() {
    QCOMPARE(summary({"--json", "--burn", "2", "--thin", "3", "--var", "f*", "--var", "odd[*,1]"}), 0);
    QVERIFY(json()["draws"] == 3 && json()["divergences"] == 0 && json()["rows"].toArray().size() == 2);
    QCOMPARE(json()["rows"].toArray().at(0)["mean"].toDouble(), 1e6 + 5.0 / 8);
  }

  void refusesAnEmptySelection() {
    QCOMPARE(summary({"--var", "fra"}), 1);
    QVERIFY(errors_.contains("its variables are far, odd") && output_.isEmpty());
    QCOMPARE(summary({"--burn", "11"}), 1);
    QVERIFY(errors_.contains("has 11 draws"));
    QCOMPARE(summary({"--thin", "0"}), 2);
    QCOMPARE(summary({"--burn", "-1"}), 2);
  }
};

QTEST_APPLESS_MAIN(SummaryTest)
#include "summary_test.moc"
