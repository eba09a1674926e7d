// Choosing a device on each page, and going on when it fails.

#include <QSpinBox>
#include <QTest>
#include <cmath>

#include "core/formats/convert/conversion.h"
#include "tests/support/opencl.h"
#include "tests/ui/support/desktop.h"
#include "ui/common/device_box.h"
#include "ui/common/text.h"

using namespace credence;

namespace {

const QByteArray systemPath = qgetenv("PATH");

/// PoCL looks for the system's linker.
struct Desktop : testing::Desktop {
  Desktop() { qputenv("PATH", CREDENCE_BIN_DIR ":" + systemPath); }
};

QString pocl() {
  return ui::fromUtf8(testing::poclDevice());
}

void openModel(Desktop& desktop) {
  QStringList x;
  QStringList y;
  for (int row = 0; row < 1000; ++row) {
    x << QString::number(std::sin(row));
    y << QString::number(row % 3 % 2);
  }
  desktop.write("m.json", QString("{\"x\": [%1], \"y\": [%2]}").arg(x.join(','), y.join(',')).toUtf8());
  desktop.start({desktop.write("m.stan",
                               "data { vector[1000] x; array[1000] int y; } parameters { real a; real b; }\n"
                               "model { y ~ bernoulli_logit(a + b * x); }")});
  desktop.fill("seed", "1");
  desktop.get<QSpinBox>("warmup").setValue(100);
}

run::RunInfo firstRun(const Desktop& desktop) {
  return run::readRun(ui::toPath(desktop.path("runs/m-1")));
}

/// The box's last row, once it has looked for devices.
QString lastOffer(ui::DeviceBox& box) {
  box.showPopup();
  const auto last = [&box] { return box.itemText(box.count() - 1); };
  static_cast<void>(QTest::qWaitFor([&] { return !last().startsWith("Looking"); }, testing::patienceMs));
  box.hidePopup();
  return last();
}

}  // namespace

class DevicesTest : public QObject {
  Q_OBJECT

private slots:
  void initTestCase() { REQUIRE_OPENCL(); }

  void theListSurvivesABadDriver() {
    const Desktop desktop;
    for (const auto& [mode, ending] : {std::pair("", "(Portable Computing Language)"),
                                       {"float64", "no float64"},
                                       {"crash", "could not be listed"}}) {
      const testing::OpenClFault fault(mode);
      ui::DeviceBox box;
      QCOMPARE(box.count(), 2);
      const QString offer = lastOffer(box);
      QVERIFY2(offer.endsWith(ending), qPrintable(offer));
      QCOMPARE(box.choice(), "auto");
    }
    ui::DeviceBox box;
    box.setChoice("opencl:99");
    QCOMPARE(lastOffer(box), "opencl:99, not found");
    QCOMPARE(box.choice(), "opencl:99");
  }

  void aRunThatCannotStartOffersTheCpu() {
    Desktop desktop;
    openModel(desktop);
    desktop.get<ui::DeviceBox>().setChoice("opencl:99");
    desktop.click("run");
    EVENTUALLY(desktop.text("runBanner").contains("there is no device opencl:99"));
    desktop.click("Use the CPU");
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws");
    desktop.start({desktop.path("m.stan")});
    QCOMPARE(desktop.get<ui::DeviceBox>().choice(), "opencl:99");
  }

  void aLostDeviceOffersTheCpu() {
    const testing::OpenClFault fault("lost 500");
    Desktop desktop;
    openModel(desktop);
    desktop.get<ui::DeviceBox>().setChoice(pocl());
    desktop.click("run");
    EVENTUALLY(desktop.text("errors").contains("stopped working") && desktop.shows("resumeOnCpu"));
    QVERIFY(desktop.text("status").contains(pocl()));
    desktop.click("resumeOnCpu");
    EVENTUALLY(desktop.text("size") == "4 chains × 1,000 draws" &&
               firstRun(desktop).status == run::Status::Finished);
    QCOMPARE(firstRun(desktop).devices.size(), 2U);
  }

  void aConversionOffersTheCpu() {
    Desktop desktop;
    formats::convertArrays(
        {ui::toPath(desktop.write("t.csv", "a,b\n1,2\n3,5\n")), ui::toPath(desktop.path("t.npy"))});
    desktop.start({desktop.path("t.npy")});
    EVENTUALLY(desktop.get<QWidget>("convert").isEnabled());
    desktop.get<QComboBox>("normalize").setCurrentIndex(1);
    desktop.get<ui::DeviceBox>().setChoice(pocl());
    desktop.click("convert");
    EVENTUALLY(desktop.text("outcome").contains("using " + pocl()));
    const testing::OpenClFault fault("lost 1");
    desktop.fill("destination", "other.zarr");
    desktop.click("convert");
    EVENTUALLY(desktop.text("outcome").contains("stopped working"));
    desktop.click("Use the CPU");
    EVENTUALLY(desktop.text("outcome").endsWith("other.zarr"));
  }
};

QTEST_MAIN(DevicesTest)
#include "devices_test.moc"
