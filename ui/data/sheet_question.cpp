#include "ui/data/sheet_question.h"

#include <QInputDialog>

#include "core/run/binding/data_file.h"
#include "ui/common/banner.h"
#include "ui/common/one_job.h"
#include "ui/common/text.h"

namespace credence::ui {

void askWhichSheet(Banner& banner, std::span<const std::string> sheets,
                   const std::function<void(const QString&)>& chosen) {
  constexpr int mostButtons = 4;
  QStringList names;
  for (const std::string& sheet : sheets) names << fromUtf8(sheet);
  banner.present(Tone::Note, QObject::tr("Which table do you want?"));
  for (const QString& name : names.mid(0, mostButtons))
    banner.addButton(plainCaption(name), [chosen, name] { chosen(name); });
  if (names.size() <= mostButtons) return;
  banner.addButton(QObject::tr("Another…"), [&banner, names, chosen] {
    bool isChosen = false;
    const QString name = QInputDialog::getItem(&banner, QObject::tr("Choose a Sheet"), QObject::tr("Sheet"),
                                               names, mostButtons, false, &isChosen);
    if (isChosen) chosen(name);
  });
}

void settleSheet(Banner& banner, const QString& path, const std::function<void(const run::BoundFile&)>& use) {
  const std::filesystem::path file = toPath(path);
  if (!formats::mayHoldSheets(file)) return use({file});
  auto* job = new OneJob(&banner);
  job->start(
      [file](const std::stop_token& stop) {
        try {
          run::openDataFile({file}, {.stop = stop});
          return std::vector<std::string>();
        } catch (const formats::SheetNeeded& question) {
          return question.sheets;
        }
      },
      [job, &banner, file, use](const std::vector<std::string>& sheets) {
        job->deleteLater();
        if (sheets.empty()) return use({file});
        askWhichSheet(banner, sheets, [file, use](const QString& sheet) {
          use({file, {.sheet = sheet.toStdString()}});
        });
      },
      [&banner](const QString& message) { banner.present(Tone::Error, message); });
}

}  // namespace credence::ui
