#include "ui/common/progress_strip.h"

#include <QProgressBar>
#include <atomic>
#include <memory>

#include "ui/common/widgets.h"

namespace credence::ui {

ProgressStrip::ProgressStrip(const char* name) : activity_(makeLabel({}, "muted")), bar_(new QProgressBar) {
  setObjectName(name);
  bar_->setRange(0, 1000);
  bar_->setTextVisible(false);
  QPushButton* cancel = makeButton(tr("Cancel"), {}, "cancel");
  QHBoxLayout* row = makeRow(this);
  row->addWidget(activity_);
  row->addWidget(bar_, 1);
  row->addWidget(cancel);
  hide();

  timer_.setInterval(150);
  connect(&timer_, &QTimer::timeout, this, [this] {
    // Until the work reports, the bar only shows that it goes on.
    bar_->setMaximum(permille_() < 0 ? 0 : 1000);
    bar_->setValue(std::max(0, permille_()));
    show();
  });
  connect(cancel, &QPushButton::clicked, this, [this] {
    end();
    emit cancelled();
  });
}

ProgressStrip::Report ProgressStrip::begin(const QString& activity) {
  const auto permille = std::make_shared<std::atomic<int>>(-1);
  permille_ = [permille] { return permille->load(); };
  activity_->setText(activity);
  timer_.start();
  return [permille](std::size_t done, std::size_t total) {
    *permille = total > 0 ? static_cast<int>(1000 * done / total) : 0;
  };
}

void ProgressStrip::end() {
  timer_.stop();
  hide();
}

}  // namespace credence::ui
