#include <QTemporaryDir>
#include <QTest>

#include "core/base/error.h"
#include "core/base/files.h"
#include "tests/support/parsers.h"

using namespace credence;

/// Replays tests/data/fuzz/PARSER/*. A file whose name starts with `refuse` must get an Error, and others
/// none.
class FuzzFindingsTest : public QObject {
  Q_OBJECT

private slots:
  void replays() {
    for (const std::filesystem::path& folder : listFolder(CREDENCE_SOURCE_DIR "/tests/data/fuzz")) {
      const auto parser =
          std::ranges::find(testing::parsers(), folder.filename().string(), &testing::Parser::name);
      QVERIFY2(parser != testing::parsers().end(), folder.c_str());
      for (const std::filesystem::path& file : listFolder(folder)) {
        const QTemporaryDir scratch;
        std::string refusal;
        try {
          parser->read(readBytes(file), scratch.path().toStdString());
        } catch (const Error& error) {
          refusal = error.what();
        }
        QVERIFY2(refusal.empty() != file.filename().string().starts_with("refuse"),
                 (file.string() + ": " + refusal).c_str());
      }
    }
  }
};

QTEST_GUILESS_MAIN(FuzzFindingsTest)
#include "fuzz_findings_test.moc"
