#include "core/sweep/trials/priors.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/numbers.h"
#include "core/base/text/lists.h"
#include "core/base/text/words.h"
#include "core/lang/compile.h"
#include "core/lang/walk.h"

namespace credence::sweep {
namespace {

using lang::Call;
using lang::Expression;
using Use = PriorStatement::Use;
using Edits = std::map<std::uint32_t, std::pair<std::uint32_t, std::string>, std::greater<>>;

std::string withoutSpaces(std::string_view text) {
  return join(split(text, " \t\n"), "");
}

/// Spaces take their place, so that spans hold.
std::string withoutComments(std::string text) {
  for (std::size_t at = 0; (at = text.find_first_of("\"/", at)) != std::string::npos; ++at) {
    if (text[at] == '"') {
      at = std::min(text.find('"', at + 1), text.size());
    } else if (text[at + 1] == '/' || text[at + 1] == '*') {
      const std::string_view closer = text[at + 1] == '/' ? "\n" : "*/";
      const std::size_t end =
          std::min(text.find(closer, at + 2), text.size() - closer.size()) + closer.size();
      text.replace(at, end - at, end - at, ' ');
    }
  }
  return text;
}

/// Indices are no numbers of a prior.
void collectNumbers(const Expression& expression, std::vector<PriorStatement::Number>& numbers) {
  const auto* call = std::get_if<Call>(&expression.node);
  const bool isNegated = call != nullptr && call->name == "minus";
  const auto* literal =
      std::get_if<lang::NumberLiteral>(isNegated ? &call->arguments[0].node : &expression.node);
  if (literal != nullptr) {
    numbers.push_back(
        {expression.span, isNegated ? -literal->value : literal->value, literal->kind == ir::Kind::Int});
  } else if (!std::holds_alternative<lang::Indexed>(expression.node)) {
    lang::forEachChild(expression, [&numbers](const Expression& child) { collectNumbers(child, numbers); });
  }
}

class Finder {
public:
  explicit Finder(const lang::Program& program) : text_(withoutComments(program.source.text)) {
    for (const lang::Block block : {lang::Block::Parameters, lang::Block::TransformedParameters})
      std::ranges::copy(lang::declarationsOf(program, block), std::back_inserter(parameters_));
    for (const lang::Block block : {lang::Block::TransformedParameters, lang::Block::Model}) {
      for (const lang::Statement& statement : program.block(block)) visit(statement);
    }
  }

  std::vector<PriorStatement> found;

private:
  struct Written {
    Use use;
    std::string family;
    std::string arguments;
    bool isOfParameter;
  };

  void visit(const lang::Statement& statement) {
    std::vector<Written> calls;
    const auto* tilde = std::get_if<lang::Tilde>(&statement.node);
    const lang::ExpressionTest collect = [&](const Expression& part) {
      const auto* call = std::get_if<Call>(&part.node);
      if (call != nullptr && !call->arguments.empty())
        read(*call, tilde != nullptr && &part == &tilde->density, calls);
      return false;
    };
    lang::forEachChild(
        statement, [&collect](const Expression& expression) { lang::findWithin(expression, collect); },
        [this](const lang::Statement& inner) { visit(inner); });
    for (const Written& density : calls) {
      if (!density.isOfParameter || density.use.suffix.ends_with("cdf")) continue;
      PriorStatement prior{withoutSpaces(density.use.variate),
                           density.family + '(' + density.arguments + ')',
                           statement.span,
                           {density.use}};
      for (const Written& other : calls) {
        if (other.use.suffix.ends_with("cdf") && other.family == density.family &&
            withoutSpaces(other.arguments) == withoutSpaces(density.arguments))
          prior.uses.push_back(other.use);
      }
      // A slash would part a path.
      std::ranges::replace(prior.name, '/', ':');
      if (const int count = ++counts_[prior.name]; count > 1) prior.name += fmt::format("#{}", count);
      found.push_back(std::move(prior));
    }
  }

