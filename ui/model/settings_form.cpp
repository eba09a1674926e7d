#include "ui/model/settings_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QMetaProperty>
#include <QSpinBox>
#include <QToolButton>

#include "core/base/error.h"
#include "ui/common/device_box.h"
#include "ui/common/file_memory.h"
#include "ui/common/widgets.h"
#include "ui/model/file_choice.h"
#include "ui/model/include_paths.h"
#include "ui/theme/icons.h"

namespace credence::ui {
namespace {

const run::Settings defaults;

QSpinBox* makeCount(int least, std::size_t most, std::size_t value, int step = 1) {
  auto* box = new QSpinBox;
  box->setRange(least, static_cast<int>(most));
  box->setValue(static_cast<int>(value));
  box->setSingleStep(step);
  ignoreWheelUntilFocused(box);
  return box;
}

QFormLayout* makeForm(QWidget* parent) {
  auto* form = new QFormLayout(parent);
  form->setContentsMargins({});
  form->setVerticalSpacing(6);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  return form;
}

QVariant valueOf(const QWidget* field) {
  return field->metaObject()->userProperty().read(field);
}

std::size_t countOf(const QSpinBox* box) {
  return static_cast<std::size_t>(box->value());
}

std::vector<std::string> namesIn(const QLineEdit* edit) {
  std::vector<std::string> names;
  for (const QString& name : edit->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
    names.push_back(name.toStdString());
  return names;
}

std::uint64_t parseSeed(const QString& text) {
  if (text.isEmpty()) return run::freshSeed();
  bool valid = false;
  const std::uint64_t seed = text.toULongLong(&valid);
  if (!valid) throw Error("The seed must be a whole number, 0 or more, not \"" + text.toStdString() + "\".");
  return seed;
}

/// Empty for no text. Either mark is the decimal one, so a whole number may have neither.
std::optional<double> numberIn(const QLineEdit* edit, const std::string& name, bool isWhole = false) {
  const QString text = edit->text().trimmed();
  if (text.isEmpty()) return {};
  bool valid = false;
  const double number = isWhole ? text.toUInt(&valid) : QString(text).replace(',', '.').toDouble(&valid);
  if (valid) return number;
  throw Error("The " + name + " must be a number" + (isWhole ? " in digits alone" : "") + ", not \"" +
              text.toStdString() + "\".");
}

}  // namespace

SettingsForm::SettingsForm(QString program) : program_(std::move(program)), more_(new QToolButton) {
  QToolButton* more = more_;
  more->setObjectName("moreSettings");
  more->setProperty("role", "disclosure");
  more->setText(tr("More settings"));
  more->setIcon(icon("right"));
  more->setIconSize({12, 12});
  more->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  more->setCheckable(true);

  QVBoxLayout* column = makeColumn(this, 0, 6);
  column->addWidget(makeCommonFields());
  column->addWidget(more);
  QWidget* rare = makeRareFields();
  column->addWidget(rare);
  rare->hide();
  connect(more, &QToolButton::toggled, rare, [more, rare](bool open) {
    more->setIcon(icon(open ? "down" : "right"));
    rare->setVisible(open);
  });

  const FileMemory memory(program_);
  for (const auto& [field, usual] : fields_) {
    field->metaObject()->userProperty().write(field, memory.value(field->objectName(), usual));
    // A setting that has been changed is never out of sight.
    if (rare->isAncestorOf(field) && valueOf(field) != usual) more->setChecked(true);
  }
  connect(method_, &QComboBox::currentIndexChanged, this, &SettingsForm::showFieldsOfMethod);
  showFieldsOfMethod();
}

run::MethodKind SettingsForm::method() const {
  return static_cast<run::MethodKind>(method_->currentIndex());
}

void SettingsForm::showFieldsOfMethod() {
  const auto showIf = [](bool isUsed, std::initializer_list<QWidget*> fields) {
    for (QWidget* field : fields)
      static_cast<QFormLayout*>(field->parentWidget()->layout())->setRowVisible(field, isUsed);
  };
  showIf(method() == run::MethodKind::Nuts,
         {warmup_, reparameterise_, targetAcceptance_, maxDepth_, adaptation_, stepSize_, thin_, keepWarmup_,
          targetEss_, targetMcse_, targetVariables_, mostDraws_});
  showIf(method() != run::MethodKind::Nuts, {starts_});
  showIf(method() != run::MethodKind::Optimize, {chains_, draws_});
  showIf(method() == run::MethodKind::Optimize, {jacobian_});
}

template <class Field>
Field* SettingsForm::add(QFormLayout* form, Field* field, const char* name, const QString& label,
                         const QString& help) {
  QLabel* caption = makeLabel(label);
  caption->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Target acceptance")) + gap);
  caption->setBuddy(field);
  caption->setToolTip(help);
  field->setToolTip(help);
  field->setObjectName(name);
  field->setMinimumWidth(80);
  form->addRow(caption, field);
  fields_.emplace_back(field, valueOf(field));
  return field;
}

QWidget* SettingsForm::makeCommonFields() {
  auto* panel = new QWidget;
  QFormLayout* form = makeForm(panel);
  QComboBox* method = makeComboBox();
  // In the order of run::MethodKind.
  method->addItems({tr("NUTS"), tr("Laplace approximation"), tr("Pathfinder"), tr("Mode only")});
  method_ = add(form, method, "method", tr("Method"),
                tr("NUTS draws from the posterior. The others are quicker, and only approximate it."));
  starts_ = add(form, makeCount(1, run::limits::chains, defaults.starts), "starts", tr("Starts"),
                tr("Points from which the optimiser sets out. More of them find more modes."));
  jacobian_ = add(form, new QCheckBox, "jacobian", tr("Jacobian"),
                  tr("Find the mode on the unconstrained scale, and not on the declared one."));
  chains_ = add(form, makeCount(1, run::limits::chains, defaults.chains), "chains", tr("Chains"),
                tr("Independent chains. R-hat compares them, so use at least four."));
  warmup_ = add(form, makeCount(0, run::limits::iterations, defaults.sampler.warmup, 100), "warmup",
                tr("Warm-up"), tr("Iterations per chain that tune the sampler and are then set aside."));
  draws_ = add(form, makeCount(1, run::limits::iterations, defaults.draws, 500), "draws", tr("Draws"),
               tr("Draws kept per chain."));
  seed_ = add(form, makeLineEdit("", tr("New each run")), "seed", tr("Seed"),
              tr("The same seed gives the same draws."));
  device_ = add(form, new DeviceBox, "device", tr("Device"),
                tr("Where a likelihood of many rows is computed, in a run and in a profile."));
  priorOnly_ = add(form, new QCheckBox, "priorOnly", tr("Prior only"),
                   tr("Leave the likelihood out, to see what the priors alone imply."));
  return panel;
}

QWidget* SettingsForm::makeRareFields() {
  auto* acceptance = new QDoubleSpinBox;
  acceptance->setDecimals(3);
  acceptance->setRange(0.001, 0.999);
  acceptance->setSingleStep(0.05);
  acceptance->setValue(defaults.sampler.targetAcceptance);
  ignoreWheelUntilFocused(acceptance);

  QComboBox* adaptation = makeComboBox();
  adaptation->addItem(tr("Automatic"), static_cast<int>(infer::AdaptationKind::Auto));
  adaptation->addItem(tr("Fisher, diagonal"), static_cast<int>(infer::AdaptationKind::Fisher));
  adaptation->addItem(tr("Fisher, low rank"), static_cast<int>(infer::AdaptationKind::LowRank));
  adaptation->addItem(tr("Fisher, dense"), static_cast<int>(infer::AdaptationKind::Dense));
  adaptation->addItem(tr("Stan"), static_cast<int>(infer::AdaptationKind::Stan));
  adaptation->addItem(tr("None"), static_cast<int>(infer::AdaptationKind::None));
  adaptation->setCurrentIndex(adaptation->findData(static_cast<int>(defaults.sampler.adaptation)));

  auto* panel = new QWidget;
  QFormLayout* form = makeForm(panel);
  addGoalFields(form);
  targetAcceptance_ = add(form, acceptance, "targetAcceptance", tr("Target acceptance"),
                          tr("Higher values take smaller steps: slower, with fewer divergences."));
  maxDepth_ = add(form, makeCount(1, run::limits::depth, static_cast<std::size_t>(defaults.sampler.maxDepth)),
                  "maxDepth", tr("Maximum depth"), tr("An iteration takes at most 2 to this power steps."));
  adaptation_ = add(form, adaptation, "adaptation", tr("Adaptation"),
                    tr("Fisher scales parameters by their draws and gradients, Stan by their draws alone."));
  auto* reparameterise = new QCheckBox;
  reparameterise->setChecked(defaults.sampler.reparameterise);
  reparameterise_ = add(form, reparameterise, "reparameterise", tr("Reparameterise"),
                        tr("Learn how far to centre each hierarchical parameter. The draws mean the same."));
  stepSize_ = add(form, makeLineEdit("", tr("Automatic")), "stepSize", tr("First step size"),
                  tr("Where tuning starts, or the step size throughout if there is no adaptation."));
  thin_ = add(form, makeCount(1, run::limits::iterations, defaults.thin), "thin", tr("Thinning"),
              tr("Keep one iteration in this many."));
  initialValues_ =
      add(form, new FileChoice(QFileInfo(program_).path(), tr("Random"), tr("Initial values")),
          "initialValues", tr("Initial values"), tr("A JSON file with values for some or all parameters."));
  exclude_ = add(form, makeLineEdit("", tr("Nothing")), "exclude", tr("Leave out"),
                 tr("Variables that are not saved, separated by commas."));
  observed_ =
      add(form, makeLineEdit("", tr("Automatic")), "observed", tr("Observed"),
          tr("The data that are observations, separated by commas. By default, those to the left of ~."));
  keepWarmup_ =
      add(form, new QCheckBox, "keepWarmup", tr("Keep warm-up"), tr("Save the warm-up iterations too."));
  includePaths_ = add(form, new IncludePathsEdit(program_), IncludePathsEdit::key, tr("Include paths"),
                      tr("Folders in which #include looks, separated by colons."));
  return panel;
}

void SettingsForm::addGoalFields(QFormLayout* form) {
  targetEss_ = add(form, makeLineEdit("", tr("None")), "targetEss", tr("Target ESS"),
                   tr("Go on drawing until each bulk and tail ESS is at least this."));
  targetMcse_ = add(form, makeLineEdit("", tr("None")), "targetMcse", tr("Target MCSE"),
                    tr("Go on drawing until the Monte Carlo error of each mean is at most this."));
  targetVariables_ = add(form, makeLineEdit("", tr("Everything")), "targetVariables", tr("Target is for"),
                         tr("The variables that must meet the target, separated by commas."));
  mostDraws_ = add(form, makeCount(1, run::limits::iterations, defaults.goal.mostDraws, 5000), "mostDraws",
                   tr("Most draws"), tr("A target is given up at this many draws per chain."));
}

RunRequest SettingsForm::request() const {
  run::Settings settings{
      .chains = countOf(chains_),
      .draws = countOf(draws_),
      .thin = countOf(thin_),
      .seed = parseSeed(seed_->text().trimmed()),
      .sampler = {.warmup = countOf(warmup_),
                  .adaptation = static_cast<infer::AdaptationKind>(adaptation_->currentData().toInt()),
                  .targetAcceptance = targetAcceptance_->value(),
                  .maxDepth = maxDepth_->value(),
                  .stepSize = numberIn(stepSize_, "step size"),
                  .reparameterise = reparameterise_->isChecked()},
      .keepWarmup = keepWarmup_->isChecked(),
      .exclude = namesIn(exclude_),
      .observed = namesIn(observed_),
      .priorOnly = priorOnly_->isChecked(),
      .method = method(),
      .starts = countOf(starts_),
      .jacobian = jacobian_->isChecked(),
      .goal = {numberIn(targetEss_, "target ESS", true), numberIn(targetMcse_, "target MCSE"),
               namesIn(targetVariables_), countOf(mostDraws_)},
      .device = device()};
  settings = run::asUsed(settings);
  run::validate(settings);
  return {.program = program_,
          .initialValues = initialValues_->file(),
          .settings = settings,
          .includePaths = includePathsOf(program_)};
}

QString SettingsForm::initialValues() const {
  return initialValues_->file();
}

std::string SettingsForm::device() const {
  return device_->device();
}

void SettingsForm::raise(stats::Remedy remedy, const run::Settings& settings) {
  using stats::Remedy;
  if (remedy == Remedy::HigherAcceptance) targetAcceptance_->setValue(settings.sampler.targetAcceptance);
  if (remedy == Remedy::GreaterDepth) maxDepth_->setValue(settings.sampler.maxDepth);
  if (remedy == Remedy::Reparameterise) reparameterise_->setChecked(true);
  if (remedy == Remedy::MoreDraws) {
    targetEss_->setText(QString::number(settings.goal.ess.value_or(0), 'f', 0));
    targetVariables_->clear();
    targetMcse_->clear();
    mostDraws_->setValue(static_cast<int>(settings.goal.mostDraws));
  }
  if (remedy == Remedy::Nuts) {
    method_->setCurrentIndex(static_cast<int>(settings.method));
  } else {
    more_->setChecked(true);
  }
  remember();
}

void SettingsForm::keepRaised(RunMonitor& monitor, const QString& program, stats::Remedy remedy,
                              const run::Settings& settings) {
  SettingsForm(program).raise(remedy, settings);
  emit monitor.raised(program, remedy, settings);
}

void SettingsForm::remember() const {
  FileMemory memory(program_);
  for (const auto& [field, usual] : fields_) {
    if (valueOf(field) == usual) {
      memory.remove(field->objectName());
    } else {
      memory.setValue(field->objectName(), valueOf(field));
    }
  }
}

}  // namespace credence::ui
