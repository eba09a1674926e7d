#include <QTemporaryDir>
#include <QTest>
#include <string>

#include "tests/support/python.h"

class ArraysTest : public QObject {
  Q_OBJECT

private slots:
  void agreesWithPython_data() {
    QTest::addColumn<QString>("check");
    for (const char* check : {"fixtures", "peers_read_every_type", "chunks_and_transforms", "tables",
                              "existing_outputs", "full_disk", "trace_variables"}) {
      QTest::newRow(check) << check;
    }
  }

  void agreesWithPython() {
    QFETCH(const QString, check);
    const QTemporaryDir folder;
    qputenv("CREDENCE_CLI", CREDENCE_BIN_DIR "/credence-cli");
    qputenv("CREDENCE_CHECKS", CREDENCE_SOURCE_DIR "/tests/app/arrays_check.py");
    VERIFY_PYTHON("import os, runpy; os.chdir(path); runpy.run_path(os.environ['CREDENCE_CHECKS'])['" +
                      check.toStdString() + "']()",
                  folder.path().toStdString());
  }
};

QTEST_APPLESS_MAIN(ArraysTest)
#include "arrays_test.moc"
