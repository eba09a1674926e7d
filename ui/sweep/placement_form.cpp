#include "ui/sweep/placement_form.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>
#include <QProcess>

#include "ui/common/file_memory.h"
#include "ui/common/widgets.h"

namespace credence::ui {

PlacementForm::PlacementForm(const QString& spec) : executor_(makeComboBox()) {
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(0, 0, 0, 0);
  grid->setHorizontalSpacing(gap);
  grid->setVerticalSpacing(gap / 2);
  grid->setColumnMinimumWidth(0, fontMetrics().horizontalAdvance(tr("Random values")));
  grid->setColumnStretch(1, 1);
  executor_->setObjectName("executor");
  executor_->setAccessibleName(tr("Where"));
  executor_->addItems({tr("On this machine"), tr("On a Slurm cluster")});
  grid->addWidget(makeLabel(tr("Where")), 0, 0);
  grid->addWidget(executor_, 0, 1);
  const std::array<std::array<QString, 3>, 5> options{
      {{"partition", tr("Partition"), tr("The cluster's default")},
       {"time", tr("Job time"), tr("Minutes, or HH:MM:SS")},
       {"memory", tr("Job memory"), tr("As in 500M or 4G")},
       {"cpus", tr("Job CPUs"), "1"},
       {"sbatch", tr("Other options"), "--account=lab"}}};
  for (const auto& [name, title, placeholder] : options) {
    auto* field = slurmFields_.emplace_back(new QLineEdit(FileMemory(spec).value(name).toString()));
    field->setObjectName(name);
    field->setAccessibleName(title);
    field->setPlaceholderText(placeholder);
    QLabel* label = makeLabel(title);
    grid->addWidget(label, grid->rowCount(), 0);
    grid->addWidget(field, grid->rowCount() - 1, 1);
    connect(field, &QLineEdit::textEdited, this,
            [spec, field](const QString& text) { FileMemory(spec).setValue(field->objectName(), text); });
    for (QWidget* widget : std::array<QWidget*, 2>{label, field}) {
      widget->setHidden(!FileMemory(spec).value("onSlurm").toBool());
      connect(executor_, &QComboBox::activated, widget,
              [widget](int index) { widget->setVisible(index == 1); });
    }
  }
  executor_->setCurrentIndex(FileMemory(spec).value("onSlurm").toBool() ? 1 : 0);
  connect(executor_, &QComboBox::activated, this, [this, spec](int index) {
    FileMemory(spec).setValue("onSlurm", index == 1);
    emit kindChanged();
  });
}

sweep::Placement::Kind PlacementForm::kind() const {
  return static_cast<sweep::Placement::Kind>(executor_->currentIndex());
}

QStringList PlacementForm::options() const {
  if (executor_->currentIndex() == 0) return {};
  QStringList options{"--executor=slurm"};
  for (const QLineEdit* field : slurmFields_) {
    const QString text = field->text().trimmed();
    for (const QString& value :
         field == slurmFields_.back() ? QProcess::splitCommand(text) : QStringList(text)) {
      if (!value.isEmpty()) options << "--" + field->objectName() + "=" + value;
    }
  }
  return options;
}

}  // namespace credence::ui
