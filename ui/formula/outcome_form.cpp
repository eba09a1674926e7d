#include "ui/formula/outcome_form.h"

#include <QComboBox>
#include <QFormLayout>

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/formula/table_facts.h"

namespace credence::ui {

OutcomeForm::OutcomeForm()
    : form_(new QFormLayout(this)),
      outcome_(makeComboBox()),
      family_(makeComboBox()),
      reason_(makeParagraph({})),
      link_(makeComboBox()),
      trials_(makeComboBox()) {
  form_->setContentsMargins({});
  for (const auto& [box, name, title] : {std::tuple(outcome_, "outcome", tr("Outcome")),
                                         {family_, "family", tr("Family")},
                                         {link_, "link", tr("Link")},
                                         {trials_, "trials", tr("Out of")}}) {
    box->setObjectName(name);
    box->setAccessibleName(title);
    box->setPlaceholderText(tr("Choose…"));
    box->setMaxVisibleItems(20);
    form_->addRow(makeLabel(title, "section"), box);
  }
  reason_->setObjectName("familyReason");
  form_->addRow(reason_);
  form_->setRowVisible(link_, false);
  form_->setRowVisible(trials_, false);
  for (const formula::Family& family : formula::families()) {
    family_->addItem(fromUtf8(family.name));
    family_->setItemData(family_->count() - 1, plainToolTip(fromUtf8(family.description)), Qt::ToolTipRole);
  }
  const auto editBy = [this](QComboBox* box, std::string (*change)(std::string_view, const std::string&)) {
    connect(box, &QComboBox::textActivated, this, [this, change](const QString& column) {
      emit edited(
          [change, name = column.toStdString()](std::string_view text) { return change(text, name); });
    });
  };
  editBy(outcome_, formula::withOutcome);
  editBy(trials_, formula::withTrials);
  connect(family_, &QComboBox::textActivated, this,
          [this](const QString& name) { emit familyChosen(name.toStdString(), {}); });
  connect(link_, &QComboBox::activated, this, [this](int index) {
    emit familyChosen(family_->currentText().toStdString(),
                      index == 0 ? "" : link_->currentText().toStdString());
  });
}

void OutcomeForm::setTable(const TableFacts& table) {
  outcome_->clear();
  trials_->clear();
  for (const TableFacts::Column& column : table.columns) {
    outcome_->addItem(fromUtf8(column.name));
    if (column.isWhole) trials_->addItem(fromUtf8(column.name));
  }
}

void OutcomeForm::present(const TableFacts& table, const formula::Picks& picks,
                          const formula::Request& request) {
  const auto select = [](QComboBox* box, const std::string& text) {
    box->setCurrentIndex(box->findText(fromUtf8(text)));
  };
  select(outcome_, picks.outcome);
  select(trials_, picks.trials);
  select(family_, request.formulas.empty() ? "" : request.family);
  family_->setEnabled(!request.formulas.empty());
  const formula::Family* family = request.formulas.empty() ? nullptr : formula::findFamily(request.family);
  form_->setRowVisible(link_, family != nullptr && family->links.size() > 1);
  form_->setRowVisible(trials_, family != nullptr && family->support == formula::Support::Successes);
  if (family == nullptr) return reason_->setText(tr("The outcome is the column that you want to explain."));
  link_->clear();
  for (const std::string_view link : family->links) link_->addItem(fromUtf8(link));
  link_->setCurrentIndex(std::max(0, link_->findText(fromUtf8(request.link))));
  const TableFacts::Column* outcome = table.find(picks.outcome);
  const bool isSuggested = outcome != nullptr && outcome->family.family == request.family;
  reason_->setText(isSuggested ? tr("Suggested for %1.").arg(fromUtf8(outcome->family.reason))
                               : fromUtf8(family->description));
}

}  // namespace credence::ui
