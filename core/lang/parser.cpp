#include "core/lang/parser.h"

#include <algorithm>

#include "core/lang/limits.h"
#include "core/lang/statement_parser.h"
#include "core/lang/suggest.h"

namespace credence::lang {
namespace {

/// The functions block, and then each Block.
constexpr auto blockNames =
    std::to_array<std::string_view>({"functions", "data", "transformed data", "parameters",
                                     "transformed parameters", "model", "generated quantities"});

Placement placementIn(Block block) {
  if (block == Block::Data || block == Block::Parameters) return Placement::Input;
  return block == Block::Model ? Placement::Local : Placement::Top;
}

/// Returns the block's index in blockNames, which may not be less than `earliest`.
std::size_t parseBlockName(TokenStream& tokens, std::size_t earliest) {
  const Span first = tokens.peek().span;
  const auto atWord = [&] {
    return tokens.peek().kind == TokenKind::BlockName || tokens.peek().kind == TokenKind::Identifier;
  };
  if (tokens.at("}")) tokens.fail(first, "this '}' closes nothing");
  if (!atWord()) tokens.failExpecting("a block such as 'data', 'parameters' or 'model'");
  std::string name(tokens.textOf(tokens.take()));
  if (atWord() && tokens.peekText(1) == "{") name += " " + std::string(tokens.textOf(tokens.take()));

  const auto index = static_cast<std::size_t>(std::ranges::find(blockNames, name) - blockNames.begin());
  if (index == blockNames.size())
    tokens.fail(tokens.since(first),
                inQuotes(name) + " is not the name of a block" + suggest(name, blockNames));
  if (index + 1 == earliest) tokens.fail(tokens.since(first), "a program has only one " + name + " block");
  if (index < earliest)
    tokens.fail(tokens.since(first), "the " + name + " block must come before the " +
                                         std::string(blockNames.at(earliest - 1)) + " block");
  return index;
}

void parseFunctions(TokenStream& tokens, std::vector<FunctionDefinition>& functions) {
  parseBraced(tokens, [&] {
    FunctionDefinition function = parseFunctionHeader(tokens);
    if (tokens.at("{"))
      function.body = parseBody(tokens);
    else if (!tokens.accept(";"))
      tokens.failExpecting("'{' and the function's body");
    functions.push_back(std::move(function));
  });
}

}  // namespace

void parse(Program& program, Reporter& reporter) {
  const std::string_view text = program.source.text;
  if (text.size() > limits::sourceBytes)
    reporter.abandon({}, "the program is larger than " + std::to_string(limits::sourceBytes >> 20U) + " MiB");
  if (text.find('\0') != std::string_view::npos)
    reporter.abandon({}, "the program holds zero bytes, so it is not UTF-8 text; save it as UTF-8");

  TokenStream tokens(text, reporter);
  try {
    for (std::size_t earliest = 0; !tokens.atEnd();) {
      const std::size_t index = parseBlockName(tokens, earliest);
      if (index == 0)
        parseFunctions(tokens, program.functions);
      else
        program.blocks.at(index - 1) = parseStatements(tokens, placementIn(static_cast<Block>(index - 1)));
      earliest = index + 1;
    }
  } catch (const SyntaxError&) {
    throw AnalysisAbandoned();
  }
}

std::string_view nameOf(Block block) {
  return blockNames.at(static_cast<std::size_t>(block) + 1);
}

}  // namespace credence::lang
