#pragma once

// Small widgets in the window's style. A role names a look in resources/theme/style.qss.

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <functional>

class QAbstractItemModel;
class QComboBox;
class QLineEdit;
class QProgressBar;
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

/// Plain text, so that a user's words are never read as HTML.
QLabel* makeLabel(const QString& text, const char* role = "");
QLabel* makeParagraph(const QString& text, const char* role = "muted");
void scaleFont(QWidget* widget, double factor);

QPushButton* makeButton(const QString& text, const QString& iconName, const char* name);
QPushButton* makePrimaryButton(const QString& text, const QString& iconName, const char* name);
QToolButton* makeIconButton(const QString& iconName, const QString& description);
QComboBox* makeComboBox();
void styleComboBox(QComboBox* box);
QLineEdit* makeLineEdit(const char* name, const QString& placeholder);
/// Keeps a field from changing while the panel that it is in is scrolled past it.
void ignoreWheelUntilFocused(QWidget* field);

QProgressBar* makeProgressBar();
void showProgress(QProgressBar* bar, double fraction);

QFrame* makeFrame(const char* role);
/// Makes `bar` the head of a page, and returns its row for what follows the title.
QHBoxLayout* addPageTitle(QFrame* bar, const QString& title);
QScrollArea* makeScrollArea(QWidget* content);
QSplitter* makeSplitter(Qt::Orientation orientation, std::initializer_list<QWidget*> parts);
/// A read-only table whose rows are selected whole.
QTableView* makeTable(QAbstractItemModel* model, const char* name);
/// Lets the keyboard do what a click on a heading does, through a menu of the columns.
void offerSorting(QTableView* table, const std::function<void(int column)>& sortBy);

QVBoxLayout* makeColumn(QWidget* parent, int margins = 0, int spacing = 0);
QHBoxLayout* makeRow(QWidget* parent, int margins = 0, int spacing = gap);

}  // namespace credence::ui
