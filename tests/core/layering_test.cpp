#include <QDir>
#include <QDirIterator>
#include <QRegularExpression>
#include <QTest>

namespace {

/// A folder of core/ may include itself and those before it.
const QStringList layers{"base",   "device",   "simd",    "array", "ops",       "ir",
                         "passes", "exec",     "stanlib", "lang",  "interpret", "model",
                         "trace",  "stats",    "formats", "infer", "run",       "formula",
                         "sweep",  "analysis", "profile", "api"};

/// What is wrong with one include in `file`, a path from the root. Empty if nothing is.
QString judge(const QString& file, const QString& included, bool quoted) {
  static const QRegularExpression qt("^(Q[A-Z]|Qt|q[a-z]+\\.h$|qt6/)");
  static const QRegularExpression ofTheSystem(
      "^(sys/|linux/|csignal$|(dirent|dlfcn|fcntl|iconv|malloc|poll|pthread|pwd|sched|semaphore|signal|spawn|"
      "unistd|windows)\\.h$)");
  static const QRegularExpression ours("^(app|core|tests|ui)/");
  static const QRegularExpression heavy("^(Eigen/|unsupported/Eigen/|boost/|nlohmann/json\\.hpp|CLI/)");
  if (included.contains(ofTheSystem) && !file.startsWith("core/base/platform/"))
    return "calls to the operating system belong in core/base/platform";
  if (!file.startsWith("core/")) return {};
  if (included.contains(qt)) return "core/ is built without Qt";
  if (included.contains("..") || (quoted && !included.contains(ours) && !included.startsWith("hwy/"))) {
    return "our own headers are named from the root";
  }
  if (included.contains(heavy) && file.endsWith(".h")) return "a heavy library stays out of our headers";
  if (!included.contains(ours)) return {};
  const qsizetype used = included.startsWith("core/") ? layers.indexOf(included.section('/', 1, 1)) : -1;
  return used < 0 || used > layers.indexOf(file.section('/', 1, 1)) ? "that folder is not below this one"
                                                                    : "";
}

QStringList violationsIn(const QString& file, const QString& text) {
  static const QRegularExpression include(R"re(^\s*#\s*include\s*([<"])([^>"]+))re",
                                          QRegularExpression::MultilineOption);
  // The precompiled header is read before every folder, so it may include none of them.
  if (file.startsWith("core/") && !layers.contains(file.section('/', 1, 1)) && file != "core/precompiled.h")
    return {file + " is in no listed folder"};
  QStringList violations;
  for (const QRegularExpressionMatch& match : include.globalMatch(text)) {
    const QString problem = judge(file, match.captured(2), match.captured(1) == "\"");
    if (!problem.isEmpty()) violations << file + " includes " + match.captured(2) + ": " + problem;
  }
  return violations;
}

}  // namespace

class LayeringTest : public QObject {
  Q_OBJECT

private slots:
  void sourcesIncludeOnlyWhatTheyMay() {
    const QDir root(CREDENCE_SOURCE_DIR);
    QStringList violations;
    for (const QString folder : {"core", "ui", "app"}) {
      QDirIterator sources(root.filePath(folder), {"*.h", "*.cpp"}, QDir::Files,
                           QDirIterator::Subdirectories);
      QVERIFY(sources.hasNext());
      while (sources.hasNext()) {
        QFile file(sources.next());
        QVERIFY(file.open(QIODevice::ReadOnly));
        violations << violationsIn(root.relativeFilePath(file.fileName()), QString::fromUtf8(file.readAll()));
      }
    }
    QVERIFY2(violations.isEmpty(), qPrintable(violations.join('\n')));
  }

  /// The linker would take one's destructor for both, and say nothing.
  void noTwoHeadersDefineOneType() {
    static const QRegularExpression space("^namespace ([\\w:]+)", QRegularExpression::MultilineOption);
    static const QRegularExpression type("^(?:class|struct) (\\w+)(?: final)?(?: :[^;{]*)? \\{",
                                         QRegularExpression::MultilineOption);
    QSet<QString> seen;
    for (const QString folder : {"/core", "/ui", "/app"}) {
      QDirIterator headers(CREDENCE_SOURCE_DIR + folder, {"*.h"}, QDir::Files, QDirIterator::Subdirectories);
      while (headers.hasNext()) {
        QFile file(headers.next());
        QVERIFY(file.open(QIODevice::ReadOnly));
        const QString text = QString::fromUtf8(file.readAll());
        for (const QRegularExpressionMatch& match : type.globalMatch(text)) {
          const QString name = space.match(text).captured(1) + "::" + match.captured(1);
          QVERIFY2(!seen.contains(name), qPrintable(name));
          seen << name;
        }
      }
    }
    QVERIFY(seen.contains("credence::ui::Worker"));
  }

  void catchesEachKindOfViolation() {
    for (const QString included :
         {"\"core/stats/summary.h\"", "<core/run/run.h>", "\"ui/shell/shell.h\"", "<QString>",
          "<QtCore/qglobal.h>", "<qcustomplot.h>", "\"core/base/../run/run.h\"", "\"trace.h\"",
          "<Eigen/Core>", "<unistd.h>"}) {
      QVERIFY2(violationsIn("core/trace/a.h", "#pragma once\n# include " + included).size() == 1,
               qPrintable(included));
    }
    QCOMPARE(violationsIn("ui/a.cpp", "#include <QString>\n#include <sys/wait.h>").size(), 1);
    QCOMPARE(violationsIn("core/extra/a.h", "").size(), 1);
    QCOMPARE(violationsIn("core/precompiled.h", "#include \"core/base/error.h\"").size(), 1);
    QVERIFY(violationsIn("core/trace/a.cpp",
                         "#include <queue>\n#include <Eigen/Core>\n#include \"core/base/error.h\"")
                .isEmpty());
  }
};

QTEST_APPLESS_MAIN(LayeringTest)
#include "layering_test.moc"
