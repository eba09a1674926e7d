#include "ui/data/data_page.h"

#include <QHeaderView>
#include <QLocale>
#include <QStandardItemModel>
#include <QTableView>

#include "core/run/inputs.h"
#include "ui/common/banner.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

namespace credence::ui {
namespace {

constexpr std::size_t mostValues = 60;

QList<QStringList> describeFile(const std::filesystem::path& path) {
  QList<QStringList> rows;
  for (const auto& [name, variable] : run::loadData({&path, 1})) {
    if (!variable.problem.empty()) {
      rows << QStringList{fromUtf8(name), {}, fromUtf8(variable.problem)};
      continue;
    }
    QStringList values;
    for (std::size_t i = 0; i < std::min(mostValues, variable.values.size()); ++i) {
      values << QLocale().toString(variable.values[i], 'g', 12);
    }
    if (variable.values.size() > mostValues) values << "…";
    rows << QStringList{fromUtf8(name),
                        variable.shape.empty() ? QObject::tr("scalar") : formatShape(variable.shape),
                        values.join("    ")};
  }
  return rows;
}

}  // namespace

DataPage::DataPage(const QString& path)
    : Page(path), banner_(new Banner("errors")), rows_(new QStandardItemModel(this)) {
  rows_->setHorizontalHeaderLabels({tr("Variable"), tr("Shape"), tr("Values")});
  QTableView* table = makeTable(rows_, "variables");
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->horizontalHeader()->setDefaultSectionSize(160);
  table->horizontalHeader()->setStretchLastSection(true);
  auto* bar = new QFrame;
  addPageTitle(bar, title())->addStretch(1);
  QVBoxLayout* body = makeColumn(nullptr, margin);
  body->addWidget(table);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(bar);
  column->addWidget(banner_);
  column->addLayout(body, 1);
}

void DataPage::showEvent(QShowEvent* /*event*/) {
  reader_.start(
      [file = toPath(path())](const std::stop_token& /*stop*/) { return describeFile(file); },
      [this](const QList<QStringList>& rows) {
        banner_->hide();
        rows_->setRowCount(0);
        for (const QStringList& row : rows) {
          rows_->appendRow({new QStandardItem(row[0]), new QStandardItem(row[1]), new QStandardItem(row[2])});
        }
      },
      [this](const QString& message) {
        rows_->setRowCount(0);
        banner_->present(Tone::Error, tr("This data cannot be read."), message);
      });
}

}  // namespace credence::ui
