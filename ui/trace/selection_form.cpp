#include "ui/trace/selection_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QSpinBox>
#include <algorithm>
#include <limits>

#include "core/trace/prior.h"
#include "ui/common/drop_down.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/theme/theme.h"

namespace credence::ui {
namespace {

QSpinBox* makeCount(const char* name, int least, const QString& help) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setRange(least, std::numeric_limits<int>::max());
  box->setToolTip(help);
  box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return box;
}

}  // namespace

SelectionForm::SelectionForm()
    : form_(new QFormLayout(this)),
      group_(makeComboBox()),
      chains_(makeButton({}, {}, "chainChoice")),
      burn_(makeCount("burn", 0, tr("Draws to drop from the start of each chain, counted after warm-up"))),
      thin_(makeCount("thinning", 1, tr("Keep one draw in this many"))),
      kind_(makeComboBox()),
      level_(new QDoubleSpinBox) {
  setProperty("role", "footer");
  group_->setObjectName("group");
  group_->addItem(fromUtf8(trace::posteriorGroup));
  kind_->setObjectName("intervalKind");
  kind_->addItems({tr("Central"), tr("HDI")});
  kind_->setToolTip(
      tr("The central interval leaves equal tails. The highest-density interval is the narrowest."));
  level_->setObjectName("level");
  level_->setDecimals(1);
  level_->setRange(1, 99.9);
  level_->setSuffix("%");
  level_->setValue(90);
  burn_->setSingleStep(50);
  form_->setContentsMargins(gap + 4, gap + 2, gap, gap + 2);
  form_->setVerticalSpacing(gap - 2);
  for (const auto& [title, field] :
       std::initializer_list<std::pair<QString, QWidget*>>{{tr("Group"), group_},
                                                           {tr("Chains"), chains_},
                                                           {tr("Burn-in"), burn_},
                                                           {tr("Thinning"), thin_},
                                                           {tr("Interval"), kind_},
                                                           {tr("Level"), level_}}) {
    form_->addRow(title, field);
    field->setAccessibleName(title);
  }
  form_->setRowVisible(group_, false);
  useChains({});

  connect(group_, &QComboBox::currentIndexChanged, this, [this] { useChains({}); });
  connect(chains_, &QPushButton::clicked, this, &SelectionForm::showChains);
  connect(burn_, &QSpinBox::valueChanged, this, &SelectionForm::changed);
  connect(thin_, &QSpinBox::valueChanged, this, &SelectionForm::changed);
  connect(kind_, &QComboBox::currentIndexChanged, this, &SelectionForm::changed);
  connect(level_, &QDoubleSpinBox::valueChanged, this, &SelectionForm::changed);
}

void SelectionForm::setTrace(const trace::Trace& trace) {
  group_->setItemText(0, trace::isPrior(trace) ? "prior" : fromUtf8(trace::posteriorGroup));
  for (const trace::Group& group : trace.groups) {
    const bool isShowable = group.hasDraws && !group.variables.empty() && group.name != trace::posteriorGroup;
    if (isShowable && group_->findText(fromUtf8(group.name)) < 0) group_->addItem(fromUtf8(group.name));
  }
  form_->setRowVisible(group_, group_->count() > 1);
  const trace::Group* group = trace.find(choice().group);
  std::vector<std::int64_t> ids = trace.chainIds;
  if (group != nullptr) ids.resize(std::min(ids.size(), group->lengths.size()));
  if (std::exchange(chainIds_, ids) != ids && !chosen_.empty()) useChains({});
}

void SelectionForm::setBurn(std::size_t draws) {
  burn_->setValue(static_cast<int>(draws));
}

DrawChoice SelectionForm::choice() const {
  return {
      .group = group_->currentIndex() == 0 ? std::string(trace::posteriorGroup)
                                           : group_->currentText().toStdString(),
      .selection = {static_cast<std::size_t>(burn_->value()), static_cast<std::size_t>(thin_->value()),
                    chosen_},
      .interval = {static_cast<stats::IntervalChoice::Kind>(kind_->currentIndex()), level_->value() / 100}};
}

void SelectionForm::setChoice(const trace::DrawRequest& draws, stats::IntervalChoice interval) {
  std::vector<std::size_t> chains;
  for (std::size_t chain = 0; chain < chainIds_.size(); ++chain) {
    if (std::ranges::count(draws.chainIds, static_cast<std::uint64_t>(chainIds_[chain])) > 0)
      chains.push_back(chain);
  }
  {
    const QSignalBlocker quiet(this);
    group_->setCurrentIndex(0);
    setBurn(draws.burn);
    thin_->setValue(static_cast<int>(draws.thin));
    kind_->setCurrentIndex(static_cast<int>(interval.kind));
    level_->setValue(100 * interval.level);
  }
  useChains(std::move(chains));
}

trace::DrawRequest SelectionForm::request() const {
  trace::DrawRequest draws{choice().selection.burn, choice().selection.thin};
  for (const std::size_t chain : chosen_)
    draws.chainIds.push_back(static_cast<std::uint64_t>(chainIds_.at(chain)));
  return draws;
}

void SelectionForm::showChains() {
  QMenu* menu = makeDropDown(chains_);
  menu->addAction(tr("All chains"), this, [this] { useChains({}); });
  QMenu* only = menu->addMenu(tr("Only"));
  menu->addSeparator();
  const auto isUsed = [this](std::size_t chain) {
    return chosen_.empty() || std::ranges::count(chosen_, chain) > 0;
  };
  for (std::size_t chain = 0; chain < chainIds_.size(); ++chain) {
    const QString name = tr("Chain %1").arg(chainIds_[chain]);
    QAction* action = menu->addAction(name, this, [this, chain, isUsed] {
      std::vector<std::size_t> toggled;
      for (std::size_t other = 0; other < chainIds_.size(); ++other) {
        if (isUsed(other) != (other == chain)) toggled.push_back(other);
      }
      useChains(toggled);
    });
    action->setCheckable(true);
    action->setChecked(isUsed(chain));
    QPixmap swatch(10, 10);
    swatch.fill(theme().chain(chain));
    only->addAction(swatch, name, this, [this, chain] { useChains({chain}); });
  }
}

void SelectionForm::useChains(std::vector<std::size_t> chains) {
  chosen_ = chains.size() == chainIds_.size() ? std::vector<std::size_t>() : std::move(chains);
  QStringList ids;
  for (const std::size_t chain : chosen_) ids << QString::number(chainIds_.at(chain));
  const QString some = ids.size() > 3 ? tr("%1 of %2").arg(ids.size()).arg(chainIds_.size()) : ids.join(", ");
  chains_->setText(ids.isEmpty() ? tr("All") : some);
  emit changed();
}

}  // namespace credence::ui
