#include "core/analysis/derived_definition.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/text/characters.h"
#include "core/base/text/display.h"
#include "core/ir/apply.h"
#include "core/ir/domain.h"
#include "core/lang/expression_checker.h"
#include "core/lang/expression_parser.h"
#include "core/lang/suggest.h"
#include "core/lang/unsupported.h"
#include "core/lang/walk.h"
#include "core/stanlib/function.h"

namespace credence::analysis {
namespace {

using ir::Kind;
using lang::Expression;
using lang::inQuotes;

bool isOfWord(char c) {
  return isDigit(c) || isLetter(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

/// The text with letters in place of each "label", `name` and word, which may hold dots or Greek or be
/// reserved. Stan's lexer then takes each for one identifier, in its true place.
std::string masked(std::string text) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = std::max(end, begin + 1)) {
    const char first = text[begin];
    end = begin;
    if (first == '"' || first == '`') end = std::max(begin, text.find(first, begin + 1) + 1);
    while (isOfWord(first) && (isOfWord(text[end]) || (text[end] == '.' && isOfWord(text[end + 1])))) ++end;
    if (!isDigit(first)) text.replace(begin, end - begin, end - begin, 'q');
  }
  return text;
}

/// Null unless the call is a comparison. Stan's are false for NaN, which would count a missing draw against a
/// condition. These give no answer then, and also compare containers element by element.
const stanlib::Function* comparisonFor(const lang::Call& call) {
  static const auto comparisons = [] {
    std::map<std::string, stanlib::Function> all;
    for (const char* ending : {"lt", "lte", "gt", "gte", "eq", "neq"}) {
      stanlib::Function function = *stanlib::findFunction(std::string("logical_") + ending);
      function.bodies[2] = [plain = function.bodies[2]](const stanlib::CallContext& context, ir::Values x) {
        ir::Value answer = ir::toReal(plain(context, x));
        if (!answer.isScalar()) return ir::select(equal(x[0], x[0]) * equal(x[1], x[1]), answer, NAN);
        for (const ir::Value& side : x) ir::require(side, ir::anyNumber, "a side of the comparison");
        return answer;
      };
      all.emplace(function.name, function);
    }
    return all;
  }();
  const auto found = comparisons.find(call.name);
  return found == comparisons.end() || call.arguments.size() != 2 ? nullptr : &found->second;
}

void useOwnComparisons(Expression& expression) {
  lang::editChildren(expression, useOwnComparisons);
  auto* call = std::get_if<lang::Call>(&expression.node);
  if (call != nullptr && comparisonFor(*call) != nullptr) call->builtin = comparisonFor(*call);
}

/// Whether it is `<`, `<=`, `>` or `>=`, with no parentheses around it.
bool isBareInequality(const Expression& expression) {
  const auto* call = std::get_if<lang::Call>(&expression.node);
  return call != nullptr && call->symbol.find_first_of("<>") == 0 &&
         call->arguments[0].span.begin == expression.span.begin;
}

ir::Type typeOf(const trace::Variable& variable) {
  const int rank = static_cast<int>(variable.dimensions.size());
  if (variable.isDiscrete()) return {Kind::Int, rank};
  return rank >= 2 ? ir::Type{Kind::Matrix, rank - 2} : ir::Type{rank == 1 ? Kind::Vector : Kind::Real};
}

/// Its methods report a mistake and throw lang::AnalysisAbandoned or lang::SyntaxError.
class Compiler {
public:
  Compiler(Definition& definition, const trace::Group& group, lang::Reporter& reporter)
      : definition_(definition),
        group_(group),
        reporter_(reporter),
        scope_(definition.program.source, reporter),
        functions_(definition.program.functions, reporter),
        checker_(scope_, functions_, reporter),
        labels_(reporter) {}

  void run() {
    Expression expression = parse();
    std::vector<lang::Statement>& block = definition_.program.blocks.back();
    block.push_back({lang::Increment{lang::copyOf(expression)}, expression.span});
    lang::refuseUnsupported(definition_.program, reporter_);
    stopAtErrors();
    bind(expression);
    check(expression);
    if (expression.type.kind == Kind::Tuple)
      reporter_.abandon(expression.span, "this is a tuple; choose one of its members, as with '.1'");
    definition_.span = expression.span;
    definition_.isInteger = expression.type.kind == Kind::Int;
    definition_.result = scope_.find(compute(std::move(expression)))->slot;
    definition_.axes = labels_.ofSlots.at(definition_.result);
    definition_.program.slotCount = scope_.slotCount();
    block.front() = {std::move(steps_), definition_.span};
  }

private:
  void stopAtErrors() const {
    if (reporter_.hasErrors()) throw lang::AnalysisAbandoned();
  }

  void check(Expression& expression) {
    checker_.check(expression);
    stopAtErrors();
  }

  Expression parse() {
    const std::string& text = definition_.program.source.text;
    if (const auto at = static_cast<std::uint32_t>(text.find_first_of("\r\n")); at < text.size())
      reporter_.abandon({at, at}, "a definition must be on one line");
    std::string read = masked(text);
    lang::TokenStream tokens(read, reporter_);
    std::ranges::copy(text, read.begin());

    const std::string& name = definition_.name = tokens.peekText();
    if (tokens.peek().kind != lang::TokenKind::Identifier || name.find_first_of("\"`") != std::string::npos ||
        tokens.peekText(1) != "=")
      tokens.fail(tokens.peek().span, "start with a name and '=', as in 'difference = b[2] - b[1]'");
    if (group_.find(name) != nullptr)
      tokens.fail(tokens.peek().span,
                  "there is already a variable " + inQuotes(name) + "; choose another name");
    lang::checkName(name, tokens.take(), reporter_);
    tokens.take();
    Expression expression = lang::parseExpression(tokens);
    tokens.accept(";");
    if (!tokens.atEnd()) tokens.failExpecting("an operator");
    return expression;
  }

