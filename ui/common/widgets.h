#pragma once

// Small widgets in the window's style. A role names a look in resources/theme/style.qss.

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

class QAbstractItemModel;
class QComboBox;
class QLineEdit;
class QScrollArea;
class QSplitter;
class QTableView;
class QToolButton;

namespace credence::ui {

inline constexpr int gap = 8;
inline constexpr int margin = 16;
inline constexpr int iconSide = 16;

/// One line of plain text that shortens to fit.
class ElidedLabel : public QLabel {
public:
  explicit ElidedLabel(const QString& text = {}, const char* role = "");
  [[nodiscard]] QSize minimumSizeHint() const override;

protected:
  void paintEvent(QPaintEvent* event) override;
};

/// Every label is made here or as an ElidedLabel, so that none takes a user's text for HTML.
QLabel* makeLabel(const QString& text, const char* role = "");
QLabel* makeParagraph(const QString& text, const char* role = "muted");
void scaleFont(QWidget* widget, double factor);

QPushButton* makeButton(const QString& text, const QString& iconName, const char* name);
QPushButton* makePrimaryButton(const QString& text, const QString& iconName, const char* name);
QToolButton* makeIconButton(const QString& iconName, const QString& description);
QComboBox* makeComboBox();
QLineEdit* makeLineEdit(const char* name, const QString& placeholder);
/// Keeps a field from changing while the panel that it is in is scrolled past it.
void ignoreWheelUntilFocused(QWidget* field);

QFrame* makeFrame(const char* role);
/// Makes `bar` the head of a page, and returns its row for what follows the title.
QHBoxLayout* addPageTitle(QFrame* bar, const QString& title);
QScrollArea* makeScrollArea(QWidget* content);
QSplitter* makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> parts);
/// A read-only table whose rows are selected whole.
QTableView* makeTable(QAbstractItemModel* model, const char* name);

QVBoxLayout* makeColumn(QWidget* parent, int margins = 0, int spacing = 0);
QHBoxLayout* makeRow(QWidget* parent, int margins = 0, int spacing = gap);

}  // namespace credence::ui