  void read(const Call& call, bool isTilde, std::vector<Written>& calls) const {
    const std::string name = between(call.nameSpan.begin, call.nameSpan.end);
    const std::size_t cut = isTilde ? name.size() : std::min(name.rfind('_'), name.size());
    const std::string suffix = name.substr(cut);
    constexpr std::array suffixes{"_lpdf", "_lupdf", "_lpmf", "_lupmf", "_lcdf", "_lccdf"};
    if (!isTilde && std::ranges::count(suffixes, suffix) == 0) return;
    const std::size_t open = text_.find('(', call.nameSpan.end);
    std::size_t bar = isTilde ? open : std::string::npos;
    std::size_t close = open;
    for (int depth = 1; depth > 0;) {
      if ((close = text_.find_first_of("()|", close + 1)) == std::string::npos) return;
      depth += static_cast<int>(text_[close] == '(') - static_cast<int>(text_[close] == ')');
      if (depth == 1 && text_[close] == '|') bar = std::min(bar, close);
    }
    const Expression& variate = call.arguments[0];
    const auto isParameter = [this](const Expression& part) {
      const auto* variable = std::get_if<lang::Variable>(&part.node);
      return variable != nullptr &&
             std::ranges::count(parameters_, variable->slot, &lang::Declaration::slot) > 0;
    };
    Use use{{call.nameSpan.begin, static_cast<std::uint32_t>(close + 1)},
            suffix,
            isTilde ? between(variate.span.begin, variate.span.end) : between(open + 1, std::min(bar, close)),
            {}};
    for (const Expression& argument : std::span(call.arguments).subspan(1))
      collectNumbers(argument, use.numbers);
    calls.push_back({std::move(use), name.substr(0, cut), bar < close ? between(bar + 1, close) : "",
                     lang::findWithin(variate, isParameter) != nullptr});
  }

  [[nodiscard]] std::string between(std::size_t begin, std::size_t end) const {
    return std::string(trim(std::string_view(text_).substr(begin, end - begin)));
  }

  std::string text_;
  std::vector<const lang::Declaration*> parameters_;
  std::map<std::string, int> counts_;
};

void replaceWhole(const PriorStatement& prior, const Field& value, Edits& edits) {
  const std::string_view text = trim(value.text());
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')') ||
      text.find_first_of(";\n") != std::string_view::npos)
    value.failExpecting("a distribution, as in \"normal(0, 1)\"");
  const std::string_view arguments = trim(text.substr(open + 1, text.size() - open - 2));
  for (const Use& use : prior.uses) {
    const std::string first = use.suffix.empty() ? "" : use.variate + (arguments.empty() ? "" : " | ");
    edits[use.span.begin] = {
        use.span.end, fmt::format("{}{}({}{})", trim(text.substr(0, open)), use.suffix, first, arguments)};
  }
}

/// `asReals` gets the other spelling of each integer that may be part of a division.
void replaceNumbers(const PriorStatement& prior, const Field& values, Edits& edits, Edits& asReals) {
  const std::size_t count = prior.uses[0].numbers.size();
  for (const auto& member : values.value->items()) {
    const Field value = values[member.key()];
    const auto position = static_cast<std::size_t>(parseInteger(member.key()).value_or(0) - 1);
    if (position >= count)
      value.fail(fmt::format("{} has {} numbers, which are counted from 1", prior.text, count));
    if (!value) continue;
    for (const Use& use : prior.uses) {
      const PriorStatement::Number& number = use.numbers.at(position);
      // A real stays one, or a division might become one of integers.
      const bool staysWhole =
          number.isInteger && wholeOf(*value.value) && std::abs(value.finite()) < INT32_MAX;
      const auto edit = [&](const std::string& text) {
        return std::pair(number.span.end, value.finite() < 0 ? '(' + text + ')' : text);
      };
      edits[number.span.begin] = edit(staysWhole ? std::to_string(value.whole()) : spell(value.finite()));
      if (staysWhole && prior.text.find('/') != std::string::npos)
        asReals[number.span.begin] = edit(spell(value.finite()));
    }
  }
}

std::shared_ptr<const lang::Program> compileEdited(const lang::Program& program, const Edits& edits) {
  lang::Source source{program.source.name, program.source.text};
  for (const auto& [begin, edit] : edits) source.text.replace(begin, edit.first - begin, edit.second);
  return lang::compile(source);
}

}  // namespace

std::vector<PriorStatement> priorsOf(const lang::Program& program) {
  return Finder(program).found;
}

std::shared_ptr<const lang::Program> withPriors(const lang::Program& program, const Field& priors) {
  Edits edits;
  Edits asReals;
  for (const PriorStatement& prior : priorsOf(program)) {
    const Field value = priors[prior.name];
    if (!value) continue;
    if (!value.value->is_object() && !value.value->is_string()) {
      value.failExpecting(
          fmt::format("a distribution, or numbers by their place in {}, as in {}/1", prior.text, value.path));
    }
    value.value->is_object() ? replaceNumbers(prior, value, edits, asReals)
                             : replaceWhole(prior, value, edits);
  }
  // A division of integers would round, so 3 would not lie beside 3.001.
  for (const auto& [begin, real] : asReals) {
    Edits tried = edits;
    tried[begin] = real;
    try {
      compileEdited(program, tried);
      edits = std::move(tried);
    } catch (const lang::ProgramError&) {
      // Only an integer may stand there.
    }
  }
  try {
    return compileEdited(program, edits);
  } catch (const lang::ProgramError& error) {
    priors.fail(error.what());
  }
}

}  // namespace credence::sweep
