#include "ui/sweep/prior_menu.h"

#include <QMenu>
#include <QToolTip>
#include <nlohmann/json.hpp>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/formula/picks.h"
#include "core/lang/ast.h"
#include "core/lang/compile.h"
#include "ui/common/text.h"
#include "ui/editor/code_editor.h"
#include "ui/model/include_paths.h"
#include "ui/sweep/sweep_page.h"

namespace credence::ui {
namespace {

using Offers = std::vector<std::pair<QString, sweep::SpaceRow>>;

Offers offersAt(const QString& file, const QString& code, int position) {
  const auto program =
      lang::analyse({toPath(file).string(), code.toStdString(), includePathsOf(file)}).program;
  if (!program) return {};
  // The program's text has what it includes written into it.
  const auto inEditor = static_cast<std::uint32_t>(code.left(position).toUtf8().size());
  std::uint32_t offset = inEditor;
  for (const lang::Source::Piece& piece : program->source.pieces) {
    if (!piece.directive && piece.beginInFile <= inEditor)
      offset = piece.begin + inEditor - piece.beginInFile;
  }
  const auto holds = [offset](lang::Span span) { return span.begin <= offset && offset <= span.end; };
  Offers offers;
  for (const sweep::PriorStatement& prior : sweep::priorsOf(*program)) {
    if (!holds(prior.statement)) continue;
    const std::vector<sweep::SpaceRow> rows = rowsFor(prior);
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const sweep::PriorStatement::Number& number = prior.uses[0].numbers[i - 1];
      if (holds(number.span))
        offers.emplace_back(QObject::tr("Sweep This %1").arg(fromUtf8(formatExact(number.value))), rows[i]);
    }
    offers.emplace_back(QObject::tr("Sweep the Prior of %1").arg(fromUtf8(prior.name)), rows[0]);
  }
  return offers;
}

/// The formulas as they are, and then without each predictor or group of the outcome's in turn.
Offers offersFor(std::vector<std::string> formulas) {
  const std::optional<formula::Picks> picks = formulas.empty() ? std::nullopt : formula::picksOf(formulas[0]);
  if (!picks) return {};
  const std::string whole = formulas[0];
  sweep::Json values = sweep::Json::array();
  const auto add = [&](const std::string& first) {
    formulas[0] = first;
    const sweep::Json value = formulas.size() == 1 ? sweep::Json(first) : sweep::Json(formulas);
    if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
  };
  add(whole);
  for (const std::string& column : picks->predictors) add(formula::withTerm(whole, {column}, false));
  for (const auto& [group, slopes] : picks->groups) add(formula::withGroup(whole, group, false));
  return {{QObject::tr("Sweep the Formula"), {"formula", "grid_search", sweep::typedList(values)}}};
}

void offerSweeps(Page& page, QPlainTextEdit& editor, std::function<Offers(int position)> offers,
                 std::function<bool()> save) {
  editor.setContextMenuPolicy(Qt::CustomContextMenu);
  QObject::connect(&editor, &QWidget::customContextMenuRequested, &page,
                   [&page, &editor, offers = std::move(offers), save = std::move(save)](QPoint point) {
                     QMenu* menu = editor.createStandardContextMenu(point);
                     menu->setAttribute(Qt::WA_DeleteOnClose);
                     const QPoint onScreen = editor.viewport()->mapToGlobal(point);
                     QAction* first = menu->actions().value(0);
                     for (const auto& [words, offered] : offers(editor.cursorForPosition(point).position())) {
                       auto* action = new QAction(plainCaption(words), menu);
                       QObject::connect(
                           action, &QAction::triggered, &page, [&page, save, onScreen, row = offered] {
                             try {
                               if (save()) emit page.openRequested(createSpec(page.path(), {}, {row}));
                             } catch (const Error& error) {
                               QToolTip::showText(onScreen, plainToolTip(fromUtf8(error.what())));
                             }
                           });
                       menu->insertAction(first, action);
                     }
                     menu->insertSeparator(first);
                     menu->popup(onScreen);
                   });
}

}  // namespace

std::string valuesAround(double value) {
  return join(value == 0 ? std::array{-1.0, 0.0, 1.0} : std::array{value / 2, value, value * 2}, ", ",
              formatExact);
}

std::vector<sweep::SpaceRow> rowsFor(const sweep::PriorStatement& prior) {
  const std::string name = "priors/" + prior.name;
  sweep::Json others = sweep::Json::array({prior.text});
  if (prior.text.starts_with("normal(") || prior.text == "std_normal()") {
    const std::string rest =
        prior.text.starts_with("normal(") ? prior.text.substr(prior.text.find('(') + 1) : "0, 1)";
    others.insert(others.end(), {"student_t(3, " + rest, "cauchy(" + rest});
  }
  std::vector<sweep::SpaceRow> rows{{name, "grid_search", sweep::typedList(others)}};
  for (const sweep::PriorStatement::Number& number : prior.uses[0].numbers)
    rows.push_back(
        {sweep::joinPath(name, std::to_string(rows.size())), "grid_search", valuesAround(number.value)});
  return rows;
}

void offerPriorSweeps(Page& page, CodeEditor& editor, std::function<bool()> save) {
  const auto offers = [&page, &editor](int position) {
    return offersAt(page.path(), editor.code(), position);
  };
  offerSweeps(page, editor, offers, std::move(save));
}

void offerFormulaSweep(Page& page, QPlainTextEdit& editor, std::function<std::vector<std::string>()> formulas,
                       std::function<bool()> save) {
  offerSweeps(
      page, editor, [formulas = std::move(formulas)](int) { return offersFor(formulas()); }, std::move(save));
}

}  // namespace credence::ui