  /// Gives names their variables, and labels their stand-ins.
  void bind(Expression& expression) {
    // Stan would compare the first answer, 0 or 1, with the second bound.
    if (const auto* outer = std::get_if<lang::Call>(&expression.node);
        outer != nullptr && outer->symbol.find_first_of("<>") == 0 && isBareInequality(outer->arguments[0]))
      reporter_.abandon(outer->nameSpan, "comparisons do not chain; write both, as in '0 < x && x < 1'");
    lang::editChildren(expression, [this](Expression& child) { bind(child); });
    if (const auto* variable = std::get_if<lang::Variable>(&expression.node)) {
      const std::string& word = variable->name;
      const bool isQuoted = word.size() > 1 && word.back() == word.front() && !isOfWord(word.front());
      const std::string name = isQuoted ? word.substr(1, word.size() - 2) : word;
      expression = isQuoted && word.front() == '"' ? labels_.standIn(name, expression.span)
                                                   : lookUp(name, expression.span);
    }
    auto* call = std::get_if<lang::Call>(&expression.node);
    if (call == nullptr) return;
    if (call->name.ends_with("_rng"))
      reporter_.abandon(call->nameSpan, "a derived quantity cannot draw random numbers");
    if (comparisonFor(*call) == nullptr) return;
    int rank = 0;
    for (Expression& side : call->arguments) {
      check(side);
      if (side.type.kind == Kind::Tuple) return;
      rank = std::max(rank, side.type.arrayDims + ir::innerRank(side.type.kind));
    }
    if (rank == 0) return;
    // Stan's checker knows no comparison of containers, so it is shown only a variable with the answer.
    const lang::Span span = expression.span;
    expression.type = {Kind::Int, rank};
    expression = {lang::Variable{compute(std::move(expression))}, span};
  }

  /// Adds a step that evaluates a checked expression, and returns the name of its value.
  std::string compute(Expression expression) {
    const lang::Span span = expression.span;
    std::string key = std::to_string(steps_.statements.size());
    const lang::Slot slot = scope_.declare(key, {expression.type, span});
    labels_.ofSlots[slot] = labels_.resolve(expression);
    useOwnComparisons(expression);
    steps_.statements.push_back(
        {lang::Declaration{"", span, nullptr, lang::boxed(std::move(expression)), slot}, span});
    return key;
  }

  Expression use(const trace::Variable& variable, lang::Span span) {
    // In backticks, no name is reserved.
    const std::string key = '`' + variable.name + '`';
    if (scope_.find(key) == nullptr) {
      const lang::Slot slot = scope_.declare(key, {typeOf(variable), span});
      definition_.inputs.push_back({variable, typeOf(variable).kind, slot});
      labels_.ofSlots[slot].assign(variable.dimensions.begin(), variable.dimensions.end());
    }
    return {lang::Variable{key}, span};
  }

  /// A variable, or one element as the summary calls it.
  Expression lookUp(const std::string& name, lang::Span span) {
    if (const trace::Variable* variable = group_.find(name)) return use(*variable, span);
    std::vector<std::string_view> names;
    std::string advice;
    for (const trace::Variable& variable : group_.variables) {
      names.push_back(variable.name);
      if (variable.name.starts_with(name) && !isOfWord(variable.name[name.size()]) &&
          variable.name[name.size()] != '.')
        advice = "; an unusual name goes in backticks, as in `" + printable(variable.name) + "`";
      for (const trace::Dimension& axis : variable.dimensions) {
        if (std::ranges::count(axis.labels, name) > 0)
          advice = "; a label goes in double quotes, as in \"" + printable(name) + '"';
      }
      for (std::size_t i = 0; name.starts_with(variable.name + '[') && i < variable.size(); ++i) {
        if (variable.label(i) != name) continue;
        lang::Indexed element{lang::boxed(use(variable, span)), {}};
        for (const std::size_t position : array::unflatten(i, variable.shape())) {
          const std::string label = variable.dimensions[element.indices.size()].label(position);
          element.indices.push_back({false, lang::boxed(labels_.standIn(label, span)), nullptr});
        }
        return {std::move(element), span};
      }
    }
    reporter_.abandon(span, "there is no variable " + inQuotes(name) +
                                (advice.empty() ? lang::suggest(name, names) : advice));
  }

  Definition& definition_;
  const trace::Group& group_;
  lang::Reporter& reporter_;
  lang::Scope scope_;
  lang::FunctionTable functions_;
  lang::ExpressionChecker checker_;
  Labels labels_;
  lang::Sequence steps_;
};

}  // namespace

Definition compileDefinition(const std::string& text, const trace::Group& group) {
  Definition definition;
  definition.program.source.text = text;
  lang::Reporter reporter;
  try {
    Compiler(definition, group, reporter).run();
  } catch (const lang::AnalysisAbandoned&) {
    CREDENCE_ASSERT(reporter.hasErrors());
  } catch (const lang::SyntaxError&) {
    CREDENCE_ASSERT(reporter.hasErrors());
  }
  for (lang::Diagnostic& one : reporter.diagnostics()) {
    constexpr std::string_view ofProgram = "the end of the program";
    if (one.message.ends_with(ofProgram))
      one.message.replace(one.message.size() - ofProgram.size(), ofProgram.size(), "the end of the line");
    if (one.severity == lang::Severity::Error) throw lang::ProgramError(definition.program.source, one);
    if (std::ranges::count(definition.warnings, one.message, &lang::Diagnostic::message) == 0)
      definition.warnings.push_back(one);
  }
  return definition;
}

}  // namespace credence::analysis
